"""What a run records is what the sweep asked for, judged by NumPy."""

import numpy as np
import pytest
import reference
from safetensors.numpy import load_file, save_file

TRAIN = 96  # of the table's 120 rows


def targets_of(lab, row):
    return lab.y.astype(float)[:, slice(None) if row["target"] < 0 else [row["target"]]] * row["target_scale"]


def model_of(lab, row):
    return reference.load_model(lab.folder / "out/models" / f"{row['id']}.safetensors")


def write_init(lab, widths, name="start.safetensors", dtype=np.float32):
    random = np.random.RandomState(1)
    shapes = zip(widths[1:], widths, strict=False)
    layers = [
        (random.uniform(-0.5, 0.5, (o, i)).astype(dtype), random.uniform(-0.5, 0.5, o).astype(dtype))
        for o, i in shapes
    ]
    tensors = {
        f"{2 * i}.{part}": p
        for i, layer in enumerate(layers)
        for part, p in zip(("weight", "bias"), layer, strict=True)
    }
    save_file(tensors, lab.folder / name)
    return layers


def test_recorded_errors_are_those_of_the_saved_model_in_raw_units(lab):
    lab.sweep(
        preprocessing="[none, whiten, normalize]",
        task="[multi, single]",
        input_scaling="[none, standardize]",
        target_scale=[1, 3],
        weight_decay=0.4,
        loss="[sum, mean]",
    )
    lab.run("--save-models")
    rows = lab.rows()
    assert len(rows) == 3 * 4 * 2 * 2 * 2
    for row in rows:
        y = targets_of(lab, row)
        squares = (reference.predict(*model_of(lab, row), lab.x) * row["target_scale"] - y) ** 2
        for split, part in (("train", squares[:TRAIN]), ("test", squares[TRAIN:])):
            assert row[f"{split}_mse"] == pytest.approx(part.mean(0).sum(), rel=1e-5)
            by_target = row[f"{split}_mse_by_target"]
            assert [v for v in by_target if v is not None] == pytest.approx(part.mean(0), rel=1e-5)
            assert row["target"] < 0 or by_target[row["target"]] is not None
        assert row["ufm_mse"] == pytest.approx(reference.ufm_mse(y[:TRAIN], row), rel=1e-9)
        assert row["steps"] == 5 * 3


PAPER_SETTINGS = {
    "momentum": [0, 0.9],
    "schedule": "[constant, step]",
    "loss": "[sum, mean]",
    "penalty": "[weights, features]",
    "preprocessing": "[none, whiten, normalize]",
}
MODERN_SETTINGS = {
    "optimizer": "[sgd, adam, adamw]",
    "activation": "[relu, silu, gelu, tanh]",
    "clip_norm": [0, 0.3],
    "schedule": "cosine",
    "warmup": 7,
    "beta1": 0.8,
    "beta2": 0.95,
    "epsilon": 1e-3,
    "momentum": 0.5,
    "preprocessing": "normalize",
}


@pytest.mark.parametrize("settings", [PAPER_SETTINGS, MODERN_SETTINGS], ids=["paper", "modern"])
@pytest.mark.parametrize("kernels", ["", "plain"])
def test_every_setting_reaches_the_optimiser(lab, kernels, settings):
    start = write_init(lab, [4, 7, 5, 3])
    lab.sweep(
        architecture="7-5",
        init="start.safetensors",
        shuffle="false",
        batch_size=28,
        epochs=10,
        learning_rate=0.02,
        feature_decay=0.05,
        **settings,
    )
    lab.run("--save-models", env={"UFMSWEEP_KERNELS": kernels} if kernels else {})
    for row in lab.rows():
        y = targets_of(lab, row)[:TRAIN]
        expected = reference.train_in_order(
            start, lab.x[:TRAIN].astype(float), reference.preprocess(y, row["preprocessing"]), row
        )
        for found, wanted in zip(model_of(lab, row)[0], expected, strict=True):
            np.testing.assert_allclose(found[0], wanted[0], atol=2e-5, rtol=0)
            np.testing.assert_allclose(found[1], wanted[1], atol=2e-5, rtol=0)
        predicted = (
            None if row["optimizer"] == "adamw" else pytest.approx(reference.ufm_mse(y, row), rel=1e-9)
        )
        assert row["ufm_mse"] == predicted


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_no_epochs_give_back_the_init_under_pytorch_names(lab, dtype):
    write_init(lab, [4, 8, 8, 3], dtype=dtype)
    lab.sweep(init="start.safetensors", epochs=0)
    lab.run("--save-models")
    (row,) = lab.rows()
    saved, start = (
        load_file(lab.folder / f"out/models/{row['id']}.safetensors"),
        load_file(lab.folder / "start.safetensors"),
    )
    assert sorted(saved) == ["0.bias", "0.weight", "2.bias", "2.weight", "4.bias", "4.weight"]
    for name, tensor in saved.items():
        assert tensor.dtype == np.float32
        np.testing.assert_array_equal(tensor, start[name].astype(np.float32))


def test_an_init_of_another_shape_is_refused_with_both_shapes(lab):
    write_init(lab, [4, 6, 3])
    lab.sweep(init="start.safetensors")
    message = lab.run(expect=2).stderr
    assert "sweep.yaml:10: grid.init" in message and "6x1" in message and "8x2" in message


def test_jobs_of_one_seed_start_from_the_same_hidden_layers(lab):
    lab.sweep(epochs=0, task="[multi, single]", weight_decay=[0, 0.1], seed=[0, 1])
    lab.run("--save-models")
    first_layers = {(row["seed"], model_of(lab, row)[0][0][0].tobytes()) for row in lab.rows()}
    assert len(first_layers) == len({weights for _, weights in first_layers}) == 2


def test_whitening_copes_with_targets_in_very_different_units(lab):
    lab.write_table("table.csv", lab.x, lab.y * np.float32([1e7, 1, 1e-7]))
    lab.sweep(preprocessing="whiten")
    lab.run("--save-models")
    transforms = model_of(lab, lab.rows()[0])[1]
    y = (lab.y * np.float32([1e7, 1, 1e-7]))[:TRAIN].astype(float)
    scale = y.std(0)[:, None]
    root = transforms["target_inverse"] / scale
    np.testing.assert_allclose(root @ root.T, np.corrcoef(y.T), atol=1e-9)


def test_a_narrow_last_layer_fits_only_the_largest_directions(lab):
    lab.sweep(architecture="8-2", epochs=0)
    lab.run()
    smallest = np.linalg.eigvalsh(reference.covariance(lab.y[:TRAIN].astype(float)))[0]
    assert lab.rows()[0]["ufm_mse"] == pytest.approx(2 * 0.01**2 + smallest)


def test_a_diverging_job_is_a_result_and_leaves_its_neighbours_alone(lab):
    lab.sweep(learning_rate=[0.01, 1e6, 0.02], seed=[0, 1])
    first = lab.run("--workers", 1)
    lab.run("--set", "learning_rate=[0.01, 0.02]", out="calm")
    rows = lab.rows()
    diverged = [row for row in rows if row["learning_rate"] == 1e6]
    assert [row["status"] for row in diverged] == ["diverged"] * 2
    assert all(row["train_mse"] is None and "not finite" in row["message"] for row in diverged)
    assert [row["train_mse"] for row in rows if row not in diverged] == [
        row["train_mse"] for row in lab.rows("calm")
    ]
    assert "learning_rate=1000000" in first.stderr and "0 of 2" in first.stdout
    assert "0 trained now" in lab.run().stderr
    assert lab.json("plan", "sweep.yaml", "-o", "out", "--json")["done"] == 6


def test_without_test_rows_the_test_figures_are_missing(lab):
    lab.sweep()
    lab.run("--set", "datasets.table.test_rows=0")
    (row,) = lab.rows()
    assert row["status"] == "done" and row["train_mse"] > 0 and row["test_mse"] is None
