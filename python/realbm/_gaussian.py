"""The Gaussian-Bernoulli RBM."""

from collections.abc import Mapping
from typing import Self

from numpy.typing import ArrayLike

from ._call import RandomState
from ._choosing import Categories
from ._dense import DenseRBM
from ._docs import with_shared_docs
from ._input import Floats


@with_shared_docs
class GaussianRBM(DenseRBM):
    """The Gaussian-Bernoulli RBM: binary units move the mean of a diagonal Gaussian.

    Equations 20.38 to 20.42 of Goodfellow, Bengio and Courville, *Deep Learning*.

    Parameters
    ----------
    n_components : int, optional
        Hidden units. None, here and below, picks from the data.
    precision : {"diagonal", "shared", "fixed"}, default="diagonal"
        Learned for each entry, learned as one number, or held at 1.
    self_term : bool, default=False
        Whether the energy has equation 20.41.
    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from realbm import GaussianRBM
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> GaussianRBM(6, n_updates=100, random_state=0).fit_transform(X).shape
    (300, 6)
    """

    _kind = "grbm"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        precision: str = "diagonal",
        self_term: bool = False,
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

    @classmethod
    def from_params(
        cls,
        *,
        weights: ArrayLike,
        hidden_bias: ArrayLike,
        precision: ArrayLike | None = None,
        visible_bias: ArrayLike | None = None,
        self_term: bool = False,
        random_state: RandomState = None,
        **levels: ArrayLike,
    ) -> Self:
        """A ready model with z = x, from W (units, D), b, β (ones) and c (zeros).

        >>> model = GaussianRBM.from_params(weights=[[3.0]], hidden_bias=[0.0], precision=[4.0])
        >>> model.visible_given_hidden([1])
        (array([3.]), array([[0.25]]))
        """
        return cls._from_arrays(
            random_state,
            self_term,
            weights=weights,
            hidden_bias=hidden_bias,
            precision=precision,
            visible_bias=visible_bias,
            **levels,
        )

    def energy(self, Z: ArrayLike, h: ArrayLike) -> Floats:
        """E(z, h) for each row of Z. `h` is one state, or a state for each row."""
        return self._energy(Z, h)
