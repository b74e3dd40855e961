"""`linear_mse`, in a run's results, in `analyze --architecture` and in the report."""

import numpy as np
import pytest
from harness import ROOT
from report_harness import Editor, Page, read_blocks, read_csv, report, train_both_hypotheses

SWIMMER = (ROOT / "data/swimmer.h5", "--train-rows", 1000)
TABLE = ("table.csv", "--targets", "y*", "--train-rows", 96)

# By decay and hidden layers: both targets, the first and the second. From an independent solver.
KNOWN = {
    (0.01, 1): [0.05398, 0.03892, 0.02098],
    (0.01, 3): [0.07762, 0.04527, 0.02522],
    (0.1, 1): [0.08636, 0.04908, 0.03619],
    (0.1, 3): [0.17656, 0.05209, 0.03980],
}


def network(lab, *words):
    return lab.json("analyze", *words, "--json")["network"]


def test_jobs_of_any_seed_and_width_record_the_known_errors_of_swimmer(lab):
    lab.write(
        "sweep.yaml",
        f"datasets: {{swimmer: {{path: {SWIMMER[0]}, train_rows: 1000, test_rows: 200}}}}\n"
        "grid: {architecture: [4x1, 4x3, 5x3], weight_decay: [0.01, 0.1], task: [multi, single],\n"
        "       seed: [0, 1], epochs: 1}\n",
    )
    lab.run("--workers", 1)
    rows = lab.rows()
    assert len(rows) == 36
    for row in rows:
        known = KNOWN[row["weight_decay"], int(row["architecture"][-1])]
        assert row["linear_mse"] == pytest.approx(known[row["target"] + 1], abs=1e-5)


def test_without_decay_it_is_least_squares_on_the_jobs_own_rows_in_the_units_of_train_mse(lab):
    lab.sweep(weight_decay=0, preprocessing="[none, whiten, normalize]", target_scale=3, folds=2, epochs=1)
    lab.run("--workers", 1)
    for row in lab.rows():
        own = slice(48, 96) if row["fold"] == 0 else slice(0, 48)
        x, y = np.c_[lab.x[own].astype(float), np.ones(48)], 3.0 * lab.y[own].astype(float)
        assert row["linear_mse"] == pytest.approx(np.linalg.lstsq(x, y)[1].sum() / 48, rel=1e-5)


def test_analyze_gives_what_a_run_records_and_the_mean_loss_multiplies_the_decay(lab):
    grid = {"preprocessing": "[none, whiten, normalize]", "task": "[multi, single]", "loss": "[sum, mean]"}
    rest = "rules:\n  - when: {task: single, preprocessing: [whiten, normalize]}\n    skip: true\n"
    lab.sweep(rest=rest, architecture="6-2", weight_decay=0.02, input_scaling="standardize", epochs=1, **grid)
    lab.run("--workers", 1)
    options = ("--architecture", "6-2", "--input-scaling", "standardize", "--weight-decay", "0.02,0.06")
    plain, tripled = network(lab, *TABLE, *options)["predictions"]
    assert plain["rank"] == 2, "the narrow layer allows no more"
    for row in lab.rows():
        if row["task"] == "single":
            expected = plain["linear"]["single_by_target"][row["target"]]
        else:
            errors = (tripled if row["loss"] == "mean" else plain)["linear"]
            expected = errors[row["preprocessing"].replace("none", "multi")]
        assert row["linear_mse"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("setting", [{"optimizer": "adamw"}, {"penalty": "features"}])
def test_it_is_missing_where_training_minimises_something_else(lab, setting):
    lab.sweep(epochs=1, **setting)
    lab.run("--workers", 1)
    assert [row["linear_mse"] for row in lab.rows()] == [None]


@pytest.mark.parametrize(("inputs", "targets"), [(129, 1), (2, 17)])
def test_past_its_limits_a_job_trains_and_analyze_refuses(lab, inputs, targets):
    random = np.random.RandomState(0)
    lab.write_table("table.csv", random.normal(size=(120, inputs)), random.normal(size=(120, targets)))
    lab.sweep(epochs=1)
    lab.run("--workers", 1)
    assert [(row["status"], row["linear_mse"]) for row in lab.rows()] == [("done", None)]
    errors = lab.call("analyze", *TABLE, "--architecture", "4x1", expect=2).stderr
    assert f"128 inputs and up to 16 targets, and these are {inputs} and {targets}" in errors


def test_each_direction_is_lost_at_its_decay(lab):
    found = network(lab, *TABLE, "--architecture", "8x3", "--weight-decay", 0)
    decays = np.array([lost["weight_decay"] for lost in found["lost_directions"]])
    around = ",".join(map(str, np.outer(decays, [0.99, 1.01]).ravel()))
    predictions = network(lab, *TABLE, "--architecture", "8x3", "--weight-decay", around)["predictions"]
    assert [prediction["rank"] for prediction in predictions] == [3, 2, 2, 1, 1, 0]
    assert predictions[-1]["linear"]["multi"] == pytest.approx(lab.y[:96].var(axis=0).sum(), rel=1e-5)

    # With one hidden layer, the last direction goes at the largest singular value of the cross-covariance.
    found = network(lab, *TABLE, "--architecture", "8x1", "--weight-decay", 0)
    cross = np.cov(lab.x[:96].T, lab.y[:96].T, bias=True)[:4, 4:]
    _, values, directions = np.linalg.svd(cross)
    last = found["lost_directions"][-1]
    assert last["weight_decay"] == pytest.approx(values[0], rel=5e-3)
    assert abs(directions[0] @ last["direction"]) == pytest.approx(1, abs=1e-3)
    assert found["targets_lost_at"] == pytest.approx(np.linalg.norm(cross, axis=0), rel=5e-3)


def test_the_relu_layer_comes_near_a_trained_network_that_the_linear_model_misses(lab):
    lab.sweep(
        architecture="32x1", weight_decay=0.01, learning_rate=0.05, momentum=0.9, batch_size=96, epochs=3000
    )
    lab.run("--workers", 1)
    (row,) = lab.rows()
    (prediction,) = network(lab, *TABLE, "--architecture", "32x1", "--weight-decay", 0.01)["predictions"]
    assert 0.5 < row["train_mse"] / prediction["relu"]["multi"] < 1.5
    assert row["train_mse"] / prediction["linear"]["multi"] < 0.25
    text = lab.call("analyze", *TABLE, "--architecture", "32x1", "--weight-decay", 0.01).stdout
    assert f"{prediction['relu']['multi']:.5g}" in text and "in a network of its own: y2" in text


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((*TABLE, "--architecture", "resnet18"), "only MLPs"),
        ((*TABLE, "--architecture", "wide"), "--architecture"),
        ((*TABLE, "--inputs", "x0"), "need --architecture"),
        (("--covariance", "table.csv", "--architecture", "4x1"), "needs inputs"),
    ],
)
def test_analyze_says_why_it_cannot_model_a_network(lab, words, reason):
    assert reason in lab.call("analyze", *words, expect=2).stderr


def test_the_report_draws_and_judges_it_unless_the_results_are_older(lab):
    editor = Editor(lab, train_both_hypotheses(lab.folder))
    editor.settle(0.01)
    editor.settle(0.04, task="multi", preprocessing="none")
    editor.set("jobs/linear_mse", 0.015)
    editor.set("jobs/linear_mse", 0.09, task="multi")
    text = report(lab).stdout
    assert "The linear network: agrees in 2, disagrees in 0" in text
    assert "within a factor of two of the linear network's in 3 of 5 converged settings" in text
    first, *_, last = read_csv(lab.folder / "report/verdicts.csv")
    assert (first["linear_predicts"], float(first["linear_ratio"])) == ("higher", pytest.approx(2))
    assert (last["linear_predicts"], last["on_linear"]) == ("equal", "disagrees")
    blocks = dict(read_blocks(lab.folder / "report/multi-task.dat"))
    assert blocks["linear network, single-task, summed"][:, 2] == pytest.approx([0.045, 0.045])

    with editor.file() as file:
        del file["jobs/linear_mse"]
    assert "linear" not in report(lab).stdout
    assert "linear predicts" not in Page(lab.folder / "report/index.html").text


def test_a_target_with_gaps_has_none_and_gaps_in_an_input_are_filled(lab):
    lab.y[5, 1], lab.x[7, 0] = np.nan, np.nan
    lab.write_table("table.csv", lab.x, lab.y)
    lab.sweep(task="[multi, single]", epochs=1)
    lab.run("--workers", 1)
    assert [row["target"] for row in lab.rows() if row["linear_mse"] is not None] == [0, 2]
