"""Words, dates, gaps and offsets: what the schema says of them, and the cells that they become."""

import datetime as dt

import h5py
import numpy as np
import pytest

ROWS = 120
DAY = 86400


@pytest.fixture
def column(load, save, rng):
    """Loads a table with these values as `c`, beside a plain input and a target."""

    def function(values, **keys):
        path = save(c=values, x=rng.normal(size=len(values)), y=rng.normal(size=len(values)))
        return load(path, **{"targets": "y", "test_rows": 0} | keys)

    return function


@pytest.fixture
def refused(refusal, save, rng):
    def function(values, **keys):
        path = save(c=values, x=rng.normal(size=len(values)), y=rng.normal(size=len(values)))
        return refusal(path, **{"targets": "y"} | keys)

    return function


def features(dataset, column=0):
    return [(f["kind"], f["parameter"]) for f in dataset["schema"]["features"] if f["column"] == column]


def first_input(dataset):
    return dataset["schema"]["inputs"][0]


def seconds(dataset):
    return dataset["train_inputs"][:, 0].astype(float) + first_input(dataset).get("offset", 0)


def test_words_are_levels_with_the_commonest_first_and_rare_ones_pooled(column):
    dataset = column(["oak"] * 3 + ["ash"] * 5 + ["None"] * 3 + ["yew", "elm", "NA"])
    assert first_input(dataset)["levels"] == ["ash", "None", "oak"]
    np.testing.assert_array_equal(dataset["train_inputs"][:, 0], [2] * 3 + [0] * 5 + [1] * 3 + [3, 3, np.nan])
    assert features(dataset) == [("gap", 0), ("level", 0), ("level", 1), ("level", 2)]
    assert "pooled the rare levels of 'c'" in dataset["remarks"]


def test_two_words_take_one_feature_and_one_word_none(column):
    assert features(column(["no", "yes", "no"] * 9)) == [("level", 1)]
    assert features(column(["same"] * 9)) == []


def test_a_level_that_only_the_test_rows_have_is_no_level(column):
    dataset = column(["a", "b", "c"] * 9 + ["new"] * 5, test_rows=5)
    assert first_input(dataset)["levels"] == ["a", "b", "c"]
    assert (dataset["test_inputs"][:, 0] == 3).all()


def test_numbers_can_be_codes(column):
    dataset = column(["1", "1.0", 123456789, 123456788] * 2, categories="c")
    assert first_input(dataset)["levels"] == ["1", "123456788", "123456789"]
    assert first_input(column(['"1,5"'] * 2, categories="c", decimal="."))["levels"] == ["1,5"]
    assert first_input(column(["0", "1", "2", "3+"] * 10))["levels"] == ["0", "1", "2", "3+"]


def test_the_count_of_levels_is_bounded(column):
    assert len(features(column([f"town {i}" for i in range(400)] * 3))) == 256


@pytest.mark.parametrize(
    "values",
    [
        [f"P{i}" for i in range(ROWS)],
        [f"what was said {i % 100}" for i in range(ROWS)],
        [f"PC {i}" if i % 4 == 0 else 7 * i for i in range(ROWS)],
    ],
)
def test_names_and_free_text_are_left_out(column, values):
    dataset = column(values)
    assert dataset["input_names"] == ["x"]
    assert dataset["remarks"][0].startswith("left out 'c': free text")
    assert column(values, categories="c")["input_names"] == ["c", "x"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 2.5, "1.2 kg", 7], "line 4, column 'c': '1.2 kg' is not a number"),
        ([1, 2, 3] * 20 + ["2 kg"], "line 62, column 'c': '2 kg' is not a number"),
        ([f"${i}.50" for i in range(ROWS)], "line 2, column 'c': '$0.50' is not a number; no row has"),
        (
            [i + 0.5 if i % 3 == 0 else "ND" for i in range(ROWS)],
            "`missing` names values that stand for a gap",
        ),
        (["2020-01-01", "2020-01-05", "2020-02-30"], "line 4, column 'c': '2020-02-30' is not a date"),
        (["1/2/2020", "3/4/2020"], "'1/2/2020' could have the day or the month first"),
    ],
)
def test_a_stray_cell_is_named(refused, values, message):
    assert message in refused(values)


def test_a_target_must_have_numbers(refused):
    assert "a target or a weight must be a number" in refused(["a", "b"] * 5, targets="c")
    assert "column 'c' has no known value" in refused([None] * 5, targets=["c", "y"])
    assert "'c' is a target, which must be a number" in refused([1, 2], targets="c", categories="c")


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%-m/%-d/%y", "%d.%m.%Y", "%y-%m-%d", "%d-%b-%y", '"%B %-d, %Y"'],
)
def test_spellings_of_a_day(column, spelling):
    days = [dt.datetime(2019, 1, 1, tzinfo=dt.UTC) + dt.timedelta(7 * i + i % 3) for i in range(ROWS)]
    dataset = column([day.strftime(spelling) for day in days])
    np.testing.assert_allclose(seconds(dataset), [day.timestamp() for day in days], atol=2, rtol=0)
    assert [period / DAY for kind, period in features(dataset) if kind == "sine"] == [365.2425]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1970-01-02 03:04:05.25", DAY + 11045.25),
        ("1970-01-02T03:04Z", DAY + 11040),
        ("1970-01-02 03:00:00+01:30", DAY + 5400),
        ("1/13/1970 12:30 AM", 12 * DAY + 1800),
        ("1970-02", 31 * DAY),
        ("1970Q2", 90 * DAY),
        ("14:30", 52200),
        ("-1 days +23:00:00", -3600),
    ],
)
def test_spellings_of_a_time(column, text, expected):
    np.testing.assert_array_equal(seconds(column([text, text, "NaT"])), [expected, expected, np.nan])


@pytest.mark.parametrize(("hours", "periods"), [(0.1, []), (1, [0.5, 1]), (5, [0.5, 1, 7]), (24, [7])])
def test_cycles_follow_the_span_and_the_step(column, hours, periods):
    start = dt.datetime(2024, 5, 1, tzinfo=dt.UTC)
    dataset = column([start + dt.timedelta(hours=hours * i) for i in range(ROWS)])
    assert [period / DAY for kind, period in features(dataset) if kind == "cosine"] == periods


@pytest.mark.parametrize("words", [["1.2.10", "1.3.11"], [f"20{i}-{i + 1}" for i in range(10, 20)]])
def test_words_that_only_resemble_dates(column, words):
    assert first_input(column(words * 5))["kind"] == "category"


def test_gaps_in_inputs(load, save):
    gappy = [1.5, "NA", "n/a", "null", "?", "-", 2.5, None]
    path = save(a=gappy, b=gappy, same=[1, None] * 4, empty=[None] * 8, y=range(8))
    dataset = load(path, targets="y", test_rows=0)
    assert dataset["input_names"] == ["a", "b", "same"]
    np.testing.assert_array_equal(dataset["train_inputs"][:, 0], [1.5, *[np.nan] * 5, 2.5, np.nan])
    assert [f["column"] for f in dataset["schema"]["features"] if f["kind"] == "gap"] == [0, 2]
    assert load(path, targets="y", test_rows=0, drop_bad_rows=1)["rows"] == [2, 0]


def test_a_row_needs_one_known_target(load, save):
    dataset = load(save(x=[1, 2, 3], y=[5, None, None], z=[None, None, 7]), targets=["y", "z"], test_rows=0)
    np.testing.assert_array_equal(dataset["train_targets"], [[5, np.nan], [np.nan, 7]])
    assert dataset["remarks"][0] == "left out 1 row with no known target (first: line 3 of t.csv)"


def test_missing_names_numbers_and_words(column):
    dataset = column([1.5, -1, "unknown", 2], missing=[-1, "unknown"])
    np.testing.assert_array_equal(dataset["train_inputs"][:, 0], [1.5, np.nan, np.nan, 2])


def test_a_large_offset_is_taken_out_in_any_format(load, rng):
    small = rng.normal(size=(ROWS, 4))
    data = np.column_stack(
        [1.7e9 + small[:, 0], 1e7 + rng.integers(9, size=ROWS), 1000 + small[:, 2], 1e8 + small[:, 3]]
    )
    np.savetxt("a.txt", data)
    np.save("a.npy", data)
    with h5py.File("a.h5", "w") as file:
        file.update(observations=data[:, :3], actions=data[:, 3])
    for path, keys in (("a.txt", {"targets": 3}), ("a.npy", {"targets": 3}), ("a.h5", {})):
        dataset = load(path, test_rows=0, **keys)
        offsets = [c.get("offset", 0) for c in dataset["schema"]["inputs"] + dataset["schema"]["targets"]]
        assert offsets[1:3] == [0, 0]  # they lose nothing, and keep their bits
        cells = np.hstack([dataset["train_inputs"], dataset["train_targets"]])
        np.testing.assert_allclose(cells + np.array(offsets), data, atol=1e-4, rtol=0)


def test_values_too_small_for_float32(refused):
    assert "too small for float32" in refused([1e-50, 3e-50, 2e-50])


def test_logarithms_need_targets_above_zero(column, refused):
    dataset = column([1, 10, 100], targets=["c", "y"], log_targets="c")
    assert [t.get("is_logarithmic") for t in dataset["schema"]["targets"]] == [True, None]
    assert dataset["train_targets"][:, 0].tolist() == [1, 10, 100]
    assert "line 3, column 'c': '0' has no logarithm" in refused([1, 0, 2], targets="c", log_targets="c")
    assert "'c' is not a target" in refused([1, 2], log_targets="c")


def test_columns_that_are_set_aside(column, refused):
    assert column([1, 2, 3], exclude="c")["input_names"] == ["x"]
    assert column([1, 2, 3], inputs="[cx]", exclude="c")["input_names"] == ["x"]
    dataset = column([1, 0, 3, 8], weight="c", test_rows=1)
    assert dataset["input_names"] == ["x"]
    assert (dataset["train_weights"].ravel().tolist(), dataset["test_weights"].item()) == ([0.5, 1.5], 4)
    assert "train_weights" not in column([2, 2, 2], weight="c")
    assert "'-1' is a weight below zero" in refused([1, -1], weight="c")
    assert "line 3, column 'c': the cell is empty" in refused([1, None], weight="c")
    assert "it must be one column" in refused([1, 2], group="[cx]")
