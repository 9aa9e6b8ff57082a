"""Reading model files."""

from . import _native
from ._by_category import ByCategory
from ._call import FilePath
from ._conv import ConvSpikeSlabRBM
from ._covariance import MeanCovarianceRBM, MPoT
from ._gaussian import GaussianRBM
from ._input import installed_backend
from ._mixture import Mixture
from ._spike_slab import SpikeSlabRBM
from ._types import Types

_CLASSES = (GaussianRBM, MeanCovarianceRBM, MPoT, SpikeSlabRBM)


def load(
    path: FilePath,
) -> GaussianRBM | MeanCovarianceRBM | MPoT | SpikeSlabRBM | ConvSpikeSlabRBM | ByCategory | Mixture:
    """Read a file written by `save` or by `realbm fit`, as a fitted estimator of its own class.

    The estimator's constructor arguments are those that training used. If the file names its
    columns, `sample` returns a frame of pandas, or else of Polars, where one is installed.

    >>> import pathlib, tempfile, realbm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "one.model")
    ...     realbm.GaussianRBM.from_params(weights=[[2.0]], hidden_bias=[-2.0]).save(path)
    ...     realbm.load(path)
    GaussianRBM(n_components=1)
    """
    model = _native.load(path)
    if isinstance(model, _native.ConvModel):
        return ConvSpikeSlabRBM._from_model(model)
    if model.is_mixture or model.labels is None or model.columns is None:
        return estimator_of(model)
    template = _estimator(model.parts()[0])
    return ByCategory(template, model.columns[-1])._adopt(model, installed_backend(), Types.of_model(model))


def estimator_of(model: _native.Model) -> GaussianRBM | MeanCovarianceRBM | MPoT | SpikeSlabRBM | Mixture:
    """That of a model with no category."""
    return _mixture(model) if model.is_mixture else _estimator(model)


def _estimator(model: _native.Model) -> GaussianRBM | MeanCovarianceRBM | MPoT | SpikeSlabRBM:
    estimator = {each._kind: each for each in _CLASSES}[model.kind]
    return estimator._from_model(model, installed_backend() if model.columns else None)


def _mixture(model: _native.Model) -> Mixture:
    training = model.training()
    template = {each._kind: each for each in _CLASSES}[model.kind]._described_by(training, {})
    asked = training["settings"]["mixture"] if training else len(model.weights)
    mixture = Mixture(template, None if asked == "auto" else asked)
    return mixture._adopt(model, model.width, model.columns, installed_backend() if model.columns else None)
