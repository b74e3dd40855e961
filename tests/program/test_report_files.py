"""The page, the figures and the folder of a report, and what it does with bad input."""

import base64
import re
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from report_harness import (
    Editor,
    Page,
    needs_gnuplot,
    read_blocks,
    read_csv,
    report,
    train,
    train_both_hypotheses,
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_both_hypotheses(tmp_path_factory.mktemp("trained"))


@pytest.fixture
def editor(lab, trained):
    return Editor(lab, trained)


def names(folder, ending):
    return {path.stem for path in folder.glob(f"*.{ending}")}


def svg_texts(path):
    return ["".join(node.itertext()).strip() for node in ElementTree.parse(path).findall(".//{*}text")]


@needs_gnuplot
def test_the_page_holds_every_figure_and_needs_no_other_file(lab, editor):
    assert "warning" not in report(lab, figures=True).stderr
    folder = lab.folder / "report"
    for ending in ("svg", "pdf", "gp", "dat"):
        assert names(folder, ending) == {"multi-task", "preprocessing", "curves", "collapse"}
    assert all(path.read_bytes().startswith(b"%PDF") for path in folder.glob("*.pdf"))
    assert {"0", "0.01", "weight decay", "UFM", "whitened"} <= set(svg_texts(folder / "preprocessing.svg"))
    page = Page(folder / "index.html")
    embedded = {base64.b64decode(source.split(";base64,")[1]) for source in page.attributes("src")}
    assert embedded == {path.read_bytes() for path in folder.glob("*.svg")}
    for link in page.attributes("href"):
        assert link[1:] in page.attributes("id") or (folder / link).exists()


def test_figures_show_the_sum_over_targets_and_the_range_over_seeds(lab, editor):
    report(lab)
    blocks = dict(read_blocks(lab.folder / "report/multi-task.dat"))
    for label, column in (("training MSE", "train_mse"), ("test MSE", "test_mse"), ("UFM", "ufm_mse")):
        values = editor.columns[f"jobs/{column}"]
        sums = [values[editor.rows(task="single", weight_decay=0.01, seed=seed)].sum() for seed in range(3)]
        last = blocks[f"{label}, single-task, summed"][-1]
        np.testing.assert_allclose(last[:5], [0.01, 0.01, np.mean(sums), min(sums), max(sums)], rtol=1e-5)
    decay, place = blocks["training MSE, multi-task"][0, :2]
    assert decay == 0 and 0 < place < 0.01


def test_tables_1_and_4_describe_the_training_targets(lab, editor):
    report(lab)
    spectrum, sizes = [row for row in Page(lab.folder / "report/index.html").rows if row[:1] == ["table"]][:2]
    y = lab.y[:96].astype(float)
    values, correlation = np.linalg.eigvalsh(np.cov(y.T, bias=True)), np.corrcoef(y.T)
    scaled = np.linalg.eigvalsh(correlation)
    expected = [3, values[0], scaled[0], values[-1], scaled[-1], values.mean()]
    np.testing.assert_allclose(np.array(spectrum[1:], float), expected, rtol=1e-3)
    assert sizes[1:5] == ["96", "24", "4", "3"]
    listed = np.array(sizes[5].split(", "), float)
    np.testing.assert_allclose(listed, correlation[np.triu_indices(3, 1)], rtol=1e-2)


def test_without_gnuplot_the_rest_is_written(lab, editor):
    result = report(lab)
    assert "gnuplot-nox" in result.stderr and "Hypothesis 2" in result.stdout
    assert "gnuplot-nox" in Page(lab.folder / "report/index.html").text
    assert names(lab.folder / "report", "gp") and not names(lab.folder / "report", "svg")


def test_a_failing_gnuplot_is_an_error_after_the_page(lab, editor):
    lab.write("none/gnuplot", "#!/bin/sh\necho unknown terminal >&2\nexit 1\n")
    (lab.folder / "none/gnuplot").chmod(0o755)
    assert "unknown terminal" in report(lab, expect=1).stderr
    assert "Not drawn" in Page(lab.folder / "report/index.html").text


@needs_gnuplot
def test_a_second_report_removes_its_own_stale_files_only(lab, editor):
    report(lab, figures=True)
    folder = lab.folder / "report"
    lab.write("report/mine.svg", "<svg/>")
    lab.write("report/multi-task.gp", "# edited")
    editor.set("jobs/learning_rate", 0.02, task="single")
    report(lab)
    assert names(folder, "svg") == {"mine"} and not names(folder, "pdf")
    assert "multi-task" not in names(folder, "dat")
    assert (folder / "multi-task.gp").read_text() == "# edited"


@needs_gnuplot
@pytest.mark.parametrize("name", ["`touch ran`'\"1@x_1^{2}\\", "<script>&#x1;=é\n..#$1", "a]]>b\uffff"])
def test_names_stay_text(lab, editor, name):
    with editor.file() as file:
        file.copy("datasets/table", f"datasets/{name}")
        file.attrs["name"] = np.bytes_(name.encode())
    editor.set("jobs/dataset", name, weight_decay=0)
    editor.set("jobs/architecture", f"={name}", seed=0)
    editor.set("jobs/weight_decay", 0.01)
    folder = lab.folder / "it's `touch ran` \"@here\\"
    folder.mkdir()
    report(lab, editor.path.rename(folder / "results.h5"), figures=True)

    assert not list(lab.folder.rglob("ran"))
    assert all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", path.name) for path in (folder / "report").iterdir())
    drawn = [text.replace("\u200b", "") for text in svg_texts(folder / "report/multi-task.svg")]
    assert re.sub("[\n\uffff]", "?", name) in drawn
    page = Page(folder / "report/index.html")
    assert name in page.texts and [tag for tag, _ in page.tags].count("script") == 1
    assert f"'={name}" in {row["architecture"] for row in read_csv(folder / "report/verdicts.csv")}


def test_the_report_can_be_written_elsewhere(lab, editor):
    lab.write("report", "in the way\n")
    assert "-o FOLDER writes the report elsewhere" in report(lab, expect=1).stderr
    assert "is not a folder" in lab.call("report", "results.h5", "-o", "report", expect=2).stderr
    lab.write("else/where/notes.txt", "mine\n")
    told = lab.call("report", "results.h5", "-o", "else/where/", env={"PATH": "none"}).stderr
    assert "the report is else/where/index.html" in told
    assert {"index.html", "verdicts.csv", "notes.txt"} <= {p.name for p in lab.folder.glob("else/where/*")}


@pytest.mark.parametrize("name", ["written.txt", "convergence.csv"])
def test_what_a_killed_report_left_is_tidied(lab, editor, mishaps, name):
    mine = lab.folder / lab.write("report/download.7.partial", "")
    faults = mishaps.env(calls=f"sync *report/{name}.*", action="die", first=1)
    lab.call("report", "results.h5", env=faults, expect=-9)
    assert len(list(lab.folder.glob("report/*.partial"))) == 2
    report(lab)
    assert list(lab.folder.glob("report/*.partial")) == [mine]


@needs_gnuplot
def test_a_sweep_with_nothing_done_has_a_report(lab, editor):
    editor.set("jobs/status", "pending")
    editor.set("jobs/ufm_mse", np.nan)
    editor.set("curves/epoch", np.nan)
    assert "30 jobs: 30 missing" in report(lab, figures=True).stdout


@needs_gnuplot
def test_the_crossover_is_drawn_against_mean_variance(lab):
    results = train(lab.folder, target_scale=[0.5, 1, 2], preprocessing="[none, whiten]")
    report(lab, "out", figures=True)
    blocks = read_blocks(results.parent / "report/crossover.dat")
    (_, predicted), (_, measured) = [block for block in blocks if block[0].startswith("training")]
    variances = lab.y[:96].var(axis=0).mean() * np.array([0.25, 1, 4])
    errors = lab.results()["jobs/train_mse"].reshape(3, 2)
    np.testing.assert_allclose(measured[:, 0], variances, rtol=1e-4)
    np.testing.assert_allclose(measured[:, 2], errors[:, 1] / errors[:, 0], rtol=1e-4)
    np.testing.assert_allclose(predicted[:, 2], variances, rtol=1e-4)
    assert "target scale" in svg_texts(results.parent / "report/preprocessing.svg")


def test_other_axes_separate_panels_and_a_huge_grid_is_bounded(lab, editor):
    for name, column in editor.columns.items():
        editor.replace(name, np.concatenate([column] * 80))
    editor.replace("jobs/architecture", np.repeat([f"{width}x1" for width in range(4, 84)], 30))
    assert "Too many cells" in report(lab).stdout
    folder = lab.folder / "report"
    assert len(read_csv(folder / "verdicts.csv")) == 80 * 2 * 2
    assert len(list(folder.glob("multi-task*.gp"))) == 12
    assert len(read_blocks(folder / "multi-task-table-test.dat")) == 12 * 2
    assert "Left out: 8 of 80 panels" in Page(folder / "index.html").text


def test_decays_that_move_together_make_one_curve(lab):
    results = train(lab.folder, penalty="features", weight_decay=[0.001, 0.01, 0.1])
    report(lab, "out")
    assert [len(rows) for _, rows in read_blocks(results.parent / "report/error.dat")] == [3, 3, 3]


def assert_refused(lab, words):
    errors = report(lab, expect=2).stderr
    assert "results.h5" in errors and words in errors
    assert not (lab.folder / "report").exists()


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("jobs/seed", None, "no /jobs/seed"),
        ("curves/epoch", None, "no /curves/epoch"),
        ("datasets/table", None, "no /datasets/table"),
        ("jobs/train_mse", ["x"] * 30, "/jobs/train_mse holds text"),
        ("jobs/dataset", [1] * 30, "/jobs/dataset holds whole numbers"),
        ("jobs/test_mse", np.ones((30, 0)), "/jobs/test_mse has the wrong shape"),
        ("curves/train_mse", np.ones((30, 2)), "/curves/train_mse has the wrong shape"),
        ("datasets/table/covariance", np.eye(2), "covariance has the wrong shape"),
        ("jobs/weight_decay", [np.nan] * 30, "/jobs/weight_decay, row 0"),
        ("jobs/task", ["both"] * 30, "'both' is not a choice"),
        ("jobs/status", ["fine"] * 30, "'fine' is not a status"),
        ("jobs/target", [7] * 30, "no target 7"),
    ],
)
def test_a_bad_column_is_named(lab, editor, name, values, words):
    if values is None:
        with editor.file() as file:
            del file[name]
    else:
        editor.replace(name, values)
    assert_refused(lab, words)


def test_newer_damaged_and_foreign_files_are_refused(lab, editor):
    with editor.file() as file:
        file.attrs["format_version"] = 4
    assert_refused(lab, "newer")
    editor.path.write_bytes(editor.path.read_bytes()[:3000])
    assert_refused(lab, "damaged")
    h5py.File(editor.path, "w").close()
    assert_refused(lab, "not a results file")


@needs_gnuplot
def test_momenta_that_hardly_differ_are_drawn(lab):
    report(lab, train(lab.folder, momentum=[0.5, 0.500000000001]), figures=True)
    assert "momentum" in (lab.folder / "out/report/error.svg").read_text()
