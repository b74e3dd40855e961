"""Networks that predict together."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _program
from ._compute import features_of, weighted_sum
from ._file import ModelFile, content_of_version_2_pickle
from ._intervals import factors_at, interval_of
from ._matrix import matrix_of

if TYPE_CHECKING:
    import torch

MODEL_FILE = "model.safetensors"  # where `tune` leaves its answer
ROWS_AT_ONCE = 1024


class Model:
    """A weighted sum of networks, with all that leads from a table's cells to them.

    It holds its file's bytes, so it can be pickled, and needs neither the folder nor the program.
    """

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self.input_names: list[str] = list(file.schema.input_names)
        self.target_names: list[str] = list(file.schema.target_names)

    def __getstate__(self) -> dict[str, Any]:
        names = {"input_names": self.input_names, "target_names": self.target_names}
        return {"content": self._file.content, **names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._file = ModelFile(
            state.get("content") or content_of_version_2_pickle(state), "the pickled model"
        )
        self.input_names, self.target_names = state["input_names"], state["target_names"]

    def __repr__(self) -> str:
        sizes = len(self.input_names), len(self.target_names), len(self._file.members)
        return "Model(inputs={}, targets={}, members={})".format(*sizes)

    @property
    def jobs(self) -> list[str]:
        """The ids of the jobs that trained its networks."""
        return [network.job for network in self._file.members if network.job]

    @property
    def levels(self) -> dict[str, dict[str, float]]:
        """For each input that is a category, the number that stands for each level in `to_matrix`."""
        return {
            name: dict(zip(column.levels, column.codes, strict=True))
            for name, column in zip(self.input_names, self._file.schema.inputs, strict=True)
            if column.kind == "category"
        }

    def to_matrix(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        """Returns the rows as PyTorch, ONNX and C take them: in float64, with a column for each input.

        A category is as in `levels`, a date is in seconds since 1970 (UTC), and a gap is NaN.
        """
        return matrix_of(X, self._file.schema, self.input_names)

    def predict(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        """Returns rows by targets, in the data's units. A DataFrame's inputs are found by name."""
        return np.concatenate([weighted_sum(block, self._file.members) for block in self._feature_blocks(X)])

    def predict_interval(
        self, X: ArrayLike | pd.DataFrame, level: float = 0.9
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the low and the high ends of intervals that hold the share `level` of new rows' targets."""
        factors = factors_at(level, self._file)
        low, high = np.hstack([interval_of(block, factors, self._file) for block in self._feature_blocks(X)])
        return low, high

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the safetensors file that `load_model` and the program read."""
        if Path(path).suffix in (".c", ".onnx"):
            raise ValueError(f"`save` writes safetensors; for {path}, use `to_c` or `to_onnx`")
        write_whole(path, self._file.content)

    def to_c(self, path: str | os.PathLike[str]) -> None:
        """Writes a C file that computes the same from `to_matrix`'s numbers. It needs the program."""
        if Path(path).suffix != ".c":
            raise ValueError(f"the name of a C file ends in .c, and {path} does not")
        with tempfile.TemporaryDirectory() as scratch:
            self.save(Path(scratch, MODEL_FILE))
            _program.call("export", Path(scratch, MODEL_FILE), "-o", Path(path).expanduser().absolute())

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Writes a graph that computes the same, from "inputs" as of `to_matrix` to "outputs"."""
        from ._onnx import make_onnx

        description = {
            "input_names": self.input_names,
            "target_names": self.target_names,
            "levels": self.levels,
        }
        write_whole(path, make_onnx(self._file, description).SerializeToString())

    def to_torch(self) -> "torch.nn.Module":
        """Returns a module that computes the same from `to_matrix`'s numbers, on a copy of the weights."""
        from ._torch import Ensemble

        return Ensemble(self._file).eval()

    def _feature_blocks(self, X: ArrayLike | pd.DataFrame) -> Iterator[np.ndarray]:
        matrix = self.to_matrix(X)
        for start in range(0, max(len(matrix), 1), ROWS_AT_ONCE):
            yield features_of(matrix[start : start + ROWS_AT_ONCE], self._file.schema.features)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """A failure leaves an earlier file as it was."""
    path = Path(path).expanduser()
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        draft.replace(path)


def read_model(path: Path) -> Model:
    return Model(ModelFile(path.read_bytes(), path))


def export_model(folder: Path, *options: str) -> Model:
    """The program checks the digests, and needs no --save-models."""
    with tempfile.TemporaryDirectory() as scratch:
        _program.call("export", folder, *options, "-o", Path(scratch, MODEL_FILE))
        return read_model(Path(scratch, MODEL_FILE))


def load_model(path: str | os.PathLike[str], dataset: str | None = None) -> Model:
    """Reads a model's file, without the program, or the answer of an output folder.

    `dataset` chooses among the answers of a sweep that has several.
    """
    path = Path(path).expanduser().absolute()
    if not path.is_dir():
        return read_model(path)
    if not _program.is_installed() and (path / MODEL_FILE).exists():
        return read_model(path / MODEL_FILE)
    return export_model(path, "--model=best", *([] if dataset is None else [f"--dataset={dataset}"]))
