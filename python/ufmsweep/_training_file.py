"""The arguments of `Regressor.fit` as a file for `tune`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from . import _text
from ._matrix import as_table, is_plain

Table: TypeAlias = np.ndarray | pd.DataFrame | pd.Series


@dataclass(frozen=True)
class TrainingFile:
    path: Path
    options: list[str]  # that say how to read it
    input_names: list[str]  # as they stand in it

    def reword(self, message: str) -> str:
        """The user knows rows from 0, and nothing of this file."""
        path = re.escape(str(self.path))
        message = re.sub(rf"^([^:]*: )?{path}: | of ({path}|{self.path.name})", "", message)
        message = message.replace(str(self.path), "the data")
        return re.sub(r"\bline (\d+)", lambda found: f"row {int(found[1]) - 2}", message)


def own_names(table: Table) -> list[str] | None:
    names = [table.name] if isinstance(table, pd.Series) else list(getattr(table, "columns", [None]))
    return [str(name) for name in names] if all(isinstance(name, str) for name in names) else None


def column_names(table: Table, stem: str) -> list[str]:
    """Without names of their own, columns are called as the program calls an array's."""
    return own_names(table) or (
        [stem] if table.ndim == 1 else [f"{stem}[{i}]" for i in range(table.shape[1])]
    )


def distinct_names(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in map(_text.tidy, names):
        while not name or name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def row_properties(rows: int, groups: Any, sample_weight: Any) -> dict[str, np.ndarray]:
    """By the option of `tune` that names each."""
    properties = {}
    for option, name, given in (("group", "groups", groups), ("weight", "sample_weight", sample_weight)):
        if given is None:
            continue
        values = np.full(rows, given) if option == "weight" and np.isscalar(given) else as_table(given)
        if values.shape != (rows,):
            raise ValueError(f"{name} must have the shape ({rows},), not {values.shape}")
        if (is_gap := np.asarray(pd.isna(values))).any():
            raise ValueError(f"{name} has no value in row {is_gap.argmax()}")
        properties[option] = pd.factorize(values)[0] if option == "group" else np.asarray(values, np.float64)
    if "weight" in properties and not properties["weight"].any():
        raise ValueError("every sample_weight is zero")
    return properties


def write_arrays(path: Path, inputs: Table, targets: Table, properties: dict[str, Any]) -> TrainingFile:
    np.savez(path, X=np.asarray(inputs, np.float64), y=np.asarray(targets, np.float64), **properties)
    options = ["--inputs=X", "--targets=y", *(f"--{name}={name}" for name in properties)]
    return TrainingFile(path, options, column_names(inputs, "X"))


def write_table(path: Path, inputs: Table, targets: Table, properties: dict[str, Any]) -> TrainingFile:
    """The targets come first, since the program may take a first column of words for titles or an index."""
    input_columns, target_columns = (
        [column for _, column in pd.DataFrame(table).items()] for table in (inputs, targets)
    )
    names = distinct_names([*column_names(inputs, "X"), *column_names(targets, "y"), *properties])
    count, first_input = len(input_columns), len(target_columns) + len(properties)
    header = names[count:] + names[:count]
    columns = [*target_columns, *map(pd.Series, properties.values()), *input_columns]
    cells = {
        name: _text.as_cells(column.rename(name), _text.tidy)
        for name, column in zip(header, columns, strict=True)
    }
    pd.DataFrame(cells).to_csv(path, index=False, errors="replace")

    def numbered(first: int, end: int) -> str:
        word = f"{first}:{end}"
        while word in cells:  # a name would win
            word = "0" + word
        return word

    options = ["--header=1", "--separator=,", "--decimal=.", "--encoding=UTF-8"]
    options += [f"--targets={numbered(0, len(target_columns))}"]
    options += [f"--{name}={numbered(i, i + 1)}" for i, name in enumerate(properties, len(target_columns))]
    if isinstance(inputs, pd.DataFrame):
        codes = [i for i, column in enumerate(input_columns, first_input) if _text.holds_codes(column)]
        options += [f"--categories={numbered(i, i + 1)}" for i in codes]
    return TrainingFile(path, options, names[:count])


def write_training_file(
    folder: Path, inputs: Table, targets: Table, groups: Any, sample_weight: Any
) -> TrainingFile:
    properties = row_properties(len(inputs), groups, sample_weight)
    if is_plain(inputs) and is_plain(targets):
        return write_arrays(folder / "data.npz", inputs, targets, properties)
    return write_table(folder / "data.csv", inputs, targets, properties)
