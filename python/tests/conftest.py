"""Data and small fitted models that the tests share."""

import os

import matplotlib
import numpy as np
import pytest

import realbm

matplotlib.use("Agg")
# Without this, one of scikit-learn's checks skips itself. It is read when SciPy is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

CLASSES = [realbm.GaussianRBM, realbm.MeanCovarianceRBM, realbm.MPoT, realbm.SpikeSlabRBM]


@pytest.fixture(scope="session", params=CLASSES, ids=lambda each: each.__name__)
def estimator_class(request):
    return request.param


@pytest.fixture(scope="session")
def table():
    """Three correlated, heavy-tailed columns in different units."""
    rows = np.random.default_rng(0).laplace(size=(400, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]]
    rows = rows * [1, 10, 0.1] + [0, 50, -2]
    rows.flags.writeable = False
    return rows


@pytest.fixture(scope="session")
def fitted(estimator_class, table):
    """One model of each class. Tests must not change it."""
    return estimator_class(4, n_updates=150, random_state=0).fit(table)


@pytest.fixture
def quick():
    """An unfitted estimator that fits in milliseconds, and whose log Z is a short exact sum."""
    return realbm.MeanCovarianceRBM(2, n_cov=3, n_factors=3, n_updates=30, random_state=0)


@pytest.fixture(scope="session")
def clusters():
    """Draws `count` rows from two clusters, which no Gaussian fits, sorted by cluster if asked."""

    def draw(count, seed, *, ordered=False):
        rng = np.random.default_rng(seed)
        side = rng.choice([-1.0, 1.0], size=count)
        side = np.sort(side) if ordered else side
        return side[:, None] * [3, 1] + rng.normal(size=(count, 2)) * [0.5, 0.7] + [10, 0]

    return draw
