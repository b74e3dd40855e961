"""Damage to what a run has stored is noticed, and the fuller copy is kept."""

import random
import struct

import h5py
import numpy as np
import pytest
from harness import assert_same_bits, read_results
from report_harness import report
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

STOP_AT_ONCE = ("--time-limit", "0.001s")


def keep_first_events(segment, count):
    content, end = segment.read_bytes(), 0
    for _ in range(count):
        end += 24 + struct.unpack_from("<Q", content, end + 8)[0]
    segment.write_bytes(content[: end + 5])


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def test_results_that_know_more_than_the_journal_are_named_and_kept(lab):
    lab.sweep(seed=list(range(8)))
    lab.run()
    before = lab.results()
    keep_first_events(next(lab.folder.glob("out/journal/*")), 2)
    lost = "6 finished jobs that the journal has lost"
    for told in (report(lab, "out"), lab.call("export", "out"), lab.call("status", "out")):
        assert f"out/results.h5 has {lost}" in told.stderr

    assert f"{lost}, and are kept as out/results-1.h5" in lab.run(*STOP_AT_ONCE, expect=75).stderr
    assert_same_bits(read_results(lab.folder / "out/results-1.h5"), before)
    assert f"out/results-1.h5 has {lost}" in report(lab, "out").stderr

    assert "has lost" not in lab.run().stderr + report(lab, "out").stderr
    assert_same_bits(lab.results(), before)


def test_a_rerun_is_no_loss(lab):
    lab.sweep()
    lab.run()
    earlier = (lab.folder / "out/results.h5").read_bytes()
    lab.run("--rerun", "seed=0", *STOP_AT_ONCE, expect=75)
    (lab.folder / "out/results.h5").write_bytes(earlier)  # as a kill would have left it
    assert "has lost" not in lab.call("status", "out").stderr + lab.run().stderr


def test_damaged_models_are_noticed_and_written_again(lab):
    spoilers = [
        lambda content: b"",
        lambda content: content[:-4],
        lambda content: flipped(content, len(content) - 4),
        lambda content: flipped(content, content.index(b"1.0", content.index(b"target_inverse"))),
        lambda content: flipped(content, 0),
    ]
    lab.sweep(seed=list(range(len(spoilers) + 1)))
    lab.run("--save-models")
    sound = {path: path.read_bytes() for path in lab.folder.glob("out/models/*")}
    for path, spoil in zip(sound, spoilers, strict=False):
        path.write_bytes(spoil(sound[path]))
        assert "--save-models" in lab.call("predict", path, "table.csv", expect=2).stderr
    assert lab.status()["models"] == 1
    assert lab.json("plan", "out", "--save-models", "--json")["models"] == len(spoilers)
    assert lab.run("--save-models").stderr.count("is damaged, and is written again") == len(spoilers)
    assert {path: path.read_bytes() for path in sound} == sound


def test_a_model_that_the_user_has_saved_anew_is_not_damaged(lab):
    lab.sweep()
    lab.run("--save-models")
    (path,) = lab.folder.glob("out/models/*")
    with safe_open(path, "np") as file:
        metadata = file.metadata()
    assert len(metadata["digest"]) == 16
    save_file({name: 0 * tensor for name, tensor in load_file(path).items()}, path, metadata)
    edited = path.read_bytes()
    assert lab.call("predict", path, "table.csv").stdout.splitlines()[1] == "0,0,0"
    assert "damaged" not in lab.run("--save-models").stderr and path.read_bytes() == edited

    path.write_bytes(edited[:-4])  # with no digest of ours, as in format 1's first models
    assert "is damaged, and is written again" in lab.run("--save-models").stderr


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_changed_value_in_the_results_is_refused_with_the_mend(lab, ranks):
    lab.sweep(seed=[0, 1])
    lab.run(ranks=ranks)
    assert lab.rows("out/results.h5") == lab.rows()
    with h5py.File(lab.folder / "out/results.h5", "r+") as file:
        file["jobs/train_mse"][1] = np.nextafter(file["jobs/train_mse"][1], 0)
    told = lab.call("export", "out/results.h5", expect=2).stderr
    assert "damaged" in told and "/jobs/train_mse, delete its attribute xxh3" in told
    with h5py.File(lab.folder / "out/results.h5", "r+") as file:
        del file["jobs/train_mse"].attrs["xxh3"]
    assert len(lab.rows("out/results.h5")) == 2


def test_a_flipped_bit_in_the_results_is_refused_or_changes_nothing(lab):
    lab.sweep(seed=[0, 1])
    lab.run()
    content, expected = (lab.folder / "out/results.h5").read_bytes(), lab.call("export", "out").stdout
    link_heaps = [at + 40 for at in range(len(content)) if content.startswith(b"FHDB", at)]
    chance, refused = random.Random(0), 0
    for at in link_heaps + chance.sample(range(len(content)), 30):
        (lab.folder / "flipped.h5").write_bytes(flipped(content, at, chance.randrange(8)))
        leaky = {"ASAN_OPTIONS": "detect_leaks=0"}  # HDF5 does not free all of what it has failed to load
        result = lab.call("export", "flipped.h5", expect=None, env=leaky)
        assert (result.returncode, result.stdout) in ((0, expected), (2, "")), (at, result.stderr)
        refused += result.returncode == 2
    assert refused >= len(link_heaps) > 0
