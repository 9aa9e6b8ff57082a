"""`gibbs`, `inverse_transform`, `reconstruct` and `components_`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.datasets import load_digits

import realbm

WEIGHTS, BIAS, PRECISION = np.array([[1.0, -0.5], [0.3, 0.8]]), np.array([-0.5, 0.2]), np.array([2.0, 1.5])
SHARED = {"weights": WEIGHTS, "hidden_bias": BIAS, "precision": PRECISION, "visible_bias": [0.4, -0.1]}
FILTERS = {"filters": [[1.0, 1.0], [0.5, -1.0], [0.0, 2.0]], "offsets": [0.5, 0.0, -1.0]}
SLABS = {"slab_precision": [2.0, 1.0], "slab_mean": [1.0, -0.5]}
BUILT = [
    realbm.GaussianRBM.from_params(**SHARED),
    realbm.MeanCovarianceRBM.from_params(**SHARED, **FILTERS, cov_bias=[0.5, 1.0, -1.0]),
    realbm.MPoT.from_params(**SHARED, **FILTERS, shape=[1.5, 2.0, 1.0]),
    realbm.SpikeSlabRBM.from_params(**SHARED, **SLABS),
]
each_built = pytest.mark.parametrize("model", BUILT, ids=lambda model: type(model).__name__)


def assert_mean(draws, exact):
    assert np.all(abs(draws.mean(0) - exact) < 4.5 * draws.std(0) / np.sqrt(len(draws)))


def test_one_sweep_has_the_exact_mean_and_variance():
    start, model = np.array([0.7, -0.4]), BUILT[0]
    on = expit(BIAS + WEIGHTS @ (PRECISION * start))
    moved = model.gibbs(np.tile(start, (20_000, 1)), random_state=0)
    mean = model.visible_given_hidden([0, 0])[0] + on @ WEIGHTS
    assert_mean(moved, mean)
    assert_mean((moved - mean) ** 2, 1 / PRECISION + on * (1 - on) @ WEIGHTS**2)


@each_built
def test_many_sweeps_reach_the_density(model):
    grid = np.stack(np.meshgrid(*[np.linspace(-9, 9, 241)] * 2), -1).reshape(-1, 2)
    mass = np.exp(model.score_samples(grid))
    moved = model.gibbs(np.full((8000, 2), 3.0), 60, random_state=1)
    for power in (1, 2):
        assert_mean(moved**power, mass @ grid**power / mass.sum())


def test_a_seed_repeats_the_sweeps_and_missing_values_are_drawn(fitted, table):
    rows = table[:70].copy()
    rows[3, 1] = rows[4] = np.nan
    moved = fitted.gibbs(rows, 2, random_state=5)
    assert np.isfinite(moved).all()
    assert_array_equal(moved, fitted.gibbs(rows, 2, random_state=5))
    assert not np.array_equal(moved, fitted.gibbs(rows, 2, random_state=6))


@each_built
def test_inverse_transform_is_the_conditional_mean(model):
    rows = np.random.default_rng(0).normal(size=(5, 2))
    hidden = model.transform(rows).astype(float)
    exact = [model.visible_given_hidden(h[:2], h[2:] if len(h) > 2 else None)[0] for h in hidden]
    assert_allclose(model.inverse_transform(hidden), exact, atol=1e-9)
    assert_allclose(model.reconstruct(rows), exact, atol=1e-9)


def test_a_spike_that_is_half_on_has_half_its_pull():
    on = np.array([0.5, 0.25])
    precision = np.diag(PRECISION) - WEIGHTS.T * (on / SLABS["slab_precision"]) @ WEIGHTS
    exact = np.linalg.solve(precision, SHARED["visible_bias"] + on * SLABS["slab_mean"] @ WEIGHTS)
    assert_allclose(BUILT[3].inverse_transform([on]), [exact])


def test_bad_hidden_units_are_refused_by_row():
    with pytest.raises(ValueError, match=r"row index 1.*from 0 to 1"):
        BUILT[0].inverse_transform([[0.5, 0.5], [0.5, 2.0]])
    with pytest.raises(ValueError, match="has 3 columns, but the model has 2 hidden units"):
        BUILT[0].inverse_transform([[0.5, 0.5, 0.5]])


def test_unseen_digits_come_back_nearer_than_the_column_means(estimator_class):
    digits = np.random.default_rng(0).permutation(load_digits().data)
    train, test = digits[:1400], digits[1400:]
    model = estimator_class(estimate_log_z=False, random_state=0).fit(train)
    assert np.mean((model.reconstruct(test) - test) ** 2) < 0.6 * np.mean((train.mean(0) - test) ** 2)
    assert model.components_.shape[1] == 64


def test_components_give_each_units_response_in_the_datas_units():
    rows = np.random.default_rng(0).normal(size=(2000, 3)) @ [[1, 5, 0], [0, 10, 0.05], [0, 0, 0.1]] + [
        0,
        50,
        -2,
    ]
    model = realbm.GaussianRBM(4, n_updates=100, random_state=0).fit(rows)
    responses = logit(model.transform(rows[:50]).astype(float))
    assert_allclose(np.diff(responses, axis=0), np.diff(rows[:50] @ model.components_.T, axis=0), atol=1e-3)
    assert_allclose(BUILT[1].components_, np.vstack([WEIGHTS, FILTERS["filters"]]))


@pytest.mark.parametrize("parts", [1, 2])
def test_a_frame_keeps_its_types_and_its_rows_stay_in_their_groups(two_groups, parts):
    rows = two_groups(600, 0)
    frame = pd.DataFrame({"a": rows[:, 0], "b": (10 * rows[:, 1]).round().astype(int)})
    frame["group"] = pd.Categorical(np.where(frame.a > 5, "far", "near"))
    model = realbm.GaussianRBM(4, n_updates=600, random_state=0)
    model = (model if parts == 1 else realbm.Mixture(model, n_parts=2, random_state=0)).fit(frame)
    for result in (model.gibbs(frame, 3), model.reconstruct(frame)):
        assert result.group.dtype == frame.group.dtype
        assert_array_equal(result.b, result.b.round())
        assert np.mean(result.group == frame.group) > 0.95
        assert np.median(abs(result.a - frame.a)) < 1.5
    assert model.components_.shape == (4 * parts, 3)


def test_a_convolutional_model_has_them_too():
    rng = np.random.default_rng(0)
    kernels = 0.15 * rng.normal(size=(2, 2, 2, 1))
    model = realbm.ConvSpikeSlabRBM.from_params(weights=kernels, hidden_bias=[0.0, -1.0], **SLABS)
    images = rng.normal(size=(3, 4, 5))
    maps = model.transform(images)
    exact = np.reshape([model.visible_given_hidden(own)[0] for own in maps], images.shape)
    assert_allclose(model.inverse_transform(maps).reshape(images.shape), exact, atol=1e-4)
    assert_allclose(model.reconstruct(images), exact, atol=1e-4)
    assert_allclose(model.components_, kernels)
    # The score function has mean 0 under the density, and not at the start.
    moved = model.gibbs(np.full((500, 4, 5), 3.0), 30, random_state=0)
    assert_mean(model.grad_log_density(moved).mean((1, 2)), 0)
