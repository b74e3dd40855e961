"""Held-out rows, stopping early, and what a model's activation entails."""

import io

import numpy as np
import pytest
import reference
from harness import assert_same_bits

TRAIN = 96  # of the table's 120 rows
ADAMW = {"optimizer": "adamw", "activation": "silu", "learning_rate": 0.03}
OVERFITTING = ADAMW | {"architecture": "32x2", "validation": 0.25, "stop": "validation", "patience": 5}


def held_out(row):
    if row["fold"] < 0:
        return np.arange(TRAIN - int(row["validation"] * TRAIN), TRAIN)
    return np.array_split(np.arange(TRAIN), row["folds"])[row["fold"]]


def assert_figures_are_the_models(lab, row):
    model = reference.load_model(lab.folder / "out/models" / f"{row['id']}.safetensors")
    y = lab.y[:, slice(None) if row["target"] < 0 else [row["target"]]]
    squares = (reference.predict(*model, lab.x) - y) ** 2
    splits = {
        "train": np.delete(squares[:TRAIN], held_out(row), 0),
        "validation": squares[held_out(row)],
        "test": squares[TRAIN:],
    }
    for split, part in splits.items():
        assert row[f"{split}_mse"] == pytest.approx(part.mean(0).sum(), rel=1e-4)
        assert [v for v in row[f"{split}_mse_by_target"] if v is not None] == pytest.approx(
            part.mean(0), rel=1e-4
        )


@pytest.mark.parametrize("holding", [{"validation": 0.3}, {"folds": 5}])
def test_a_job_is_the_one_on_a_file_without_its_held_out_rows(lab, holding):
    grid = {"preprocessing": "whiten", "input_scaling": "standardize", "optimizer": "adam", "batch_size": 19}
    lab.sweep(**grid, **holding)
    lab.run("--save-models")
    rows = lab.rows()
    assert [row["fold"] for row in rows] == ([-1] if "validation" in holding else [0, 1, 2, 3, 4])
    lab.sweep(**grid)
    for row in rows:
        assert_figures_are_the_models(lab, row)
        lab.write_table("table.csv", np.delete(lab.x, held_out(row), 0), np.delete(lab.y, held_out(row), 0))
        lab.run("--set", "datasets.table.test_rows=24", out="cut")
        (cut,) = lab.rows("cut")
        assert all(row[name] == cut[name] for name in ("train_mse", "test_mse", "ufm_mse", "nrc1", "steps"))
        assert cut["validation_mse"] is None


def test_stopping_keeps_the_best_of_all_epochs(lab):
    lab.sweep(**OVERFITTING, epochs=500, task="[multi, single]")
    lab.run("--save-models")
    rows = lab.rows()
    for row in rows:
        assert_figures_are_the_models(lab, row)
        assert (row["stop_reason"], row["epochs_run"]) == ("validation", row["kept_epoch"] + 5)
        assert row["steps"] == 3 * row["epochs_run"]
    assert np.nanmax(lab.results()["curves/epoch"], 1).tolist() == [row["epochs_run"] for row in rows]

    lab.sweep(**OVERFITTING | {"stop": "never"}, epochs=f"{{arange: [{rows[0]['epochs_run'] + 1}]}}")
    lab.run(out="each")
    each = lab.results("each")
    assert set(each["jobs/stop_reason"]) == {"epochs"}
    assert each["jobs/validation_mse"].argmin() == rows[0]["kept_epoch"]
    assert each["jobs/validation_mse"].min() == rows[0]["validation_mse"]


@pytest.mark.parametrize("grid", [ADAMW | {"warmup": 40}, OVERFITTING])
def test_more_epochs_go_on_to_the_bits_of_an_unbroken_run(lab, grid):
    for epochs in (11, 200, 300):
        lab.sweep(**grid, epochs=epochs, seed=[0, 1])
        assert lab.json("plan", "sweep.yaml", "-o", "out", "--json")["from_state"] == (epochs > 11) * 2
        lab.run()
    lab.run(out="unbroken")
    assert_same_bits(lab.results(), lab.results("unbroken"))


def test_plan_says_why_a_scheduled_job_starts_again(lab):
    lab.sweep(schedule="cosine")
    lab.run()
    plan = lab.call("plan", "sweep.yaml", "-o", "out", "--set", "epochs=9").stdout
    assert "1 job cannot go on" in plan and "schedule" in plan


def test_a_settled_job_stops_unless_its_rate_is_scheduled(lab):
    grid = {"weight_decay": 0.1, "learning_rate": 0.05, "epochs": 8000}
    lab.sweep(**grid, stop="[never, converged]", schedule="[constant, cosine]")
    assert "`stop: converged` has no effect on 1 job" in lab.run().stderr
    full, full_cosine, stopped, cosine = lab.rows()
    assert stopped["stop_reason"] == "converged" and stopped["steps"] < full["steps"] / 2
    assert stopped["train_mse"] == pytest.approx(full["train_mse"], rel=0.1)
    assert (cosine["stop_reason"], cosine["id"]) == ("epochs", full_cosine["id"])


@pytest.mark.parametrize("reuse", [False, True])
def test_the_full_length_goes_on_from_where_a_settled_job_stopped(lab, reuse):
    lab.sweep(weight_decay="[0.1, 1e-5]", learning_rate=0.05, epochs=8000)
    lab.run(out="unbroken")
    lab.run("--set", "stop=converged", out="first" if reuse else "out")
    assert [row["stop_reason"] for row in lab.rows("first" if reuse else "out")] == ["converged", "epochs"]
    assert "(going on from a saved state)" in lab.run(*(["--reuse", "first"] if reuse else [])).stderr
    assert_same_bits(lab.results(), lab.results("unbroken"))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"stop": "validation"}, "sweep.yaml:10: grid.stop: `stop: validation` needs validation rows; add"),
        ({"folds": 97}, "sweep.yaml:10: grid.folds: 'table' has 96 training rows, too few for 97 folds"),
        ({"folds": 3, "validation": 0.2}, "sweep.yaml:10: grid.folds: `folds` and `validation`"),
        ({"validation": 0.001}, "sweep.yaml:10: grid.validation: a share of 0.001"),
        ({"validation": 1}, "not including, 1"),
        ({"fold": 1}, "did you mean 'folds'"),
    ],
)
def test_plan_refuses_what_makes_no_sense(lab, grid, message):
    assert message in lab.call("plan", lab.sweep(**grid), expect=2).stderr


def test_a_target_that_is_constant_in_training_is_predicted_so_and_its_error_is_true(lab):
    lab.y[:80, 1] = 1
    lab.write_table("table.csv", lab.x, lab.y)
    lab.sweep(preprocessing="normalize", validation=0.25)
    lab.run()
    (row,) = lab.rows()
    assert row["validation_mse_by_target"][1] == pytest.approx(np.mean((lab.y[72:96, 1] - 1) ** 2))
    assert {line.split(",")[1] for line in lab.call("predict", "out", "table.csv").stdout.split()[1:]} == {
        "1"
    }
    lab.sweep(preprocessing="whiten", validation=0.25)
    assert "without its validation rows" in lab.call("plan", "sweep.yaml", expect=2).stderr


def test_keys_without_effect_leave_the_id(lab):
    lab.sweep(
        optimizer="[sgd, adam]",
        momentum=[0, 0.5],
        beta1=[0.9, 0.5],
        patience=[50, 5],
        warmup=[0, 1],
        epochs=0,
    )
    lab.run()
    assert len({row["id"] for row in lab.rows()}) == 4


def test_predict_and_init_follow_the_models_activation(lab):
    lab.sweep(activation="gelu")
    lab.run("--save-models")
    (row,) = lab.rows()
    path = f"out/models/{row['id']}.safetensors"
    printed = np.loadtxt(
        io.StringIO(lab.call("predict", path, "table.csv").stdout), delimiter=",", skiprows=1
    )
    np.testing.assert_allclose(
        printed, reference.predict(*reference.load_model(lab.folder / path), lab.x), atol=1e-5
    )

    lab.sweep(init=path, epochs=0)
    lab.run(out="again")
    (again,) = lab.rows("again")
    assert (again["activation"], again["train_mse"]) == ("gelu", row["train_mse"])
    refusal = lab.call("plan", lab.sweep(init=path, activation="tanh"), expect=2).stderr
    assert "was trained with gelu, not tanh" in refusal


def test_a_job_that_never_stops_can_go_without_diagnostics_if_it_has_validation_rows(lab):
    lab.sweep(diagnostics="[all, none]", validation="[0, 0.25]")
    lab.run()
    rows = {(row["validation"], row["diagnostics"]): row for row in lab.rows()}
    full, lean = rows[0.25, "all"], rows[0.25, "none"]
    assert all(lean[name] == full[name] for name in ("train_mse", "test_mse", "validation_mse"))
    assert lean["nrc1"] is None and rows[0, "all"]["id"] == rows[0, "none"]["id"]


def test_a_job_without_diagnostics_has_the_same_model_and_errors(lab):
    lab.sweep(**OVERFITTING | {"epochs": "[3, 200]", "diagnostics": "[all, none]"})
    lab.run("--save-models")
    rows = {(row["epochs"], row["diagnostics"]): row for row in lab.rows()}
    assert (
        rows[3, "all"]["kept_epoch"] == 3 and rows[200, "all"]["kept_epoch"] < rows[200, "all"]["epochs_run"]
    )
    for epochs in (3, 200):
        full, lean = rows[epochs, "all"], rows[epochs, "none"]
        assert_figures_are_the_models(lab, lean)
        assert all(
            lean[name] == full[name] for name in ("train_mse", "test_mse", "validation_mse", "kept_epoch")
        )
        assert full["nrc1"] is not None and lean["nrc1"] is None


def test_jobs_that_share_a_trainer_do_not_share_each_others_inputs(lab):
    lab.sweep(folds=3, input_scaling="[none, standardize, robust]", seed="[0, 1]")
    lab.run("--workers", 1)
    together = {row["id"]: row["validation_mse"] for row in lab.rows()}
    for scaling in ("standardize", "robust"):
        lab.sweep(folds=3, input_scaling=scaling, seed=1)
        lab.run("--workers", 1, out=scaling)
        assert all(row["validation_mse"] == together[row["id"]] for row in lab.rows(scaling))
