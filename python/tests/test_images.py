"""Denoising, inpainting, and features of whole images."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import realbm

CLEAN = np.kron([[0.25, 0.75], [0.75, 0.5]], np.ones((16, 20)))


def noisy(channels, dtype):
    """Squares under noise of 0.05, the same without it, and the value of white."""
    clean = (
        CLEAN if channels is None else np.dstack([np.roll(CLEAN, 20 * each, 1) for each in range(channels)])
    )
    white = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    values = white * (clean + 0.05 * np.random.default_rng(0).normal(size=clean.shape))
    return values.astype(dtype), white * clean, white


def stripes(count, seed):
    """Noisy stripes of any phase, and whether each image's are upright. No linear rule of pixels tells."""
    rng = np.random.default_rng(seed)
    waves = 0.5 + 0.3 * np.sin(np.arange(12) + rng.uniform(0, 2 * np.pi, (count, 1, 1))) * np.ones((12, 1))
    upright = np.arange(count) % 2 == 0
    images = np.where(upright[:, None, None], waves, waves.transpose(0, 2, 1))
    return images + 0.02 * rng.normal(size=images.shape), upright


@pytest.fixture
def features():
    model = realbm.MPoT(2, n_cov=8, n_factors=8, n_updates=100, early_stopping=False, estimate_log_z=False)
    return realbm.PatchFeatures(model, patch_size=3, random_state=0)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [None, 1, 2, 3, 4])
def test_shape_type_alpha_and_known_pixels_are_kept(channels, dtype):
    image, clean, white = noisy(channels, dtype)
    mask = np.random.default_rng(1).random(CLEAN.shape) < 0.3
    denoised, filled = realbm.denoise(image, 0.05 * white), realbm.inpaint(image, mask)
    assert (denoised.shape, denoised.dtype) == (filled.shape, filled.dtype) == (image.shape, image.dtype)
    np.testing.assert_array_equal(filled[~mask], image[~mask])
    assert (filled[mask] != image[mask]).any()
    if channels in (2, 4):
        np.testing.assert_array_equal(denoised[..., -1], image[..., -1])
        np.testing.assert_array_equal(filled[..., -1], image[..., -1])
        denoised, clean = denoised[..., :-1], clean[..., :-1]
    assert np.sqrt(np.mean((denoised - clean) ** 2)) < 0.02 * white


def test_the_noise_is_estimated_by_default_and_deviations_are_in_the_images_units():
    image, _, _ = noisy(None, "u1")
    sigma = realbm.estimate_noise(image)
    # The image has about 500 independent fine coefficients, so the error is 3%.
    assert sigma == pytest.approx(0.05 * 255, rel=0.12)
    denoised, deviations = realbm.denoise(image, return_std=True)
    np.testing.assert_allclose(denoised, realbm.denoise(image, sigma), atol=1)
    assert deviations.shape == image.shape
    assert 1 < deviations.mean() < sigma


def test_nan_is_allowed_only_under_the_mask():
    image = CLEAN.copy()
    image[5, 7] = np.nan
    assert realbm.inpaint(image, np.isnan(image))[5, 7] == pytest.approx(0.25, abs=0.01)
    with pytest.raises(ValueError, match="x = 7, y = 5 is NaN"):
        realbm.inpaint(image, CLEAN > 0.6)


def test_a_mask_may_have_three_channels_for_a_grey_image():
    mask = np.eye(*CLEAN.shape)
    np.testing.assert_array_equal(realbm.inpaint(CLEAN, np.dstack([mask] * 3)), realbm.inpaint(CLEAN, mask))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: realbm.denoise(CLEAN[:7]), "smaller than a patch"),
        (lambda: realbm.denoise(CLEAN.astype(int)), "uint8, uint16 or floats"),
        (lambda: realbm.denoise(np.ones((3, 20, 20))), "must have shape"),
        (lambda: realbm.denoise(Image.new("P", (9, 9))), "convert"),
        (lambda: realbm.denoise(CLEAN, -1), "sigma"),
        (lambda: realbm.denoise(CLEAN, strength=-1), "strength"),
        (lambda: realbm.learn_prior([]), "no images"),
        (lambda: realbm.inpaint(CLEAN, CLEAN.T > 0), r"mask has shape \(40, 32\)"),
        (lambda: realbm.inpaint(CLEAN, CLEAN > 0), "every pixel"),
        (lambda: realbm.inpaint(np.ones((12, 12, 3)), np.ones((12, 12, 3)) * [1, 0, 0]), "every channel"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("ending", ["png", "tif"])
def test_the_command_keeps_alpha_orientation_and_the_colour_profile(tmp_path, ending):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112] = 6
    source, target = tmp_path / "in.png", tmp_path / f"out.{ending}"
    Image.fromarray(noisy(4, "u1")[0]).save(source, exif=exif, icc_profile=profile)
    subprocess.run([sys.executable, "-m", "realbm", "denoise", source, "-o", target], check=True)
    with Image.open(source) as before, Image.open(target) as after:
        assert after.info["icc_profile"] == profile
        expected = realbm.denoise(ImageOps.exif_transpose(before))
        np.testing.assert_array_equal(ImageOps.exif_transpose(after), expected)


def test_the_command_reads_bigtiff_and_says_what_to_do_with_a_palette(tmp_path):
    image = Image.fromarray(noisy(None, "u1")[0])
    command = [sys.executable, "-m", "realbm", "denoise", "in.tif", "-o", "out.png"]
    image.save(tmp_path / "in.tif", big_tiff=True)
    subprocess.run(command, cwd=tmp_path, check=True)
    with Image.open(tmp_path / "out.png") as denoised:
        np.testing.assert_array_equal(denoised, realbm.denoise(image))
    image.convert("P").save(tmp_path / "in.tif")
    assert b"save it as a PNG" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr


def test_features_clone_pickle_and_take_parameters(features):
    images, _ = stripes(20, 0)
    with pytest.raises(NotFittedError):
        features.transform(images)
    found = features.fit_transform(images)
    assert (found.shape, found.dtype, len(features.get_feature_names_out())) == ((20, 40), np.float32, 40)
    assert not hasattr(features.model, "n_features_in_")
    np.testing.assert_array_equal(clone(features).fit_transform(images), found)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(features)).transform(list(images)), found)
    assert features.transform([images[0], images[1, :7]]).shape == (2, 40)
    assert features.set_params(grid=3, model__n_cov=4).fit_transform(images).shape == (20, 54)
    with pytest.raises(ValueError, match=r"image index 1: .* smaller than a patch"):
        features.transform([images[0], images[1, :2]])
    with pytest.raises(ValueError, match="must hold images"):
        features.transform(images[0])
    with pytest.raises(ValueError, match="stride"):
        features.set_params(stride=0).fit(images)


def test_features_let_a_linear_classifier_tell_stripes_apart(features):
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"patchfeatures__grid": [1, 2]}, cv=2).fit(*stripes(60, 0))
    assert search.score(*stripes(100, 1)) > 0.95


def test_a_model_of_patches_can_be_frozen_or_be_a_prior(features, fitted, tmp_path):
    images, _ = stripes(20, 0)
    model = features.fit(images).model_
    model.save(tmp_path / "model")
    frozen = clone(realbm.PatchFeatures(FrozenEstimator(realbm.load(tmp_path / "model"))))
    np.testing.assert_array_equal(frozen.fit_transform(images[:2]), features.transform(images[:2]))
    own = realbm.denoise(images[0], 0.1, model)
    np.testing.assert_array_equal(own, realbm.denoise(images[0], 0.1, tmp_path / "model"))
    assert (own != realbm.denoise(images[0], 0.1)).any()
    with pytest.raises(ValueError, match="table"):
        realbm.denoise(images[0], prior=fitted)
