"""Tables of results as DataFrames: from the program or, on a machine without it, from results.h5."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from . import _program

NEWEST_FORMAT = 3
CURVES = ("epoch", "train_mse", "test_mse", "validation_mse")


def frame_of(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """A column by target becomes NAME_0, NAME_1 and so on, as in the program's CSV."""
    flat: dict[str, np.ndarray] = {}
    for name, values in columns.items():
        flat |= {name: values} if values.ndim == 1 else {f"{name}_{i}": v for i, v in enumerate(values.T)}
    return pd.DataFrame(flat)


def column_of(cells: list[object]) -> np.ndarray:
    if isinstance(cells[0], str):
        return np.array(cells, object)
    values = np.array(cells)
    return values.astype(float) if values.dtype == object else values  # null becomes NaN


def export(source: Path, table: str) -> pd.DataFrame:
    """JSON, because CSV puts an apostrophe before text that looks like a formula."""
    rows = json.loads(_program.call("export", source, "--table", table, "--format", "json"))
    if not rows:  # no job has a curve yet
        return pd.DataFrame(columns=["id", *CURVES])
    return frame_of({name: column_of([row[name] for row in rows]) for name in rows[0]})


def read_group(path: Path, group: str) -> dict[str, np.ndarray]:
    with h5py.File(path, "r", locking=False) as file:
        if "format_version" not in file.attrs or "jobs" not in file:
            raise ValueError(f"{path} is not a results file of ufmsweep")
        if file.attrs["format_version"] > NEWEST_FORMAT:
            raise ValueError(f"{path} has format version {file.attrs['format_version']}; use a newer package")
        return {
            name: array.asstr("utf-8")[()] if array.dtype.kind == "S" else array[()]
            for name, array in file[group].items()
        }


def read_jobs(path: Path) -> pd.DataFrame:
    return frame_of(read_group(path, "jobs"))


def read_curves(path: Path) -> pd.DataFrame:
    ids, curves = read_jobs(path)["id"], read_group(path, "curves")
    measured = ~np.isnan(curves["epoch"]) & ~ids.duplicated().to_numpy()[:, None]
    table = pd.DataFrame({name: values[measured] for name, values in curves.items()})
    table["id"] = ids.to_numpy()[measured.nonzero()[0]]
    return table.reindex(columns=["id", *CURVES]).astype({"epoch": int})
