"""Denoising and inpainting."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._call import Call, FilePath, RandomState, draw_seed
from ._files import estimator_of
from ._pictures import as_picture, as_pictures, as_pixels, colours
from ._rows import RowEstimator

Prior: TypeAlias = RowEstimator | FilePath | None
Pixels: TypeAlias = NDArray[Any]
WithDeviations: TypeAlias = tuple[Pixels, NDArray[np.float32]]


@dataclass(frozen=True)
class Options:
    """What the native calls take."""

    prior: _native.Model | None
    uncertainty: bool
    seed: int
    call: Call
    strength: float = 1.0
    texture: bool = True


@overload
def denoise(
    image: ArrayLike,
    sigma: float | None = ...,
    prior: Prior = ...,
    *,
    strength: float = ...,
    learn: bool = ...,
    return_std: Literal[False] = ...,
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
    verbose: int = ...,
) -> Pixels: ...
@overload
def denoise(
    image: ArrayLike,
    sigma: float | None = ...,
    prior: Prior = ...,
    *,
    strength: float = ...,
    learn: bool = ...,
    return_std: Literal[True],
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
    verbose: int = ...,
) -> WithDeviations: ...
def denoise(
    image: ArrayLike,
    sigma: float | None = None,
    prior: Prior = None,
    *,
    strength: float = 1.0,
    learn: bool = False,
    return_std: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    verbose: int = 0,
) -> Pixels | WithDeviations:
    """Remove the noise from an image, and return one of the same shape and type.

    Parameters
    ----------
    image : array of shape (height, width[, channels])
        uint8, uint16, or floats on the 0 to 1 scale. Floats far outside it are scaled to it, and back.
        The last of 2 or 4 channels is alpha, and is kept.
    sigma : float, optional
        The standard deviation of white noise, in the image's units. By default the noise is found from the
        image, and may be a camera's or a microscope's: see `describe_noise`.
    prior : fitted estimator or path, optional
        A model of square patches, or a mixture of them, in place of the built-in mPoT.
    strength : float, default=1
        Multiplies the noise's standard deviation. More gives a smoother image.
    learn : bool, default=False
        First adapt the prior to this image, if it is unlike a photograph. For several, see `learn_prior`.
    return_std : bool, default=False
        Also return each value's posterior standard deviation, in the image's units.
    random_state : int, RandomState or Generator, default=0
        For the standard deviations and `learn`. Denoising itself involves no chance.
    n_jobs, verbose : int
        As for the estimators.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> clean = np.kron([[0.2, 0.8], [0.8, 0.2]], np.ones((16, 16)))
    >>> noisy = clean + 0.1 * np.random.default_rng(0).normal(size=clean.shape)
    >>> bool((realbm.denoise(noisy) - clean).std() < 0.05)
    True
    """
    pixels = as_pixels(image, "image")
    options = Options(_model(prior), return_std, draw_seed(random_state), Call(n_jobs, verbose), strength)
    picture = as_picture(pixels, "image")
    if learn:
        options = replace(options, prior=_native.learn_prior([picture], sigma, options))
    return _result(pixels, True, *_native.denoise(picture, sigma, options))


def learn_prior(
    images: Iterable[ArrayLike],
    sigma: float | None = None,
    prior: Prior = None,
    *,
    strength: float = 1.0,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    verbose: int = 0,
) -> RowEstimator:
    """Adapt a prior to noisy images, and return it for `denoise` or `inpaint`.

    `images` is an array of shape (n, height, width[, channels]), or a list of images of any sizes. The other
    arguments are those of `denoise`.
    """
    options = Options(_model(prior), False, draw_seed(random_state), Call(n_jobs, verbose), strength)
    return estimator_of(_native.learn_prior(as_pictures(images, "images"), sigma, options))


@overload
def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    prior: Prior = ...,
    *,
    texture: bool = ...,
    return_std: Literal[False] = ...,
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
    verbose: int = ...,
) -> Pixels: ...
@overload
def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    prior: Prior = ...,
    *,
    texture: bool = ...,
    return_std: Literal[True],
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
    verbose: int = ...,
) -> WithDeviations: ...
def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    prior: Prior = None,
    *,
    texture: bool = True,
    return_std: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    verbose: int = 0,
) -> Pixels | WithDeviations:
    """Fill an image's missing pixels, and return one of the same shape and type.

    `mask` has shape (height, width), and is true or not zero where a pixel is missing. What the image
    holds there is ignored, and may be NaN; all else comes back unchanged. Thin gaps get the posterior
    mean. A large hole gets a draw with the texture around it, which `random_state` picks, or with
    `texture=False` a smooth fill. The other arguments are those of `denoise`.

    >>> import numpy as np, realbm
    >>> ramp = np.tile(np.arange(0, 160, 10, dtype=np.uint8), (16, 1))
    >>> int(realbm.inpaint(np.where(ramp == 80, 255, ramp), ramp == 80)[8, 8])
    80
    """
    pixels = as_pixels(image, "image")
    missing = _missing(mask, pixels.shape)
    options = Options(
        _model(prior), return_std, draw_seed(random_state), Call(n_jobs, verbose), texture=texture
    )
    picture = as_picture(np.where(missing, pixels.dtype.type(0), colours(pixels)), "image")
    return _result(pixels, missing, *_native.inpaint(picture, missing[:, :, 0], options))


def estimate_noise(image: ArrayLike) -> float:
    """The standard deviation of an image's noise, in the image's units."""
    return float(describe_noise(image)["sigma"])


def describe_noise(image: ArrayLike, *, n_jobs: int | None = -1) -> dict[str, Any]:
    """The noise that `denoise` finds in an image.

    Returns
    -------
    dict
        In the image's units: `sigma`, `channel_sigmas` and `dark_and_bright_sigmas`. Then
        `pixel_correlation`, between neighbours; `channel_correlation`; `clipped`, at black and at white;
        and a `summary` in words.
    """
    return _native.describe_noise(as_picture(as_pixels(image, "image"), "image"), Call(n_jobs, 0))


def _model(prior: Prior) -> _native.Model | None:
    if isinstance(prior, str | PathLike):
        if isinstance(model := _native.load(prior), _native.Model) and model.labels is None:
            return model
        raise ValueError(f"prior must be a model of patches, and {prior} holds another kind")
    if not isinstance(prior, RowEstimator | None):
        raise TypeError(f"prior must be a fitted model of patches, a model file or None, not {prior!r}")
    return None if prior is None else prior._model


def _missing(mask: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """The mask with shape (height, width, 1)."""
    marks = np.asarray(mask)
    if marks.shape not in (shape, shape[:2], (*shape[:2], 1), (*shape[:2], 3)):
        raise ValueError(f"mask has shape {marks.shape}, but the image has {shape}")
    if marks.dtype.kind not in "biuf" or np.isnan(marks).any():
        raise ValueError("mask must hold booleans or numbers, and no NaN")
    missing: NDArray[np.bool_] = colours(marks) != 0
    if (missing != missing[:, :, :1]).any():
        raise ValueError("mask must be the same in every channel: only whole pixels can be missing")
    return missing[:, :, :1]


def _result(
    pixels: Pixels, changed: NDArray[np.bool_] | bool, values: Pixels, deviations: NDArray[np.float32] | None
) -> Pixels | WithDeviations:
    restored = pixels.copy()
    np.copyto(colours(restored), values, where=changed)
    if deviations is None:
        return restored
    spread = np.zeros(pixels.shape, np.float32)
    colours(spread)[...] = deviations
    return restored, spread
