"""A mixture of models, whose parts are learned."""

import copy
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from . import _dask, _dask_mixture, _native
from ._call import Call, RandomState, draw_seed
from ._choosing import Categories
from ._covariance import MeanCovarianceRBM
from ._dense import DenseRBM
from ._input import Data, Floats, Table, as_count
from ._rows import RowEstimator


class Mixture(RowEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A mixture of Boltzmann machines, as `realbm fit --mixture` makes.

    It has the calls of one model, but for `partial_fit` and the book's quantities, which are each part's.
    Given a Dask collection, `fit` trains the parts on the workers, and the rows stay there.

    Parameters
    ----------
    model : estimator, optional
        Each part has its class and arguments, so its sizes and `n_updates` are each part's. Its `n_jobs`,
        `verbose` and `warm_start` hold for the mixture. The default is `MeanCovarianceRBM()`.
    n_parts : int or "auto", optional
        By default it is picked from held-out rows and the budget, and may be 1.
    max_time : float, optional
        The budget in seconds for the whole fit. If given, it replaces the model's.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's.

    Attributes
    ----------
    weights_ : ndarray
        Each part's weight, the greatest first. They add up to 1.
    parts_ : list of estimators
        Each part's model.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(400, 2)) + [[0], [0], [0], [9]] * 100
    >>> both = realbm.Mixture(realbm.GaussianRBM(2, n_updates=50), n_parts=2, random_state=0).fit(X)
    >>> both.predict_proba([[9.0, np.nan]]).round()
    array([[0., 1.]])
    """

    def __init__(
        self,
        model: DenseRBM | None = None,
        n_parts: int | Literal["auto"] | None = None,
        max_time: float | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.model = model
        self.n_parts = n_parts
        self.max_time = max_time
        self.random_state = random_state

    def predict_proba(self, X: Data) -> Data:
        """The probability of each part for each row, given its known cells.

        For a Dask array or frame the result is a lazy one of the same kind.
        """
        if _dask.is_collection(X):
            names = [f"part{index}" for index in range(len(self.weights_))]
            return _dask.map_rows(Mixture.predict_proba, self._snapshot(), X, names, np.float64)
        return self._model.probabilities(self._table(X), self._call())

    @property
    def weights_(self) -> Floats:
        """Each part's weight, the greatest first."""
        return np.array(self._model.weights)

    @property
    def parts_(self) -> list[DenseRBM]:
        """A copy of each part's fitted model."""
        return [self._template._from_model(part, self._backend, self._types) for part in self._model.parts()]

    @property
    def _template(self) -> DenseRBM:
        if not isinstance(self.model, DenseRBM | None):
            raise TypeError(
                f"model must be one of realbm's four machines of rows, or None, not {self.model!r}"
            )
        return MeanCovarianceRBM() if self.model is None else self.model

    @property
    def _random_state(self) -> RandomState:
        return self._template.random_state if self.random_state is None else self.random_state

    @property
    def _categories(self) -> Categories:
        return self._template._categories

    def _goes_on(self, fitted: BaseEstimator) -> bool:
        return self._template._goes_on(fitted)

    def _call(self) -> Call:
        return Call(self._template.n_jobs, self._template.verbose, type(self).__name__)

    def _settings(self) -> dict[str, Any]:
        parts = (
            "auto" if self.n_parts is None or self.n_parts == "auto" else as_count(self.n_parts, "n_parts")
        )
        settings = self._template._settings() | {"mixture": parts, "seed": draw_seed(self._random_state)}
        return settings if self.max_time is None else settings | {"max_time": self.max_time}

    def _fit_blocks(
        self,
        blocks: _dask.Blocks,
        valid: Table | None,
        start: _native.Model | None,
        settings: dict[str, Any],
        call: Call,
    ) -> _native.Model:
        if not _native.Rounds.are_needed(blocks.header, start, settings):
            return super()._fit_blocks(blocks, valid, start, settings | {"mixture": None}, call)
        if call.checkpoint is not None:
            return super()._fit_blocks(blocks, valid, start, settings, call)
        return _dask_mixture.fit(blocks, valid, start, settings, self._template.n_jobs, call)

    def _snapshot(self) -> Self:
        twin, model = copy.copy(self), copy.copy(self._template)
        twin.model, model.verbose = model, 0
        return twin
