"""What a model's columns were in the user's frame, so that results come back as the same kind of values."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frames import is_plain, plain

_BOOLEANS = {"false": False, "true": True}


@dataclass(frozen=True)
class Column:
    """One column's type. It holds no values but the levels that the model has too."""

    #: pandas' own for a frame of pandas, and otherwise Narwhals'.
    dtype: Any = None
    #: The class of its cells.
    kind: type = object
    #: The frame's own value for each position among the model's levels.
    levels: Mapping[int, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, series: nw.Series[Any], category: dict[str, Any] | None) -> "Column":
        known, is_pandas = series.drop_nulls(), series.implementation.is_pandas()
        dtype = series.to_native().dtype if is_pandas else series.dtype
        levels = {}
        if category and category["levels"]:
            found = (
                (_native.find_level(plain(cell), category["levels"]), cell) for cell in set(known.to_list())
            )
            levels = {position: cell for position, cell in found if position is not None}
        if category and category["has_others"] and series.dtype in (nw.Categorical, nw.Enum):
            # Its list of categories would name the rare ones.
            dtype = "category" if is_pandas else nw.Categorical()
        return cls(dtype, type(known.head(1).to_list()[0]) if len(known) else object, levels)

    def cell(self, text: str) -> Any:
        """A value that the library has spelled."""
        if not text:
            return None
        if issubclass(self.kind, timedelta):
            return timedelta(seconds=float(text))
        for kind in (datetime, date, time):
            if issubclass(self.kind, kind) and text[0].isdigit():
                return kind.fromisoformat(text)
        for number, convert in ((Integral, int), (float | np.floating, float), (Decimal, Decimal)):
            if issubclass(self.kind, number) and text[-1].isdigit():
                return convert(Decimal(text))
        return text

    def series(self, cells: Sequence[Any] | NDArray[Any], backend: str) -> Any:
        """A native series of this type, or of whichever holds the cells if this cannot."""
        library = nw.Implementation(backend)
        if library.is_pandas():
            pandas = library.to_native_namespace()
            listed = getattr(self.dtype, "categories", None)
            fits = listed is None or set(cells) - {None} <= set(listed)
            return pandas.Series(cells, dtype=self.dtype if fits else "category")
        if isinstance(cells, np.ndarray):
            floats = nw.new_series("", cells, backend=library)  # type: ignore[arg-type]
            return floats.fill_nan(None).cast(self.dtype or nw.Float64).to_native()
        return nw.new_series("", cells, self.dtype, backend=library).to_native()  # type: ignore[arg-type]


@dataclass(frozen=True)
class Types:
    """What each of a model's columns stands for."""

    #: The library's fields as JSON, or None if every column is a plain number.
    fields: str | None = None
    #: Whether the last column has a part for each of its levels.
    by: bool = False
    #: By position, those that the frame held as anything but floats or integers.
    columns: Mapping[int, Column] = field(default_factory=dict)
    #: The frame's own labels for them, if those are not strings, as pandas' need not be.
    labels: tuple[Any, ...] | None = None

    @classmethod
    def of_model(cls, model: _native.Model) -> "Types":
        """For a model file, which has only the levels' names."""
        types = cls(model.fields, model.labels is not None)
        booleans = {
            at: Column(levels={code: _BOOLEANS[name.lower()] for code, name in enumerate(category["levels"])})
            for at, category in types.categories().items()
            if category["levels"]
            and {name.lower() for name in category["levels"]} <= set(_BOOLEANS)
            and not types.by
        }
        return cls(types.fields, types.by, booleans)

    @classmethod
    def of_frame(cls, series: Sequence[nw.Series[Any]], fields: str, by: bool) -> "Types":
        listed, categories = json.loads(fields), cls(fields).categories()
        columns = {
            at: Column.of(each, categories.get(at))
            for at, each in enumerate(series)
            if listed[at] != "number" or not is_plain(each)
        }
        labels = None if isinstance(series[0].name, str) else tuple(each.name for each in series)
        return cls(fields if any(each != "number" for each in listed) else None, by, columns, labels)

    def as_in(self, data: Any, names: Sequence[str] | None) -> "Types":
        """With the values that a frame has for its levels, which a loaded model knows only by name."""
        frame, categories, columns = (
            nw.from_native(data, eager_only=True),
            self.categories(),
            dict(self.columns),
        )
        for at, name in enumerate(names or []):
            if name in frame.columns and at not in self.numbers(len(names or [])):
                own = Column.of(frame.get_column(name), categories.get(at))
                known = columns.get(at, own)
                columns[at] = Column(
                    own.dtype, known.kind if own.kind is object else own.kind, {**known.levels, **own.levels}
                )
        return replace(self, columns=columns)

    def categories(self) -> dict[int, dict[str, Any]]:
        """By position: `levels`, and `has_others`."""
        listed = enumerate(json.loads(self.fields or "[]"))
        return {at: each["category"] for at, each in listed if "category" in each}

    def numbers(self, width: int) -> set[int]:
        """The positions of the columns that the model takes for plain numbers."""
        return {
            at
            for at, each in enumerate(json.loads(self.fields) if self.fields else ["number"] * width)
            if each == "number"
        }

    def cells(self, model: _native.Model, at: int, values: NDArray[np.float64]) -> list[Any]:
        """The frame's kind of value for each of the model's in one column, and None for NaN."""
        column, (distinct, places) = self.columns.get(at, Column()), np.unique(values, return_inverse=True)
        pairs = zip(distinct.tolist(), _native.spell(model, at, distinct), strict=True)
        cells = [
            column.levels[value] if value in column.levels else column.cell(text) for value, text in pairs
        ]
        return [cells[place] for place in places]
