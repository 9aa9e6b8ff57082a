"""Jobs that fit a model and use it: `impute` and `synthesize`. And `compare`, which judges a copy."""

import io
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone

from . import _native
from ._call import Call, FilePath, RandomState, draw_seed
from ._choosing import first_table
from ._fitted import matching_table
from ._frames import collected, typed
from ._input import Data, Floats, as_count, as_frame, installed_backend, integer_range, with_series
from ._mixture import Mixture
from ._rows import RowEstimator
from ._types import Column


def fresh_model(model: RowEstimator | None, random_state: RandomState) -> RowEstimator:
    """An unfitted copy of `model`, or else a mixture if held-out rows favour one, with any seed given."""
    if not isinstance(model, RowEstimator | None):
        raise TypeError(f"model must be one of realbm's estimators of rows, or None, not {model!r}")
    fresh: RowEstimator = Mixture() if model is None else clone(model)
    if random_state is not None:
        fresh.set_params(random_state=random_state)
    return fresh


def impute(table: Data, random_state: RandomState = None, *, model: RowEstimator | None = None) -> Data:
    """The table with its missing cells filled, by a copy of `model` that is fitted to it.

    A number gets its posterior mean and a category its likeliest level. Identifiers and free text are
    not modelled, so their gaps stay.

    >>> import realbm
    >>> brief = realbm.GaussianRBM(n_updates=50)
    >>> table = realbm.example_table().drop(columns="customer_id")
    >>> int(realbm.impute(table, random_state=0, model=brief).isna().sum().sum())
    0
    """
    table = collected(table)
    return fresh_model(model, random_state).fit(table).impute(table)


def synthesize(
    frame: Data, n: int | None = None, random_state: RandomState = None, *, model: RowEstimator | None = None
) -> Data:
    """`n` made-up rows like those of `frame`, by default as many, from a copy of `model` fitted to it.

    They have its columns, types, decimals, ranges, gaps and rules. Identifiers and free text are
    replaced. This is no formal privacy guarantee: see `compare`.

    >>> import realbm
    >>> table = realbm.example_table()
    >>> copy = realbm.synthesize(table, 5, random_state=0, model=realbm.GaussianRBM(n_updates=50))
    >>> copy.shape, bool((copy.dtypes == table.dtypes).all())
    ((5, 9), True)
    """
    fitted, frame = fresh_model(model, random_state), collected(frame)
    settings: dict[str, Any] = fitted._settings_for(frame) | {"keep_gaps": True}
    table = first_table(frame, settings["categories"], name="frame", placeholders=True)
    count = len(table.values) if n is None else as_count(n, "n")
    fitted._fit(table, settings)
    values = _native.synthesize(fitted._model, table, count, settings["seed"], fitted._call())
    if table.backend is None:
        return values.astype(table.values.dtype)
    return _like(nw.from_native(frame, eager_only=True), fitted, values)


def _like(source: nw.DataFrame[Any], fitted: RowEstimator, values: Floats) -> Data:
    """A model's rows as a frame with the labels and dtypes of its `source`."""
    backend, types, series = source.implementation.value, fitted._types, {}
    categories, typed_columns = types.categories(), fitted._typed
    for at, label in enumerate(source.columns):
        column, own = Column.of(source.get_column(label), None), values[:, at]
        if at in categories and not categories[at]["levels"]:
            made_up = typed(source, "frame", [label]).stand_ins(0, len(own))
            column = column if source.schema[label].is_numeric() else replace(column, kind=str)
            cells = [
                None if np.isnan(value) else column.cell(text)
                for value, text in zip(own, made_up, strict=True)
            ]
            if source.schema[label].is_integer() and int(made_up[-1]) not in integer_range(
                source.get_column(label)
            ):
                column = replace(column, dtype=None)
            series[at] = column.series(cells, backend)
        else:
            series[at] = column.series(
                types.cells(fitted._model, at, own) if at in typed_columns else own, backend
            )
    return with_series(as_frame(values, source.columns, backend), series)


def compare(
    real: Data,
    synthetic: Data,
    holdout: Data | None = None,
    *,
    report: FilePath | None = None,
    random_state: RandomState = 0,
) -> dict[str, Any]:
    """How well a synthetic table passes for the real one, as `realbm compare --json` gives it.

    `detection` is 0.5 if boosted trees cannot tell the rows apart, and 1 if they always can. `shape` is
    the columns' mean distance in per cent. `copies` is the share of synthetic rows that equal a real one,
    beside `chance_copies`. `nearer` is over 0.5 if rows are near copies; it is None without a `holdout`,
    of real rows that the copy was not made from. None of this is a formal privacy guarantee.

    With `report`, it also writes a page of pictures there.
    """
    first = first_table(real, name="real")
    made, fresh = (
        None
        if data is None
        else matching_table(data, name, first.columns, first.values.shape[1], "real", first.types)
        for name, data in (("synthetic", synthetic), ("holdout", holdout))
    )
    if made is None:
        raise TypeError("synthetic must be a table, not None")
    return _native.compare(first, made, fresh, report, draw_seed(random_state), Call())


def example_table() -> Data:
    """The made-up customers that `realbm example` prints, as a frame of pandas, or else of Polars."""
    backend = installed_backend()
    if backend is None:
        raise ModuleNotFoundError("example_table needs pandas or Polars to be installed")
    return nw.Implementation(backend).to_native_namespace().read_csv(io.StringIO(_native.EXAMPLE_TABLE))
