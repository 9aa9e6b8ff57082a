"""A model of the features and the target together, as one of scikit-learn's predictors."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from . import _native
from ._call import RandomState
from ._choosing import first_table
from ._fitted import matching_table
from ._input import Data, Floats, Table, as_floats
from ._one_step import fresh_model
from ._rows import RowEstimator
from ._types import Column, Types

_PARAMETERS = """Parameters
    ----------
    model : estimator, optional
        It is cloned, and the clone is fitted. The default is `Mixture()`, which may be one mcRBM.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's."""


class _Predictor(BaseEstimator):
    """Fits `model_` to X with y as a last column, which training favours."""

    def __init__(self, model: RowEstimator | None = None, random_state: RandomState = None) -> None:
        self.model = model
        self.random_state = random_state

    def _checked(self, y: Data, dtype: type | None) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return np.asarray(
            column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        )

    def _fit(self, X: Data, y: Floats, classes: Sequence[Any] | None, sample_weight: Data | None) -> None:
        model = fresh_model(self.model, self.random_state)
        settings = model._settings_for(X)
        features = first_table(X, settings["categories"])
        check_consistent_length(features.values, y)
        if features.columns is None and settings["categories"] == "auto":
            settings["categories"] = []
        joined = _with_target(features, y, classes)
        self.model_ = model._fit(
            joined, settings | {"target": (joined.columns or [])[-1]}, sample_weight=sample_weight
        )
        self.n_features_in_, self._types = features.values.shape[1], features.types
        self.__dict__.pop("feature_names_in_", None)
        if features.columns is not None:
            self.feature_names_in_ = np.array(features.columns, dtype=object)

    def _predict(self, X: Data, quantiles: list[float]) -> tuple[list[float], Floats, Floats, Floats, Floats]:
        check_is_fitted(self)
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        table = matching_table(X, "X", names, self.n_features_in_, type(self).__name__, self._types)
        return _native.predict(self.model_._model, table, self.n_features_in_, quantiles, self.model_._call())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _with_target(features: Table, y: Floats, classes: Sequence[Any] | None) -> Table:
    width = features.values.shape[1]
    names, name = features.columns or [str(at) for at in range(width)], "target"
    while name in names:
        name += "_"
    fields, columns = (
        json.loads(features.types.fields or "null") or ["number"] * width,
        dict(features.types.columns),
    )
    if classes is None:
        fields.append("number")
    else:
        fields.append({"category": {"levels": [str(each) for each in classes], "has_others": False}})
        columns[width] = Column(levels=dict(enumerate(classes)))
    types = Types(None if fields == ["number"] * len(fields) else json.dumps(fields), columns=columns)
    return replace(
        features, values=np.column_stack([features.values, y]), columns=[*names, name], types=types
    )


class Classifier(ClassifierMixin, _Predictor):
    """Predicts a category from a model of the whole table. X may have categories, dates and missing cells.

    {parameters}

    Attributes
    ----------
    classes_ : ndarray
    model_ : estimator
        The fitted model, whose last column is the target.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) + [[0], [5]] * 150
    >>> fitted = realbm.Classifier(realbm.GaussianRBM(n_updates=300), random_state=0).fit(X, ["a", "b"] * 150)
    >>> fitted.predict([[0, 0], [np.nan, 5]]).tolist()
    ['a', 'b']
    """

    def fit(self, X: Data, y: Data, sample_weight: Data | None = None) -> Self:
        """Fit the model to X and y together."""
        labels = self._checked(y, None)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        self._fit(X, codes.astype(np.float64), classes.tolist(), sample_weight)
        self.classes_: NDArray[Any] = classes
        return self

    def predict_proba(self, X: Data) -> Floats:
        """The chance of each of `classes_`, given each row's known cells."""
        levels, chances, *_ = self._predict(X, [])
        # A class whose rows all had no weight is no level.
        every = np.zeros((len(chances), len(self.classes_)))
        every[:, np.array(levels, dtype=int)] = chances
        return every

    def predict(self, X: Data) -> NDArray[Any]:
        """The likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        classes: NDArray[Any] = self.classes_[likeliest]
        return classes


class Regressor(RegressorMixin, _Predictor):
    """Predicts a number from a model of the whole table. X may have categories, dates and missing cells.

    {parameters}

    Attributes
    ----------
    model_ : estimator
        The fitted model, whose last column is the target.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X, noise = np.random.default_rng(0).normal(size=(2, 300, 1))
    >>> fitted = realbm.Regressor(realbm.GaussianRBM(n_updates=300), random_state=0)
    >>> fitted.fit(X, (3 * X + 0.1 * noise).ravel()).predict([[1.0]]).round()
    array([3.])
    """

    def fit(self, X: Data, y: Data, sample_weight: Data | None = None) -> Self:
        """Fit the model to X and y together."""
        self._fit(X, self._checked(y, np.float64), None, sample_weight)
        return self

    def predict(self, X: Data, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The posterior mean given each row's known cells, and with `return_std` its standard deviation."""
        _, _, means, deviations, _ = self._predict(X, [])
        return (means, deviations) if return_std else means

    def predict_quantiles(self, X: Data, quantiles: Sequence[float] | float) -> Floats:
        """A column for each of the `quantiles`, which are between 0 and 1."""
        return self._predict(X, as_floats(quantiles, "quantiles").ravel().tolist())[-1]


for _each in (Classifier, Regressor):
    _each.__doc__ = (_each.__doc__ or "").replace("{parameters}", _PARAMETERS)
