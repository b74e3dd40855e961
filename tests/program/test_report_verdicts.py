"""The verdicts and the rule of convergence, on results whose figures are chosen."""

import numpy as np
import pytest
from harness import ROOT
from report_harness import Editor, Page, read_csv, report, train, train_both_hypotheses
from saved_models import write_bare_model


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_both_hypotheses(tmp_path_factory.mktemp("trained"))


@pytest.fixture
def editor(lab, trained):
    """Every job has converged: multi-task at 0.02, single-task at 0.03 in sum, whitened at 0.01."""
    editor = Editor(lab, trained)
    editor.settle(0.01)
    editor.settle(0.02, task="multi", preprocessing="none")
    return editor


def cell(lab, hypothesis):
    report(lab)
    rows = read_csv(lab.folder / "report/verdicts.csv")
    (row,) = [row for row in rows if row["hypothesis"] == str(hypothesis) and row["weight_decay"] == "0.01"]
    return row


@pytest.mark.parametrize(
    ("errors", "measured", "on_paper", "on_ufm"),
    [
        ([0.02, 0.025, 0.029], "lower", "agrees", "disagrees"),
        ([0.04, 0.05, 0.031], "higher", "disagrees", "disagrees"),
        ([0.001, 0.001, 0.031], "seeds differ", "cannot tell", "cannot tell"),
        ([0.03, 0.030001, 0.029999], "equal", "agrees", "agrees"),
    ],
)
def test_multi_task_is_set_against_the_sum_of_single_tasks(lab, editor, errors, measured, on_paper, on_ufm):
    for seed, error in enumerate(errors):
        editor.settle(error, task="multi", preprocessing="none", seed=seed)
    row = cell(lab, 1)
    assert (row["paper_claims"], row["ufm_predicts"]) == ("at most", "equal")
    assert (row["measured"], row["on_paper"], row["on_ufm"]) == (measured, on_paper, on_ufm)
    assert float(row["least_ratio"]) == pytest.approx(min(errors) / 0.03)
    assert float(row["most_ratio"]) == pytest.approx(max(errors) / 0.03)


def test_networks_that_only_predict_the_mean_support_no_claim(lab, editor):
    variances = lab.y[:96].var(axis=0)
    editor.set("jobs/weight_decay", 10.0, weight_decay=0)  # where the mean counts as converged
    editor.settle(variances.sum(), task="multi")
    for target, variance in enumerate(variances):
        editor.settle(1.01 * variance, target=target)

    def verdicts():
        assert "in 1, nothing was learnt" in report(lab).stdout
        rows = [row for row in read_csv(lab.folder / "report/verdicts.csv") if row["weight_decay"] == "10"]
        return [{row[name] for name in ("measured", "on_paper", "on_ufm")} for row in rows]

    assert verdicts() == [{"nothing learnt"}] * 2
    editor.settle(0.9 * variances.sum(), preprocessing="whiten")
    assert "lower" in verdicts()[1]


def test_seeds_that_are_one_job_count_as_one(lab):
    write_bare_model(lab.folder / "start.safetensors", [(np.eye(4), np.ones(4)), (np.eye(3, 4), np.zeros(3))])
    grid = {"init": "start.safetensors", "shuffle": "false", "preprocessing": "[none, whiten]"}
    editor = Editor(lab, train(lab.folder, seed=[0, 1, 2], epochs=200, **grid))
    editor.settle(0.01)
    row = cell(lab, 2)
    assert (row["measured"], row["on_paper"], row["converged"]) == ("one seed", "cannot tell", "1")


def test_seeds_are_paired_even_where_their_ranges_overlap(lab, editor):
    for seed, error in enumerate([0.001, 0.01, 0.1]):
        editor.settle(error, task="single", seed=seed)
        editor.settle(2.9 * error, task="multi", seed=seed)
    assert cell(lab, 1)["measured"] == "lower"


@pytest.mark.parametrize(
    ("scale", "claim", "verdict"), [(0.5, "lower", "agrees"), (4.0, "higher", "disagrees")]
)
def test_the_claim_follows_the_variance_of_the_scaled_targets(lab, editor, scale, claim, verdict):
    editor.set("jobs/target_scale", scale)
    row = cell(lab, 2)
    assert float(row["mean_variance"]) == pytest.approx(lab.y[:96].var(axis=0).mean() * scale**2, rel=1e-5)
    assert (row["paper_claims"], row["measured"], row["on_paper"]) == (claim, "lower", verdict)


def test_seeds_without_a_result_are_counted_in_view(lab, editor):
    editor.set("jobs/status", "diverged", task="single", target=1, seed=0)
    row = cell(lab, 1)
    assert (row["on_paper"], row["converged"], row["diverged"]) == ("agrees", "2", "1")

    editor.set("jobs/status", "pending", task="multi", seed=1)
    row = cell(lab, 1)
    assert (row["measured"], row["on_paper"], row["missing"]) == ("one seed", "cannot tell", "1")
    assert "1/3, 1 missing, 1 diverged" in report(lab).stdout
    assert "1/3, 1 missing, 1 diverged" in Page(lab.folder / "report/index.html").text


def test_a_sum_that_lacks_a_target_is_missing(lab, editor):
    editor.set("jobs/target", 0, task="single", target=2, seed=0)
    row = cell(lab, 1)
    assert (row["converged"], row["missing"]) == ("2", "1")


def test_an_unconverged_seed_can_contradict_but_not_support(lab, editor):
    falling = 1 / (1 + editor.columns["curves/epoch"])
    editor.set("curves/train_mse", falling, task="multi", seed=0)
    assert cell(lab, 1)["measured"] == "lower"
    editor.set("jobs/train_mse", 0.5, task="multi", seed=0)
    assert cell(lab, 1)["measured"] == "seeds differ"
    editor.set("curves/train_mse", falling, task="multi", seed=1)
    assert cell(lab, 1)["measured"] == "not converged"


def test_jobs_that_differ_in_another_setting_are_not_compared(lab, editor):
    editor.set("jobs/learning_rate", 0.02, task="single")
    assert "Not tested" in report(lab).stdout
    assert {row["hypothesis"] for row in read_csv(lab.folder / "report/verdicts.csv")} == {"2"}


def test_convergence_is_read_from_the_shape_of_the_curve(lab, editor):
    epoch = editor.columns["curves/epoch"][0]
    variance = lab.y[:96].var(axis=0).sum()
    zigzag = 1 + 0.3 * (-1) ** np.arange(len(epoch)) * (1 + epoch / 400)
    spike = np.where(epoch == 160, 50, 1)
    curves = [
        (0.01 + np.exp(-epoch / 5), ""),
        (0.01 * zigzag, ""),
        (0.01 * spike, ""),
        (1 / (1 + epoch), "still falling"),
        (spike / (1 + epoch), "still falling"),
        (np.where(epoch == 200, 0.01, 0.1), "still falling"),
        (1e-4 * (1 + epoch), "still rising"),
        (variance * (1 - epoch / 1200), "still falling"),
        (variance + 0 * epoch, "has learnt nothing yet"),
    ]
    ids = editor.columns["jobs/id"][editor.rows(task="multi")]
    for job, (curve, _) in zip(ids, curves, strict=False):
        editor.set("curves/train_mse", curve, id=job)
        editor.set("jobs/train_mse", curve[np.nanargmax(epoch)], id=job)

    def reasons():
        report(lab)
        return {row["id"]: row["reason"] for row in read_csv(lab.folder / "report/convergence.csv")}

    found = reasons()
    assert [found[job] for job in ids[: len(curves)]] == [reason for _, reason in curves]
    editor.set("jobs/weight_decay", 10.0, id=ids[8])  # now predicting the mean is the optimum
    editor.set("jobs/steps", 100, id=ids[0])
    found = reasons()
    assert (found[ids[8]], found[ids[0]]) == ("", "too short")


def test_the_step_schedule_must_have_settled_before_its_first_cut_and_after(lab, editor):
    epoch = editor.columns["curves/epoch"]

    def converged(curve):
        editor.set("curves/train_mse", curve)
        return cell(lab, 1)["converged"]

    drops_at_the_cut = np.where(epoch > 100, 0.01, 0.02)
    assert converged(drops_at_the_cut) == "0"
    editor.set("jobs/schedule", "step")
    assert converged(drops_at_the_cut) == "0", "only 300 steps ran at the full rate"
    editor.set("jobs/steps", 1200)
    assert converged(drops_at_the_cut) == "3"
    assert converged(1 / (1 + np.minimum(epoch, 100))) == "0", "it is flat only because the rate fell"
    assert converged(np.where(epoch > 150, 0.01, 0.02)) == "0"


def test_hopper_has_not_converged_when_the_step_schedule_stops_it(lab):
    lab.write(
        "sweep.yaml",
        f"datasets: {{hopper: {{path: {ROOT}/data/hopper.h5, train_rows: 2000, test_rows: 10}}}}\n"
        "grid: {architecture: 32x2, weight_decay: 1e-4, schedule: step, epochs: [100, 200]}\n",
    )
    lab.run()
    report(lab, "out")
    reasons = [row["reason"] for row in read_csv(lab.folder / "out/report/convergence.csv")]
    assert reasons == ["too short", "still falling"]
