"""Denoising under the noise that cameras and microscopes make, and holes with texture."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import realbm

ROOT = Path(__file__).parents[2]
shoot = runpy.run_path(str(ROOT / "benchmarks/camera.py"))["shoot"]


def photograph(name, mode="RGB", zoom=1):
    """256 pixels each way, from the middle."""
    image = Image.open(ROOT / f"python/tests/pictures/{name}.png").convert(mode)
    pixels = np.asarray(image.resize((zoom * image.width, zoom * image.height), Image.BICUBIC), float)
    top, left = (max(0, side // 2 - 128) for side in pixels.shape[:2])
    return pixels[top : top + 256, left : left + 256]


def texture(name):
    return photograph(name, "L").astype("u1")


def psnr(image, clean, peak=255):
    return 10 * np.log10(peak**2 / max(np.mean((np.asarray(image, float) - clean) ** 2), 1e-12))


def denoise(levels, sigma=None, **options):
    return 255 * realbm.denoise(levels / 255, sigma and sigma / 255, **options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_white_noise_is_removed_as_well_when_its_strength_is_not_given(rng):
    clean = photograph("astronaut", "L")
    noisy = clean + rng.normal(0, 25, clean.shape)
    assert psnr(denoise(noisy), clean) > psnr(denoise(noisy, 25), clean) - 0.1
    assert realbm.describe_noise(noisy)["summary"].endswith("; independent between pixels")


def test_channels_of_unequal_noise_do_better_together_than_alone(rng):
    clean = photograph("coffee")
    noisy = clean + rng.normal(size=clean.shape) * [5, 10, 30]
    alone = np.dstack([denoise(noisy[..., at], sigma) for at, sigma in enumerate([5, 10, 30])])
    assert psnr(denoise(noisy), clean) > psnr(alone, clean)
    # The photograph's own grain adds to the faintest.
    np.testing.assert_allclose(realbm.describe_noise(noisy)["channel_sigmas"], [5, 10, 30], rtol=0.1, atol=1)


def test_channels_that_show_different_things_are_restored_apart(rng):
    clean = np.dstack([photograph(name, "L", 2) for name in ("astronaut", "chelsea", "coffee")]) / 8
    counts = rng.poisson(clean).astype("f4")
    alone = np.dstack([realbm.denoise(counts[..., at]) for at in range(3)])
    assert psnr(realbm.denoise(counts), clean) > psnr(alone, clean) - 0.2


@pytest.mark.parametrize("name", ["chelsea", "astronaut"])
def test_photon_counts_do_as_well_as_behind_an_anscombe_transform(name, rng):
    clean = photograph(name, "L") / 255
    clean = np.hstack([8 * clean, 200 * clean])
    counts = rng.poisson(clean)
    steady = 30 * realbm.denoise(2 * np.sqrt(counts + 3 / 8) / 30, 1 / 30).clip(1.225 / 30)
    # The unbiased inverse of Mäkitalo and Foi (2011).
    peer = steady**2 / 4 - 1 / 8 + 0.3062 / steady - 1.375 / steady**2 + 0.7655 / steady**3
    found = 200 * realbm.denoise(counts / 200)
    assert psnr(found, clean, 200) > psnr(peer, clean, 200) - 0.3
    assert psnr(found[:, :250], clean[:, :250], 8) > psnr(peer[:, :250], clean[:, :250], 8) - 0.5
    # Zeros are no sign of clipping here. The mean of 64,000 counts of about 4 has an error of 0.008.
    assert abs(np.mean(found[:, :250] - clean[:, :250])) < 0.04


@pytest.mark.parametrize("sigma", [None, 25])
def test_clipping_lifts_no_black_and_dims_no_white(sigma, rng):
    clean = photograph("astronaut", "L")
    clean[:64], clean[-64:] = 0, 255
    noisy = (clean + rng.normal(0, 25, clean.shape)).round().clip(0, 255).astype("u1")
    restored = realbm.denoise(noisy, sigma)
    # Both means are 10 levels off in the noisy picture.
    assert restored[:56].mean() < 2.5
    assert restored[-56:].mean() > 252.5
    assert realbm.describe_noise(noisy)["clipped"] == [True, True]


def test_a_plain_background_hides_no_noise(rng):
    shot, clean = shoot(photograph("rocket", zoom=3), 500, 0.8, 95, rng)
    page = np.pad(shot, [(250, 250), (250, 250), (0, 0)], constant_values=128)
    alone, framed = realbm.denoise(shot), realbm.denoise(page)[250:-250, 250:-250]
    assert psnr(framed, clean) > psnr(alone, clean) - 0.5


def test_a_sigma_that_is_too_high_crushes_no_shadow(rng):
    noisy = (12 + rng.normal(0, 2, (64, 64))).round().astype("u1")
    assert realbm.denoise(noisy, 30).mean() == pytest.approx(12, abs=0.5)


@pytest.mark.parametrize("shared", [False, True])
def test_correlated_noise_is_found_and_removed_better_than_by_any_white_sigma(shared, rng):
    clean = photograph("rocket", zoom=2)
    grain = ndimage.gaussian_filter(rng.normal(size=(*clean.shape[:2], 1 if shared else 3)), (0.7, 0.7, 0))
    noisy = clean + 12 * grain / grain.std()
    found = realbm.describe_noise(noisy)
    assert found["sigma"] == pytest.approx(12, rel=0.2)
    assert found["pixel_correlation"] == pytest.approx(0.58, abs=0.1)
    assert found["channel_correlation"] == pytest.approx(float(shared), abs=0.15)
    assert (
        psnr(denoise(noisy), clean) > max(psnr(denoise(noisy, sigma), clean) for sigma in (12, 20, 30)) - 0.1
    )


@pytest.mark.parametrize(("hue_blur", "quality"), [(0, None), (0.8, 95), (2, 85), (0, 75)])
def test_a_simulated_cameras_noise_is_halved(hue_blur, quality, rng):
    shot, clean = shoot(photograph("rocket", zoom=3), 500, hue_blur, quality, rng)
    assert psnr(realbm.denoise(shot), clean) > psnr(shot, clean) + 3


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee", "rocket", "brick", "grass"])
def test_a_clean_picture_keeps_its_texture(name):
    clean = texture(name) if name in ("brick", "grass") else photograph(name).astype("u1")
    assert psnr(realbm.denoise(clean), clean) > 40


def test_strength_scales_the_noise(rng):
    noisy = photograph("chelsea", "L") + rng.normal(0, 10, photograph("chelsea", "L").shape)
    np.testing.assert_allclose(denoise(noisy, 10, strength=2), denoise(noisy, 20), atol=0.01)
    changes = [np.std(denoise(noisy, strength=strength) - noisy) for strength in (0, 0.5, 1, 2)]
    assert changes[0] < 1e-3
    assert changes == sorted(changes)


@pytest.mark.parametrize(("dtype", "scale", "offset"), [("u2", 4, 500), ("f4", 1e-6, 0), ("f4", 40, -9000)])
def test_the_range_of_the_values_does_not_matter(dtype, scale, offset, rng):
    clean = photograph("chelsea", "L")
    counts = 4.0 * rng.poisson(clean / 4)
    back = (realbm.denoise((counts * scale + offset).astype(dtype)).astype(float) - offset) / scale
    assert psnr(back, clean) > psnr(denoise(counts), clean) - 0.2


def test_learning_helps_on_a_subject_unlike_photographs(rng):
    y, x = np.indices((128, 128))
    clean = 128 + 30 * (np.sin(1.3 * x + 0.4 * y) + np.sin(1.2 * y - 0.5 * x))
    first, second = clean + rng.normal(0, 25, (2, *clean.shape))
    plain = psnr(denoise(first), clean)
    assert psnr(denoise(first, learn=True), clean) > plain + 3
    with pytest.warns(UserWarning, match="nothing is learned from it"):
        prior = realbm.learn_prior([second[:4, :4] / 255, second / 255])
    assert psnr(denoise(first, prior=prior), clean) > plain + 3


def gradients(image):
    return np.hypot(*np.gradient(image.astype(float)))


@pytest.mark.parametrize("name", ["brick", "grass"])
def test_a_large_hole_gets_texture_and_no_seam(name):
    clean, hole = texture(name), np.zeros((256, 256), bool)
    hole[108:148, 108:148] = True
    filled, rim = realbm.inpaint(clean, hole), hole ^ ndimage.binary_erosion(hole)
    np.testing.assert_array_equal(filled[~hole], clean[~hole])
    for part in (hole, rim):
        assert gradients(filled)[part].mean() == pytest.approx(gradients(clean)[part].mean(), rel=0.25)


def test_texture_follows_the_seed_widens_the_deviations_and_spares_thin_gaps():
    clean, mask = texture("grass")[:96, :96], np.zeros((96, 96), bool)
    mask[:16, 40:56] = mask[70:74] = True
    smooth, narrow = realbm.inpaint(clean, mask, texture=False, return_std=True)
    drawn, wide = realbm.inpaint(clean, mask, return_std=True)
    np.testing.assert_array_equal(drawn, realbm.inpaint(255 - (255 - clean) * ~mask, mask, n_jobs=1))
    np.testing.assert_array_equal(drawn[16:], smooth[16:])
    assert (drawn != realbm.inpaint(clean, mask, random_state=1)).any()
    assert wide[:16].sum() > narrow[:16].sum()


def test_a_hole_with_too_little_around_it_is_filled_smoothly_with_a_warning():
    clean, mask = texture("grass")[:40, :40], np.pad(np.ones((20, 20), bool), 10)
    with pytest.warns(UserWarning, match="x = 10, y = 10"):
        filled = realbm.inpaint(clean, mask)
    np.testing.assert_array_equal(filled, realbm.inpaint(clean, mask, texture=False))


@pytest.mark.parametrize("name", ["coffee", "chelsea"])
def test_strong_camera_noise_is_found_in_a_busy_picture(name, rng):
    noisy, clean = shoot(photograph(name), 300, 1, 92, rng)
    assert realbm.estimate_noise(noisy) == pytest.approx((noisy - clean).std(), rel=0.3)
    assert psnr(realbm.denoise(noisy), clean) > psnr(noisy, clean) + 2


@pytest.mark.parametrize("tint", [(0.6, 0.95, 0.35), (1.0, 0.3, 0.2), (1.0, 0.85, 0.6)])
def test_a_tinted_texture_is_not_taken_for_noise(tint):
    clean = (texture("grass")[..., None] * tint).astype("u1")
    assert psnr(realbm.denoise(clean), clean) > 38
