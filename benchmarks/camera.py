"""A simulated camera: photon and read noise on a Bayer mosaic, demosaicing, colour, a tone curve and JPEG."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

# From the sensor's colours to the screen's, and its white balance.
COLOURS = np.array([[1.5, -0.4, -0.1], [-0.2, 1.4, -0.2], [0.0, -0.4, 1.4]])
BALANCE = np.array([1.9, 1.0, 1.6])
GAMMA = 2.2


def develop(raw: np.ndarray, hue_blur: float) -> np.ndarray:
    """Green by bilinear interpolation, and red and blue by their differences from it."""
    sites = np.zeros(raw.shape)
    sites[::2, ::2, 0] = sites[::2, 1::2, 1] = sites[1::2, ::2, 1] = sites[1::2, 1::2, 2] = 1
    seen = raw * sites * BALANCE
    green = ndimage.convolve(seen[..., 1], np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4, mode="mirror")
    tent = np.outer([1, 2, 1], [1, 2, 1])[..., None] / 4
    linear = green[..., None] + ndimage.convolve(seen - green[..., None] * sites, tent, mode="mirror")
    shown = 255 * (linear @ COLOURS.T).clip(0, 1) ** (1 / GAMMA)
    brightness = (shown @ [0.3, 0.59, 0.11])[..., None]
    return brightness + ndimage.gaussian_filter(shown - brightness, (hue_blur, hue_blur, 0))


def shoot(
    scene: np.ndarray, photons: float, hue_blur: float, quality: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One 8-bit shot of a scene of 0 to 255, in which white is so many photons, and the mean of 32 more."""
    light = ((scene / 255) ** GAMMA @ np.linalg.inv(COLOURS).T / BALANCE).clip(0) * photons
    shots = [
        develop((rng.poisson(light) + rng.normal(0, 1.5, light.shape)) / photons, hue_blur).clip(0, 255)
        for _ in range(33)
    ]
    shot = shots[0].round().astype("u1")
    if quality:
        Image.fromarray(shot).save(file := io.BytesIO(), "JPEG", quality=quality)
        shot = np.asarray(Image.open(file))
    return shot, np.mean(shots[1:], 0)
