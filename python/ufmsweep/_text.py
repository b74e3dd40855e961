"""Values as the text of a table's cells, and that text as the program reads it."""

import datetime
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

GAP_WORDS = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "?"}
BLANKS = {"none", "-", "--", "."}  # gaps among numbers and dates, but levels among words
CUT, SHORTEST_CUT_WORD = "...", 25  # the program cuts names and words short at 200 bytes

PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?", re.ASCII)


def text_of(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, pd.Period):
        return str(value.start_time)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    return str(float(value) if isinstance(value, np.floating) else value)


def tidy(text: str) -> str:
    """One line, with single spaces."""
    return re.sub("[\0- \x7f\xa0]+", " ", text).strip(" ")


def number_of(text: str) -> float | None:
    """A point is the decimal mark."""
    text = text.lower().replace("\N{MINUS SIGN}", "-").replace("d", "e")
    if GROUPED_NUMBER.fullmatch(text):
        text = re.sub("[, ']", "", text)
    return float(text) if PLAIN_NUMBER.fullmatch(text) else {"true": 1.0, "false": 0.0}.get(text)


def finder_of(known: Iterable[str]) -> Callable[[str], int | None]:
    """Gives the position of a tidy text among names or levels that the program has stored."""
    places = {word: place for place, word in enumerate(known)}
    cut = [word for word in places if word.endswith(CUT) and len(word) > SHORTEST_CUT_WORD]

    def find(text: str) -> int | None:
        for spelling in (text, re.sub("^'(.*)'$", r"\1", text)):  # apostrophes may be taken as quotes
            if spelling in places:
                return places[spelling]
        return next((places[word] for word in cut if text.startswith(word.removesuffix(CUT))), None)

    return find


def holds_numbers(column: pd.Series) -> bool:
    if types.is_complex_dtype(column):
        raise ValueError(f"Complex data not supported, as in column {column.name!r}")
    return types.is_numeric_dtype(column) and not isinstance(column.dtype, pd.CategoricalDtype)


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Returns for each row its position among the texts, the last of which is the gap's empty one."""
    try:
        places, values = pd.factorize(column)
    except TypeError as error:
        rule = "each cell of the argument must be a string, a date or a number"
        raise TypeError(f"column {column.name!r}: {rule} ({error})") from None
    return places, [*map(text_of, values), ""]


def holds_codes(column: pd.Series) -> bool:
    """Whether its type makes it a category, though its text may look like numbers, as a postcode's does."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return types.infer_dtype(column) == "string" and all(text.isdigit() for text in column.dropna().unique())


def as_cells(column: pd.Series, mend: Callable[[str], str] = str) -> np.ndarray:
    """What `to_csv` writes exactly, and the program reads. Each text goes through `mend`."""
    if types.is_integer_dtype(column) and not column.hasnans:
        return column.to_numpy()
    if holds_numbers(column) and types.is_float_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    places, texts = distinct_texts(column)
    return np.array([mend(text) for text in texts], object)[places]
