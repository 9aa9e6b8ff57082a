"""A model as one of scikit-learn's imputers, and what such wrappers share."""

from importlib import import_module
from typing import Any, Self

import narwhals.stable.v2 as nw
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import RandomState
from ._covariance import MeanCovarianceRBM
from ._fitted import matching_table
from ._input import Data, Table
from ._rows import RowEstimator


class Wrapper(BaseEstimator):
    """Fits a copy of `model` as `model_`."""

    model: RowEstimator | None
    random_state: RandomState

    def _unfitted(self) -> RowEstimator:
        if not isinstance(self.model, RowEstimator | None):
            raise TypeError(f"model must be one of realbm's estimators of rows, or None, not {self.model!r}")
        model: RowEstimator = MeanCovarianceRBM() if self.model is None else clone(self.model)
        if self.random_state is not None:
            model.set_params(random_state=self.random_state)
        return model

    def _adopt(self, model: RowEstimator) -> Self:
        self.model_ = model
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


class Imputer(OneToOneFeatureMixin, TransformerMixin, Wrapper):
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
        return self._adopt(self._unfitted().fit(X))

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


def __getattr__(name: str) -> object:
    """Pickles of format 1 look for the detector here."""
    if name != "OutlierDetector":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("._outliers", __package__).OutlierDetector
