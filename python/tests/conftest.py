"""Data and small fitted models that the tests share."""

import os

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import realbm

matplotlib.use("Agg")
# Without this, one of scikit-learn's checks skips itself. It is read when SciPy is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

CLASSES = [realbm.GaussianRBM, realbm.MeanCovarianceRBM, realbm.MPoT, realbm.SpikeSlabRBM]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the tests that are marked slow too")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--full"):
        pytest.skip("runs with --full")


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """For code that writes files where it runs, and leaves figures open."""
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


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
    """Draws rows from two clusters that touch, so that chains cross between them. A GRBM fits them."""

    def draw(count, seed):
        rng = np.random.default_rng(seed)
        return rng.choice([-2.2, 2.2], size=(count, 1)) * [1, 0] + rng.normal(size=(count, 2)) + [10, 0]

    return draw


@pytest.fixture(scope="session")
def two_scales():
    """Draws quiet rows and loud ones, the quiet first if `ordered`. The covariance models fit them."""

    def draw(count, seed, *, ordered=False):
        rng = np.random.default_rng(seed)
        scales = rng.choice([0.4, 2.0], size=(count, 1))
        return (np.sort(scales, axis=0) if ordered else scales) * rng.normal(size=(count, 3)) + [10, 0, 0]

    return draw


@pytest.fixture(scope="session")
def two_groups():
    """Draws unit normal rows, a quarter of them around (10, 10). A mixture fits them."""

    def draw(count, seed):
        rng = np.random.default_rng(seed)
        return rng.normal(size=(count, 2)) + 10 * (rng.random((count, 1)) < 0.25)

    return draw
