"""From an array or a DataFrame to a model's matrix, which _schema.py describes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from . import _dates, _text
from ._schema import Column, Schema

# Codes that no level has.
OTHER_POSITION, OTHER_NUMBER = -1.0, -1e30


def as_table(data: Any) -> np.ndarray | pd.DataFrame | pd.Series:
    """Takes any array, a sparse or masked one too, and other libraries' tables. It keeps the cells' types."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    if hasattr(data, "toarray"):
        return data.toarray()
    array = np.asarray(data)
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):  # a list's numbers would become text
        return np.array(data, object)
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(data)
    if np.ma.is_masked(data):
        return np.where(data.mask, np.nan, array if is_plain(array) else array.astype(object))
    return array


def is_plain(table: object) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


def find_columns(table: pd.DataFrame, names: list[str]) -> list[int]:
    """As the program does: by the exact name, or else whatever its case and spacing."""
    if len(set(names)) == len(names) and list(table.columns) == names:
        return list(range(len(names)))
    found: list[list[int]] = [[] for _ in names]
    spellings: list[Callable[[str], str]] = [
        str,
        _text.tidy,
        lambda name: _text.tidy(name).lower().replace(" ", "_"),
    ]
    for spell in spellings:
        sought = [i for i, places in enumerate(found) if not places]
        find = _text.finder_of(spell(names[i]) for i in sought)
        for place, name in enumerate(table.columns):
            if (i := find(spell(str(name)))) is not None:
                found[sought[i]].append(place)
    for name, places in zip(names, found, strict=True):
        if len(places) != 1:
            count = f"{len(places)} columns" if places else "no column"
            raise ValueError(
                f"the table has {count} {name!r}, which the model was trained on; "
                "to give the inputs by position, pass table.to_numpy()"
            )
    return [places[0] for places in found]


def level_reader(column: Column) -> Callable[[str], float]:
    find = _text.finder_of(column.levels)
    by_number = dict(zip(map(_text.number_of, column.levels), column.codes, strict=True))
    other = OTHER_NUMBER if column.holds_numbers else OTHER_POSITION

    def read(text: str) -> float:
        if (number := _text.number_of(text)) is not None:
            return number if column.holds_numbers else by_number.get(number, other)
        place = find(text)
        return other if place is None else column.codes[place]

    return read


def read_texts(values: pd.Series, column: Column, missing_words: list[str]) -> np.ndarray:
    places, texts = _text.distinct_texts(values)
    texts = [_text.tidy(text) for text in texts]
    gaps = _text.GAP_WORDS if column.kind == "category" else _text.GAP_WORDS | _text.BLANKS
    filled = [
        text
        for text in texts
        if not (text.lower() in gaps or text in missing_words or _text.number_of(text) in column.missing)
    ]
    numbers: dict[str, float | None]
    if column.kind == "date":
        order = _dates.settle_order(filled) if column.date_order == "none" else column.date_order
        numbers = {text: _dates.seconds_of(text, order) for text in filled}
    else:
        read = level_reader(column) if column.kind == "category" else _text.number_of
        numbers = {text: read(text) for text in filled}
    for place, text in enumerate(texts):
        if numbers.get(text, math.nan) is None:
            raise ValueError(f"{text!r} in row {np.argmax(places == place)} is not a {column.kind}")
    return np.array([numbers.get(text, math.nan) for text in texts])[places]


def read_column(values: pd.Series, column: Column, missing_words: list[str]) -> np.ndarray:
    values = values.infer_objects()
    if column.holds_numbers and _text.holds_numbers(values):
        return values.to_numpy(np.float64, na_value=np.nan)
    if column.kind == "date" and types.is_datetime64_any_dtype(values):
        moments = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return read_texts(values, column, missing_words)


def read_frame(table: pd.DataFrame, schema: Schema, names: list[str]) -> np.ndarray:
    matrix = np.empty(table.shape)
    for i, (name, column) in enumerate(zip(names, schema.inputs, strict=True)):
        try:
            matrix[:, i] = read_column(table.iloc[:, i], column, schema.missing_words)
        except ValueError as error:
            raise ValueError(f"input {name!r}: {error}") from None
    return matrix


def matrix_of(data: Any, schema: Schema, names: list[str]) -> np.ndarray:
    """An array of numbers is the matrix itself."""
    table = as_table(data)
    if isinstance(table, pd.DataFrame) and any(isinstance(name, str) for name in table.columns):
        table = table.iloc[:, find_columns(table, names)]
    if table.ndim != 2 or table.shape[1] != len(names):
        raise ValueError(f"the model takes the shape (rows, {len(names)}), not {table.shape}")
    matrix = (
        np.asarray(table, np.float64) if is_plain(table) else read_frame(pd.DataFrame(table), schema, names)
    )
    if (too_large := np.abs(matrix) > np.finfo(np.float32).max).any():
        row, column = np.argwhere(too_large)[0]
        raise ValueError(f"row {row}, input {names[column]!r}: it is infinite, or too large for float32")
    return matrix
