"""A model's columns, and the features that its networks get for them.

NumPy, PyTorch, ONNX and C all start from the same *matrix* of float64, with a column for each input:
a number as it is, a date in seconds since 1970, a category by its level's code, and NaN for a gap.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


def is_numeral(level: str) -> bool:
    """Whether the level is a number, as the program spells those."""
    try:
        number = float(level)
    except ValueError:
        return False
    return math.isfinite(number) and any(level == f"{number:.{digits}g}" for digits in (15, 16, 17))


class Column:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.kind: str = stored.get("kind", "number")
        self.offset: float = stored.get("offset", 0)
        self.levels: list[str] = stored.get("levels", [])
        self.missing: list[float] = stored.get("missing", [])  # numbers that stand for a gap
        self.date_order: str = stored.get("date_order", "none")
        self.is_logarithmic: bool = stored.get("is_logarithmic", False)
        # Levels that are all numbers are their own codes, and any others go by position.
        self.holds_numbers = self.kind != "date" and all(map(is_numeral, self.levels))
        self.codes = [float(level if self.holds_numbers else i) for i, level in enumerate(self.levels)]


@dataclass(frozen=True, eq=False)
class Features:
    """Each array has an entry for each feature."""

    column: np.ndarray
    missing: np.ndarray  # several rows of such entries, filled up with NaN
    offset: np.ndarray
    is_level: np.ndarray
    code: np.ndarray
    is_flag: np.ndarray  # of a gap
    is_cycle: np.ndarray  # sin(speed × seconds + phase)
    speed: np.ndarray
    phase: np.ndarray


def lay_out(features: list[dict[str, Any]], inputs: list[Column]) -> Features:
    kinds = np.array([feature["kind"] for feature in features])
    columns = [inputs[feature["column"]] for feature in features]
    is_cycle = np.isin(kinds, ["sine", "cosine"])
    code, speed = np.zeros((2, len(features)))
    missing = np.full((max(len(column.missing) for column in columns), len(features)), np.nan)
    for i, (feature, column) in enumerate(zip(features, columns, strict=True)):
        if column.holds_numbers:
            missing[: len(column.missing), i] = column.missing
        if kinds[i] == "level":
            code[i] = column.codes[int(feature.get("parameter", 0))]
        elif is_cycle[i]:
            speed[i] = 2 * np.pi / feature["parameter"]
    return Features(
        column=np.array([feature["column"] for feature in features], np.int64),
        missing=missing,
        offset=np.array([column.offset for column in columns], np.float64),
        is_level=kinds == "level",
        code=code,
        is_flag=kinds == "gap",
        is_cycle=is_cycle,
        speed=speed,
        phase=np.where(kinds == "cosine", np.pi / 2, 0),
    )


class Schema:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.input_names: list[str] = [column["name"] for column in stored["inputs"]]
        self.target_names: list[str] = [column["name"] for column in stored["targets"]]
        self.inputs = [Column(column) for column in stored["inputs"]]
        self.targets = [Column(column) for column in stored["targets"]]
        self.missing_words: list[str] = stored.get("missing_words", [])
        self.features = lay_out(stored["features"], self.inputs)


def schema_of_numbers(input_names: list[str], target_names: list[str]) -> dict[str, Any]:
    """As it would be stored."""
    return {
        "inputs": [{"name": name} for name in input_names],
        "targets": [{"name": name} for name in target_names],
        "features": [{"kind": "value", "column": i} for i in range(len(input_names))],
    }
