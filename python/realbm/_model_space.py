"""The book's quantities, which live in the model's space z."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import RandomState
from ._fitted import FittedModel
from ._input import Data, Floats, Table, as_floats, as_table
from ._types import Types


class ModelSpaceMixin(FittedModel):
    """Energies and conditionals. None of them includes the Jacobian of the preprocessing."""

    @property
    def log_z_(self) -> float:
        """log Z in the model's space. If `fit` did not estimate it, it is estimated now."""
        return self._model.log_z(self._call())[0]

    @property
    def params_(self) -> dict[str, Any]:
        """A copy of the parameters in the model's space, under the keywords of `from_params`."""
        return self._model.params()

    def to_model_space(self, X: Data) -> Floats:
        """Map rows of data to z. It can have fewer columns than X, as when one of X's is constant.

        The level of each softmax unit follows z, here and wherever a call takes Z.
        """
        return self._model.to_model_space(self._table(X), self._call())

    def from_model_space(self, Z: ArrayLike) -> Floats:
        """Map rows of z back to the data's units."""
        return self._model.from_model_space(as_table(Z, "Z"), self._call())

    def free_energy(self, Z: ArrayLike) -> Floats:
        """F(z) for each row of Z, so that log p(z) = −F(z) − `log_z_`. A 1-D `Z` is one row."""
        return self._model.free_energy(_rows(Z, "Z"), self._call())

    def visible_given_hidden(self, h: ArrayLike, cov_units: ArrayLike | None = None) -> tuple[Floats, Floats]:
        """The mean and covariance of z, given one state of the hidden units.

        `h` holds the mean units or spikes. The mcRBM and mPoT also need `cov_units`.
        The ssRBM's slabs are integrated out; a state whose precision is not positive
        definite raises `ValueError`.
        """
        return self._model.visible_given_hidden(
            _state(h, "h"), None if cov_units is None else _state(cov_units, "cov_units")
        )

    def _energy(self, Z: ArrayLike, h: ArrayLike, **extra: ArrayLike) -> Floats:
        third = next((_rows(values, name) for name, values in extra.items()), None)
        return self._model.energy(_rows(Z, "Z"), _rows(h, "h"), third, self._call())

    @classmethod
    def _from_arrays(
        cls, random_state: RandomState, self_term: bool = False, /, **arrays: ArrayLike | None
    ) -> Self:
        given = {name: as_floats(values, name) for name, values in arrays.items() if values is not None}
        estimator = cls._from_model(_native.Model.from_params(cls._kind, given, self_term), None)
        estimator.random_state = random_state
        return estimator

    @classmethod
    def _from_model(cls, model: _native.Model, backend: str | None, types: Types | None = None) -> Self:
        """A fitted estimator whose constructor arguments describe `model`."""
        estimator = cls._described_by(model.training(), _sizes(model.params()))
        return estimator._adopt(model, model.width, model.columns, backend, types)


def _sizes(params: dict[str, Any]) -> dict[str, Any]:
    sizes = {"n_components": len(params["weights"]) or None, "self_term": params.get("self_term")}
    if "filters" in params:
        sizes |= {"n_factors": len(params["filters"]), "n_cov": len(params.get("pooling", params["filters"]))}
    return sizes


def _rows(values: ArrayLike, name: str) -> Table:
    rows = np.atleast_2d(as_floats(values, name))
    if rows.ndim > 2:
        raise ValueError(f"{name} must have 1 or 2 dimensions, not shape {rows.shape}")
    return Table(rows, name)


def _state(values: ArrayLike, name: str) -> Floats:
    state = np.atleast_1d(as_floats(values, name))
    if state.ndim != 1:
        raise ValueError(f"{name} must be one state, with a value for each unit, not shape {state.shape}")
    return state
