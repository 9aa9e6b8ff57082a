"""A model for each value of a category."""

from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import Call, FilePath, RandomState
from ._dense import DenseRBM
from ._frames import plain, typed
from ._input import Data, Floats, Table, as_frame, require_columns, with_cells
from ._tasks import TasksMixin


class ByCategory(TasksMixin, DensityMixin, BaseEstimator):
    """A model for each value of one column of a frame, joined by their shares, as `realbm fit --by` makes.

    Samples carry the category, and a missing one is inferred.

    Parameters
    ----------
    model : estimator
        Each category's model has its class and arguments.
    by : str
        The column of categories. Every other column must hold numbers.

    Attributes
    ----------
    categories_ : list
        The column's values. After `realbm.load` they are strings.
    shares_ : ndarray
        Each one's share of the training rows.
    models_ : list of estimators
        Each one's model.

    Examples
    --------
    >>> import numpy as np, pandas as pd, realbm
    >>> size = np.random.default_rng(0).normal(size=200) + [0, 9] * 100
    >>> frame = pd.DataFrame({"size": size, "kind": ["small", "large"] * 100})
    >>> both = realbm.ByCategory(realbm.GaussianRBM(2, n_updates=50, random_state=0), by="kind").fit(frame)
    >>> both.sample(2, given={"size": 10})["kind"].tolist()
    ['large', 'large']
    """

    def __init__(self, model: DenseRBM, by: str) -> None:
        self.model = model
        self.by = by

    def fit(
        self,
        X: Data,
        y: object = None,
        X_val: Data | None = None,
        checkpoint: FilePath | None = None,
        sample_weight: Data | None = None,
    ) -> Self:
        """Fit a model to each category's rows. Rows without a category join the one that is inferred.

        If `model` has `warm_start`, a second fit goes on from the first, with its columns and categories.
        """
        if not isinstance(self.model, DenseRBM):
            raise TypeError(f"model must be one of realbm's four machines of rows, not {self.model!r}")
        frame = _as_frame(X, "X", self.by)
        columns = [*(column for column in frame.columns if column != self.by), self.by]
        start = self._model if self.model._goes_on(self) else None
        columns = self._columns if start else columns
        table = _encoded(X, "X", columns, start.labels if start else None).weighted(sample_weight)
        valid = None if X_val is None else _encoded(X_val, "X_val", columns, table.labels)
        own = dict(enumerate(self.categories_ if start else [])) | _own_values(X, self.by, table)
        with self._call().fitting(checkpoint, self.random_state) as call:
            state = _native.fit(table, valid, start, self.model._settings(), call)
            return self._adopt(state, [own[code] for code in range(len(own))], table.backend)

    def score_samples(self, X: Data) -> Floats:
        """The log density of each row's known cells, the category among them."""
        return self._model.score(self._table(X), self._call())

    def score(self, X: Data, y: object = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def evaluate(self, X: Data) -> dict[str, Any]:
        """The mean log density with its errors, beside that of a Gaussian for each category."""
        return self._model.evaluate(self._table(X), self._call())

    def predict_proba(self, X: Data) -> Floats:
        """The probability of each of `categories_` for each row: 1 and 0 where the category is known."""
        return self._model.probabilities(self._table(X), self._call())

    def transform(self, X: Data) -> NDArray[np.float32]:
        """Every model's features side by side, each times its category's probability."""
        return self._model.transform(self._table(X), self._call())

    def save(self, path: FilePath) -> None:
        """Write the model file, which `realbm.load` and the command line both read."""
        self._model.save(path)

    @property
    def random_state(self) -> RandomState:  # type: ignore[override]
        """The model's."""
        return self.model.random_state

    @property
    def models_(self) -> list[DenseRBM]:
        """A copy of each category's fitted model."""
        return [self.model._from_model(each, self._backend) for each in self._model.parts()]

    def _adopt(self, state: _native.Model, categories: list[Any], backend: str | None) -> Self:
        self._state, self._backend = state, backend
        self.categories_, self.shares_ = categories, np.array(state.weights)
        self.n_features_in_, self.feature_names_in_ = state.width, np.array(state.columns, dtype=object)
        return self

    @property
    def _model(self) -> _native.Model:
        check_is_fitted(self, "categories_")
        return self._state

    @property
    def _columns(self) -> list[str]:
        return self._model.columns or []

    def _call(self) -> Call:
        return self.model._call()

    def _table(self, X: Data, name: str = "X") -> Table:
        return _encoded(X, name, self._columns, self._model.labels)

    def _decoded(self, values: Floats) -> list[Any]:
        return [self.categories_[int(code)] for code in values[:, -1]]

    def _rows(self, values: Floats) -> Data:
        if self._backend is None:
            raise ValueError("rows with a category need pandas or Polars to be installed")
        frame = nw.from_native(as_frame(values, self._columns, self._backend), eager_only=True)
        labels = nw.new_series(self._columns[-1], self._decoded(values), backend=frame.implementation)
        return frame.with_columns(labels).to_native()

    def _given_value(self, column: int, value: Any) -> float:
        if column < self._model.width - 1:
            return super()._given_value(column, value)
        level = plain(value)
        if level is None or level != level or level == "":
            return np.nan
        return _position(level, self._model.labels or [], f"given, column {self._columns[-1]!r}")

    def _filled(self, X: Data, table: Table, values: Floats) -> Data:
        last, missing = self._model.width - 1, np.isnan(table.values).any(axis=0)
        filled = {int(column): values[:, column] for column in np.flatnonzero(missing[:last])}
        if not missing[last]:
            return with_cells(X, self._columns, filled)
        # The frame's own values where it has them, so that a loaded model's strings do not change their type.
        levels = dict(enumerate(self.categories_)) | _own_values(X, self._columns[-1], table)
        return with_cells(X, self._columns, {**filled, last: [levels[int(code)] for code in values[:, last]]})


def _as_frame(data: Data, name: str, by: str) -> nw.DataFrame[Any]:
    is_frame = nw.dependencies.is_into_dataframe(data)
    frame: nw.DataFrame[Any] | None = nw.from_native(data, eager_only=True) if is_frame else None
    if frame is None or by not in frame.columns:
        raise ValueError(f"{name} must be a data frame with the column {by!r}")
    return frame


def _own_values(data: Data, by: str, table: Table) -> dict[int, Any]:
    """The frame's value for each position among the labels that it has."""
    pairs = zip(
        table.values[:, -1], nw.from_native(data, eager_only=True).get_column(by).to_list(), strict=True
    )
    return {int(code): cell for code, cell in pairs if code == code}


def _position(level: Any, labels: list[str], place: str) -> int:
    position = _native.find_level(level, labels)
    if position is None:
        raise ValueError(f"{place}: {str(level)!r} is none of the categories {labels}")
    return position


def _encoded(data: Data, name: str, columns: list[str], labels: list[str] | None) -> Table:
    """The numbers, and then each row's position among `labels`, by default the frame's own levels."""
    frame, place = _as_frame(data, name, columns[-1]), f"{name}, column {columns[-1]!r}"
    if len(frame.columns) < 2:
        raise ValueError(f"{name} has no column beside the category")
    table = typed(frame, name, require_columns(frame, name, columns), by=True)
    levels = table.levels(len(columns) - 1)
    if levels is None:
        raise ValueError(f"{place}: it has too many different values to be categories")
    labels = levels if labels is None else labels
    for level in levels:
        _position(level, labels, place)
    return Table(table.read(labels), name, columns, frame.implementation.value, labels)
