"""The first look at a frame: which columns a fit models, and as what."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw

from ._call import Call
from ._frames import collected, is_plain, typed
from ._input import Data, Table, as_numbers, as_table, column_names
from ._types import Types

#: "auto", "none", or the columns that are categories, by name or by position.
Categories: TypeAlias = Literal["auto", "none"] | Sequence[str | int] | None

#: Rows that tell whether a column of whole numbers is an identifier.
_ENOUGH = 5000


def as_setting(categories: Categories, data: Data = None) -> str | list[str]:
    """As the library takes it. A position in a frame with names becomes the name."""
    if categories is None or isinstance(categories, str):
        return (
            "none" if categories is None else categories if categories in ("auto", "none") else [categories]
        )
    if not isinstance(categories, Sequence) or not all(
        isinstance(each, str | Integral) for each in categories
    ):
        raise ValueError(f'categories must be "auto", "none" or a list of columns, not {categories!r}')
    schema = data.collect_schema() if nw.dependencies.is_polars_lazyframe(data) else None
    labels = list(schema or getattr(data, "columns", []))
    is_position = [not isinstance(each, str) and 0 <= each < len(labels) for each in categories]
    return [
        str(labels[int(each)] if found else each) for each, found in zip(categories, is_position, strict=True)
    ]


def first_table(
    data: Data,
    categories: str | list[str] = "auto",
    *,
    name: str = "X",
    by: str | None = None,
    placeholders: bool = False,
) -> Table:
    """The columns of `data` that a fit models. With `placeholders`, the others are there for their gaps."""
    data = collected(data)
    if not nw.dependencies.is_into_dataframe(data):
        return as_numbers(data, name)
    frame = nw.from_native(data, eager_only=True)
    names, labels = column_names(frame.columns, name), frame.columns
    are_plain = all(is_plain(frame.get_column(label)) for label in labels)
    if (
        not len(frame)
        or not labels
        or (are_plain and by is None and not placeholders and (names is None or categories == "none"))
    ):
        return as_numbers(data, name)
    is_sample = are_plain and by is None and not placeholders
    whole = typed(frame.gather_every(len(frame) // _ENOUGH + 1) if is_sample else frame, name, labels)
    words = [categories] if isinstance(categories, str) else categories or ["none"]
    positions, fields, warnings = whole.choose(words, by, placeholders)
    for warning in warnings if categories != "none" else []:
        Call.warn(f"{name}: {warning}")
    chosen: list[Any] = [labels[at] for at in positions]
    types = Types.of_frame([frame.get_column(label) for label in chosen], fields, by is not None)
    if is_sample:
        return as_table(data, name, chosen, types)
    values, _ = whole.read(positions, fields, by is not None)
    table = Table(values, name, [str(label) for label in chosen], frame.implementation.value, types)
    return (
        replace(table, columns=None) if names is None and types.fields is None and chosen == labels else table
    )
