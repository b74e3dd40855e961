"""A table that the user names, split into rows to learn from and rows to be scored on."""

import fnmatch
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

MOST_ROWS, MOST_FRESH_ROWS = 6000, 4000


@dataclass(frozen=True)
class Table:
    name: str
    targets: list[str]
    seen: pd.DataFrame  # the cells are the file's own text
    fresh: pd.DataFrame

    def error(self, predictions: np.ndarray) -> float:
        """1 - R², averaged over the targets."""
        truth = self.fresh[self.targets].astype(float).to_numpy()
        return float((((predictions.reshape(truth.shape) - truth) ** 2).mean(0) / truth.var(0)).mean())


def split(path: Path, patterns: list[str], seed: int) -> Table:
    cells = pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=seed)
    targets = [name for pattern in patterns for name in fnmatch.filter(cells.columns, pattern)]
    seen = min(len(cells), MOST_ROWS) * 4 // 5
    return Table(path.stem, targets, cells[:seen], cells[seen : seen + MOST_FRESH_ROWS])


def name_tables(arguments: list[str]) -> list[tuple[Path, list[str]]]:
    """From 'FILE.csv:TARGET,...', or from a JSON file with a list of {"file": ..., "targets": [...]}."""
    tables = []
    for argument in arguments:
        if argument.endswith(".json"):
            entries = json.loads(Path(argument).read_text())
            tables += [(Path(argument).parent / entry["file"], entry["targets"]) for entry in entries]
        else:
            path, _, patterns = argument.rpartition(":")
            tables.append((Path(path), patterns.split(",")))
    return tables
