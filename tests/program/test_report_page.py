"""The report's page as a reader meets it: in a browser, and without scripts."""

import re

import numpy as np
import pytest
from browser import ask, needs_browser
from harness import Lab
from report_harness import HOSTILE_NAMES, Editor, Page, read_blocks, read_csv, report, train, train_with_names

DRAWN = {"learning_rate": "{loguniform: [1e-3, 0.1]}", "weight_decay": "{loguniform: [1e-5, 0.1]}"}
COMPARED = {"preprocessing": "[none, whiten]", "task": "[multi, single]"}

CUT_OFF = """
for (const fold of all("details")) fold.open = true;
const cutOff = [document.documentElement, ...all(".sheet, .card, pre")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent.slice(0, 80));
"""


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """240 settings of two folds, which is more than the leaderboard shows at first."""
    lab = Lab(tmp_path_factory.mktemp("searched"))
    grid = DRAWN | {"preprocessing": "[none, whiten]", "architecture": "4x1", "score": "mse"}
    lab.sweep(rest="search: {samples: 120}\n", folds=2, epochs=3, **grid)
    lab.run("--workers", 1)
    report(lab, "out")
    lab.page = lab.folder / "out/report/index.html"
    lab.settings = lab.json("export", "out", "--table", "settings", "--format", "json")
    return lab


def sections(path):
    page = Page(path)
    headings = [attributes["id"] for tag, attributes in page.tags if tag == "h2"]
    assert [link[1:] for link in page.attributes("href") if link[0] == "#"] == headings
    return headings


def dots(path, label):
    """Of each chart with that label, the dots' places in pixels, by their kind."""
    charts = re.findall(f'aria-label="{label}">(.*?)</svg>', path.read_text(encoding="utf-8"))
    return [
        {
            kind: np.array(re.findall(r"M(\d+) (\d+)", places), float)
            for kind, places in re.findall(r'class="([a-z-]*dots)" d="(.*?)"', chart)
        }
        for chart in charts
    ]


def test_without_scripts_the_page_answers_first(searched):
    assert sections(searched.page)[:5] == ["best", "verdicts", "leaderboard", "targets", "settings"]
    page, (answer,) = Page(searched.page), searched.json("best", "out", "--json")
    assert f"Its validation error, {answer['validation_mse']:.4g} ±" in page.text
    assert answer["comparisons"][0]["advice"].replace("`", "").split() == (
        page.text.split("Whiten or normalize?")[1].split("The comparisons")[0].replace("( ", "(").split()
    )
    for target in answer["targets"]:
        expected = [target["name"], f"{target['ensemble_test_mse']:.4g}", f"{target['r2']:.4f}"]
        assert expected in [row[:3] for row in page.rows]
    assert len(page.attributes("hidden")) == 40
    assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|url\(|@import", searched.page.read_text())


def test_predictions_are_drawn_against_the_truth(searched):
    lines = searched.call("predict", "out", "table.csv").stdout.splitlines()
    predicted, charts = (
        np.loadtxt(lines[1 + 96 :], delimiter=","),
        dots(searched.page, "predicted against true"),
    )
    assert len(charts) == 3
    for target, chart in enumerate(charts):
        assert np.corrcoef(chart["dots"][:, 0], searched.y[96:, target])[0, 1] > 0.999
        assert np.corrcoef(chart["dots"][:, 1], predicted[:, target])[0, 1] < -0.99


def test_error_is_drawn_against_each_searched_setting_on_one_scale(searched):
    ranked = sorted(searched.settings, key=lambda row: row["validation_mse_mean"])[1:]
    heights = []
    for key in DRAWN:
        (chart,) = dots(searched.page, f"validation error against {key}")
        assert np.corrcoef(chart["dots"][:, 0], np.log([row[key] for row in ranked]))[0, 1] > 0.999
        assert chart["marked-dots"][0, 1] >= chart["dots"][:, 1].max()
        heights.append(list(chart["dots"][:, 1]))
    assert heights[0] == heights[1]
    assert np.corrcoef(heights[0], np.log([row["validation_mse_mean"] for row in ranked]))[0, 1] < -0.999
    assert not list(searched.page.parent.glob("*.gp")), "a search would have a panel for each point"


def test_sections_with_nothing_to_say_are_left_out(lab):
    editor = Editor(lab, train(lab.folder, task="single"))
    report(lab)
    page = lab.folder / "report/index.html"
    assert not {"verdicts", "multi-task", "preprocessing", "collapse"} & set(sections(page))
    assert not dots(page, "predicted against true"), "a results file alone has no rows"
    editor.set("jobs/status", "pending")
    report(lab)
    assert sections(page) == ["datasets", "provenance"]


def test_jobs_that_keep_their_best_epoch_get_no_verdicts_and_need_not_converge(lab):
    train(lab.folder, stop="validation", optimizer="adamw", folds=2, epochs=3, **COMPARED)
    assert report(lab, "out").stdout == "16 jobs: 16 done.\n"
    folder = lab.folder / "out/report"
    assert sections(folder / "index.html") == [
        "best",
        "leaderboard",
        "targets",
        "settings",
        "datasets",
        "provenance",
    ]
    assert not re.search("converged|UFM", Page(folder / "index.html").text) and not list(folder.glob("*.gp"))
    assert {row["state"] for row in read_csv(folder / "convergence.csv")} == {"done"}


def test_figures_are_in_the_units_of_the_data(lab):
    train(lab.folder, target_scale=[0.01, 0.1, 1])
    report(lab, "out")
    drawn = dict(read_blocks(lab.folder / "out/report/error.dat"))["training MSE, raw"]
    np.testing.assert_allclose(drawn[:, 2], lab.results()["jobs/train_mse"] / drawn[:, 0] ** 2, rtol=1e-5)


@needs_browser
def test_huge_and_close_numbers_can_be_read(lab):
    targets = lab.y.astype(float) * [2e8, 1, 1] + [0, 1e5, -1e4]
    np.savetxt(
        lab.folder / "table.csv", np.c_[lab.x, targets], delimiter=",", header="a,b,c,d,y0,y1,y2", comments=""
    )
    lab.sweep(architecture="4x1", epochs=20, weight_decay=[0, 0.1], preprocessing="normalize")
    lab.run("--workers", 1)
    report(lab, "out")
    faults, legend = ask(
        lab.folder / "out/report/index.html",
        """
        const faults = all("svg").flatMap((svg) => {
          const frame = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")];
          const boxes = texts.map((text) => text.getBoundingClientRect());
          const meet = (a, b) =>
            a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
          const isCut = (box) => box.left < frame.left - 2 || box.right > frame.right + 2;
          const isCovered = (box, i) => boxes.slice(0, i).some((other) => meet(other, box));
          return texts.filter((_, i) => isCut(boxes[i]) || isCovered(boxes[i], i));
        });
        return [faults, all(".legend div")].map((nodes) => nodes.map((node) => node.textContent));
        """,
    )
    assert faults == [] and re.fullmatch(r"training: \d\.?\d*e\+1[5-7]", legend[0])


def test_panels_of_one_measure_share_their_scale(lab):
    train(lab.folder, architecture="[4x1, 16x2]", weight_decay=[0.001, 0.1], learning_rate=0.1)
    report(lab, "out")
    ranges = re.findall(r"set yrange \[(.*):(.*)\]", (lab.folder / "out/report/error.gp").read_text())
    assert ranges[0] == ranges[1] != ranges[2] == ranges[3] and ranges[4] == ranges[5]
    errors = lab.results()["jobs/train_mse"]
    assert float(ranges[0][0]) < errors.min() and errors.max() < float(ranges[0][1])


@needs_browser
def test_the_leaderboard_sorts_filters_and_draws_curves(searched):
    seen = ask(
        searched.page,
        """
        const headings = all("#board th"), at = (name) => headings.findIndex((th) => th.textContent === name);
        const shown = () => all("#board tr").slice(1).filter((row) => row.offsetHeight > 0);
        const column = (name) => shown().map((row) => row.cells[at(name)].textContent);
        const enter = (selector, value) => {
          all(selector)[0].value = value;
          all(selector)[0].dispatchEvent(new Event("input", { bubbles: true }));
        };
        const texts = () => all("#row-curves text, .legend div").map((text) => text.textContent);
        const seen = { ranks: column("rank"), first: texts() };
        headings[at("weight_decay")].click();
        seen.rising = column("weight_decay");
        headings[at("weight_decay")].click();
        seen.falling = column("weight_decay");
        enter("#board select[name=preprocessing]", "whiten");
        seen.chosen = column("preprocessing");
        enter("#board input", seen.falling[0]);
        seen.found = column("weight_decay");
        shown()[0].click();
        const lines = all("#row-curves .curve").map((line) => line.getAttribute("d"));
        return { ...seen, last: texts(), points: lines.map((line) => line.split("L").length) };
        """,
    )
    decays = sorted(row["weight_decay"] for row in searched.settings)
    assert seen["ranks"] == [str(rank) for rank in range(1, 201)]
    assert list(map(float, seen["rising"])) == pytest.approx(decays[:200], rel=1e-5)
    assert list(map(float, seen["falling"])) == pytest.approx(decays[::-1][:200], rel=1e-5)
    assert seen["chosen"] == ["whiten"] * 120 and seen["found"] == seen["falling"][:1]
    (row,) = [
        r for r in searched.settings if (r["weight_decay"], r["preprocessing"]) == (decays[-1], "whiten")
    ]
    ends = dict(text.split(": ") for text in seen["last"][-3:])
    for name, column in (("training", "train_mse"), ("validation", "validation_mse"), ("test", "test_mse")):
        assert float(ends[name]) == pytest.approx(row[f"{column}_mean"], rel=6e-3)
    assert seen["points"] == [4, 4, 4] and seen["first"][:-3] == seen["last"][:-3], "rows share their axes"


@needs_browser
def test_names_stay_text_and_no_column_is_cut_off(lab):
    names = [*HOSTILE_NAMES[:2], "W" * 200]
    wide = {
        "activation": "{choice: [relu, silu]}",
        "optimizer": "{choice: [sgd, adam]}",
        "schedule": "{choice: [constant, cosine]}",
        "batch_size": "{choice: [16, 32]}",
        "architecture": "{choice: [4x1, 6x2]}",
        "momentum": "{uniform: [0, 0.9]}",
        "clip_norm": "{loguniform: [0.1, 10]}",
        "beta1": "{uniform: [0.5, 0.9]}",
        "epsilon": "{loguniform: [1e-9, 1e-6]}",
    }
    train_with_names(lab, names, rest="search: {samples: 4}\n", folds=2, epochs=1, **COMPARED | DRAWN | wide)
    editor = Editor(lab, lab.folder / "out/results.h5")
    report(lab, "out")
    seen = ask(
        lab.folder / "out/report/index.html",
        CUT_OFF + "return [cutOff, document.title, document.body.innerText];",
    )
    assert seen[:2] == [[], "sweep"] and all(seen[2].count(name) >= 2 for name in names)

    name = HOSTILE_NAMES[0].replace("/", "")
    with editor.file() as file:
        file.copy("datasets/table", f"datasets/{name}")
    editor.set("jobs/dataset", name, preprocessing="none")
    editor.set("jobs/architecture", HOSTILE_NAMES[0], task="multi")
    report(lab)
    seen = ask(
        lab.folder / "report/index.html",
        CUT_OFF
        + """
        const [figure] = all("#row-curves");
        const captions = all("#board tr").slice(1).map((row) => (row.click(), figure.textContent));
        return [cutOff, document.title, all("img").length, all("option").map((o) => o.value), captions];
        """,
    )
    assert seen[:3] == [[], "sweep", 0] and {name, HOSTILE_NAMES[0]} <= set(seen[3])
    assert any(f"dataset {name}, architecture {HOSTILE_NAMES[0]}" in caption for caption in seen[4])
