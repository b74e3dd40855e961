"""Turns Parquet, Arrow, Excel and ARFF into a table that the program reads."""

import io
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ARROW_STREAM, ZIP, OLD_EXCEL = b"\xff\xff\xff\xff", b"PK\3\4", b"\xd0\xcf\x11\xe0"


def read_arrow_stream(path: Path) -> pd.DataFrame:
    import pyarrow.ipc

    return pyarrow.ipc.open_stream(path).read_pandas()


def read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    """The cells as they stand, titles included: it is for the program to find the header."""
    with path.open("rb") as file, pd.ExcelFile(file) as workbook:
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise ValueError(f"it has no sheet {sheet!r}; choose from {names}")
        for name in names if sheet is None else [sheet]:
            cells = pd.read_excel(workbook, name, header=None, dtype=object, keep_default_na=False)
            if not cells.empty:
                break
    if len(names) > 1 and sheet is None:
        print(f"ufmsweep: took the sheet {name!r} of {names}; --sheet chooses another", file=sys.stderr)
    return cells


def read_arff(path: Path) -> pd.DataFrame:
    from scipy.io import arff

    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not re.search(r"(?im)^\s*@relation\b", text):
        raise ValueError("it is not a Parquet, Arrow, Excel or ARFF file")
    table = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
    return table.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)


def read_records(path: Path, start: bytes) -> pd.DataFrame:
    readers = {b"PAR1": pd.read_parquet, b"ARRO": pd.read_feather, ARROW_STREAM: read_arrow_stream}
    table = readers.get(start, read_arff)(path)
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    return pd.concat([spread_lists(column) for _, column in table.items()], axis="columns")


def spread_lists(column: pd.Series) -> pd.Series | pd.DataFrame:
    """A column of vectors becomes NAME_0, NAME_1 and so on. A short or missing one leaves empty cells."""
    cells = column.dropna()
    if cells.empty or not isinstance(cells.iloc[0], np.ndarray):
        return column
    return pd.DataFrame(list(cells), cells.index).reindex(column.index).add_prefix(f"{column.name}_")


def convert(source: Path, destination: Path, sheet: str | None = None) -> None:
    """The format is told from the content. `destination` is written whole or not at all."""
    if destination.exists():
        raise FileExistsError(f"{destination} exists already; remove it, or choose another name")
    with source.open("rb") as file:
        start = file.read(4)
    is_workbook = start in (ZIP, OLD_EXCEL)
    table = read_workbook(source, sheet) if is_workbook else read_records(source, start)
    if table.empty:
        raise ValueError("it has no rows")
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        draft = Path(scratch, destination.name)
        table.to_csv(draft, index=False, header=not is_workbook)
        draft.rename(destination)
