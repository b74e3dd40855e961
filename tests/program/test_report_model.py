"""The page of an ensemble speaks of the model that `predict` uses."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from browser import ask as ask_browser
from browser import needs_browser
from learning import learn

AS_TUNE = {"ensemble": True, "optimizer": "muon", "stop": "validation"}
HOSTILE = "<script>faults.push(1)</script>"


def read_page(lab, source="out"):
    """Each section's markup, by its id."""
    assert "gnuplot" not in lab.call("report", source, env={"PATH": ""}).stderr
    page = (lab.folder / "out/report/index.html").read_text(encoding="utf-8")
    parts = re.split(r'<h2 id="([a-z-]+)">', page)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def count_dots(markup, kind="dots"):
    return [path.count("M") for path in re.findall(f'<path class="{kind}" d="([^"]*)"', markup)]


@pytest.fixture
def tuned(lab):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-1, 1, (400, 2)), columns=[HOSTILE, "idle"])
    frame["y_decades"] = np.exp(6 * frame[HOSTILE] + 0.1 * random.normal(size=400))
    frame["y_gaps"] = (frame[HOSTILE] + 0.1 * random.normal(size=400)).mask(frame.index % 4 == 0)
    learn(lab, frame, "test_rows: 80, log_targets: [y_decades]", learning_rate=[0.001, 0.01, 0.03], **AS_TUNE)
    return lab


def test_the_page_opens_with_the_model_and_has_the_figures_of_best(tuned):
    sections, (answer,) = read_page(tuned), tuned.json("best", "out", "--json")
    assert list(sections)[:6] == ["model", "predictions", "importance", "intervals", "progress", "members"]
    assert not {"best", "targets", "verdicts", "convergence"} & set(sections)
    for target in answer["targets"]:
        assert (
            f"<td>{target['ensemble_test_mse'] ** 0.5:.3g}</td><td>{target['r2']:.4f}</td>"
            in sections["model"]
        )
    assert answer["warnings"] and all(
        remark in html.unescape(sections["model"]) for remark in answer["warnings"]
    )
    assert count_dots(sections["predictions"]) == [80, 60]
    assert ["10<tspan" in figure for figure in sections["predictions"].split("<figure")[1:]] == [True, False]
    assert re.search(f"{answer['importance'][HOSTILE]:.3f}.*idle", sections["importance"], re.DOTALL)
    assert f"hold {answer['coverage']:.1%}" in sections["intervals"]
    assert (count_dots(sections["progress"]), count_dots(sections["progress"], "marked-dots")) == ([3], [1])
    assert HOSTILE not in "".join(sections.values())


def test_a_results_file_alone_has_no_model_but_says_what_was_done_to_the_data(tuned):
    sections = read_page(tuned, "out/results.h5")
    assert "model" not in sections and "there are gaps in" in sections["best"]


@needs_browser
def test_the_page_fits_a_browser(tuned):
    read_page(tuned)
    question = "return [document.documentElement.scrollWidth, all('.bars div').map((bar) => bar.offsetWidth)]"
    width, bars = ask_browser(tuned.folder / "out/report/index.html", question)
    assert width <= 1280 and bars[0] > 300 > 20 > bars[1]


@pytest.mark.parametrize("is_curve", [True, False])
def test_only_targets_that_form_a_curve_are_drawn_as_one(lab, is_curve):
    random = np.random.default_rng(0)
    x = random.uniform(1, 2, (150, 1))
    frequencies = np.arange(30) / 5 if is_curve else random.permutation(30)
    frame = pd.DataFrame(np.sin(x * frequencies) + 0.01 * random.normal(size=(150, 30))).add_prefix("y")
    learn(lab, frame.assign(x=x), "test_rows: 30", epochs=2, **AS_TUNE)
    drawn = read_page(lab)["predictions"]
    assert drawn.count('class="band"') == (5 if is_curve else 0)
    assert sum(count_dots(drawn)) == (0 if is_curve else 24 * 30)
