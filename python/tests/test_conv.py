"""The convolutional ssRBM. scikit-learn's own checks skip estimators of images, so its contract is here."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import realbm
from realbm import ConvSpikeSlabRBM

pytestmark = pytest.mark.filterwarnings("ignore:log Z is uncertain")


def stripes(count, shape=(12, 12), seed=0):
    rng = np.random.default_rng(seed)
    waves = np.sin(np.arange(shape[1]) + rng.uniform(0, 2 * np.pi, size=(count, 1, 1)))
    return waves + 0.2 * rng.normal(size=(count, *shape))


def small(**options):
    defaults = {"kernel_size": 3, "n_updates": 40, "estimate_log_z": False, "random_state": 0}
    return ConvSpikeSlabRBM(4, **defaults | options)


def by_hand(weights, **options):
    units = np.ones(len(weights))
    defaults = {"hidden_bias": -units, "slab_precision": 2 * units, "slab_mean": units}
    return ConvSpikeSlabRBM.from_params(weights=weights, **defaults | options)


@pytest.fixture(scope="module")
def colour():
    return np.stack([stripes(6, (8, 10), seed) * (seed + 1) for seed in range(3)], axis=-1)


@pytest.fixture(scope="module")
def model(colour):
    return small(estimate_log_z=True).fit(colour, X_val=colour[:2])


def test_clone_and_parameters(model):
    twin = clone(model)
    assert twin.get_params() == model.get_params()
    assert twin.set_params(stride=2, border="valid").get_params()["stride"] == 2
    with pytest.raises(NotFittedError):
        twin.transform(stripes(1))


def test_pickles_and_files_keep_everything(model, colour, tmp_path):
    model.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), realbm.load(tmp_path / "model")):
        assert (type(copy), copy.kernel_size, copy.history_) == (ConvSpikeSlabRBM, 3, model.history_)
        np.testing.assert_array_equal(copy.score_samples(colour), model.score_samples(colour))
        np.testing.assert_array_equal(copy.sample(2), model.sample(2))
    command = [sys.executable, "-m", "realbm", "sample", "model", "-n", "2", "-o", "drawn.npy"]
    subprocess.run(command, cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "drawn.npy"), model.sample(2))


def test_feature_maps_tell_textures_apart_in_a_searched_pipeline():
    upright = stripes(40)
    X, y = np.concatenate([upright[:20], upright[20:].swapaxes(1, 2)]), np.repeat([0, 1], 20)
    pool = FunctionTransformer(lambda maps: maps.mean(axis=(1, 2)))
    pipeline = make_pipeline(small(n_updates=200), pool, StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"convspikeslabrbm__stride": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ > 0.9


def test_shapes_follow_the_input(model, colour):
    assert model.transform(colour).shape == (6, 8, 10, 4)
    assert model.sample(2, size=(5, 7)).shape == (2, 5, 7, 3)
    grey = small(stride=2, border="valid").fit((100 + 50 * stripes(3)).astype(np.uint8))
    assert grey.transform(100 + stripes(2, (9, 14))).shape == (2, 4, 6, 4)
    assert grey.sample().shape == (1, 12, 12)
    with pytest.warns(realbm.ModelWarning, match="same units"):
        grey.transform(stripes(1) / 2)


def test_one_colour_image_without_its_first_axis_gets_a_warning():
    with pytest.warns(realbm.ModelWarning, match=r"X\[None\]"):
        small(n_updates=1).fit(stripes(12, (12, 3)))


def test_the_model_space_and_the_gradient_agree_with_the_scores(model, colour):
    z = model.to_model_space(colour)
    np.testing.assert_allclose(model.from_model_space(z), colour, atol=1e-9)
    bare = ConvSpikeSlabRBM.from_params(**model.params_)
    np.testing.assert_allclose(bare.transform(z), model.transform(colour), atol=1e-6)
    assert np.ptp(model.score_samples(colour) + bare.free_energy(z)) < 1e-6
    assert model.evaluate(colour)["log_likelihood"] == pytest.approx(model.score(colour))
    step = 1e-2 * np.random.default_rng(0).normal(size=colour.shape)
    change = (model.score_samples(colour + step) - model.score_samples(colour - step)) / 2
    np.testing.assert_allclose((model.grad_log_density(colour) * step).sum(axis=(1, 2, 3)), change, atol=1e-3)


def test_a_report_takes_images_with_the_models_channels(model, colour, tmp_path):
    with pytest.raises(ValueError, match="1 channels, but the model has 3"):
        realbm.report(model, tmp_path / "page.html", colour[..., 0])
    realbm.report(small().fit(colour[..., :2]), tmp_path / "page.html", colour[..., :2])
    assert "No pictures" in (tmp_path / "page.html").read_text("utf-8")


def test_a_model_without_weights_is_a_plain_normal():
    plain, X = by_hand(np.zeros((1, 2, 2, 1)), precision=[0.25], visible_bias=[0.5]), stripes(3, (4, 5))
    error = plain.log_z((4, 5))[1]
    assert error < 0.1
    np.testing.assert_allclose(plain.score_samples(X), norm(2, 2).logpdf(X).sum(axis=(1, 2)), atol=error)


def test_one_window_is_the_dense_ssrbm():
    rng = np.random.default_rng(0)
    weights, penalty = 0.1 * rng.normal(size=(2, 3, 3, 1)), rng.random((2, 3, 3, 1))
    conv = by_hand(weights, penalty=penalty, border="valid")
    units = {name: conv.params_[name] for name in ("hidden_bias", "slab_precision", "slab_mean")}
    dense = realbm.SpikeSlabRBM.from_params(
        weights=weights.reshape(2, 9), penalty=penalty.reshape(2, 9), **units
    )
    z, h, slabs = rng.normal(size=(4, 3, 3)), [1.0, 0.0], rng.normal(size=(4, 1, 1, 2))
    np.testing.assert_allclose(conv.energy(z, [[h]], slabs), dense.energy(z.reshape(4, 9), h, slabs[:, 0, 0]))
    for ours, theirs in zip(conv.visible_given_hidden([[h]]), dense.visible_given_hidden(h), strict=True):
        np.testing.assert_allclose(ours, theirs)


def test_an_invalid_model_can_be_inspected_but_has_no_density():
    invalid = by_hand(np.full((1, 2, 2, 1), 0.5))
    verdict, margin, witness = invalid.validity()
    assert (verdict, margin) == ("invalid", pytest.approx(-1, abs=0.01))
    assert invalid.transform(witness.direction[None]).shape[1:] == witness.spikes.shape
    for call in (lambda: invalid.score_samples(stripes(1)), lambda: invalid.sample(size=8)):
        with pytest.raises(ValueError, match="verdict is invalid"):
            call()


def test_partial_fit_goes_on_learning():
    def preference(model):
        """How much likelier stripes are than the same pixels in another order."""
        X = stripes(4, (32, 32), seed=99)
        jumbled = np.random.default_rng(0).permuted(X.reshape(4, -1), axis=1).reshape(X.shape)
        real, other = (model.free_energy(model.to_model_space(each)) for each in (X, jumbled))
        return (other - real).mean()

    online = small(n_updates=20)
    assert online.partial_fit(stripes(1)) is online
    assert online.validity().verdict == "valid"
    early = preference(online.partial_fit(stripes(64, (32, 32))))
    online = pickle.loads(pickle.dumps(online))
    with pytest.raises(ValueError, match="3 channels"):
        online.partial_fit(np.ones((1, 9, 9, 3)))
    for seed in range(1, 4):
        online.partial_fit(stripes(16, (40, 36), seed))
    assert preference(online) > 1.2 * early > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: small().fit(np.ones((9, 9))), r"X\[None\]"),
        (lambda: small().fit([np.ones((9, 9)), np.ones((9, 8))]), "one size"),
        (lambda: small().fit([Image.new("P", (9, 9))]), "image index 0 is a Pillow image"),
        (lambda: small().fit(stripes(2, (2, 9))), "smaller than the 3x3 kernel"),
        (lambda: small().fit(np.where(np.eye(9, k=4), np.nan, 1)[None]), "x = 4, y = 0 is NaN"),
        (lambda: small().fit(np.ones((2, 3, 32, 32))), "32 channels, which come last"),
        (lambda: small(border="same").fit(stripes(2)), "border must be"),
        (lambda: small(stride=0).fit(stripes(2)), "stride must be"),
        (lambda: small().fit(stripes(2)).sample(size=(9, 9, 9)), "size must be"),
        (lambda: by_hand(np.ones((2, 9))), r"shape \(units, k, k, channels\)"),
        (lambda: by_hand(np.zeros((1, 2, 2, 1)), precision=[-1.0]), "precision must be positive"),
        (lambda: by_hand(np.zeros((1, 2, 2, 1))).sample(), "has no size"),
        (lambda: by_hand(np.zeros((1, 2, 2, 1))).partial_fit(stripes(1)), "trained further"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
