"""Missing values, anomalies and conditional draws: the calls that every estimator of rows has."""

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._call import Call, RandomState, draw_seed
from ._input import Data, Floats, Table, as_count, as_floats, with_cells


class Cause(NamedTuple):
    """A cell that does not fit the rest of its row."""

    #: Its column's name, or its position if the model has no names.
    column: str | int
    value: float
    #: Its posterior mean, given the row's cells that are not named.
    expected: float
    #: The standard deviations out at which a normal value would be as unlikely.
    deviation: float


class TasksMixin:
    """`p_values`, `explain`, `impute`, `impute_draws` and `sample`."""

    if TYPE_CHECKING:
        random_state: RandomState

        @property
        def _model(self) -> _native.Model: ...
        @property
        def _columns(self) -> list[str] | None: ...
        def _call(self) -> Call: ...
        def _table(self, X: Data, name: str = "X") -> Table: ...
        def _rows(self, values: Floats) -> Data: ...

    def p_values(self, X: Data) -> Floats:
        """The chance that an ordinary row, with the same cells missing, is at least as unlikely as each.

        It is calibrated on rows that `fit` held out, so about 1% of fresh ordinary rows fall below 0.01.
        """
        return _native.p_values(self._model, self._table(X), self._call())

    def explain(self, X: Data) -> list[list[Cause]]:
        """For each row, up to five cells that make it unlikely, the oddest first. Most rows have none."""
        found, names = _native.explain(self._model, self._table(X), self._call()), self._columns
        return [
            [Cause(**cause | {"column": names[cause["column"]]} if names else cause) for cause in causes]
            for causes in found
        ]

    def impute(self, X: Data, return_std: bool = False) -> Data:
        """A copy of X with each NaN replaced by its posterior mean, as a value that its column can hold.

        Known cells, and a frame's index and other columns, come back as they went in.
        With `return_std`, also gives an array of the posterior standard deviations, with the
        model's columns, which is 0 where a cell was known.
        """
        table = self._table(X)
        values, deviations = _native.impute(self._model, table, self._call())
        filled = self._filled(X, table, values)
        return (filled, deviations) if return_std else filled

    def impute_draws(self, X: Data, n_draws: int, random_state: RandomState = None) -> list[Data]:
        """`n_draws` copies of X, each with its missing values drawn afresh from their posterior."""
        table, seed = self._table(X), self._seed(random_state)
        tables = _native.impute_draws(self._model, table, as_count(n_draws, "n_draws"), seed, self._call())
        return [self._filled(X, table, values) for values in tables]

    def sample(
        self,
        n_samples: int = 1,
        random_state: RandomState = None,
        given: Mapping[Any, Any] | Data | None = None,
    ) -> Data:
        """Near-independent draws in the data's units; a frame, if the model was fitted on one.

        Burn-in and thinning follow the measured mixing, and chains that disagree give a
        `ModelWarning`. With `random_state=None` the estimator's own is used.

        `given` fixes some columns: a mapping from names or positions to values, or one row
        with NaN in the columns to draw.
        """
        model, count = self._model, as_count(n_samples, "n_samples")
        row = self._given_row({} if given is None else given)
        return self._rows(_native.sample(model, row, count, self._seed(random_state), self._call()))

    @property
    def _random_state(self) -> RandomState:
        return self.random_state

    def _seed(self, random_state: RandomState) -> int:
        return draw_seed(self._random_state if random_state is None else random_state)

    def _given_row(self, given: Data) -> Floats:
        width, names = self._model.width, self._columns or []
        if not hasattr(given, "items"):
            return as_floats(given, "given").ravel()
        row = np.full(width, np.nan)
        for key, value in given.items():
            if key not in names and not (isinstance(key, Integral) and 0 <= int(key) < width):
                known = f"one of {names}" if names else f"a position from 0 to {width - 1}"
                raise ValueError(f"given names {key!r}, which is not {known}")
            column = names.index(key) if key in names else int(key)
            row[column] = self._given_value(column, value)
        return row

    def _given_value(self, column: int, value: Any) -> float:
        number = as_floats(value, "each value of given")
        if number.size != 1:
            raise ValueError(f"given must have one number for each column, not {value!r}")
        return float(number.item())

    def _filled(self, X: Data, table: Table, values: Floats) -> Data:
        if table.backend is None:
            return self._rows(values.astype(np.float32) if table.values.dtype == np.float32 else values)
        gapped = np.flatnonzero(np.isnan(table.values).any(axis=0))
        return with_cells(X, self._columns, {int(column): values[:, column] for column in gapped})
