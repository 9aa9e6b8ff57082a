"""Missing values, anomalies and conditional draws: the calls that every estimator of rows has."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._call import Call, RandomState, draw_seed
from ._frames import cells_by_name, collected, plain
from ._input import Data, Floats, Table, as_count, as_floats, as_frame, with_cells, with_series
from ._types import Column, Types

#: A column or several, by name or by position.
Targets: TypeAlias = str | int | Sequence[str | int] | None


class Cause(NamedTuple):
    """A cell that does not fit the rest of its row."""

    #: Its column's name, or its position if the model has no names.
    column: str | int
    value: Any
    #: Its posterior mean or likeliest level, given the row's cells that are not named.
    expected: Any
    #: The standard deviations out at which a normal value would be as unlikely.
    deviation: float


class TasksMixin:
    """`p_values`, `explain`, `impute`, `impute_draws` and `sample`."""

    if TYPE_CHECKING:
        random_state: RandomState
        _backend: str | None
        _types: Types

        @property
        def _model(self) -> _native.Model: ...
        @property
        def _columns(self) -> list[str] | None: ...
        def _call(self) -> Call: ...
        def _table(self, X: Data, name: str = "X") -> Table: ...

    def p_values(self, X: Data) -> Floats:
        """The chance that an ordinary row, with the same cells missing, is at least as unlikely as each.

        It is calibrated on rows that `fit` held out, so about 1% of fresh ordinary rows fall below 0.01.
        """
        return _native.p_values(self._model, self._table(X), self._call())

    def explain(self, X: Data) -> list[list[Cause]]:
        """For each row, up to five cells that make it unlikely, the oddest first. Most rows have none."""
        found = _native.explain(self._model, self._table(X), self._call())
        return [[self._cause(**cause) for cause in causes] for causes in found]

    def _cause(self, column: int, value: float, expected: float, deviation: float) -> Cause:
        both: list[Any] = [value, expected]
        if column in self._typed:
            both = self._types.cells(self._model, column, np.array(both))
        return Cause(self._columns[column] if self._columns else column, both[0], both[1], deviation)

    def impute(self, X: Data, return_std: bool = False) -> Data:
        """A copy of X with each NaN replaced by its posterior mean, as a value that its column can hold.

        A category gets its likeliest level, whose deviation is the chance that it is wrong.
        Known cells, and a frame's index and other columns, come back as they went in.
        With `return_std`, also gives an array of the posterior standard deviations, with the
        model's columns, which is 0 where a cell was known.
        """
        table = self._table(X := collected(X))
        values, deviations = _native.impute(self._model, table, self._call())
        filled = self._filled(X, table, values)
        return (filled, deviations) if return_std else filled

    def impute_draws(self, X: Data, n_draws: int, random_state: RandomState = None) -> list[Data]:
        """`n_draws` copies of X, each with its missing values drawn afresh from their posterior.

        All come from this one fit, and leave out the doubt about it, so pooled standard errors would be too
        small. `realbm.multiple_impute` carries that too.
        """
        table, seed = self._table(X := collected(X)), self._seed(random_state)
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
        with NaN in the columns to draw. In a mapping, a list or a set stands for any of its values,
        and a tuple `(low, high)` for that range, whose ends are included and may be None.
        """
        model, count = self._model, as_count(n_samples, "n_samples")
        conditions = self._conditions({} if given is None else given)
        return self._rows(_native.sample(model, conditions, count, self._seed(random_state), self._call()))

    @property
    def _random_state(self) -> RandomState:
        return self.random_state

    def _seed(self, random_state: RandomState) -> int:
        return draw_seed(self._random_state if random_state is None else random_state)

    def _position(self, key: Any, argument: str) -> int:
        width, names = self._model.width, self._columns or []
        if key in (labels := self._types.labels or ()):
            return labels.index(key)
        if isinstance(key, Integral) and not 0 <= int(key) < width and str(key) in names:
            key = str(key)
        if key not in names and not (isinstance(key, Integral) and 0 <= int(key) < width):
            known = f"one of {names}" if names else f"a position from 0 to {width - 1}"
            raise ValueError(f"{argument} names {key!r}, which is not {known}")
        return names.index(key) if key in names else int(key)

    def _scores(self, X: Data, target: Targets) -> Floats:
        if target is None:
            return self._model.score(self._table(X), self._call())
        keys = [target] if isinstance(target, str | int | np.integer) else target
        return self._model.score_given(
            self._table(X), [self._position(key, "target") for key in keys], self._call()
        )

    def _conditions(self, given: Data) -> list[Any]:
        width, given = self._model.width, cells_by_name(given)
        if not hasattr(given, "items"):
            row = np.array(given, dtype=object).ravel() if self._typed else as_floats(given, "given").ravel()
            if len(row) != width:
                raise ValueError(f"given must have {width} entries, not {len(row)}")
            return [_condition(value) for value in row]
        conditions: list[Any] = [[] for _ in range(width)]
        for key, value in given.items():
            conditions[self._position(key, "given")] = _condition(value)
        return conditions

    @property
    def _typed(self) -> set[int]:
        """The positions of the columns whose values are not given back as floats."""
        width = self._model.width
        return set(self._types.columns) | (set(range(width)) - self._types.numbers(width))

    def _rows(self, values: Floats) -> Data:
        frame, types = as_frame(values, self._columns or self._types.labels, self._backend), self._types
        if not self._typed:
            return frame
        if self._backend is None:
            raise ValueError("rows with a category need pandas or Polars to be installed")
        cells = {at: types.cells(self._model, at, values[:, at]) for at in self._typed}
        return with_series(
            frame,
            {at: types.columns.get(at, Column()).series(own, self._backend) for at, own in cells.items()},
        )

    def _filled(self, X: Data, table: Table, values: Floats) -> Data:
        if table.backend is None:
            return self._rows(values.astype(np.float32) if table.values.dtype == np.float32 else values)
        gaps, typed = np.isnan(table.values), self._typed
        types = self._types.as_in(X, self._columns)
        cells: dict[int, Floats | list[Any]] = {
            at: types.cells(self._model, at, np.where(gaps[:, at], values[:, at], np.nan))
            if at in typed
            else values[:, at]
            for at in np.flatnonzero(gaps.any(axis=0)).tolist()
        }
        return with_cells(X, self._columns or types.labels, cells)


def _condition(value: Any) -> str | tuple[Any, Any] | list[Any]:
    """Text, the ends of a range, or a list of values, which is empty for any."""
    if isinstance(value, slice):
        value = (value.start, value.stop)
    if (
        isinstance(value, tuple)
        and len(value) == 2
        and not all(isinstance(end, str) and not end[:1].isdigit() for end in value)
    ):
        return plain(value[0]), plain(value[1])
    if isinstance(value, str):
        return value or []
    is_several = isinstance(value, Iterable) and getattr(value, "ndim", None) != 0
    cells = list(value) if is_several else [np.asarray(value)[()]]
    if not cells:
        raise ValueError("given has a column with no values to choose from")
    return [cell for cell in map(plain, cells) if cell is not None and cell == cell]
