"""MATLAB's files. Those of versions 5 and 7 in cases/ were written by scipy.io.savemat."""

import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

CASES = Path(__file__).parent / "cases"
GRID = np.arange(24).reshape(12, 2)


@pytest.mark.parametrize("name", ["matlab-5.mat", "matlab-7.3.mat"])
def test_a_file_has_the_rows_that_matlab_shows(load, name):
    dataset = load(CASES / name, inputs="X", targets="Y", test_rows=0)
    assert (dataset["train_inputs"].shape, dataset["train_targets"].shape) == ((60, 4), (60, 2))
    assert dataset["train_targets"].mean(0) == pytest.approx([9.994, 19.902], abs=1e-3)


@pytest.mark.parametrize(("rows", "inputs", "in_rows"), [(70000, 3, True), (5, 9, True), (12, 3, False)])
def test_matlab_samples_in_rows_or_columns(load, refusal, rows, inputs, in_rows):
    data = np.arange(rows * (inputs + 1.0)).reshape(rows, -1)
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        for name, matrix in {"X": data[:, 1:], "y": data[:, :1], "rate": np.ones((1, 1))}.items():
            file[name] = matrix.T if in_rows else matrix
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
        file["title"] = np.full((4, 1), 65, "u2")
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
    dataset = load("a.mat", inputs="X[2,0]", targets="y", train_rows=2, test_rows=2)
    np.testing.assert_array_equal(dataset["test_inputs"], data[-2:, [3, 1]])
    np.testing.assert_array_equal(dataset["train_targets"], data[:2, :1])
    assert dataset["reading"][0].endswith("each row" if in_rows else "each column")
    assert "does not hold real numbers" in refusal("a.mat", inputs="X", targets="title")


def test_version_7_with_samples_in_columns(load):
    dataset = load(CASES / "matlab-7-columns.mat", inputs="X[2,0]", targets="y", test_rows=0)
    np.testing.assert_array_equal(dataset["train_inputs"], np.arange(36).reshape(12, 3)[:, [2, 0]])
    np.testing.assert_array_equal(dataset["train_targets"].ravel(), np.arange(12))
    assert dataset["reading"][0].endswith("each column")


def test_version_7_with_every_class(load, refusal):
    path = CASES / "matlab-7.mat"
    inputs = ["float*", "int*", "uint*", "odd", "robot/arm/angle[1]"]
    dataset = load(path, inputs=inputs, targets="robot/arm/angle[0]", test_rows=0)
    expected = np.hstack([GRID - 9] * 6 + [GRID] * 4 + [GRID % 3 == 1, GRID[:, 1:] / 8])
    np.testing.assert_array_equal(dataset["train_inputs"], expected)
    np.testing.assert_array_equal(dataset["train_targets"], GRID[:, :1] / 8)
    for name in ("title", "robot/name", "cells", "sparse", "waves"):
        assert f"'{name}' does not hold real numbers" in refusal(path, inputs="odd", targets=name)
    assert "'cube' has 3 dimensions" in refusal(path, inputs="odd", targets="cube")
    assert "'nothing' has no columns" in refusal(path, inputs="odd", targets="nothing")


def test_version_5_under_another_text(load):
    Path("a.mat").write_bytes(b"Written by a logger".ljust(116) + (CASES / "matlab-5.mat").read_bytes()[116:])
    assert load("a.mat", inputs="X", targets="Y", test_rows=0)["rows"] == [60, 0]


@pytest.mark.parametrize(("order", "kind", "dtype"), [("<", 0, "f8"), (">", 1000, "f8"), ("<", 30, "i2")])
def test_version_4(load, refusal, order, kind, dtype):
    content = b"".join(
        struct.pack(f"{order}5I2s", kind, *matrix.shape, 0, 2, name)
        + matrix.astype(order + dtype).tobytes("F")
        for name, matrix in ((b"X", GRID), (b"y", -GRID[:, :1]))
    )
    Path("a.mat").write_bytes(content)
    dataset = load("a.mat", inputs="X", targets="y", test_rows=0)
    np.testing.assert_array_equal(dataset["train_inputs"], GRID)
    np.testing.assert_array_equal(dataset["train_targets"], -GRID[:, :1])
    Path("a.mat").write_bytes(content[:-1])
    assert "cut short" in refusal("a.mat", inputs="X", targets="y")


def test_damage_that_matio_passes_over_is_noticed(refusal):
    Path("a.mat").write_bytes((CASES / "matlab-5.mat").read_bytes()[:-8])
    assert "cut short" in refusal("a.mat", inputs="X", targets="Y")
    content = bytearray((CASES / "matlab-7-columns.mat").read_bytes())
    content[-8] ^= 4
    Path("a.mat").write_bytes(content)
    assert "'y' cannot be read" in refusal("a.mat", inputs="X", targets="y")


def test_a_bomb_is_refused(refusal):
    rows = 101_000_000
    flags, shape = struct.pack("<4I", 6, 8, 9, 0), struct.pack("<4I", 5, 8, rows, 1)  # of uint8
    name, values = struct.pack("<2H4s", 1, 1, b"X"), struct.pack("<2I", 2, rows) + bytes(rows)
    matrix = flags + shape + name + values
    packed = zlib.compress(struct.pack("<2I", 14, len(matrix)) + matrix)
    header = (CASES / "matlab-5.mat").read_bytes()[:128]
    Path("a.mat").write_bytes(header + struct.pack("<2I", 15, len(packed)) + packed)
    assert "'X' unpacks to 101 MB, which is past the limit" in refusal("a.mat", inputs="X", targets="X")
