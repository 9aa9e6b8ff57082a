"""Row weights and warm starts."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import realbm
from realbm import _dask


def two_clusters(count):
    """Rows around 0 and 6 in turn, with weights of 1 and 4."""
    second = np.arange(count) % 2
    return np.random.default_rng(0).normal(size=(count, 2)) + 6 * second[:, None], 1 + 3 * second


def assert_four_fifths(model):
    # Four standard errors of the draws and of the fit, whose share varies by 0.012 from seed to seed.
    share = (model.sample(4000, random_state=0).sum(axis=1) > 6).mean()
    assert abs(share - 0.8) < 4 * np.hypot(np.sqrt(0.16 / 4000), 0.012)


def test_samples_follow_the_weights():
    rows, weights = two_clusters(1000)
    assert_four_fifths(realbm.GaussianRBM(random_state=0).fit(rows, sample_weight=weights))


@pytest.mark.parametrize("cells", [2**23, 3000], ids=["one batch", "several"])
def test_a_dask_collection_takes_weights(monkeypatch, cells):
    monkeypatch.setattr(_dask, "BATCH_CELLS", cells)
    rows, weights = two_clusters(6000)
    model = realbm.GaussianRBM(random_state=0)
    assert_four_fifths(
        model.fit(da.from_array(rows, chunks=(700, 2)), sample_weight=da.from_array(weights, 900))
    )


def test_categories_and_images_take_weights(quick):
    rows, weights = two_clusters(200)
    frame = pd.DataFrame({"x": rows[:, 0], "y": rows[:, 1], "kind": ["a", "b"] * 100})
    assert_allclose(realbm.ByCategory(quick, by="kind").fit(frame, sample_weight=weights).shares_, [0.2, 0.8])

    images = np.random.default_rng(0).normal(size=(4, 10, 10))
    conv = realbm.ConvSpikeSlabRBM(2, kernel_size=3, n_updates=20, estimate_log_z=False, random_state=0)
    weighted = clone(conv).fit(images, sample_weight=[2, 2, 0, 0]).params_["weights"]
    assert_array_equal(weighted, conv.fit(images[:2]).params_["weights"])


def test_bad_weights_are_named(quick, table):
    weights = np.ones(len(table))
    with pytest.raises(ValueError, match="sample_weight must have 400 entries, not 399"):
        quick.fit(table, sample_weight=weights[1:])
    weights[7] = -1
    with pytest.raises(ValueError, match="X, row index 7: its weight is -1"):
        quick.fit(table, sample_weight=weights)
    with pytest.raises(ValueError, match="sample_weight must be one number for each"):
        quick.fit(table, sample_weight=["heavy"] * len(table))


def test_a_warm_start_goes_on_from_the_fitted_model(quick, table):
    frame = pd.DataFrame(table, columns=["a", "b", "c"])
    cold = clone(quick).fit(frame).params_["filters"]
    assert_array_equal(quick.set_params(warm_start=True).fit(frame).params_["filters"], cold)
    # The columns are matched by name, as in any call on a fitted model.
    warm = quick.set_params(n_updates=1, random_state=1).fit(frame[["c", "a", "b"]]).params_["filters"]
    assert 0 < np.abs(warm - cold).max() < 0.05
    assert list(quick.feature_names_in_) == ["a", "b", "c"]
    assert realbm.info(quick)["training"]["choices"][0]["chosen"] == "a model that had 30 updates"
    with pytest.raises(ValueError, match="n_components is 5, but a warm start keeps"):
        quick.set_params(n_components=5).fit(frame)


def test_categories_go_on_from_their_models(quick):
    rows, _ = two_clusters(200)
    frame = pd.DataFrame({"x": rows[:, 0], "y": rows[:, 1], "kind": [10, 9] * 100})
    both = realbm.ByCategory(quick.set_params(warm_start=True), by="kind").fit(frame)
    categories, before = both.categories_, [model.params_["filters"] for model in both.models_]
    both.set_params(model__n_updates=1, model__random_state=1).fit(frame[::-1])
    assert both.categories_ == categories
    for model, filters in zip(both.models_, before, strict=True):
        assert 0 < np.abs(model.params_["filters"] - filters).max() < 0.05
