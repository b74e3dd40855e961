"""Turns Parquet, Arrow, Excel and ARFF into a table that the program reads."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from . import _text

ARROW_STREAM, ZIP, OLD_EXCEL = b"\xff\xff\xff\xff", b"PK\3\4", b"\xd0\xcf\x11\xe0"


def read_parquet(path: Path) -> pd.DataFrame:
    """pandas notes that a column of numbers is categorical, but does not read it back as such."""
    import pyarrow.parquet

    table = pd.read_parquet(path)
    noted = (pyarrow.parquet.read_schema(path).pandas_metadata or {}).get("columns", [])
    categorical = [column["name"] for column in noted if column["pandas_type"] == "categorical"]
    return table.astype({name: "category" for name in table if name in categorical})


def read_arrow_stream(path: Path) -> pd.DataFrame:
    import pyarrow.ipc

    return pyarrow.ipc.open_stream(path).read_pandas()


def read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    """The cells as they stand, titles included: it is for the program to find the header."""
    with path.open("rb") as file:
        sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=object, keep_default_na=False)
    if sheet is None:
        sheet = max(sheets, key=lambda name: sheets[name].size)
        if len(sheets) > 1:
            print(f"ufmsweep: took {sheet!r} of {list(sheets)}; --sheet chooses another", file=sys.stderr)
    if sheet not in sheets:
        raise ValueError(f"it has no sheet {sheet!r}; choose from {list(sheets)}")
    return sheets[sheet]


def read_arff(path: Path) -> pd.DataFrame:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not re.search(r"(?im)^\s*@relation\b", text):
        raise ValueError("it is not a Parquet, Arrow, Excel or ARFF file")
    import arff

    # The library knows no dates, and wants a space after a keyword.
    text = re.sub(r"""(?im)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", r"\1string", text)
    content = arff.loads(re.sub(r"(?m)^\s*(@\w+)\t", r"\1 ", text))
    table = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return table.astype({name: "category" for name, kind in content["attributes"] if isinstance(kind, list)})


def read_records(path: Path, start: bytes) -> pd.DataFrame:
    readers = {b"PAR1": read_parquet, b"ARRO": pd.read_feather, ARROW_STREAM: read_arrow_stream}
    table = readers.get(start, read_arff)(path)
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    return pd.concat([spread_lists(column) for _, column in table.items()], axis="columns")


def spread_lists(column: pd.Series) -> pd.Series | pd.DataFrame:
    """A column of vectors becomes NAME_0, NAME_1 and so on. A short or missing one leaves empty cells."""
    cells = column.dropna()
    if cells.empty or not isinstance(cells.iloc[0], np.ndarray):
        return column
    return pd.DataFrame(list(cells), cells.index).reindex(column.index).add_prefix(f"{column.name}_")


def write_csv(source: Path, destination: Path, sheet: str | None = None) -> list[str]:
    """Returns the columns whose type is a category, which a text cannot show.

    The format is told from the content. `destination` is written whole or not at all.
    """
    with source.open("rb") as file:
        start = file.read(4)
    is_workbook = start in (ZIP, OLD_EXCEL)
    table = read_workbook(source, sheet) if is_workbook else read_records(source, start)
    if table.empty:
        raise ValueError("it has no rows")
    codes = [] if is_workbook else [str(name) for name, column in table.items() if _text.holds_codes(column)]
    if not is_workbook:
        cells = {i: _text.as_cells(column) for i, (_, column) in enumerate(table.items())}
        table = pd.DataFrame(cells).set_axis(table.columns, axis="columns")
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        draft = Path(scratch, destination.name)
        table.to_csv(draft, index=False, header=not is_workbook)
        draft.rename(destination)
    return codes


def as_option(name: str) -> str:
    """A column's name as an item of a list such as --categories, where a comma would end it."""
    name = _text.tidy(name)
    return re.sub(r"[][,*\\]", "?", name) if re.search(r"[][,]", name) else name


def convert(source: Path, destination: Path, sheet: str | None = None) -> None:
    if destination.exists():
        raise FileExistsError(f"{destination} exists already; remove it, or choose another name")
    if codes := write_csv(source, destination, sheet):
        option = shlex.join(["--categories", ",".join(map(as_option, codes))])
        print(f"ufmsweep: to keep the types of the columns, give `tune` {option}", file=sys.stderr)
