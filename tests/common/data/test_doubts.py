"""What the reader says about a table: how it was read, and where that may not be what was meant."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def table(load):
    def function(text, encoding="utf-8", **keys):
        Path("t.csv").write_text(text, encoding=encoding)
        return load("t.csv", **{"targets": -1, "test_rows": 0} | keys)

    return function


def only_remark(dataset):
    (remark,) = dataset["remarks"]
    return remark


def test_the_reading_is_told_in_a_line(table):
    dataset = table("Prices\n\nx;y\n1,5;2\n# later\n;\n2;3\n", "utf-16")
    assert dataset["reading"] == [
        "t.csv: 2 rows, header on line 3, separator ';', decimal ',', encoding UTF-16LE, 3 rows passed over"
    ]
    assert dataset["remarks"] == []


def test_rows_behind_a_comment_mark_are_counted(table):
    dataset = table("w,x,y\n# 1,2,3\n7,4,5\n# a remark, with, commas\n# 3,6,7")
    assert "2 full rows of numbers behind '# ' as comments (first: line 2)" in only_remark(dataset)


@pytest.mark.parametrize("first", ["a", "# 1"])
def test_a_label_may_start_like_a_comment(table, first):
    assert table(f"id,x,y\n{first},2,3\n# 2,4,5\n# 3,6,7", inputs="x")["rows"] == [3, 0]


@pytest.mark.parametrize("names", ["0,1,2,3,4", "2001,2002,2003,2004,2005"])
def test_numbers_in_even_steps_are_a_header(table, names):
    text = f"{names}\n2,0.5,1,7,3\n4,1.5,9,2,6\n"
    assert table(text)["input_names"] == names.split(",")[:4]
    assert table(text, header="false")["rows"] == [3, 0]


def test_a_few_numbers_in_order_are_suspected(table):
    text = "400,450,520,600,700\n2,0.5,1,7,3\n4,1.5,9,2,6\n"
    assert "give `header` (or --header) as 1 or false" in only_remark(table(text))
    assert table(text, header=1)["remarks"] == []


@pytest.mark.parametrize("text", ["n\ty\n4\t850\n7\t1.200\n", "w\tn\ty\n2,125\t4\t1.200\n"])
def test_a_point_that_may_part_thousands_stops_the_load(table, refusal, text):
    assert table(text, inputs="n", decimal=",")["train_targets"][-1] == 1200
    assert "'1.200' is ambiguous" in refusal("t.csv", inputs="n", targets="y")


def test_a_mark_that_only_unchosen_columns_settle(table):
    dataset = table("w;n;price\n2,5;1;850\n3,5;7;1.200\n", inputs="n")
    assert dataset["train_targets"].ravel().tolist() == [850, 1200]


def test_keys_for_tables_are_refused_elsewhere(refusal):
    np.save("a.npy", np.eye(3))
    assert refusal("a.npy", targets=0, decimal=",").startswith("decimal: a.npy is not a text table")
