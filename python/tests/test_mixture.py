"""`realbm.Mixture` on rows in memory. `test_dask_mixture.py` has the cluster."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import realbm


@pytest.fixture(scope="module")
def frame(two_groups):
    return pd.DataFrame(two_groups(1200, 0), columns=["a", "b"])


@pytest.fixture(scope="module")
def mixture(frame):
    return realbm.Mixture(realbm.GaussianRBM(3, n_updates=200), n_parts=2, random_state=0).fit(frame)


def test_the_density_is_that_of_the_parts_by_their_weights(mixture, frame):
    joint = np.column_stack([part.score_samples(frame) for part in mixture.parts_]) + np.log(mixture.weights_)
    assert_allclose(mixture.score_samples(frame), logsumexp(joint, axis=1))
    assert_allclose(mixture.predict_proba(frame[["b", "a"]]), softmax(joint, axis=1), atol=1e-6)
    assert mixture.weights_ == pytest.approx([0.75, 0.25], abs=4 * np.sqrt(0.75 * 0.25 / 1080))
    assert [type(part) for part in mixture.parts_] == [realbm.GaussianRBM] * 2
    assert mixture.log_z_error_ == 0
    assert len(mixture.history_) > 1


def test_every_job_works(mixture, frame, tmp_path):
    new = pd.DataFrame({"a": [10.0, 10.0], "b": [np.nan, -9.0]})
    assert mixture.impute(new)["b"][0] == pytest.approx(10, abs=0.5)
    assert mixture.impute_draws(new, 2)[1]["b"][0] == pytest.approx(10, abs=5)
    assert mixture.sample(40, given={"a": 10})["b"].between(5, 15).all()
    assert mixture.p_values(new)[1] < 1e-3 < mixture.p_values(new)[0]
    assert mixture.explain(new)[1][0].column == "b"
    assert mixture.grad_log_density(new).shape == (2, 2)
    assert mixture.transform(frame).shape == (1200, len(mixture.get_feature_names_out())) == (1200, 6)
    assert mixture.evaluate(frame)["log_likelihood"] == pytest.approx(mixture.score(frame))
    assert [part["weight"] for part in realbm.info(mixture)["parts"]] == list(mixture.weights_)
    realbm.report(mixture, tmp_path / "page.html", frame)
    assert "The parts" in (tmp_path / "page.html").read_text()
    assert realbm.plot.learning_curve(mixture).lines
    assert realbm.OutlierDetector(clone(mixture)).fit(frame).predict(new).tolist() == [1, -1]


def test_a_file_a_pickle_and_a_clone_give_the_same_model(mixture, frame, tmp_path):
    mixture.save(tmp_path / "model")
    loaded = realbm.load(tmp_path / "model")
    assert (type(loaded), loaded.n_parts, loaded.model.n_updates) == (realbm.Mixture, 2, 200)
    for other in (loaded, pickle.loads(pickle.dumps(mixture)), clone(loaded).fit(frame)):
        assert_array_equal(other.score_samples(frame), mixture.score_samples(frame))


def test_auto_may_pick_one_part(quick):
    rows = np.random.default_rng(0).normal(size=(400, 2))
    model = realbm.Mixture(quick).fit(rows)
    assert model.weights_.tolist() == [1]
    assert model.predict_proba(rows[:2]).tolist() == [[1], [1]]
    assert_array_equal(model.score_samples(rows), quick.fit(rows).score_samples(rows))


def test_a_second_fit_goes_on_with_warm_start(mixture, frame):
    model = pickle.loads(pickle.dumps(mixture)).set_params(model__warm_start=True, model__n_updates=3)
    choices = realbm.info(model.fit(frame))["training"]["choices"]
    assert choices[0]["chosen"] == "a model that had 400 updates"


def test_a_mixture_of_patches_gives_features_and_restores():
    rng = np.random.default_rng(0)
    stripes = 0.5 + 0.3 * np.sin(np.arange(32) * 0.8) * np.ones((32, 1))
    images = np.stack([stripes, stripes.T] * 2) + rng.normal(0, 0.01, (4, 32, 32))
    model = realbm.Mixture(realbm.MPoT(n_updates=300, estimate_log_z=False), n_parts=2, random_state=0)
    features = realbm.PatchFeatures(model, patch_size=4, grid=1, root=1).fit(images)
    patches = np.lib.stride_tricks.sliding_window_view(images[0], (4, 4)).reshape(-1, 16)
    frozen = realbm.PatchFeatures(FrozenEstimator(features.model_), grid=1, root=1).fit(images)
    assert_allclose(
        frozen.transform(images[:1])[0], features.model_.transform(patches).mean(0), rtol=0.01, atol=1e-6
    )
    noisy = stripes + rng.normal(0, 0.1, stripes.shape)
    assert (realbm.denoise(noisy, 0.1, prior=features.model_) - stripes).std() < 0.05


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"n_parts": 0}, ValueError, "n_parts must be a positive whole number"),
        ({"n_parts": "many"}, ValueError, "n_parts must be"),
        ({"n_parts": 300}, ValueError, "n_parts must be auto or from 1 to 256"),
        ({"n_parts": 100}, ValueError, "n_parts has too many parts: 100 need 2400 rows"),
        ({"max_time": -1}, ValueError, "max_time must be a positive number"),
        ({"model": realbm.Mixture()}, TypeError, "model must be one of"),
    ],
)
def test_a_bad_argument_is_named(frame, arguments, error, message):
    with pytest.raises(error, match=message):
        realbm.Mixture(**arguments).fit(frame)


def test_a_part_does_not_collapse_onto_one_value_of_a_finely_rounded_column():
    """New customers have all paid for one month, at prices unlike the others'."""
    rng = np.random.default_rng(0)
    months = np.where(np.arange(3000) < 57, 1, rng.integers(1, 100, 3000))
    rows = np.c_[months, rng.normal(size=3000) + 30 * (np.arange(3000) < 57)]
    rows[rng.random(3000) < 0.2, 0] = np.nan
    fitted = realbm.Mixture(realbm.GaussianRBM(n_updates=300), 2, random_state=0).fit(rows)
    # At most their share, over a width of about 1, times the peak of a unit normal.
    assert abs(fitted.score_samples([[1, 30]])[0] - np.log(0.019 / np.sqrt(2 * np.pi))) < 1
