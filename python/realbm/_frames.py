"""A frame's columns as the library's typed table, which has the rules for their types and levels."""

import sys
from collections import UserString
from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from . import _native

#: Integers below this are told apart as floats, with room to spare.
LONG = 10**12


def collected(data: Any) -> Any:
    """A lazy frame of Polars or Dask as one in memory, with its names. Anything else comes back as it is."""
    if "dask.dataframe" in sys.modules and nw.dependencies.is_dask_dataframe(data):
        return data.compute()
    return data.collect() if nw.dependencies.is_polars_lazyframe(data) else data


def cells_by_name(row: Any) -> Any:
    """A frame of one row as a mapping from its labels. Anything else comes back as it is."""
    row = collected(row)
    if not nw.dependencies.is_into_dataframe(row):
        return row
    frame = nw.from_native(row, eager_only=True)
    if len(frame) != 1:
        raise ValueError(f"given must have one row, not {len(frame)}")
    series = map(frame.get_column, frame.columns)
    return {each.name: each.drop_nulls().to_list() or [None] for each in series}


def typed(frame: nw.DataFrame[Any], name: str, columns: Sequence[Any]) -> _native.Frame:
    """These columns, whatever they hold."""
    series = [frame.get_column(column) for column in columns]
    for each in series:
        if each.dtype == nw.Unknown and np.iscomplexobj(each.to_native()):
            raise ValueError(
                f"{name}, column {each.name!r}: holds complex numbers, where real ones are needed"
            )
    values = [_floats(each) if is_plain(each) and not _is_long(each) else cells(each) for each in series]
    categories = [at for at, each in enumerate(series) if each.dtype in (nw.Categorical, nw.Enum)]
    return _native.Frame(name, [str(column) for column in columns], values, categories)


def is_plain(series: nw.Series[Any]) -> bool:
    """Whether a column is of floats or integers, which NumPy reads as they are."""
    return series.dtype.is_float() or series.dtype.is_integer()


def cells(series: nw.Series[Any]) -> list[Any]:
    """A column's values, with None for every kind of missing one."""
    # A list gives float32 values more digits than a file does, and Polars' times fewer.
    convert: Callable[[Any], Any] = _shortest if series.dtype == nw.Float32 else plain
    if series.dtype == nw.Datetime and series.implementation.is_polars():
        # What is no `str` but prints as a time is read as one.
        series, convert = series.cast(nw.String), UserString
    pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return [None if is_null else convert(cell) for cell, is_null in pairs]


def plain(cell: Any) -> Any:
    """A value as Python's own type, where it has one. What is no real number must not pass for one."""
    if isinstance(cell, np.generic) and cell.dtype.kind in "biuU":
        return cell.item()
    if cell is None or isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, Real | Decimal) and not isinstance(cell, np.timedelta64):
        return float(cell)
    return cell if hasattr(cell, "isoformat") else str(cell)


def _is_long(series: nw.Series[Any]) -> bool:
    return series.dtype.is_integer() and bool((np.abs(_floats(series)) > LONG).any())


def _shortest(cell: float) -> float:
    return float(str(np.float32(cell)))


def _floats(series: nw.Series[Any]) -> Any:
    return np.require(series.to_numpy(), np.float64, "A")
