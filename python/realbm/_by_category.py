"""A model for each value of a category."""

from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import Call, FilePath, RandomState
from ._choosing import as_setting, first_table
from ._dense import DenseRBM
from ._frames import collected
from ._input import Data, Floats, Table, as_table
from ._tasks import Targets, TasksMixin
from ._types import Column, Types


class ByCategory(TasksMixin, DensityMixin, BaseEstimator):
    """A model for each value of one column of a frame, joined by their shares, as `realbm fit --by` makes.

    Samples carry the category, and a missing one is inferred.

    Parameters
    ----------
    model : estimator
        Each category's model has its class and arguments.
    by : str
        The column of categories.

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
        if len(_as_frame(X := collected(X), "X", self.by).columns) < 2:
            raise ValueError("X has no column beside the category")
        start, settings = self._model if self.model._goes_on(self) else None, self.model._settings()
        settings["categories"] = as_setting(self.model._categories, X)
        table = self._table(X) if start else first_table(X, settings["categories"], by=self.by)
        valid = None if X_val is None else _matching(X_val, "X_val", table.columns or [], table.types)
        with self._call().fitting(self, checkpoint, self.random_state) as call:
            state = _native.fit(table.weighted(sample_weight), valid, start, settings, call)
            return self._adopt(state, table.backend, table.types.as_in(X, table.columns))

    def score_samples(self, X: Data, target: Targets = None) -> Floats:
        """The log density of each row's known cells and category, or of `target` given the rest."""
        return self._scores(X, target)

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
        parts, own = (
            self._model.parts(),
            {at: each for at, each in self._types.columns.items() if at + 1 < self.n_features_in_},
        )
        return [
            self.model._from_model(each, self._backend, Types(each.fields, columns=own)) for each in parts
        ]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of format 1 have the category's values alone."""
        if "_state" in state and "_types" not in state:
            model, labels = state["_state"], Column(levels=dict(enumerate(state["categories_"])))
            state["_types"] = Types(model.fields, True, {model.width - 1: labels})
        super().__setstate__(state)

    def _adopt(self, state: _native.Model, backend: str | None, types: Types) -> Self:
        self._state, self._backend, self._types = state, backend, types
        self.shares_ = np.array(state.weights)
        self.categories_ = types.cells(state, state.width - 1, np.arange(len(self.shares_), dtype=float))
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
        return _matching(X, name, self._columns, self._types)


def _as_frame(data: Data, name: str, by: str) -> nw.DataFrame[Any]:
    is_frame = nw.dependencies.is_into_dataframe(data)
    frame: nw.DataFrame[Any] | None = nw.from_native(data, eager_only=True) if is_frame else None
    if frame is None or by not in frame.columns:
        raise ValueError(f"{name} must be a data frame with the column {by!r}")
    return frame


def _matching(data: Data, name: str, columns: list[str], types: Types) -> Table:
    _as_frame(data := collected(data), name, columns[-1])
    return as_table(data, name, columns, types)
