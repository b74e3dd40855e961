"""What netCDF and HDF5 say about their arrays, besides the numbers."""

from pathlib import Path

import h5py
import numpy as np
import pytest

CASES = Path(__file__).parent / "cases"
X = np.arange(1.0, 25).reshape(12, 2)


def targets(load, path, **keys):
    return load(path, test_rows=0, **keys)["train_targets"]


def write(actions=X, attributes=None, **creation):
    with h5py.File("a.h5", "w") as file:
        file["observations"] = X
        file.create_dataset("actions", data=actions, **creation).attrs.update(attributes or {})
    return "a.h5"


@pytest.mark.parametrize("name", ["fill-value.nc", "default-fill.nc"])
def test_what_netcdf_masked_is_a_gap(load, refusal, name):
    keys = {"inputs": "actions[0]", "targets": "actions[1]"}
    assert "marked as missing, or never stored" in refusal(CASES / name, inputs="actions", show="inputs")
    dataset = load(CASES / name, test_rows=0, drop_bad_rows=1, **keys)
    assert dataset["rows"] == [57, 0]
    means = dataset["train_inputs"].mean(), dataset["train_targets"].mean()
    assert means == pytest.approx((9.958, 19.898), abs=1e-3)


@pytest.mark.parametrize(
    ("dtype", "mark", "attributes", "creation"),
    [
        ("f8", 0, {"_FillValue": 0.0}, {}),
        ("u1", 255, {"_FillValue": np.uint8(255)}, {}),
        ("f4", 1e20, {"missing_value": 1e20}, {}),
        ("i2", -2, {"missing_value": [-1, -2]}, {}),
        ("f8", -999, {"missing_value": "-999"}, {}),
        ("f8", -999, {"missing_value": np.bytes_("-999")}, {}),
        ("f8", 25, {"valid_range": [1, 24]}, {}),
        ("f8", 0.5, {"valid_min": 1}, {}),
        ("f8", 25, {"valid_max": 24}, {}),
        ("f8", 9.969209968386869e36, {}, {}),
        ("i2", -32767, {}, {"fillvalue": -32767}),
        ("i1", -1, {"_Unsigned": "true", "_FillValue": np.int8(-1)}, {}),
    ],
)
def test_each_mark_of_a_missing_value(load, dtype, mark, attributes, creation):
    actions = X.astype(dtype)
    actions[3, 1] = mark
    path = write(actions, attributes, **creation)
    np.testing.assert_array_equal(targets(load, path, drop_bad_rows=1), np.delete(X, 3, 0))
    assert np.argwhere(np.isnan(targets(load, path, missing="none"))).tolist() == [[3, 1]]


def test_values_that_only_resemble_marks_stay(load):
    np.testing.assert_array_equal(targets(load, write(X - 1, fillvalue=0, chunks=(5, 1))), X - 1)
    np.testing.assert_array_equal(targets(load, write(X.astype("u1"), fillvalue=7)), X)
    plain = {"scale_factor": 1.0, "add_offset": 0.0, "missing_value": "none"}
    np.testing.assert_array_equal(targets(load, write(X, plain)), X)
    signed = (10 * X).astype("u1").view("i1")
    np.testing.assert_array_equal(targets(load, write(signed, {"_Unsigned": "true"})), 10 * X)
    tenths = (X / 10).astype("f4")
    np.testing.assert_array_equal(targets(load, write(tenths, {"valid_range": [0.1, 2.4]})), tenths)


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_chunks_that_were_never_written(load, compression):
    with h5py.File(
        write(None, shape=X.shape, dtype="f8", chunks=(5, 1), compression=compression), "a"
    ) as file:
        file["actions"][:5] = X[:5]
        file["actions"][10:] = X[10:]
        file["actions"][:, 0] = X[:, 0]
    np.testing.assert_array_equal(targets(load, "a.h5", drop_bad_rows=1), np.vstack([X[:5], X[10:]]))
    np.testing.assert_array_equal(targets(load, "a.h5", targets="actions[0]"), X[:, :1])


def test_an_array_that_was_never_written(refusal):
    assert "has no known value" in refusal(write(None, shape=X.shape, dtype="f8"))


def test_the_gaps_of_a_virtual_array(load, refusal):
    Path("set").mkdir()
    with h5py.File("set/part.h5", "w") as file:
        file["values"] = X
    with h5py.File("set/a.h5", "w") as file:
        file["observations"] = X
        for name, rows, fill in (("actions", 12, None), ("gaps", 9, None), ("marked", 9, -1)):
            layout = h5py.VirtualLayout(X.shape, "f8")
            layout[:rows] = h5py.VirtualSource("part.h5", "values", X.shape)[:rows]
            file.create_virtual_dataset(name, layout, fillvalue=fill)
    np.testing.assert_array_equal(targets(load, "set/a.h5"), X)
    np.testing.assert_array_equal(targets(load, "set/a.h5", targets="marked", drop_bad_rows=1), X[:9])
    assert "gaps that read as zeros" in refusal("set/a.h5", targets="gaps")
    Path("set/part.h5").unlink()
    assert "its part part.h5 is missing" in refusal("set/a.h5")
