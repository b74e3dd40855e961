"""`score`, `settings` and `search.ensemble` in a sweep file, and the predictor that a folder gives."""

import numpy as np
import pytest
from safetensors import safe_open

TRAINING_ROWS = 96
ADAM = {"optimizer": "adamw", "preprocessing": "normalize", "activation": "silu"}


def predictions(lab, source):
    return np.loadtxt(lab.call("predict", source, "table.csv").stdout.splitlines()[1:], delimiter=",")


def outcome_with_unit(lab, unit, score):
    """The choices of a sweep with early stopping and halving, when a noisy target is in that unit."""
    y = lab.y.copy()
    y[:, 0] = unit * np.random.RandomState(0).normal(size=len(y))
    lab.write_table("table.csv", lab.x, y)
    grid = {"learning_rate": [0.001, 0.01, 0.1], "epochs": 30, "folds": 2, "stop": "validation"}
    lab.sweep(rest="search: {halving: 3}\n", score=score, **ADAM, **grid)
    out = f"{score}-{unit}"
    lab.run(out=out)
    choices = [(row["status"], row["kept_epoch"]) for row in lab.rows(out)]
    return choices, lab.json("best", out, "--json")[0]["settings"]


def test_no_choice_depends_on_a_targets_unit_unless_the_score_is_mse(lab):
    assert outcome_with_unit(lab, 2**-10, None) == outcome_with_unit(lab, 2**20, None)
    assert outcome_with_unit(lab, 2**-10, "mse") != outcome_with_unit(lab, 2**20, "mse")


def test_the_score_enters_only_the_ids_of_jobs_whose_epoch_it_chooses(lab):
    ids = {}
    for score in ("relative", "mse"):
        lab.sweep(score=score, validation=0.2, stop="[never, validation]", epochs=0)
        lab.run(out=score)
        ids[score] = [row["id"] for row in lab.rows(score)]
    assert [a == b for a, b in zip(*ids.values(), strict=True)] == [True, False]
    assert "one score" in lab.call("plan", lab.sweep(score="[relative, mse]"), expect=2).stderr


def test_listed_settings_are_crossed_with_the_grid_and_come_before_the_rules(lab):
    rest = """settings:
  - {architecture: 4x1, learning_rate: [0.1, 0.2]}
  - {activation: tanh, epochs: 9}
rules:
  - {when: {activation: tanh}, set: {batch_size: 7}}
"""
    lab.sweep(rest=rest, seed=[0, 1])
    lab.run("--set", "epochs=0")
    keys = ("seed", "architecture", "learning_rate", "batch_size", "epochs")
    listed = [("4x1", 0.1, 32, 0), ("4x1", 0.2, 32, 0), ("8x2", 0.01, 7, 0)]
    assert [tuple(row[key] for key in keys) for row in lab.rows()] == [
        (s, *rest) for s in (0, 1) for rest in listed
    ]


def test_an_ensemble_is_the_weighted_sum_that_it_says_and_holds_no_rows(lab):
    lab.sweep(rest="search: {ensemble: true}\n", folds=3, epochs=60, task="[multi, single]", **ADAM)
    lab.run()
    (answer,) = lab.json("best", "out", "--json")
    members, jobs = answer["members"], {row["id"]: row for row in lab.rows()}
    assert np.sum([member["target_weights"] for member in members], axis=0) == pytest.approx(1)
    # On so few rows the weights are spread out, at a small cost in validation error.
    assert 1 - answer["validation_r2"] <= 1.05 * np.mean(
        [target["validation_mse"] for target in answer["targets"]] / lab.y[:TRAINING_ROWS].var(0)
    )

    networks, ridge_weight = np.zeros(lab.y.shape), np.zeros(3)
    for member in members:
        ridge_weight += (member["kind"] == "ridge") * np.array(member["target_weights"])
        for job in member["jobs"]:
            lab.call("export", "out", "--model", job, "-o", "job.safetensors")
            columns = [jobs[job]["target"]] if jobs[job]["task"] == "single" else [0, 1, 2]
            predicted = predictions(lab, "job.safetensors").reshape(len(lab.y), -1)
            networks[:, columns] += predicted * np.array(member["target_weights"])[columns] / 3
    rest = (predictions(lab, "out") - networks)[:TRAINING_ROWS]
    inputs = np.c_[lab.x, np.ones(len(lab.x))][:TRAINING_ROWS]
    assert rest == pytest.approx(inputs @ np.linalg.lstsq(inputs, rest, rcond=None)[0], abs=1e-5)
    assert ((np.abs(rest).max(0) > 1e-5) == (ridge_weight > 0)).all()

    with safe_open(lab.folder / "out/model.safetensors", "numpy") as file:
        assert not any(TRAINING_ROWS in file.get_tensor(name).shape for name in list(file.keys()))


def test_the_exported_winner_of_a_grid_predicts_as_its_folder_and_needs_no_rows(lab):
    lab.sweep(task="single", preprocessing="normalize", input_scaling="standardize", seed=[0, 1])
    lab.run()
    expected = predictions(lab, "out")
    lab.call("export", "out", "--model", "best", "-o", "best.safetensors")
    next(lab.folder.glob("out/inputs/*")).unlink()
    np.testing.assert_array_equal(
        [predictions(lab, "out"), predictions(lab, "best.safetensors")], [expected] * 2
    )
    assert "not one network" in lab.call("plan", lab.sweep(init="best.safetensors"), expect=2).stderr


@pytest.mark.parametrize("scaling", ["none", "standardize"])
def test_a_grids_model_ignores_an_input_that_was_constant(lab, scaling):
    lab.x[:, 1] = 2
    lab.write_table("table.csv", lab.x, lab.y)
    lab.sweep(input_scaling=scaling)
    lab.run()
    expected = predictions(lab, "out")
    lab.x[:, 1] = 3
    lab.write_table("table.csv", lab.x, lab.y)
    assert (predictions(lab, "out") == expected).all()


def test_a_job_with_muon_and_the_embedding_is_saved_whole_and_serves_as_init(lab):
    grid = ADAM | {"optimizer": "muon", "embedding": "periodic", "input_scaling": "robust"}
    lab.sweep(**grid)
    lab.run("--save-models")
    (row,) = lab.rows()
    path = f"out/models/{row['id']}.safetensors"
    errors = ((predictions(lab, path) - lab.y)[TRAINING_ROWS:] ** 2).mean(0)
    assert errors == pytest.approx(row["test_mse_by_target"], rel=1e-4)
    lab.sweep(**grid, init=path, epochs=0)
    lab.run(out="again")
    assert lab.rows("again")[0]["test_mse"] == pytest.approx(row["test_mse"])
    assert "embeds" in lab.call("plan", lab.sweep(init=path, activation="silu"), expect=2).stderr


@pytest.mark.parametrize(
    "grid, rest, cause",
    [({}, "search: {ensemble: true}\n", "validation rows"), ({}, "settings: [3]\n", "settings")],
)
def test_plan_refuses_what_makes_no_sense(lab, grid, rest, cause):
    assert cause in lab.call("plan", lab.sweep(rest=rest, **grid), expect=2).stderr
