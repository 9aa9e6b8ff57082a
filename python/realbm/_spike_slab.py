"""The spike and slab RBM."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._call import RandomState
from ._choosing import Categories
from ._dense import DenseRBM
from ._docs import with_shared_docs
from ._input import Floats


class Witness(NamedTuple):
    """A state of the spikes whose precision is not positive definite."""

    spikes: NDArray[np.bool_]
    #: The direction in z along which the density does not fall off.
    direction: Floats
    #: The precision along it.
    eigenvalue: float


class Validity(NamedTuple):
    """Whether an ssRBM has a finite normaliser, and so a density."""

    #: "valid", "invalid" or "unknown".
    verdict: str
    #: A positive margin proves the model valid for every state of the spikes.
    margin: float
    #: The proof of the verdict "invalid".
    witness: Witness | None


@with_shared_docs
class SpikeSlabRBM(DenseRBM):
    """The spike and slab RBM: a binary spike switches a component on, and a real slab sets its strength.

    Equations 20.50 to 20.53 of Goodfellow, Bengio and Courville, *Deep Learning*.
    Training keeps the model valid. One from `from_params` may not be: see `validity`.

    Parameters
    ----------
    n_components : int, optional
        Spikes. None, here and below, picks from the data.
    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from realbm import SpikeSlabRBM
    >>> X = np.random.default_rng(0).laplace(size=(300, 3))
    >>> SpikeSlabRBM(n_updates=100, random_state=0).fit(X).validity().verdict
    'valid'
    """

    _kind = "ssrbm"

    def __init__(
        self,
        n_components: int | None = None,
        *,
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
        slab_precision: ArrayLike,
        slab_mean: ArrayLike,
        penalty: ArrayLike | None = None,
        precision: ArrayLike | None = None,
        visible_bias: ArrayLike | None = None,
        random_state: RandomState = None,
        **levels: ArrayLike,
    ) -> Self:
        """A ready model with z = x, from W (units, D), b, α, μ, Φ (units, D; zeros), β (ones) and c (zeros).

        `hidden_bias` is the book's bias less ½ α μ².

        >>> model = SpikeSlabRBM.from_params(
        ...     weights=[[1.5, 0.0]], hidden_bias=[0.0], slab_precision=[1.0], slab_mean=[0.0]
        ... )
        >>> model.validity().verdict
        'invalid'
        """
        return cls._from_arrays(
            random_state,
            weights=weights,
            hidden_bias=hidden_bias,
            slab_precision=slab_precision,
            slab_mean=slab_mean,
            penalty=penalty,
            precision=precision,
            visible_bias=visible_bias,
            **levels,
        )

    def energy(self, Z: ArrayLike, h: ArrayLike, slabs: ArrayLike) -> Floats:
        """E(z, s, h) for each row of Z. `h` and `slabs` are one state, or a state for each row."""
        return self._energy(Z, h, slabs=slabs)

    def validity(self) -> Validity:
        """The verdict on the normaliser. Only a valid model gives densities and samples."""
        verdict, margin, witness = self._model.validity()
        return Validity(verdict, margin, None if witness is None else Witness(*witness))
