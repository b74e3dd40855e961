"""ResNet-18 as a job. Each costs a few seconds whatever its data, so there are few, and each shows much."""

import json
import signal

import numpy as np
import pytest
import reference
from driving_lab import CACHE, TEST, TRAIN, image_sweep, prepare, read_folder, write_driving
from harness import assert_same_bits, wait_until
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


@pytest.fixture(autouse=True)
def driving(lab):
    write_driving(lab)


def model_path(lab, row, out="out"):
    return lab.folder / out / "models" / f"{row['id']}.safetensors"


def predictions(lab, model, data):
    return np.loadtxt(
        lab.call("predict", model, data).stdout.splitlines(), delimiter=",", skiprows=1, ndmin=2
    )


def test_a_job_is_measured_saved_and_used_as_a_start(lab):
    image_sweep(lab, {"image_size": [35, 19]}, preprocessing="whiten", penalty="features", batch_size=5)
    lab.run("--save-models", "--no-keep-state", "--threads", 2)
    (row,) = lab.rows()
    assert (row["status"], row["architecture"], row["steps"]) == ("done", "resnet18", 3)
    assert all(0 < row[name] < 2 for name in ("nrc1", "nrc2", "nrc3"))
    assert row["ufm_mse"] == pytest.approx(reference.ufm_mse(read_folder(lab, TRAIN)[1].astype(float), row))
    for split, folder in (("train", TRAIN), ("test", TEST)):
        squares = (predictions(lab, model_path(lab, row), folder) - read_folder(lab, folder)[1]) ** 2
        assert row[f"{split}_mse_by_target"] == pytest.approx(squares.mean(0), rel=1e-4)
    assert "the model takes images" in lab.call("predict", model_path(lab, row), "table.csv", expect=2).stderr

    tensors = load_file(model_path(lab, row))
    counter = tensors["layer2.0.downsample.1.num_batches_tracked"]
    assert len(tensors) == 122 and tensors["fc.weight"].shape == (2, 512)
    assert (counter.dtype, counter.shape, counter) == (np.int64, (), 3)
    with safe_open(model_path(lab, row), "numpy") as file:
        assert json.loads(file.metadata()["image_size"]) == [35, 19]

    # The same weights start a job with their own last layer, and one that needs a smaller one.
    model_path(lab, row).rename(lab.folder / "start.safetensors")
    image_sweep(lab, init="start.safetensors", epochs=0)
    for out, targets in (("whole", "targets[0,10]"), ("part", "targets[10]")):
        result = lab.run(
            "--save-models", "--no-keep-state", "--set", f"datasets.road.targets={targets}", out=out
        )
        started = load_file(model_path(lab, lab.rows(out)[0], out))
        changed = {name for name in tensors if not np.array_equal(started[name], tensors[name])}
        changed -= {name for name in changed if name.endswith("num_batches_tracked")}
        assert changed == ({"fc.weight", "fc.bias"} if out == "part" else set())
        assert ("drawn afresh" in result.stderr) == (out == "part")
    assert 0.9 < np.abs(started["fc.weight"]).max() * 512**0.5 <= 1

    # Without shuffling, the seed matters only where it draws a last layer.
    image_sweep(lab, init="start.safetensors", task="[multi, single]", seed=[0, 1], shuffle="false")
    prepare(lab)
    assert len({row["id"] for row in lab.rows()}) == 1 + 2 * 2

    save_file(tensors | {"layer1.2.conv1.weight": np.zeros(1, np.float32)}, lab.folder / "deeper.safetensors")
    refused = lab.call("plan", image_sweep(lab, init="deeper.safetensors"), expect=2)
    assert "'layer1.2.conv1.weight', which ResNet-18 lacks" in refused.stderr


def test_a_stop_inside_an_epoch_changes_no_bit(lab):
    image_sweep(lab, {"targets": "targets[0]"}, batch_size=1, momentum=0.9, learning_rate=1e-4)
    lab.run("--no-keep-state", out="straight")
    process = lab.start("run", "sweep.yaml", "-o", "out", "--checkpoint-every", "0.001s")
    wait_until(lambda: list((lab.folder / "out").glob("states/*")), "a checkpoint")
    process.send_signal(signal.SIGINT)
    lab.finish(process, expect=75)
    assert list((lab.folder / "out").glob("states/*")), "the job's only epoch is under way"
    lab.call("run", "out", "--no-keep-state", ranks=2)
    assert_same_bits(lab.results(), lab.results("straight"))

    # A finished sweep needs no pixels.
    for path in (lab.folder / CACHE).glob("*.pixels"):
        path.unlink()
    lab.run()
    assert not list((lab.folder / CACHE).glob("*.pixels"))


def test_a_resnet_validates_on_its_fold_and_keeps_its_best_epoch(lab):
    adamw = {"optimizer": "adamw", "learning_rate": 0.001, "schedule": "cosine", "warmup": 2, "clip_norm": 1}
    image_sweep(lab, {"image_size": [35, 19]}, folds=2, stop="validation", epochs=2, batch_size=8, **adamw)
    lab.run("--save-models", "--no-keep-state")
    truth, curves = read_folder(lab, TRAIN)[1], lab.results()["curves/validation_mse"]
    for row, curve, held in zip(lab.rows(), curves, np.array_split(np.arange(len(truth)), 2), strict=True):
        # Steering only: `predict` gives the speed a floor of 0, which the results' errors lack.
        squares = (predictions(lab, model_path(lab, row), TRAIN) - truth)[:, 0] ** 2
        assert row["validation_mse_by_target"][0] == pytest.approx(squares[held].mean(), rel=1e-4)
        assert row["train_mse_by_target"][0] == pytest.approx(np.delete(squares, held).mean(), rel=1e-4)
        assert row["validation_mse"] == pytest.approx(curve[row["kept_epoch"]]) == min(curve[1:])
