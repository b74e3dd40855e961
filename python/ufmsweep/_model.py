"""Networks that predict together."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._network import Network, read_network

if TYPE_CHECKING:
    import torch

ROWS_AT_ONCE = 4096


class Model:
    """Single-task networks stand side by side, and seeds and folds are averaged.

    It holds its weights, so it can be pickled, and needs neither the folder nor the program.
    """

    def __init__(self, members: list[tuple[int, Network]]) -> None:
        """Each member is a network, after the position of its first target."""
        self.members = members
        self.input_names: list[str] = members[0][1].input_names
        names = {first + i: name for first, network in members for i, name in enumerate(network.target_names)}
        self.target_names: list[str] = [names[position] for position in range(len(names))]

    @property
    def jobs(self) -> list[str]:
        return [network.job for _, network in self.members]

    def __repr__(self) -> str:
        return f"Model(inputs={len(self.input_names)}, targets={len(self.target_names)}, jobs={self.jobs})"

    def predict(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        """Returns rows by targets, in the data's units. A DataFrame's inputs are found by name."""
        inputs = self._checked_inputs(X)
        sums = np.zeros((len(inputs), len(self.target_names)))
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            for first, network in self.members:
                sums[rows, first : first + len(network.target_names)] += network.predict(inputs[rows])
        return sums / self._networks_by_target()

    def to_torch(self) -> "torch.nn.Module":
        """Returns a module that computes the same, on a copy of the weights."""
        from ._torch import Ensemble

        return Ensemble(self.members, self._networks_by_target()).eval()

    def _networks_by_target(self) -> np.ndarray:
        return np.bincount([first + i for first, each in self.members for i in range(len(each.target_names))])

    def _columns_by_name(self, table: pd.DataFrame) -> pd.DataFrame:
        if missing := [name for name in self.input_names if name not in table.columns]:
            raise ValueError(
                f"the table has no column {missing[0]!r}, which the model was trained on; "
                "to give the inputs by position, pass table.to_numpy()"
            )
        return table[self.input_names]

    def _checked_inputs(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        if isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns):
            X = self._columns_by_name(X)
        with np.errstate(over="ignore"):
            inputs = np.asarray(X, np.float32)  # rounded as in training
        if inputs.ndim != 2 or inputs.shape[1] != len(self.input_names):
            raise ValueError(f"the model takes the shape (rows, {len(self.input_names)}), not {inputs.shape}")
        if not np.isfinite(inputs).all():
            row, column = np.argwhere(~np.isfinite(inputs))[0]
            raise ValueError(f"row {row}, input {self.input_names[column]!r}: it is not finite in float32")
        return inputs


def load_model(path: str | os.PathLike[str]) -> Model:
    """Reads a file of `--save-models` or `export --model`, without the program."""
    return Model([(0, read_network(Path(path)))])
