"""The mcRBM and the mPoT, which differ only in their covariance unit."""

from collections.abc import Mapping
from typing import Self

from numpy.typing import ArrayLike

from ._call import RandomState
from ._choosing import Categories
from ._dense import DenseRBM
from ._docs import with_shared_docs
from ._input import Floats


class _CovarianceRBM(DenseRBM):
    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_cov: int | None = None,
        n_factors: int | None = None,
        form: str = "full",
        n_updates: int | None = None,
        max_time: float | None = None,
        batch_size: int | None = None,
        n_chains: int | None = None,
        n_steps: int | None = None,
        learning_rate: float | None = None,
        method: str = "pcd",
        sampler: str = "auto",
        n_leapfrog: int = 20,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        estimate_log_z: bool = True,
        legal: Mapping[str, str] | Mapping[int, str] | None = None,
        categories: Categories = "auto",
        layout: str = "auto",
        target: str | int | None = None,
        warm_start: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self._store_arguments(locals())

    def energy(self, Z: ArrayLike, h: ArrayLike, cov_units: ArrayLike) -> Floats:
        """E(z, h, g) for each row of Z. `h` and `cov_units` are one state, or a state for each row."""
        return self._energy(Z, h, cov_units=cov_units)


@with_shared_docs
class MeanCovarianceRBM(_CovarianceRBM):
    """The mean and covariance RBM: binary units move a Gaussian's mean, and others add to its precision.

    Equations 20.43 to 20.47 of Goodfellow, Bengio and Courville, *Deep Learning*.

    Parameters
    ----------
    n_components : int, optional
        Mean units. None, here and below, picks from the data.
    n_cov, n_factors : int, optional
        Covariance units, K, and the filters that they pool, F. The book's form has F = K.
    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from realbm import MeanCovarianceRBM
    >>> X = np.random.default_rng(0).laplace(size=(300, 2))
    >>> model = MeanCovarianceRBM(n_updates=100, random_state=0).fit(X)
    >>> ordinary, odd = model.score_samples([[0, 0], [9, -9]])
    >>> bool(odd < ordinary)
    True
    """

    _kind = "mcrbm"

    @classmethod
    def from_params(
        cls,
        *,
        weights: ArrayLike,
        hidden_bias: ArrayLike,
        filters: ArrayLike,
        cov_bias: ArrayLike,
        pooling: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        precision: ArrayLike | None = None,
        visible_bias: ArrayLike | None = None,
        random_state: RandomState = None,
        **levels: ArrayLike,
    ) -> Self:
        """A ready model with z = x, from W (units, D), b, R (F, D) and d.

        The defaults are the book's: P (K, F) the identity, t zeros, β ones and c zeros.

        >>> model = MeanCovarianceRBM.from_params(
        ...     weights=[[0.0, 0.0]], hidden_bias=[0.0], filters=[[2.0, 0.0]], cov_bias=[0.0]
        ... )
        >>> mean, covariance = model.visible_given_hidden([0], cov_units=[1])
        >>> covariance.diagonal().round(3)
        array([0.2, 1. ])
        """
        return cls._from_arrays(
            random_state,
            weights=weights,
            hidden_bias=hidden_bias,
            filters=filters,
            cov_bias=cov_bias,
            pooling=pooling,
            offsets=offsets,
            precision=precision,
            visible_bias=visible_bias,
            **levels,
        )


@with_shared_docs
class MPoT(_CovarianceRBM):
    """The mean product of Student's t-distributions: an mcRBM with Gamma covariance units.

    Equations 20.48 and 20.49 of Goodfellow, Bengio and Courville, *Deep Learning*.

    Parameters
    ----------
    n_components : int, optional
        Mean units. None, here and below, picks from the data.
    n_cov, n_factors : int, optional
        Covariance units, K, and the filters that they pool, F. The book's form has F = K.
    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from realbm import MPoT
    >>> X = np.random.default_rng(0).standard_t(4, size=(300, 2))
    >>> MPoT(4, n_cov=6, n_updates=100, random_state=0).fit_transform(X).shape
    (300, 10)
    """

    _kind = "mpot"

    @classmethod
    def from_params(
        cls,
        *,
        weights: ArrayLike,
        hidden_bias: ArrayLike,
        filters: ArrayLike,
        shape: ArrayLike,
        pooling: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        precision: ArrayLike | None = None,
        visible_bias: ArrayLike | None = None,
        random_state: RandomState = None,
        **levels: ArrayLike,
    ) -> Self:
        """A ready model with z = x, from W (units, D), b, R (F, D) and γ.

        The defaults are the book's: P (K, F) the identity, t zeros, β ones and c zeros.

        >>> model = MPoT.from_params(weights=[[0.0]], hidden_bias=[0.0], filters=[[1.0]], shape=[3.0])
        >>> model.transform([[2.0]]).round(3)
        array([[0.5, 1. ]], dtype=float32)
        """
        return cls._from_arrays(
            random_state,
            weights=weights,
            hidden_bias=hidden_bias,
            filters=filters,
            shape=shape,
            pooling=pooling,
            offsets=offsets,
            precision=precision,
            visible_bias=visible_bias,
            **levels,
        )
