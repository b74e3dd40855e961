"""Drives print_dataset, which CTest names in the variable PRINT_DATASET."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


def run(path, stdin=None, **keys):
    command = [os.environ["PRINT_DATASET"], str(path)]
    for key, value in keys.items():
        command += [f"{key}={word}" for word in (value if isinstance(value, list) else [value])]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save():
    """Writes columns as a table, and gives its path. NaN and None are empty cells."""

    def function(path="t.csv", /, **columns):
        rows = zip(*columns.values(), strict=True)
        lines = [",".join("" if cell is None or cell != cell else str(cell) for cell in row) for row in rows]
        Path(path).write_text("\n".join([",".join(columns), *lines, ""]))
        return path

    return function


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def load():
    """Loads a dataset; its values are float32 arrays."""

    def function(path, **keys):
        result = run(path, **keys)
        assert (result.returncode, result.stderr) == (0, "")
        return {
            key: np.array(value, np.float32) if key.startswith(("train_", "test_")) else value
            for key, value in json.loads(result.stdout).items()
        }

    return function


@pytest.fixture
def refusal():
    """The message with which a dataset is refused as bad input. Libraries must add no lines to it."""

    def function(path, **keys):
        result = run(path, **keys)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
        return result.stderr

    return function
