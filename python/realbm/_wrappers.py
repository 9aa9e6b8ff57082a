"""A model as one of scikit-learn's imputers or outlier detectors."""

from numbers import Real
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, OutlierMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import RandomState
from ._covariance import MeanCovarianceRBM
from ._fitted import matching_table
from ._input import Data, Floats, Table
from ._rows import RowEstimator


class _Wrapper(BaseEstimator):
    """Fits a copy of `model` as `model_`."""

    model: RowEstimator | None
    random_state: RandomState

    def _fit(self, X: Data) -> Self:
        if not isinstance(self.model, RowEstimator | None):
            raise TypeError(f"model must be one of realbm's estimators of rows, or None, not {self.model!r}")
        model = MeanCovarianceRBM() if self.model is None else clone(self.model)
        if self.random_state is not None:
            model.set_params(random_state=self.random_state)
        self.model_: RowEstimator = model.fit(X)
        self.n_features_in_ = model.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(model, "feature_names_in_"):
            self.feature_names_in_ = model.feature_names_in_
        return self

    def _table(self, X: Data) -> Table:
        check_is_fitted(self)
        return matching_table(
            X, "X", self.model_._columns, self.n_features_in_, type(self).__name__, self.model_._types
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Imputer(OneToOneFeatureMixin, TransformerMixin, _Wrapper):
    """Fills each NaN with its posterior mean under a model that is fitted to the rows, NaN and all.

    Parameters
    ----------
    model : estimator, optional
        It is cloned, and the clone is fitted. The default is `MeanCovarianceRBM()`.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's.

    Attributes
    ----------
    model_ : estimator
        The fitted model, which also has `impute_draws` and standard deviations.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) @ [[1, 1], [0, 0.1]]
    >>> imputer = realbm.Imputer(realbm.GaussianRBM(2, n_updates=50), random_state=0).fit(X)
    >>> imputer.transform([[1.0, np.nan]]).round()
    array([[1., 1.]])
    """

    def __init__(self, model: RowEstimator | None = None, *, random_state: RandomState = None) -> None:
        self.model = model
        self.random_state = random_state

    def fit(self, X: Data, y: object = None) -> Self:
        """Fit the model to X, which may have missing values."""
        return self._fit(X)

    def transform(self, X: Data) -> Data:
        """The model's columns of X with their gaps filled: as float64, or with categories as a frame."""
        table = self._table(X)
        if table.types.fields is not None:
            filled = nw.from_native(self.model_.impute(X), eager_only=True)
            return filled[
                :,
                [
                    at
                    for name in table.columns or []
                    for at, own in enumerate(filled.columns)
                    if str(own) == name
                ],
            ].to_native()
        return _native.impute(self.model_._model, table, self.model_._call())[0]


class OutlierDetector(OutlierMixin, _Wrapper):
    """Flags the rows whose calibrated p-value is below `alpha`. Rows may have missing values.

    Parameters
    ----------
    model : estimator, optional
        It is cloned, and the clone is fitted. The default is `MeanCovarianceRBM()`.
    alpha : float, default=0.01
        The share of fresh ordinary rows to flag.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's.

    Attributes
    ----------
    model_ : estimator
        The fitted model, which also has `explain`.
    offset_ : float
        `log(alpha)`.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) @ [[1, 1], [0, 0.1]]
    >>> detector = realbm.OutlierDetector(realbm.GaussianRBM(2, n_updates=50), random_state=0).fit(X)
    >>> detector.predict([[1.0, 1.0], [1.0, -1.0]])
    array([ 1, -1])
    """

    def __init__(
        self, model: RowEstimator | None = None, *, alpha: float = 0.01, random_state: RandomState = None
    ) -> None:
        self.model = model
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Data, y: object = None) -> Self:
        """Fit the model to ordinary rows."""
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise ValueError(f"alpha must be between 0 and 1, not {self.alpha!r}")
        self._fit(X).offset_ = float(np.log(self.alpha))
        return self

    def score_samples(self, X: Data) -> Floats:
        """The log of each row's p-value: the lower, the odder. It compares across missing values."""
        table = self._table(X)
        logs: Floats = np.log(_native.p_values(self.model_._model, table, self.model_._call()))
        return logs

    def decision_function(self, X: Data) -> Floats:
        """`score_samples` less `offset_`, which is negative for an outlier."""
        margins: Floats = self.score_samples(X) - self.offset_
        return margins

    def predict(self, X: Data) -> NDArray[np.int_]:
        """−1 for an outlier, and 1 for an ordinary row."""
        return np.where(self.decision_function(X) < 0, -1, 1)
