"""Boltzmann machines for real-valued data, as scikit-learn estimators.

>>> import numpy as np, realbm
>>> X = np.random.default_rng(0).laplace(size=(500, 3))
>>> model = realbm.MeanCovarianceRBM(n_updates=100, random_state=0).fit(X)
>>> model.score_samples(X).shape, model.sample(10).shape
((500,), (10, 3))
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ._native import VERSION

if TYPE_CHECKING:
    from . import plot as plot
    from ._by_category import ByCategory as ByCategory
    from ._call import ModelWarning as ModelWarning
    from ._commands import cost as cost
    from ._commands import info as info
    from ._commands import report as report
    from ._conv import ConvSpikeSlabRBM as ConvSpikeSlabRBM
    from ._covariance import MeanCovarianceRBM as MeanCovarianceRBM
    from ._covariance import MPoT as MPoT
    from ._features import PatchFeatures as PatchFeatures
    from ._files import load as load
    from ._gaussian import GaussianRBM as GaussianRBM
    from ._mixture import Mixture as Mixture
    from ._multiple import Pooled as Pooled
    from ._multiple import multiple_impute as multiple_impute
    from ._multiple import pool as pool
    from ._one_step import compare as compare
    from ._one_step import example_table as example_table
    from ._one_step import impute as impute
    from ._one_step import synthesize as synthesize
    from ._outliers import OutlierDetector as OutlierDetector
    from ._outliers import outliers as outliers
    from ._predictors import Classifier as Classifier
    from ._predictors import Regressor as Regressor
    from ._restore import denoise as denoise
    from ._restore import describe_noise as describe_noise
    from ._restore import estimate_noise as estimate_noise
    from ._restore import inpaint as inpaint
    from ._restore import learn_prior as learn_prior
    from ._showcase import demo as demo
    from ._showcase import explore as explore
    from ._spike_slab import SpikeSlabRBM as SpikeSlabRBM
    from ._spike_slab import Validity as Validity
    from ._spike_slab import Witness as Witness
    from ._tasks import Cause as Cause
    from ._wrappers import Imputer as Imputer

__version__ = VERSION

# Where each name is defined.
_MODULES = {
    "ByCategory": "_by_category",
    "Cause": "_tasks",
    "Classifier": "_predictors",
    "ConvSpikeSlabRBM": "_conv",
    "GaussianRBM": "_gaussian",
    "Imputer": "_wrappers",
    "MPoT": "_covariance",
    "MeanCovarianceRBM": "_covariance",
    "Mixture": "_mixture",
    "ModelWarning": "_call",
    "OutlierDetector": "_outliers",
    "PatchFeatures": "_features",
    "Pooled": "_multiple",
    "Regressor": "_predictors",
    "SpikeSlabRBM": "_spike_slab",
    "Validity": "_spike_slab",
    "Witness": "_spike_slab",
    "compare": "_one_step",
    "cost": "_commands",
    "demo": "_showcase",
    "denoise": "_restore",
    "describe_noise": "_restore",
    "estimate_noise": "_restore",
    "example_table": "_one_step",
    "explore": "_showcase",
    "impute": "_one_step",
    "info": "_commands",
    "inpaint": "_restore",
    "learn_prior": "_restore",
    "load": "_files",
    "multiple_impute": "_multiple",
    "outliers": "_outliers",
    "pool": "_multiple",
    "report": "_commands",
    "synthesize": "_one_step",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name == "plot":
            return import_module(".plot", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted([*_MODULES, "__version__"])

    # The `realbm` command should not wait a second for scikit-learn, nor a program's first fit.
    if Path(sys.argv[0] if sys.argv else "").stem not in ("realbm", "-m"):
        globals().update({name: __getattr__(name) for name in _MODULES})
