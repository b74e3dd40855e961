"""Rows to predict for: a row for each row, with the model's columns as they were in training."""

from pathlib import Path

import h5py
import numpy as np
import pytest

NAN = np.nan


@pytest.fixture
def read(load, save):
    """The cells of new data, for a model of a category, a number and a date."""

    def function(text, **keys):
        save(
            c=["oak", "ash", "7"] * 4, x=[*np.arange(11) / 2, -999], d=["13/1/1970"] * 12, y=np.arange(12) % 5
        )
        Path("new.csv").write_text(text)
        return load("t.csv", **{"targets": "y", "test_rows": 0, "new": "new.csv"} | keys)["train_inputs"]

    return function


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("d,x,c\n12/1/1970,-999,7.0\n1970-01-14,2,elm\n", ["c", "x", "d"], [[0, NAN, -86400], [3, 2, 86400]]),
        ("c,x\n,\noak,1\n\n,\nash,2\n,\n", ["c", "x"], [[NAN, NAN], [2, 1], [NAN, NAN], [1, 2], [NAN, NAN]]),
        ("c,x\nash,NA\n", ["c", "x"], [[1, NAN]]),
        ("c,x\n,\n", ["c", "x"], [[NAN, NAN]]),
        ("c;note\noak;room 1 a\n", ["c"], [[2]]),
        ('x\n1\n""\n2\n\n3\n\n', ["x"], [[1], [NAN], [2], [NAN], [3]]),
        ("c\nash\nroom 1\n", ["c"], [[1], [3]]),
        ("n,x\n1,5\n# 3,6\n# a note\nTotal,7\n", ["x"], [[5], [6], [7]]),
    ],
)
def test_each_row_gives_a_row(read, text, inputs, expected):
    np.testing.assert_array_equal(read(text, inputs=inputs), expected)


def test_chosen_columns_go_by_name_if_they_have_the_models_names(read):
    assert read("x,more,c\n5,1,ash\n", inputs=["c", "x"], new_inputs="*").tolist() == [[1, 5]]
    assert read("kind,size\nash,5\n", inputs=["c", "x"], new_inputs="*").tolist() == [[1, 5]]


def test_a_column_of_unknown_levels_is_remarked_on(read, load):
    assert read("c\nOAK\nASH\noak\n", inputs="c").tolist() == [[3], [3], [2]]
    assert load("t.csv", inputs="c", targets="y", new="new.csv")["remarks"] == [
        "most levels of 'c' were rare or absent in training"
    ]


def test_a_word_among_numbers_is_named(read, refusal):
    read("x\n1\n", inputs="x")
    Path("new.csv").write_text("x\n1\n2 kg\n")
    assert "line 3, column 'x': '2 kg' is not a number" in refusal(
        "t.csv", inputs="x", targets="y", new="new.csv"
    )


def test_twin_names_are_refused_before_training(refusal):
    Path("t.csv").write_text("a,b,a,y\n1,2,3,4\n")
    assert "columns 0 and 2 are both named 'a'" in refusal("t.csv", targets="y")


@pytest.mark.parametrize(("width", "expected"), [(5, [4, 2]), (4, [3, 1]), (2, [1, 0]), (3, None), (6, None)])
def test_an_array_needs_a_width_that_training_explains(load, refusal, rng, width, expected):
    np.save("a.npy", rng.normal(size=(9, 5)))
    np.save("b.npy", [np.arange(width)])
    np.savez("a.npz", m=np.load("a.npy"))
    np.savez("b.npz", m=np.load("b.npy"))
    for ending, inputs, targets in (("npy", "4,2", "0"), ("npz", "m[4,2]", "m[0]")):
        keys = {"inputs": inputs, "targets": targets, "new": f"b.{ending}"}
        if expected:
            assert load(f"a.{ending}", **keys)["train_inputs"].tolist() == [expected]
        else:
            assert f"has {width} columns, but had 5 in training" in refusal(f"a.{ending}", **keys)


def test_a_first_row_of_gaps_is_no_header(load, rng):
    np.savetxt("a.txt", rng.normal(size=(9, 3)))
    np.savetxt("b.txt", [[NAN, NAN], [1.5, 2]])
    np.testing.assert_array_equal(
        load("a.txt", targets=2, new="b.txt")["train_inputs"], [[NAN, NAN], [1.5, 2]]
    )


def write_matlab(path, **matrices):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, matrix in matrices.items():
            file[name] = matrix.T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")


@pytest.mark.parametrize("rows", [2, 3, 7])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_matlab_matrices_lie_as_in_training(load, rng, rows, turn):
    write_matlab("a.mat", X=turn(rng.normal(size=(9, 3))), y=turn(rng.normal(size=(9, 1))))
    new = np.arange(3.0 * rows).reshape(rows, 3)
    write_matlab("b.mat", X=turn(new))
    np.testing.assert_array_equal(load("a.mat", inputs="X", targets="y", new="b.mat")["train_inputs"], new)
