"""What an earlier version has stored is read, and what a newer one has stored is left alone.

If a test of format 1 fails, the program has stopped reading users' folders. Add fixtures; never renew one.
"""

import json
import os
import shutil
import struct
import subprocess
import time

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
from safetensors.numpy import load_file
from saved_models import SavedModel, write_bare_model
from stand_ins import stand_in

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


def xxh3(content, seed=0):
    return int(subprocess.check_output([BUILD / "tests/faults/xxh3", str(seed)], input=content))


def with_field(fixture, offset, field):
    """A fixture's one frame with a field of its payload replaced, for what depends on the time and place."""
    frame = (FORMAT_1 / fixture).read_bytes()
    payload = frame[24 : 24 + offset] + field + frame[24 + offset + len(field) :]
    return frame[:16] + struct.pack("<Q", xxh3(payload, xxh3(frame[:16]))) + payload


def test_a_lease_of_format_1_holds_until_it_falls_silent(lab):
    holder = shutil.copytree(FORMAT_1 / "out", lab.folder / "out") / "lease/1/holder"
    holder.parent.mkdir(parents=True)
    slurm = stand_in(lab, squeue="echo 9001 RUNNING", scontrol="echo ClusterName = here")
    last_beat = 42

    holder.write_bytes(with_field("holder", last_beat, struct.pack("<d", time.time())))
    run = lab.json("status", "out", "--json", env=slurm)["run"]
    assert (run["workers"], run["busy_workers"], run["training"], round(run["seconds_left"])) == (1, 1, 1, 12)
    refusal = lab.call("run", "out", env=slurm, expect=2).stderr
    assert "held by another run: process 23947 on node7 (Slurm job 9001)" in refusal

    holder.write_bytes(with_field("holder", last_beat, struct.pack("<d", time.time() - 600)))
    assert "2 done; 1 trained now" in lab.call("run", "out", env=slurm).stderr


def place_memo(lab, name, topic, file):
    """Makes a fixture's memo speak of this copy of its file."""
    facts = file.stat()
    times = (*divmod(facts.st_mtime_ns, 10**9), *divmod(facts.st_ctime_ns, 10**9))
    identity = xxh3(struct.pack("<qQ4q", facts.st_size, facts.st_ino, *times))
    path = lab.folder / f"cache/{xxh3(bytes(file.resolve()), xxh3(topic)):016x}.memo"
    path.write_bytes(with_field(f"memos/{name}", 0, struct.pack("<Q", identity)))
    return path


def test_the_memos_of_format_1_spare_reading_the_images(lab):
    unpack(lab, "images")
    memos = [
        place_memo(lab, "digests.memo", b"rgb", lab.folder / "images.npz"),
        place_memo(lab, "sound.memo", b"sound", next(lab.folder.glob("cache/*.pixels"))),
    ]
    before = {path: path.stat().st_ino for path in memos}  # one that is not understood is replaced
    assert "reading new or changed images" not in prepare(lab, "--cache-dir", "cache")
    assert {path: path.stat().st_ino for path in lab.folder.glob("cache/*.memo")} == before
    assert [row["id"] for row in lab.rows()] == ["b09f05a0cc91af25"]


def test_a_resnet_state_of_format_1_is_trained_on(lab):
    """The fixture has the state up to its 89 MB of floats, which are drawn here; its checksum covers them."""
    unpack(lab, "resnet")
    shutil.copy(FORMAT_1 / "images/images.npz", lab.folder)
    random, count, statistics = np.random.RandomState(0), 11_187_138, 9600
    weights, velocities = random.uniform(-0.05, 0.05, count), random.uniform(-50, 50, count)
    weights[:statistics] += 0.5
    with next(lab.folder.glob("out/states/*")).open("ab") as state:
        state.write(np.concatenate([weights, velocities], dtype="<f4").tobytes())

    assert "warning" not in lab.run("--set", "epochs=2", "--save-models", "--no-keep-state").stderr
    (row,) = lab.rows()
    assert (row["id"], row["train_mse"]) == ("d2c2471672a32d48", pytest.approx(2.714024, rel=1e-4))
    tensors = load_file(lab.folder / f"out/models/{row['id']}.safetensors")
    samples = [t.ravel()[np.linspace(0, t.size - 1, 7).astype(int)] for _, t in sorted(tensors.items())]
    assert_allclose(np.concatenate(samples), np.load(lab.folder / "after-2-epochs.npy"), atol=1e-4)


def raise_version(path):
    if path.suffix == ".h5":
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = 4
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
    assert f"{path.name}: it has format version" in lab.run(expect=2).stderr
    assert contents(lab.folder / "out") == before


def test_a_newer_checkpoint_is_not_given_up(lab):
    out = shutil.copytree(FORMAT_1 / "out", lab.folder / "out")
    raise_version(next(out.glob("states/*.checkpoint")))
    before = contents(out / "states"), events(out)
    assert "checkpoint: it has format version 4" in lab.call("run", "out", expect=2).stderr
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
    write_bare_model(lab.folder / words[1], layers, format_version="4", job="0123456789abcdef")
    assert "it has format version 4" in lab.call(*words, expect=2).stderr
    write_bare_model(lab.folder / words[1], layers, format_version="4")  # another program's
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
