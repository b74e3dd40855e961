"""What the reader says about a table: how it was read, and where that may not be what was meant."""

from pathlib import Path

import h5py
import numpy as np
import pytest

ROWS = "".join(f"{x},{y}\n" for x, y in [(4.5, 1), (2, 5), (3, 3.5), (7, 2), (1, 9)])


@pytest.fixture
def table(load):
    def function(text, encoding="utf-8", **keys):
        Path("t.csv").write_text(text, encoding=encoding)
        return load("t.csv", **{"targets": -1, "test_rows": 0} | keys)

    return function


def only_warning(dataset):
    (warning,) = dataset["warnings"]
    return warning


def test_the_reading_is_told_in_a_line(table):
    dataset = table("Prices\n\nx;y\n1,5;2\n# later\n;\n2;3\n", "utf-16")
    assert dataset["reading"] == [
        "t.csv: 2 rows, header on line 3, separator ';', decimal ',', encoding UTF-16LE, 3 rows passed over"
    ]
    assert dataset["warnings"] == []


def test_rows_behind_a_comment_mark_are_counted(table):
    dataset = table("id,x,y\n# 1,2,3\nb,4,5\n# a remark, with, commas\n# 3,6,7", inputs="x")
    assert "2 full rows of numbers behind '# ' as comments (first: line 2)" in only_warning(dataset)


@pytest.mark.parametrize("names", ["0,1,2,3,4", "2001,2002,2003,2004,2005"])
def test_a_header_of_numbers_is_suspected(table, names):
    text = f"{names}\n2,0.5,1,7,3\n4,1.5,9,2,6\n"
    assert "give `header` (or --header) as 1 or false" in only_warning(table(text))
    for header, rows in ((1, 2), ("false", 3)):
        dataset = table(text, header=header)
        assert (dataset["rows"][0], dataset["warnings"]) == (rows, [])


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("17.5,20.5\n", "the last row equals the sum"),
        ("3.50,4.10\n", "the last row equals the mean"),
        ("17.5,20.5\n3.5,4.1\n", "the last row but one equals the sum"),
    ],
)
def test_a_summary_row_is_suspected(table, summary, expected):
    assert expected in only_warning(table("x,y\n" + ROWS + summary))
    assert table("x,y\n" + ROWS + "17.5,3\n")["warnings"] == []


def test_small_whole_numbers_may_equal_their_mean(table):
    assert table("x,y\n1,3\n3,1\n2,4\n2,0\n2,2\n")["warnings"] == []


@pytest.mark.parametrize("text", ["n\ty\n4\t850\n7\t1.200\n", "w\tn\ty\n2,125\t4\t1.200\n"])
def test_a_point_that_may_part_thousands(table, text):
    assert "'1.200' is read as 1.2, but" in only_warning(table(text, inputs="n"))


def test_a_default_input_that_counts_the_rows(table):
    text = "X,p,y\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split(), 1))
    assert "the input 'X' only counts the rows" in only_warning(table(text))
    assert table(text, inputs=["X", "p"])["warnings"] == []


def test_a_mark_that_only_unchosen_columns_settle(table):
    text = "w;n;price\n2,5;1;850\n3,5;7;1.200\n"
    dataset = table(text, inputs="n")
    assert dataset["train_targets"].ravel().tolist() == [850, 1200]
    assert "line 3, column 'price': '1.200' is read as 1200" in only_warning(dataset)
    assert table(text)["warnings"] == table(text, inputs="n", decimal=",")["warnings"] == []


def test_a_column_that_float32_flattens_in_any_format(load):
    data = np.column_stack([1.7e9 + np.array([3.5, 0, 41, 20]), np.arange(4) + 1e7, [1, 5, 2, 3]])
    np.savetxt("a.txt", data)
    np.save("a.npy", data)
    with h5py.File("a.h5", "w") as file:
        file.update(observations=data[:, :2], actions=data[:, 2])
    for dataset in (load("a.txt", targets=2), load("a.npy", targets=2), load("a.h5")):
        assert f"float32 flattens '{dataset['input_names'][0]}'" in only_warning(dataset)
        assert only_warning(dataset).endswith("subtract 1700000000 from the column in the file")


def test_keys_for_tables_are_refused_elsewhere(refusal):
    np.save("a.npy", np.eye(3))
    assert refusal("a.npy", targets=0, decimal=",").startswith("decimal: a.npy is not a text table")
