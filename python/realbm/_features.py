"""Features of whole images, from a model of their patches."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import RandomState
from ._covariance import MeanCovarianceRBM
from ._pictures import as_pictures
from ._rows import RowEstimator


class PatchFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Runs a model of patches over whole images, and averages its hidden units over the cells of a grid.

    X is an array of shape (n, height, width[, channels]), or a list of images of any sizes: uint8,
    uint16, or floats on the 0 to 1 scale. Floats far outside it are scaled to it.

    Parameters
    ----------
    model : estimator, optional
        It is cloned, and the clone is fitted to the images' patches. The default is `MeanCovarianceRBM()`.
        A fitted model of patches inside scikit-learn's `FrozenEstimator` is used as it is.
    patch_size : int, default=8
        Pixels along a patch's side, unless the model is frozen.
    grid : int, default=2
        Cells along each side of an image.
    stride : int, default=1
        Pixels from one patch to the next.
    root : int, default=4
        The root that is taken of each mean, so that units which are seldom on count too. 1 gives the means.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's.

    Attributes
    ----------
    model_ : estimator
        The fitted model of patches, which can also be the `prior` of `denoise` and `inpaint`.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> images = np.random.default_rng(0).random((10, 12, 12))
    >>> model = realbm.GaussianRBM(5, n_updates=20, estimate_log_z=False)
    >>> realbm.PatchFeatures(model, patch_size=3).fit_transform(images).shape
    (10, 20)
    """

    def __init__(
        self,
        model: RowEstimator | FrozenEstimator | None = None,
        *,
        patch_size: int = 8,
        grid: int = 2,
        stride: int = 1,
        root: int = 4,
        random_state: RandomState = None,
    ) -> None:
        self.model = model
        self.patch_size = patch_size
        self.grid = grid
        self.stride = stride
        self.root = root
        self.random_state = random_state

    def fit(self, X: Iterable[ArrayLike], y: object = None) -> Self:
        """Fit the model to the patches of the images, in colour if most of them have it."""
        side, _ = self._count("patch_size", 2), self._pooling()
        frozen = isinstance(self.model, FrozenEstimator)
        model: Any = MeanCovarianceRBM() if self.model is None else self.model
        model = model.estimator if frozen else model
        if not isinstance(model, RowEstimator):
            raise TypeError(f"model must be one of realbm's estimators of rows, or None, not {model!r}")
        if frozen:
            check_is_fitted(model)
        else:
            model = clone(model)
            if self.random_state is not None:
                model.set_params(random_state=self.random_state)
            fitted = _native.fit_patches(as_pictures(X), side, model._settings(), model._call())
            model._adopt(fitted, fitted.width, None, None)
        self.model_: RowEstimator = model
        return self

    def transform(self, X: Iterable[ArrayLike]) -> NDArray[np.float32]:
        """A row for each image: the model's features in the first cell, then in the next, row by row."""
        check_is_fitted(self)
        model = self.model_
        return _native.pooled_features(model._model, as_pictures(X), *self._pooling(), model._call())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.model_._n_features_out * self.grid**2

    def _pooling(self) -> tuple[int, int, int]:
        return self._count("grid"), self._count("stride"), self._count("root")

    def _count(self, name: str, least: int = 1) -> int:
        value = getattr(self, name)
        if not (isinstance(value, Integral) and least <= int(value) < 2**16):
            raise ValueError(f"{name} must be a whole number from {least} to 65535, not {value!r}")
        return int(value)
