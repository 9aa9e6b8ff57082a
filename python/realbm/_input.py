"""What users pass as data, as the one kind of table that the native module reads, and back to frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from numbers import Integral
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._call import Call
from ._frames import LONG, collected, is_plain, typed
from ._types import Column, Types

#: An array, a list of rows, a pandas or Polars frame, or a Dask collection.
Data: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]

# These are read in place. Anything else is converted to the first.
_DTYPES = [np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1")]
_PLAIN = Types()


@dataclass(frozen=True)
class Table:
    """A 2-D array of numbers, with what messages and results need to know of its origin."""

    values: NDArray[Any]
    name: str
    columns: list[str] | None = None
    #: The library whose frame this was, such as "pandas".
    backend: str | None = None
    types: Types = _PLAIN
    #: How much each row counts in a fit.
    weights: Floats | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | {name: aligned(state[name]) for name in ("values", "weights")})

    @property
    def layout(self) -> tuple[list[str] | None, str | None, bool]:
        return self.columns, self.types.fields, self.types.by

    def weighted(self, sample_weight: Data | None) -> "Table":
        return replace(self, weights=as_weights(sample_weight, len(self.values)))


def aligned(array: Any) -> Any:
    """An array that came over a network may lie at any address, and the native module reads it in place."""
    return None if array is None else np.require(array, requirements="A")


def as_table(
    data: Data, name: str = "X", columns: Sequence[str] | None = None, types: Types = _PLAIN
) -> Table:
    """Check the shape and type of `data`. From a frame with names, take `columns` in that order."""
    data = collected(data)
    if not nw.dependencies.is_into_dataframe(data):
        if types.fields is not None:
            raise ValueError(f"{name} must be a data frame, since the model has categories or dates")
        return Table(_as_array(data, name), name)
    frame = nw.from_native(data, eager_only=True)
    names = column_names(frame.columns, name)
    if names is not None and columns is not None:
        names = require_columns(frame, name, columns)
    chosen = frame.columns if names is None else names
    if names is None and types.labels is not None and set(types.labels) <= set(chosen):
        chosen = list(types.labels)
    elif types.fields is not None and names is None:
        # A model file has such labels as text, and perhaps not all of them.
        labels, wanted = {str(label): label for label in chosen}, list(columns or [])
        chosen = [labels[each] for each in wanted] if set(wanted) <= set(labels) else chosen
    if names is None and types.labels is None:
        types = replace(types, labels=tuple(chosen))
    if types.fields is None and not (
        len(frame) and any(not is_plain(frame.get_column(each)) for each in chosen)
    ):
        places = {label: at for at, label in enumerate(frame.columns)}
        taken = frame if chosen == frame.columns else frame[:, [places[label] for label in chosen]]
        return Table(_as_array(taken.to_native(), name), name, names, frame.implementation.value, types)
    if names is None and types.fields is not None:
        names = list(columns or [])
    table = typed(frame, name, chosen)
    for at in types.numbers(len(chosen)) & set(range(len(chosen))):
        if not (table.is_numeric(at) or at in types.columns):
            dtype = frame.get_column(chosen[at]).dtype
            held = "text" if dtype == nw.String else f"values of type {dtype.base_type().__name__}"
            raise ValueError(f"{name}, column {chosen[at]!r}: holds {held}, where real numbers are needed")
    values, warnings = table.read(list(range(len(chosen))), types.fields, types.by)
    for warning in warnings:
        Call.warn(f"{name}, {warning}")
    return Table(values, name, names, frame.implementation.value, types)


def as_numbers(data: Data, name: str) -> Table:
    """As `as_table`, for a fit of every column. Long integers must not pass for a constant."""
    table = as_table(data, name)
    if nw.dependencies.is_into_dataframe(data):
        frame = nw.from_native(data, eager_only=True)
        series = [frame.get_column(label) for label in frame.columns]
        columns = {each.name: each.drop_nulls().to_numpy() for each in series if each.dtype.is_integer()}
    else:
        columns = dict(enumerate(table.values.T))
    for label, column in columns.items():
        if column.dtype.kind in "iu" and len(column) and abs(first := int(column[0])) > LONG:
            spread = int(column.max()) - int(column.min())
            if 0 < spread * LONG < abs(first):
                raise ValueError(
                    f"{name}, column {label!r}: has whole numbers that differ only in digits which floats "
                    "do not keep: subtract the least from all, or leave it out"
                )
    return table


def stacked(chunks: Sequence[Data]) -> Data:
    """Frames on end, with the first one's columns, which the others may have in any order."""
    first, *others = (nw.from_native(each, eager_only=True) for each in chunks)
    ordered = [
        each[:, [each.columns.index(label) for label in require_columns(each, "X", first.columns)]]
        for each in others
    ]
    return nw.concat([first, *ordered]).to_native()


def require_columns(frame: nw.DataFrame[Any], name: str, columns: Sequence[str]) -> list[str]:
    """A model's columns, or an error that names those which the frame lacks."""
    present = set(frame.columns)
    if missing := [column for column in columns if column not in present]:
        raise ValueError(f"{name} lacks columns that the model was fitted on: {missing}")
    return list(columns)


def as_floats(values: ArrayLike, name: str) -> Floats:
    """A contiguous float64 array of any rank, or an error that names the argument."""
    try:
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{name} must be a rectangular array of real numbers") from cause


def as_weights(sample_weight: Data | None, count: int) -> Floats | None:
    """A weight for each of `count` rows or images, if there are any. The library checks their values."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as cause:
        raise ValueError("sample_weight must be one number for each row") from cause
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must be one number for each row, not of shape {weights.shape}")
    if weights.ndim and len(weights) != count:
        raise ValueError(f"sample_weight must have {count} entries, not {len(weights)}")
    return weights if weights.ndim else np.full(count, weights)


def as_count(value: int, name: str) -> int:
    """A positive whole number, or an error that names the argument."""
    if not isinstance(value, Integral) or not 1 <= value < 2**63:
        raise ValueError(f"{name} must be a positive whole number, not {value!r}")
    return int(value)


def as_frame(values: Floats, columns: Sequence[Any] | None, backend: str | None) -> Data:
    """Rows as a frame of the library `backend`, or as they are if there is none."""
    if backend is None:
        return values
    if backend == "pandas":
        # Only pandas has frames without names.
        return nw.Implementation.PANDAS.to_native_namespace().DataFrame(values, columns=columns, copy=False)
    schema = None if columns is None else list(columns)
    return nw.from_numpy(values, schema, backend=nw.Implementation(backend)).to_native()  # type: ignore[arg-type]


def with_cells(data: Data, columns: Sequence[Any] | None, cells: Mapping[int, Floats | list[Any]]) -> Data:
    """A copy of a frame with new cells in some of a model's columns, which are given by position.

    An array replaces its column. A list has None where the column keeps its own cell.
    """
    frame = nw.from_native(data, eager_only=True)
    labels, copy = {str(label): label for label in frame.columns}, frame.clone()
    by_name = columns is not None and set(map(str, columns)) <= set(labels)
    for column, values in cells.items():
        label = labels[str(columns[column])] if columns is not None and by_name else frame.columns[column]
        series = frame.get_column(label)
        if series.dtype == nw.Boolean and isinstance(values, np.ndarray):
            values = (values > 0.5).tolist()
        elif series.dtype.is_integer() and isinstance(values, np.ndarray) and _fits(series, values):
            values = [
                int(value) if is_null else None
                for value, is_null in zip(values, series.is_null(), strict=True)
            ]
        if isinstance(values, list):
            own = zip(series.to_list(), series.is_null().to_list(), values, strict=True)
            merged = [cell if new is None and not is_null else new for cell, is_null, new in own]
            native = Column.of(series, None).series(merged, frame.implementation.value)
        else:
            floats = values.astype(np.float32) if series.dtype == nw.Float32 else values
            native = nw.new_series("", floats, backend=frame.implementation).to_native()
        if frame.implementation.is_pandas():
            # Only pandas has an index to keep, and labels that are not strings.
            copy.to_native()[label] = native.set_axis(data.index)
        else:
            copy = copy.with_columns(nw.from_native(native, series_only=True).alias(label))
    return copy.to_native()


def integer_range(series: nw.Series[Any]) -> range:
    """The values that a column of integers can hold."""
    limits = np.iinfo(series.drop_nulls().to_numpy().dtype)
    return range(limits.min, limits.max + 1)


def _fits(series: nw.Series[Any], values: Floats) -> bool:
    """Whether the gaps of a column of integers can hold their `values`."""
    held = integer_range(series)
    return all(
        value.is_integer() and int(value) in held for value in values[series.is_null().to_numpy()].tolist()
    )


def with_series(data: Data, series: Mapping[int, Any]) -> Data:
    """A frame that was just made, with other native series at some positions."""
    frame = nw.from_native(data, eager_only=True)
    for at, native in series.items():
        if frame.implementation.is_pandas():
            frame.to_native().isetitem(at, native)
        else:
            frame = frame.with_columns(nw.from_native(native, series_only=True).alias(frame.columns[at]))
    return frame.to_native()


def installed_backend() -> str | None:
    """The frame library for a model file with column names, which does not say what it was fitted on."""
    return next((name for name in ("pandas", "polars") if find_spec(name)), None)


def column_names(labels: list[Any], name: str) -> list[str] | None:
    named = [isinstance(label, str) for label in labels]
    if any(named) and not all(named):
        raise TypeError(f"{name} mixes column names that are strings with others: make them all strings")
    return [str(label) for label in labels] if any(named) else None


def _as_array(data: Data, name: str) -> NDArray[Any]:
    if isinstance(data, np.ndarray) and data.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations, not real numbers")
    if np.ma.is_masked(data):
        # Plain conversion would uncover whatever lies under the mask.
        data = data.astype(np.float64).filled(np.nan)
    if not (type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype in _DTYPES):
        # The library looks for infinity itself, and names the cell.
        data = check_array(data, dtype=_DTYPES, ensure_all_finite=False, input_name=name)
    values: NDArray[Any] = data if data.flags.aligned else data.copy()
    return values
