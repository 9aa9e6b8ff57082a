"""Each call returns the library's numbers in the right shape and order, by closed forms written here."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal

import realbm

W = np.array([[1.0, -0.5], [0.3, 0.8], [-0.6, 0.1]])
B = np.array([-0.5, 0.2, -1.0])
R = np.array([[1.0, 0.5], [-0.3, 1.2]])
Z = np.array([[0.3, -1.0], [1.5, 0.4], [-0.7, 0.2], [0.0, 2.0]])
H = np.array([1.0, 0.0, 1.0])
STATES = np.array(list(itertools.product([0.0, 1.0], repeat=3)))
BASE = 0.5 * (Z**2).sum(axis=1) - B @ H


def test_a_grbm_is_a_mixture_of_gaussians():
    model = realbm.GaussianRBM.from_params(weights=W, hidden_bias=B)
    means = STATES @ W
    log_weights = STATES @ B + 0.5 * (means**2).sum(axis=1)
    parts = np.array([multivariate_normal(mean).logpdf(Z) for mean in means]).T
    assert_allclose(model.score_samples(Z), logsumexp(parts + log_weights, 1) - logsumexp(log_weights), 1e-5)
    assert model.log_z_ == pytest.approx(logsumexp(log_weights) + np.log(2 * np.pi))
    assert model.log_z_error_ == 0
    assert_allclose(model.transform(Z), expit(B + Z @ W.T), atol=1e-6)
    assert_allclose(model.energy(Z, H), BASE - Z @ W.T @ H, atol=1e-6)
    summed = [-logsumexp(-model.energy(np.tile(z, (8, 1)), STATES)) for z in Z]
    assert_allclose(model.free_energy(Z), summed, atol=1e-5)


def test_the_self_term_adds_to_the_energy():
    model = realbm.GaussianRBM.from_params(weights=W, hidden_bias=B, self_term=True)
    assert_allclose(model.energy(Z, H), BASE - Z @ W.T @ H + 0.5 * H @ (W**2).sum(axis=1), atol=1e-6)
    assert model.self_term is model.params_["self_term"] is True


def test_the_mcrbm():
    d, g = np.array([0.5, -0.2]), np.array([0.0, 1.0])
    model = realbm.MeanCovarianceRBM.from_params(
        weights=np.asfortranarray(W), hidden_bias=B, filters=R, cov_bias=d
    )
    half_q = 0.5 * (Z @ R.T) ** 2
    assert_allclose(model.energy(Z, H, g), BASE - Z @ W.T @ H + (half_q - d) @ g, atol=1e-6)
    assert_allclose(model.transform(Z), np.c_[expit(B + Z @ W.T), expit(d - half_q)], atol=1e-6)
    mean, covariance = model.visible_given_hidden(H, g)
    assert_allclose(np.linalg.inv(covariance), np.eye(2) + np.outer(R[1], R[1]), atol=1e-6)
    assert_allclose(mean, covariance @ W.T @ H, atol=1e-6)
    assert (model.n_components, model.n_cov, model.n_factors) == (3, 2, 2)


def test_the_mpot():
    shape, g = np.array([2.0, 3.5]), np.array([0.4, 1.7])
    model = realbm.MPoT.from_params(weights=W, hidden_bias=B, filters=R, shape=shape)
    rate = 1 + 0.5 * (Z @ R.T) ** 2
    assert_allclose(model.energy(Z, H, g), BASE - Z @ W.T @ H + rate @ g + (1 - shape) @ np.log(g), atol=1e-6)
    assert_allclose(model.transform(Z)[:, 3:], shape / rate, rtol=1e-5)


def ssrbm(alpha):
    return realbm.SpikeSlabRBM.from_params(
        weights=W, hidden_bias=B, slab_precision=[alpha] * 3, slab_mean=[0] * 3, random_state=0
    )


def test_a_valid_ssrbm():
    model, slabs = ssrbm(4), np.array([0.5, -1.0, 2.0])
    verdict, margin, witness = model.validity()
    assert (verdict, witness) == ("valid", None)
    assert margin == pytest.approx(1 - np.linalg.eigvalsh(W.T @ W / 4)[-1], abs=1e-6)
    assert_allclose(model.energy(Z, H, slabs), BASE - Z @ W.T @ (H * slabs) + 2 * slabs @ slabs, atol=1e-5)
    assert_allclose(np.linalg.inv(model.visible_given_hidden(H)[1]), np.eye(2) - W.T * H @ W / 4, atol=1e-6)


def test_an_invalid_ssrbm_can_be_inspected_but_gives_no_density():
    model = ssrbm(0.5)
    verdict, _, witness = model.validity()
    assert verdict == "invalid"
    precision = np.eye(2) - W.T * witness.spikes @ W / 0.5
    assert witness.direction @ precision @ witness.direction == pytest.approx(witness.eigenvalue, abs=1e-5)
    assert witness.eigenvalue < 0
    assert np.isfinite(model.free_energy(Z)).all()
    for call in (lambda: model.score_samples(Z), model.sample, lambda: model.log_z_):
        with pytest.raises(ValueError, match="positive definite"):
            call()


def test_samples_have_the_models_variance_and_follow_their_seed():
    model = realbm.GaussianRBM.from_params(
        weights=[[0.0]], hidden_bias=[0.0], precision=[0.25], random_state=1
    )
    assert model.sample(4000).var() == pytest.approx(4, abs=4 * 4 * np.sqrt(2 / 4000))
    assert_array_equal(model.sample(3), model.sample(3, random_state=1))
    assert not np.array_equal(model.sample(3), model.sample(3, random_state=2))
    with pytest.raises(ValueError, match="n_samples must be a positive whole number"):
        model.sample(-1)


@pytest.mark.parametrize(
    ("changed", "name"),
    [
        ({"hidden_bias": [0.0]}, "hidden_bias"),
        ({"weights": [1.0, 2.0]}, "weights"),
        ({"weights": [[1.0], [1.0, 2.0]]}, "weights"),
        ({"weights": W * 1j}, "weights"),
        ({"precision": [1.0, -1.0]}, "precision"),
        ({"visible_bias": [np.nan, 0.0]}, "visible_bias"),
    ],
)
def test_a_bad_parameter_is_named(changed, name):
    with pytest.raises(ValueError, match=name):
        realbm.GaussianRBM.from_params(**({"weights": W, "hidden_bias": B} | changed))


def test_states_of_the_wrong_size_are_refused():
    model = realbm.MeanCovarianceRBM.from_params(weights=W, hidden_bias=B, filters=R, cov_bias=[0, 0])
    with pytest.raises(ValueError, match="h must have 1 row or the 4 of Z, not 8"):
        model.energy(Z, STATES, [0, 1])
    with pytest.raises(ValueError, match="3"):
        model.energy(Z, [1, 0], [0, 1])
    with pytest.raises(ValueError, match="cov"):
        model.visible_given_hidden(H)


def test_a_fitted_models_parameters_rebuild_it_in_its_own_space(fitted, table):
    z = fitted.to_model_space(table)
    assert_allclose(fitted.from_model_space(z), table, rtol=1e-4, atol=1e-4)
    rebuilt = type(fitted).from_params(**fitted.params_)
    assert_allclose(rebuilt.free_energy(z), fitted.free_energy(z), atol=1e-4)
    assert_allclose(rebuilt.transform(z), fitted.transform(table), rtol=1e-4, atol=1e-4)


def test_the_gradient_is_that_of_the_score(fitted, table):
    rows, steps = table[:20], 0.01 * table.std(axis=0)
    slopes = [
        fitted.score_samples(rows + step) - fitted.score_samples(rows - step) for step in np.diag(steps)
    ]
    assert_allclose(fitted.grad_log_density(rows) * steps, np.transpose(slopes) / 2, atol=3e-4)


def test_evaluate(fitted, table):
    result, scores = fitted.evaluate(table), fitted.score_samples(table)
    assert scores.dtype == np.float64
    assert result["log_likelihood"] == pytest.approx(scores.mean()) == fitted.score(table)
    assert result["standard_error"] == pytest.approx(scores.std() / np.sqrt(len(table)), rel=0.01)
    assert (result["log_z_forward"] + result["log_z_reverse"]) / 2 == pytest.approx(fitted.log_z_)
    gaussian = multivariate_normal(table.mean(axis=0), np.cov(table.T)).logpdf(table).mean()
    assert result["gaussian_log_likelihood"] == pytest.approx(gaussian, abs=0.02)


def test_a_deferred_log_z_is_found_on_first_need_and_out_of_sight(table):
    model = realbm.MPoT(2, n_cov=3, n_updates=20, estimate_log_z=False, random_state=0).fit(table)
    before = dict(vars(model))
    assert model.score(table) == model.score(table)
    assert 0 < model.log_z_error_ < 0.5
    assert vars(model) == before


def test_every_call_works_on_a_tiny_table(estimator_class):
    rows = np.random.default_rng(0).normal(size=(30, 4))
    model = estimator_class(n_updates=30, random_state=0).fit(rows).partial_fit(rows)
    z = model.to_model_space(rows)
    for call in (model.score_samples, model.transform, model.grad_log_density):
        assert np.isfinite(call(rows)).all()
    for result in (model.free_energy(z), model.from_model_space(z), model.sample(30)):
        assert len(result) == 30
        assert np.isfinite(result).all()
