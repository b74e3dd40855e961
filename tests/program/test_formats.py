"""What an earlier version has stored is read, and what a newer one has stored is left alone.

If a test of format 1 fails, the program has stopped reading users' folders. Add fixtures; never renew one.
"""

import json
import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from driving_lab import prepare
from harness import BUILD, ROOT, assert_same_bits, read_results
from mishaps import (
    EVERY_STEP,
    LONG_JOBS,
    assert_nothing_was_repeated,
    events,
    leave_in_mid_flight,
    saved_steps,
)
from numpy.testing import assert_allclose
from report_harness import report
from saved_models import SavedModel, write_bare_model

FORMAT_1 = ROOT / "tests/fixtures/format-1"


def unpack(lab, name):
    shutil.copytree(FORMAT_1 / name, lab.folder, dirs_exist_ok=True)


def test_a_folder_of_format_1_resumes(lab, mishaps):
    out = shutil.copytree(FORMAT_1 / "out", lab.folder / "out")
    status = lab.status()
    assert (status["done"], status["pending"]) == (1, 1)
    ((job, earlier),) = saved_steps(out).items()

    assert (
        "warning" not in lab.call("run", "out", *EVERY_STEP, "--save-models", env=mishaps.env(crawl=0)).stderr
    )
    assert len(saved_steps(out)[job]) > len(earlier)
    assert_nothing_was_repeated(out)
    results, expected = lab.results(), read_results(FORMAT_1 / "unbroken.h5")
    assert list(results["jobs/id"]) == list(expected["jobs/id"])
    for name in ("jobs/train_mse", "jobs/test_mse", "curves/train_mse"):  # other kernels round differently
        assert_allclose(results[name], expected[name], rtol=1e-4)


def test_the_journal_and_results_of_format_1_are_read_and_its_ids_hold(lab):
    unpack(lab, "every-setting")
    expected = json.loads((lab.folder / "jobs.json").read_text())
    for source in ("out", "out/results.h5"):
        rows = lab.rows(source)  # later versions may add columns
        assert [{key: row[key] for key in expected[0]} for row in rows] == expected
    assert "7 jobs: 5 not converged, 1 failed, 1 diverged" in report(lab, "out/results.h5").stdout
    plan = lab.json("plan", "sweep.yaml", "-o", "out", "--set", "epochs=3", "--json")
    assert (plan["done"], plan["failed"], plan["todo"]) == (6, 1, 0)


def test_the_models_final_states_and_init_of_format_1_are_used(lab):
    unpack(lab, "every-setting")
    rows, recorded = lab.rows(), events(lab.folder / "out")
    printed = lab.call("predict", f"out/models/{rows[1]['id']}.safetensors", "table.csv").stdout
    expected = np.loadtxt(lab.folder / "predictions.csv", delimiter=",", skiprows=1)
    assert_allclose(np.loadtxt(printed.splitlines(), delimiter=",", skiprows=1), expected, atol=1e-5)

    earlier = (lab.folder / "out/models").rename(lab.folder / "models")
    lab.call("run", "out", "--save-models", expect=1)  # one job has failed
    assert events(lab.folder / "out") == recorded
    for path in earlier.iterdir():
        again = SavedModel(lab.folder / "out/models" / path.name)
        assert_allclose(again.predict(lab.x[:, :2]), SavedModel(path).predict(lab.x[:, :2]), atol=1e-9)

    lab.call("run", "out", "--rerun", "init=start.safetensors", expect=1)
    assert lab.rows()[4]["train_mse"] == pytest.approx(rows[4]["train_mse"], rel=0.01)  # in bf16


def test_the_image_cache_of_format_1_is_found_and_its_ids_hold(lab):
    unpack(lab, "images")
    for source in ("out", "sweep.yaml"):
        assert "copying" not in prepare(lab, source=source)
        assert [row["id"] for row in lab.rows()] == ["b09f05a0cc91af25"]


def raise_version(path):
    if path.suffix == ".h5":
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = 2
    else:
        subprocess.run([BUILD / "tests/faults/raise_version", path], check=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("pattern", ["manifest", "results.h5", "journal/*1.events", "inputs/*.samples"])
def test_a_folder_with_a_newer_file_is_refused_and_unchanged(lab, pattern):
    unpack(lab, "every-setting")
    (path,) = (lab.folder / "out").glob(pattern)
    raise_version(path)
    before = contents(lab.folder / "out")
    assert f"{path.name}: it has format version 2" in lab.run(expect=2).stderr
    assert contents(lab.folder / "out") == before


def test_a_newer_checkpoint_is_not_given_up(lab):
    out = shutil.copytree(FORMAT_1 / "out", lab.folder / "out")
    raise_version(next(out.glob("states/*.checkpoint")))
    before = contents(out / "states"), events(out)
    assert "checkpoint: it has format version 3" in lab.call("run", "out", expect=2).stderr
    assert (contents(out / "states"), events(out)) == before


def test_a_newer_holder_blocks_its_folder_until_it_falls_silent(lab, mishaps):
    lab.sweep(**LONG_JOBS | {"seed": 0})
    leave_in_mid_flight(lab, mishaps)
    holder = lab.folder / "out/lease/1/holder"
    raise_version(holder)
    assert "held by another run: a newer ufmsweep" in lab.run(expect=2).stderr
    os.utime(holder, (0, 0))
    assert "1 done" in lab.run().stderr


def test_a_newer_model_is_refused_whatever_else_it_holds(lab):
    layers = [(np.ones((2, 4)), np.ones(2)), (np.ones((1, 2)), np.ones(1))]
    words = ("predict", "model.safetensors", "table.csv", "--inputs", "x*")
    write_bare_model(lab.folder / words[1], layers, format_version="2", job="0123456789abcdef")
    assert "it has format version 2" in lab.call(*words, expect=2).stderr
    write_bare_model(lab.folder / words[1], layers, format_version="2")  # another program's
    assert lab.call(*words).stdout.startswith("output_0\n")


def test_a_users_file_named_manifest_is_not_replaced(lab):
    lab.sweep()
    lab.write("out/manifest", "my list\n")
    assert "out/manifest: it is not ufmsweep's" in lab.run(expect=2).stderr
    assert contents(lab.folder / "out") == {lab.folder / "out/manifest": b"my list\n"}


def test_results_without_their_journal_are_kept(lab):
    lab.sweep()
    lab.run()
    before = lab.results()
    shutil.rmtree(lab.folder / "out/journal")
    assert "kept as out/results-1.h5" in lab.run("--time-limit", "0.001s", expect=75).stderr
    assert_same_bits(read_results(lab.folder / "out/results-1.h5"), before)
    assert "kept as" not in lab.run().stderr
