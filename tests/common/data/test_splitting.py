"""Which rows train and which test. Row i of every table here has the input i and the target -i."""

from pathlib import Path

import pytest


def table(name, rows):
    Path(name).write_text("x,y\n" + "".join(f"{i},{-i}\n" for i in rows))
    return name


def rows_of(dataset):
    for split in ("train", "test"):
        assert (dataset[f"{split}_inputs"] == -dataset[f"{split}_targets"]).all()
    return [dataset[f"{split}_inputs"].ravel().tolist() for split in ("train", "test")]


@pytest.mark.parametrize(
    ("keys", "train", "test"),
    [
        ({}, range(12), range(12, 14)),
        ({"train_rows": 5}, range(5), range(5, 14)),
        ({"test_rows": 5}, range(9), range(9, 14)),
        ({"train_rows": 3, "test_rows": 2}, range(3), range(12, 14)),
        ({"test_rows": 0}, range(14), []),
        ({"test_path": "test.csv"}, range(14), range(100, 104)),
        ({"test_path": "test.csv", "train_rows": 3, "test_rows": 2}, range(3), range(100, 102)),
    ],
)
def test_counts(load, keys, train, test):
    table("test.csv", range(100, 104))
    assert rows_of(load(table("a.csv", range(14)), targets="y", **keys)) == [list(train), list(test)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"train_rows": 10, "test_rows": 5}, "test_rows: a.csv has 14 rows, so the first 10 and the last 5"),
        ({"train_rows": 15}, "train_rows: a.csv has only 14 usable rows, not 15"),
        ({"train_rows": 0}, "train_rows: training needs at least one row"),
        ({"test_rows": 14}, "test_rows: testing takes all 14 rows"),
        ({"test_path": "test.csv", "test_rows": 5}, "test_rows: test.csv has only 4 usable rows"),
        ({"test_path": "./a.csv"}, "test_path: ./a.csv is the training data too"),
        ({"test_path": "missing.csv"}, "test_path: cannot open missing.csv"),
    ],
)
def test_impossible_splits(refusal, keys, message):
    table("test.csv", range(100, 104))
    assert refusal(table("a.csv", range(14)), targets="y", **keys).startswith(message)


def test_shuffling_comes_before_the_split_and_is_pinned(load):
    path = table("a.csv", range(10))
    train, test = rows_of(load(path, targets="y", shuffle_rows=0))
    assert train + test == [2, 4, 6, 8, 0, 5, 3, 7, 9, 1]
    assert rows_of(load(path, targets="y", shuffle_rows=0, train_rows=3, test_rows=1)) == [
        train[:3],
        test[1:],
    ]
    other = rows_of(load(path, targets="y", shuffle_rows=1, test_path=table("test.csv", range(20, 30))))
    assert other[0] != train + test
    assert [sorted(other[0]), other[1]] == [list(range(10)), list(range(20, 30))]


def test_bad_rows_are_dropped_before_the_split(load):
    Path("a.csv").write_text("x,y\n0,0\n1,\n2,-2\n3,-3\n")
    assert rows_of(load("a.csv", targets="y", drop_bad_rows=1, train_rows=2)) == [[0, 2], [3]]


def test_the_test_table_is_matched_by_name(load, refusal):
    path = table("a.csv", range(2))
    Path("test.csv").write_text("Y;extra;X\n-7;text;7\n")
    assert rows_of(load(path, targets="1", test_path="test.csv")) == [[0, 1], [7]]
    Path("test.csv").write_text("z,y\n7,-7\n")
    assert "test_path: test.csv: no column is named 'x'" in refusal(path, targets="y", test_path="test.csv")


def test_inputs_alone_are_every_row_in_order(load):
    keys = {"targets": ["absent", "y"], "show": "inputs", "shuffle_rows": 1, "train_rows": 1}
    dataset = load(table("a.csv", range(6)), **keys)
    assert dataset["train_inputs"].tolist() == [[i] for i in range(6)]
    assert (dataset["target_names"], dataset["rows"]) == ([], [6, 0])
    assert load("/dev/stdin", stdin="x\n1.5\n2\n", **keys)["train_inputs"].tolist() == [[1.5], [2]]
