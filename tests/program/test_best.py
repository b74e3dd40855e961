"""`best`, `predict DIR` and `export --table`, against NumPy."""

import csv
import re
import shutil
from collections import defaultdict

import numpy as np
import pytest
from harness import ROOT, Lab
from report_harness import HOSTILE_NAMES, Editor, train_with_names
from saved_models import SavedModel

KEYS = ("preprocessing", "task", "learning_rate")
FOLDS, SEEDS, TRAINING_ROWS = 3, 2, 96


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """12 settings of six repeats. The targets are scaled, which no figure may show."""
    lab = Lab(tmp_path_factory.mktemp("trained"))
    axes = {"preprocessing": "[none, whiten, normalize]", "task": "[multi, single]", "seed": [0, 1]}
    lab.sweep(architecture="6x1", learning_rate=[0.01, 0.1], folds=FOLDS, target_scale=2, **axes)
    lab.summary = lab.run("--workers", 1).stdout
    lab.jobs = lab.rows()
    return lab


@pytest.fixture
def editor(lab, trained):
    return Editor(lab, trained.folder / "out/results.h5")


def read_table(lab, *words):
    return list(csv.DictReader(lab.call(*words).stdout.splitlines()))


def best(lab, source="out"):
    (answer,) = lab.json("best", source, "--json")
    return answer


def said(lab, *words):
    return " ".join(lab.call(*words).stdout.split())


def errors_by_setting(jobs, column):
    """{setting: [seed][fold][target]}, in the data's units."""
    errors = defaultdict(lambda: np.zeros((SEEDS, FOLDS, 3)))
    for job in jobs:
        by_target = np.nan_to_num(np.array(job[f"{column}_by_target"], float))
        errors[tuple(job[key] for key in KEYS)][job["seed"], job["fold"]] += (
            by_target / job["target_scale"] ** 2
        )
    return errors


def set_errors(editor, errors, column="validation_mse", **settings):
    """Gives the jobs an error for each target, which broadcasts to [fold][target]."""
    jobs, rows = editor.columns, editor.rows(**settings)
    targets = jobs["jobs/target"][rows, None]
    values = 4 * np.broadcast_to(errors, (FOLDS, 3))[jobs["jobs/fold"][rows]]
    values = np.where((targets < 0) | (targets == np.arange(3)), values, np.nan)
    for name, new in ((f"jobs/{column}_by_target", values), (f"jobs/{column}", np.nansum(values, axis=1))):
        jobs[name][rows] = new
        editor.replace(name, jobs[name])


def test_the_table_of_settings_has_means_and_deviations_over_seeds_and_folds(trained):
    rows = trained.json("export", "out", "--table", "settings", "--format", "json")
    assert len(rows) == 12 and {(row["repeats"], row["done"]) for row in rows} == {(6, 6)}
    for column in ("train_mse", "validation_mse", "test_mse"):
        errors = errors_by_setting(trained.jobs, column)
        for row in rows:
            sums = errors[tuple(row[key] for key in KEYS)].sum(axis=2)
            assert (row[f"{column}_mean"], row[f"{column}_std"]) == pytest.approx(
                (sums.mean(), sums.std(ddof=1))
            )


def test_the_table_of_curves_has_a_row_for_each_point(trained):
    rows, results = read_table(trained, "export", "out", "--table", "curves"), trained.results()
    own = [row for row in rows if row["id"] == results["jobs/id"][0]]
    for column in ("epoch", "train_mse", "validation_mse", "test_mse"):
        assert [float(row[column]) for row in own] == list(results[f"curves/{column}"][0])
    assert len(rows) == len(own) * len(set(results["jobs/id"]))


def test_settings_are_ranked_by_validation_error_here_and_after_a_run(trained):
    variances = trained.y[:TRAINING_ROWS].var(axis=0)
    errors = errors_by_setting(trained.jobs, "validation_mse").values()
    means = [e.sum(axis=2).mean() for e in sorted(errors, key=lambda e: (e / variances).mean())]
    rows = read_table(trained, "best", "out", "--format", "csv")
    whole = [row for row in rows if row["preprocessing"] and row["learning_rate"] != "nan"]
    assert [float(row["validation_mse_mean"]) for row in whole] == pytest.approx(means)
    assert best(trained)["validation_mse"] == pytest.approx(float(rows[0]["validation_mse_mean"]))
    for line, row in zip(trained.summary.splitlines()[1:], rows, strict=False):
        assert f"{float(row['validation_mse_mean']):.4g} ± {float(row['validation_mse_std']):.2g}" in line


def test_each_target_may_take_its_own_setting_and_test_rows_have_no_say(lab, editor):
    set_errors(editor, 5)
    set_errors(editor, [1, 9, 9], task="single", preprocessing="none", learning_rate=0.01)
    set_errors(editor, [9, 2, 3], task="single", preprocessing="none", learning_rate=0.1)
    set_errors(editor, 1e-9, "test_mse", task="multi")
    answer = best(lab, "results.h5")
    assert answer["validation_mse"] == pytest.approx(6) and answer["settings"]["learning_rate"] is None
    assert [(t["name"], t["settings"]["learning_rate"]) for t in answer["targets"]] == [
        ("y0", 0.01),
        ("y1", 0.1),
        ("y2", 0.1),
    ]
    rows = editor.rows(task="single", preprocessing="none")
    rows &= editor.rows(target=0) == editor.rows(learning_rate=0.01)
    assert sorted(answer["jobs"]) == sorted(editor.columns["jobs/id"][rows])
    assert answer["test_mse"] == pytest.approx(editor.columns["jobs/test_mse"][rows].sum() / 4 / 6)


@pytest.mark.parametrize(
    ("status", "warning"), [("diverged", "cannot win"), ("pending", "is partial"), ("pruned", "")]
)
def test_only_a_complete_setting_wins(lab, editor, status, warning):
    lucky = {"task": "multi", "preprocessing": "whiten", "learning_rate": 0.1}
    set_errors(editor, 5)
    set_errors(editor, 1, **lucky)
    assert best(lab, "results.h5")["validation_mse"] == pytest.approx(3)
    editor.set("jobs/status", status, seed=0, fold=1, **lucky)
    answer = best(lab, "results.h5")
    assert answer["validation_mse"] == pytest.approx(15) and warning in " ".join(answer["warnings"])


def test_advice_compares_best_with_best(lab, editor):
    """At raw targets' best rate, whitened ones are ten times worse; at their own, ten times better."""
    set_errors(editor, 50)
    set_errors(editor, [[1], [2], [3]], task="multi", preprocessing="none", learning_rate=0.01)
    set_errors(editor, [[10], [20], [30]], task="multi", preprocessing="whiten", learning_rate=0.01)
    set_errors(editor, [[0.1], [0.21], [0.29]], task="multi", preprocessing="whiten", learning_rate=0.1)
    comparisons = best(lab, "results.h5")["comparisons"]
    assert [(c["first"]["value"], c["second"]["value"], c["use"]) for c in comparisons[:1]] == [
        ("whiten", "none", "whiten")
    ]
    assert "Whiten or normalize? Use whitened targets" in said(lab, "best", "results.h5")
    assert comparisons[0]["ufm_small_decay_ratio"] == pytest.approx(
        4 * lab.y[:TRAINING_ROWS].var(axis=0).mean(), rel=1e-5
    )

    logs, risk = np.log([0.1, 0.105, 0.29 / 3]), 0.05 / len(comparisons)
    student = np.sqrt(2 / (risk * (2 - risk)) - 2)  # with two degrees of freedom
    half = student * logs.std(ddof=1) * np.sqrt(1 / FOLDS + 1 / (FOLDS - 1))
    assert comparisons[0]["ratio"] == pytest.approx(0.1)
    assert comparisons[0]["interval"] == pytest.approx(np.exp(logs.mean() + np.array([-half, half])))


def test_a_lead_within_the_noise_is_no_clear_difference(lab, editor):
    set_errors(editor, [[1], [2], [3]])
    set_errors(editor, [[1.2], [1.5], [2.4]], task="multi", preprocessing="whiten")
    assert {c["use"] for c in best(lab, "results.h5")["comparisons"]} == {None}
    assert said(lab, "best", "results.h5").count("? No clear difference") == 2


def test_advice_names_only_what_was_tried(lab):
    lab.sweep(preprocessing="[none, whiten]", task="[multi, single]", validation=0.2)
    lab.run("--workers", 1)
    comparisons = best(lab)["comparisons"]
    assert [(c["first"]["value"], c["second"]["value"]) for c in comparisons] == [
        ("whiten", "none"),
        ("multi", "single"),
    ]
    assert {c["finding"] for c in comparisons} == {"too few repeats to tell"}


def fit_ridge(x, y, penalty):
    centre = x.mean(axis=0)
    gram = (x - centre).T @ (x - centre) + penalty * np.eye(x.shape[1])
    weights = np.linalg.solve(gram, (x - centre).T @ (y - y.mean()))
    return lambda new: (new - centre) @ weights + y.mean()


def ridge_predictions(x, y, new):
    """The penalty is chosen by really leaving out each row in turn."""

    def left_out_error(penalty):
        folds = np.array_split(np.arange(len(x)), 5)
        fits = (fit_ridge(np.delete(x, rows, 0), np.delete(y, rows), penalty) for rows in folds)
        return sum(np.sum((fit(x[rows]) - y[rows]) ** 2) for rows, fit in zip(folds, fits, strict=True))

    return fit_ridge(x, y, min(len(x) * np.logspace(-9, 2, 23), key=left_out_error))(new)


def test_the_winner_stands_beside_the_mean_and_ridge_regression(trained):
    x, new = np.split(trained.x.astype(float) / trained.x[:TRAINING_ROWS].std(axis=0), [TRAINING_ROWS])
    y, truth = np.split(trained.y.astype(float), [TRAINING_ROWS])
    predicted = np.loadtxt(trained.call("predict", "out", "table.csv").stdout.splitlines()[1:], delimiter=",")
    errors = np.mean((predicted[TRAINING_ROWS:] - truth) ** 2, axis=0)
    answer, text = best(trained), said(trained, "best", "out")
    for i, target in enumerate(answer["targets"]):
        ridge = np.mean((ridge_predictions(x, y[:, i], new) - truth[:, i]) ** 2)
        expected = [
            errors[i],
            1 - errors[i] / truth[:, i].var(),
            ridge,
            np.mean((truth - y.mean(0))[:, i] ** 2),
        ]
        names = ("ensemble_test_mse", "r2", "ridge_test_mse", "constant_test_mse")
        tolerances = (1e-5, 1e-5, 1e-2, 1e-5)  # ridge's inputs are bounded past the training range
        for name, value, tolerance in zip(names, expected, tolerances, strict=True):
            assert target[name] == pytest.approx(value, rel=tolerance)
        assert f"y{i} {target['ensemble_test_mse']:.4g} {target['r2']:.4f}" in text
    assert answer["ridge_test_mse"] == pytest.approx(sum(t["ridge_test_mse"] for t in answer["targets"]))


@pytest.mark.parametrize("task", ["multi", "single"])
def test_predict_averages_the_winners_repeats_without_saved_models(lab, task):
    lab.sweep(task=task, preprocessing="normalize", target_scale=3, learning_rate=[1e-5, 0.05], folds=2)
    lab.run("--workers", 1)
    assert not list(lab.folder.glob("out/models/*"))
    expected = np.zeros(lab.y.shape)
    for job in (job for job in lab.rows() if job["learning_rate"] == 0.05):
        lab.call("export", "out", "--model", job["id"], "-o", "model.safetensors")
        columns = slice(None) if task == "multi" else [job["target"]]
        expected[:, columns] += SavedModel(lab.folder / "model.safetensors").predict(lab.x) / 2
    header, *rows = lab.call("predict", "out", "table.csv").stdout.splitlines()
    assert header == "y0,y1,y2"
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=","), expected, atol=1e-5)


def test_without_validation_rows_the_test_rows_rank_and_that_is_said(lab):
    lab.sweep(learning_rate=[1e-5, 0.05])
    assert "flatters" in lab.run("--no-keep-state").stdout
    answer = best(lab)
    assert (answer["ranked_by"], answer["validation_mse"]) == ("test_mse", None)
    assert answer["test_mse"] == pytest.approx(min(job["test_mse"] for job in lab.rows()))
    for form in ("text", "markdown", "latex"):
        assert "flatters" in said(lab, "best", "out", "--format", form)
    assert "flatters" in lab.call("best", "out", "--format", "csv").stderr
    assert "run out --save-models" in lab.call("predict", "out", "table.csv", expect=2).stderr


def test_several_datasets_have_a_winner_each(lab):
    lab.write(
        "sweep.yaml",
        "datasets:\n  a: {path: table.csv, targets: y*}\n  b: {path: table.csv, inputs: x*, targets: y1}\n"
        "grid: {architecture: 4x1, epochs: 2, weight_decay: 0, validation: 0.2}\n",
    )
    lab.run("--workers", 1)
    assert [answer["dataset"] for answer in lab.json("best", "out", "--json")] == ["a", "b"]
    assert "--dataset must name one" in lab.call("predict", "out", "table.csv", expect=2).stderr
    assert lab.call("predict", "out", "table.csv", "--dataset", "b").stdout.startswith("y1\n")


def test_a_folder_of_the_first_release_has_a_winner_that_predicts(lab):
    shutil.copytree(ROOT / "tests/fixtures/format-1/every-setting", lab.folder / "old")
    (answer, *_) = lab.json("best", "old/out", "--json")
    jobs = [job for job in lab.rows("old/out") if job["id"] in answer["jobs"]]
    assert answer["ranked_by"] == "test_mse" and answer["ridge_test_mse"] > 0
    assert answer["test_mse"] == pytest.approx(
        sum(job["test_mse"] / job["target_scale"] ** 2 for job in jobs) / answer["repeats"]
    )
    rows = read_table(lab, "predict", "old/out", "old/table.csv", "--dataset", answer["dataset"])
    assert list(rows[0]) == [target["name"] for target in answer["targets"]]


def without_blanks(latex):
    return re.sub(r"\\phantom{[.0]*}", "", latex)


def test_tables_for_a_paper_have_means_and_deviations(trained):
    answer = best(trained)
    mean, deviation = f"{answer['test_mse']:.4g}", f"{answer['test_mse_std']:.2g}"
    assert f"| {mean} ± {deviation} |\n" in trained.call("best", "out", "--format", "markdown").stdout
    latex = trained.call("best", "out", "--format", "latex", "--top", 2).stdout
    assert re.search(rf"{mean}0* \$\\pm\$ {deviation}0*}} \\\\\n", without_blanks(latex))
    assert "\n\\textbf{1} & " in latex and "\n2 & " in latex and "\n3 & " not in latex
    assert all(line[0] in "%\\" or line.endswith("\\\\") for line in latex.splitlines() if line)


def test_latex_has_each_preprocessing_by_each_task_with_the_winner_in_bold(trained):
    latex = trained.call("best", "out", "--format", "latex").stdout
    table = latex.split("targets & multi-task & single-task \\\\\n\\hline\n")[1]
    rows = [line.split(" & ") for line in table.split("\n\\hline")[0].splitlines()]
    assert [row[0] for row in rows] == ["raw", "whitened", "normalized"]
    figures = {cell: float(re.search(r"[\d.]+", cell)[0]) for row in rows for cell in row[1:]}
    (bold,) = (cell for cell in figures if "textbf" in cell)
    assert figures[bold] == min(figures.values()) and str(figures[bold]) in latex.split("endgroup")[0]


def test_latex_has_powers_of_ten_and_figures_of_one_width(lab):
    lab.write_table("table.csv", lab.x, lab.y * [1e-3, 1e-3, 1e-6])
    lab.sweep(preprocessing="normalize", learning_rate=[1e-5, 0.025], folds=2)
    lab.run("--workers", 1)
    latex = lab.call("best", "out", "--format", "latex").stdout
    tables = "\n".join(line for line in latex.splitlines() if not line.startswith("%"))
    assert not re.search(r"\de[-+]\d", tables)
    assert r"2.5${}\times 10^{-2}$" in tables and r"1.0${}\times 10^{-5}$" in tables
    figure = re.search(r"\(([\d.]+) \$\\pm\$ ([\d.]+)\)\${}\\times 10\^{(-\d+)}", without_blanks(tables))
    answer = best(lab)
    assert float(f"{figure[1]}e{figure[3]}") == pytest.approx(answer["train_mse"], rel=1e-3)
    assert float(f"{figure[2]}e{figure[3]}") == pytest.approx(answer["train_mse_std"], rel=0.05)


def test_names_stay_text_in_every_format(lab):
    train_with_names(lab, HOSTILE_NAMES, validation=0.2)
    assert [target["name"] for target in best(lab)["targets"]] == HOSTILE_NAMES
    markdown = lab.call("best", "out", "--format", "markdown").stdout
    assert "<" not in markdown and r"| =1+1\|\*a\*\[b\](c)\`d\`&#60;i&#62; |" in markdown
    latex = lab.call("best", "out", "--format", "latex").stdout
    assert r"\textbackslash{}input\{x\}\$\%\&\#\_\textasciicircum{}\textasciitilde{}-{}-é &" in latex
    assert "'" + HOSTILE_NAMES[1] in read_table(lab, "predict", "out", "table.csv")[0]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("best", "out", "--format", "latx"), "did you mean 'latex'"),
        (("best", "out", "--json", "--format", "csv"), "different things"),
        (("best", "nowhere"), "nowhere"),
        (("predict", "out/results.h5", "table.csv"), "not an output folder"),
        (("export", "out", "--model", "0" * 16, "-o", "model"), "0" * 16),
        (("export", "out", "--model", "first"), "go together"),
    ],
)
def test_a_mistaken_request_is_named(trained, words, complaint):
    assert complaint in trained.call(*words, expect=2).stderr
