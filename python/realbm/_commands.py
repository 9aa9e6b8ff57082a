"""The commands `info`, `report` and `cost`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _native
from ._by_category import ByCategory
from ._call import Call, FilePath, draw_seed
from ._conv import ConvSpikeSlabRBM
from ._dense import DenseRBM
from ._input import Data, Table, as_count
from ._pictures import Images
from ._rows import RowEstimator

_Fitted: TypeAlias = RowEstimator | ByCategory | ConvSpikeSlabRBM


def info(model: _Fitted) -> dict[str, Any]:
    """A fitted model's columns, sizes, settings, log Z and verdict, as `realbm info --json` gives them.

    >>> import realbm
    >>> realbm.info(realbm.GaussianRBM.from_params(weights=[[2.0]], hidden_bias=[-2.0]))["kind"]
    'grbm'
    """
    return _native.info(_checked(model)._model)


def report(model: _Fitted, path: FilePath, X: Data | None = None) -> None:
    """Write the page of pictures that `realbm report` makes. With X, it shows X beside the samples."""
    native = _checked(model)._model
    shown = None if X is None else _shown(model, X)
    _native.report(native, path, shown, draw_seed(model.random_state), model._call())


def cost(
    model: DenseRBM | None = None, *, dims: Sequence[int] | None = None, seconds_each: float = 0.5
) -> list[dict[str, Any]]:
    """The measured cost of covariance, as `realbm cost --json` gives it: a dict for each size and sampler.

    The samplers are timed for `seconds_each` on a fitted `model`, or else on a model of each of `dims`,
    which is 4 to 1,024 by default.
    """
    if not isinstance(model, DenseRBM | None):
        raise TypeError(f"model must be one of realbm's four machines of rows, or None, not {model!r}")
    if model is not None and dims is not None:
        raise ValueError("give a model or dims, not both")
    if not 0 < seconds_each <= 3600:
        raise ValueError(f"seconds_each must be above 0 and at most 3600, not {seconds_each}")
    native = None if model is None else model._model
    sizes = None if dims is None else [as_count(dim, "each of dims") for dim in dims]
    return _native.cost(native, sizes, seconds_each, Call())


def _shown(model: _Fitted, X: Data) -> Table | Images | None:
    if not isinstance(model, ConvSpikeSlabRBM):
        return model._table(X)
    images, channels = model._images(X), model._model.channels
    if images.shape[2] != channels:
        raise ValueError(f"X has {images.shape[2]} channels, but the model has {channels}")
    # The page has pictures only of grey and colour.
    return images if channels in (1, 3) else None


def _checked(model: _Fitted) -> _Fitted:
    if not isinstance(model, _Fitted):
        raise TypeError(f"model must be one of realbm's estimators, not {model!r}")
    return model
