"""Cells, rows and columns that are no data, and sound ones that only look like them."""

import numpy as np
import pytest

ROWS = 400


@pytest.fixture
def plain(rng):
    return {name: rng.normal(5, 1, ROWS) for name in ("a", "b", "y")}


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("id", lambda rng: 1001 + np.arange(ROWS)),
        ("sample", lambda rng: 10**10 + rng.permutation(ROWS)),
        ("X", lambda rng: rng.permutation(ROWS + 100)[:ROWS]),
        ("run", lambda rng: -np.arange(ROWS)),
        ("CustomerId", lambda rng: rng.integers(10**8, size=ROWS)),
    ],
)
def test_a_counter_is_no_default_input(load, save, plain, rng, name, make):
    path = save(**{name: make(rng)}, **plain)
    dataset = load(path, targets="y", shuffle_rows=0)
    assert dataset["input_names"] == ["a", "b"]
    assert dataset["remarks"][0].startswith(f"left out '{name}', which only numbers the rows")
    assert load(path, targets="y", inputs=[name, "a"])["input_names"] == [name, "a"]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: {"c": np.arange(ROWS) / 2},
        lambda rng: {"c": np.arange(ROWS) * 5},
        lambda rng: {"Year": 1600 + np.arange(ROWS)},
        lambda rng: {"T [K]": 273 + np.arange(ROWS)},
        lambda rng: {"site_id": np.arange(ROWS) // 4},
        lambda rng: {"price index": rng.integers(10**7, size=ROWS)},
        lambda rng: {"p": rng.permutation(ROWS), "q": rng.permutation(ROWS)},
    ],
)
def test_measurements_stay(load, save, plain, rng, make):
    columns = make(rng)
    assert load(save(**columns, **plain), targets="y")["input_names"] == [*columns, "a", "b"]


def test_a_lone_input_stays(load, save, plain):
    assert load(save(id=range(ROWS), y=plain["y"]), targets="y")["input_names"] == ["id"]


@pytest.mark.parametrize(
    ("column", "code"), [("a", -999), ("y", -999), ("a", 9999), ("y", -9999.9), ("a", -99)]
)
def test_a_code_is_a_gap(load, save, plain, column, code):
    plain[column][::50] = code
    path = save(**plain)
    keys = {"inputs": "b", "targets": ["a", "y"]} if column == "y" else {"targets": "y"}
    dataset = load(path, test_rows=0, **keys)
    cells = np.hstack([dataset["train_inputs"], dataset["train_targets"]])
    assert np.isnan(cells).sum() == 8
    assert f"took {code} as a gap in '{column}'" in dataset["remarks"][0]
    assert load(path, test_rows=0, missing="none", **keys)["remarks"] == []


@pytest.mark.parametrize(("wild", "rows"), [(1e9, [7]), (-5000, [7, 90, 200]), (999, range(7, ROWS, 20))])
def test_a_wild_target_is_refused(load, refusal, save, plain, wild, rows):
    plain["y"][list(rows)] = wild
    path = save(**plain)
    message = refusal(path, targets="y")
    assert f"line 9, column 'y': '{float(wild)}' is far from the column's other values" in message
    assert f"as {int(wild)} if it stands for a gap, or as none if it is real" in message
    assert load(path, targets="y", test_rows=0, missing=wild)["rows"] == [ROWS - len(rows), 0]
    assert load(path, targets="y", test_rows=0, missing="none")["rows"] == [ROWS, 0]
    assert load(path, targets="a", inputs="y", test_rows=0)["rows"] == [ROWS, 0]


def test_heavy_tails_are_neither_refused_nor_cut(load, save, rng):
    targets = {
        "y_lognormal": rng.lognormal(0, 3, ROWS),
        "y_pareto": rng.pareto(1, ROWS),
        "y_cauchy": rng.standard_cauchy(ROWS),
        "y_claims": rng.lognormal(8, 2, ROWS) * (rng.random(ROWS) < 0.02),
        "y_decades": 10 ** rng.uniform(-9, 9, ROWS),
        "y_prices": np.append(rng.integers(20, 800, ROWS - 5), [999] * 5),
        "y_profits": np.append(rng.normal(0, 400, ROWS - 1), -999),
    }
    dataset = load(save(a=rng.normal(size=ROWS), **targets), targets="y_*", test_rows=0, shuffle_rows="auto")
    assert (dataset["rows"], dataset["remarks"]) == ([ROWS, 0], [])


@pytest.mark.parametrize(
    ("summaries", "line"),
    [
        (lambda values: [*values, values.sum()], ROWS + 2),
        (lambda values: [*values, round(values.sum())], ROWS + 2),
        (lambda values: [*values, values.mean()], ROWS + 2),
        (lambda values: [*values, values.sum(), round(values.mean(), 1)], ROWS + 2),
        (lambda values: [values.sum(), *values], 2),
    ],
)
def test_a_summary_is_a_bad_row(load, refusal, save, plain, summaries, line):
    path = save(**{name: summaries(values) for name, values in plain.items()})
    assert f"line {line} holds the sums or means of the other rows" in refusal(path, targets="y")
    assert load(path, targets="y", test_rows=0, drop_bad_rows=1)["rows"] == [ROWS, 0]


def test_a_total_of_the_target_alone(refusal, save, plain):
    path = save(a=[*plain["a"], None], y=[*plain["y"], plain["y"].sum()])
    assert "holds the sums" in refusal(path, targets="y")


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 3, 2, 2, 2], "y": [3, 1, 4, 0, 2]},
        {"a": [0.5, 2.5, 0.5, 2.5, 1.5], "b": [0.5, 0.5, 4.5, 4.5, 2.5], "y": [1.5, 3.5, 5.5, 7.5, 4.5]},
        {"a": 2 ** np.arange(20), "y": 3 * 2 ** np.arange(20)},
    ],
)
def test_rows_that_only_resemble_summaries(load, save, columns):
    assert load(save(**columns), targets="y", test_rows=0)["rows"] == [len(columns["y"]), 0]
