"""results.h5 as h5py and xarray see it, and its export."""

import csv
import io
import json

import h5py
import numpy as np
import pytest
import reference
import xarray as xr


@pytest.mark.parametrize("ranks", [0, 3])
def test_the_file_describes_the_sweep_and_opens_in_xarray(lab, ranks):
    lab.sweep(task="[multi, single]", epochs=[3, 21])
    lab.run("--set", "seed=4", ranks=ranks)
    path = lab.folder / "out/results.h5"
    with xr.open_dataset(path, group="jobs", engine="h5netcdf") as jobs:
        assert dict(jobs.sizes) == {"job": 8, "output": 3}
        np.testing.assert_allclose(jobs.train_mse_by_target.sum("output"), jobs.train_mse)
        final, epochs = jobs.train_mse.values, jobs.epochs.values
    with xr.open_dataset(path, group="curves", engine="h5netcdf") as curves:
        assert curves.train_mse.dims == ("job", "point")
        for job in range(8):
            measured = curves.isel(job=job).dropna("point")
            assert list(measured.epoch) == (
                [0, 1, 2, 3] if epochs[job] == 3 else [*range(9), 10, 12, 14, 16, 20, 21]
            )
            assert measured.train_mse[-1] == final[job] < measured.train_mse[0]
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 3
        assert all(
            file.attrs[name] for name in ("version", "commit", "mpi_version", "hdf5_version", "blas_version")
        )
        assert file["sweep/text"][()].decode() == (lab.folder / "sweep.yaml").read_text()
        assert file["sweep/overrides"][()] == b"seed=4"
        data, y = file["datasets/table"], lab.y[:96].astype(float)
        assert list(data["target_names"]) == [b"y0", b"y1", b"y2"]
        assert (data.attrs["train_rows"], data.attrs["test_rows"], data.attrs["source"]) == (
            96,
            24,
            b"table.csv",
        )
        np.testing.assert_allclose(data["mean"], y.mean(0))
        np.testing.assert_allclose(data["covariance"], reference.covariance(y))
        np.testing.assert_allclose(data["eigenvalues"], np.linalg.eigvalsh(reference.covariance(y))[::-1])
        np.testing.assert_allclose(
            data["correlation_eigenvalues"], np.linalg.eigvalsh(np.corrcoef(y.T))[::-1]
        )


def test_a_folder_and_its_file_export_the_same_exact_numbers(lab):
    lab.sweep(task="[multi, single]", learning_rate=[0.01, 1e9])
    lab.run()
    for form in ("csv", "json"):
        assert (
            lab.call("export", "out", "--format", form).stdout
            == lab.call("export", "out/results.h5", "--format", form).stdout
        )
    rows, stored = list(csv.DictReader(io.StringIO(lab.call("export", "out").stdout))), lab.results()
    assert [row["id"] for row in rows] == list(stored["jobs/id"])
    np.testing.assert_array_equal([float(row["train_mse"]) for row in rows], stored["jobs/train_mse"])
    np.testing.assert_array_equal(
        [float(row["test_mse_by_target_2"]) for row in rows], stored["jobs/test_mse_by_target"][:, 2]
    )
    np.testing.assert_array_equal(np.array([row["nrc3"] for row in lab.rows()], float), stored["jobs/nrc3"])


def test_names_stay_text(lab):
    names = ['=cmd|"x", y', "-2+3", "<b>é & $(ls)"]
    datasets = {name: {"path": "table.csv", "targets": "y*"} for name in names}
    lab.write(
        "sweep.yaml",
        json.dumps({"datasets": datasets, "grid": {"architecture": "4x1", "weight_decay": 0, "epochs": 0}}),
    )
    lab.run()
    assert [row["dataset"] for row in lab.rows("out/results.h5")] == names
    rows = csv.DictReader(io.StringIO(lab.call("export", "out").stdout))
    assert [row["dataset"] for row in rows] == ["'" + names[0], "'" + names[1], names[2]]
    with h5py.File(lab.folder / "out/results.h5") as file:
        assert list(file["datasets"]) == names


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


def make_foreign(path):
    with h5py.File(path, "w") as file:
        file["x"] = [1]


def make_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 4


def shorten_a_column(path):
    with h5py.File(path, "r+") as file:
        del file["jobs/steps"]
        file["jobs/steps"] = [1]


@pytest.mark.parametrize(
    ("spoil", "phrase"),
    [
        (cut_short, "damaged"),
        (make_foreign, "not a results file"),
        (make_newer, "format version 4"),
        (shorten_a_column, "/jobs/steps"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_clear_error(lab, spoil, phrase):
    lab.sweep(seed=[0, 1])
    lab.run()
    spoil(lab.folder / "out/results.h5")
    result = lab.call("export", "out/results.h5", expect=2)
    assert phrase in result.stderr and result.stdout == ""
