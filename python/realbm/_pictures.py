"""What users pass as images, as the arrays that the native module reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._input import Floats, Table, as_table


@dataclass(frozen=True)
class Picture:
    """uint8, uint16 or float32 of shape (height, width, 1 or 3), and what messages call it."""

    values: NDArray[Any]
    name: str


def as_pixels(image: ArrayLike, name: str) -> NDArray[Any]:
    """The image as an array of its own type and shape, once both are known to be an image's."""
    _check_mode(image, name)
    pixels = np.asarray(image)
    if not (pixels.dtype.kind == "f" or (pixels.dtype.kind == "u" and pixels.itemsize <= 2)):
        raise ValueError(f"{name} must be uint8, uint16 or floats, not {pixels.dtype}")
    if not (pixels.size and (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4))):
        raise ValueError(f"{name} must have shape (height, width[, 1 to 4 channels]), not {pixels.shape}")
    return pixels


def colours(pixels: NDArray[Any]) -> NDArray[Any]:
    """A view with three axes, and without the alpha that is the last of 2 or 4 channels."""
    channels = np.atleast_3d(pixels)
    return channels[:, :, : 1 if channels.shape[2] < 3 else 3]


def as_picture(pixels: NDArray[Any], name: str) -> Picture:
    dtype = np.float32 if pixels.dtype.kind == "f" else pixels.dtype.newbyteorder("=")
    # A value too large for float32 becomes infinite, and the library names its place.
    with np.errstate(over="ignore"):
        return Picture(np.require(colours(pixels), dtype, "A"), name)


def as_pictures(images: Iterable[ArrayLike], name: str = "X") -> list[Picture]:
    """An array of shape (n, height, width[, channels]), or a list of images of any sizes."""
    if getattr(images, "ndim", 3) < 3 and getattr(images, "dtype", None) != np.dtype(object):
        raise ValueError(f"{name} must hold images: its shape should be (n, height, width[, channels])")
    named = ((image, f"{name}, image index {index}") for index, image in enumerate(images))
    pictures = [as_picture(as_pixels(image, place), place) for image, place in named]
    if not pictures:
        raise ValueError(f"{name} holds no images")
    return pictures


@dataclass(frozen=True)
class Images:
    """A row for each image, and their (height, width, channels)."""

    table: Table
    shape: tuple[int, ...]
    #: Whether the array had an axis of channels.
    has_channels: bool
    #: The array's units in one of the table's.
    unit: int = 1

    def like_these(self, values: Floats) -> Floats:
        return values if self.has_channels else values[..., 0]


def as_images(data: ArrayLike, name: str = "X", like_files: bool = False) -> Images:
    """Images of one size for the convolutional model, which takes any units and any number of channels.

    With `like_files`, uint8 and uint16 go to the 0 to 1 scale, as the command line reads a file's levels.
    """
    for index, image in enumerate(data if isinstance(data, list | tuple) else ()):
        _check_mode(image, f"{name}, image index {index}")
    try:
        array = np.asanyarray(data)
    except ValueError as cause:
        raise ValueError(f"{name} must hold images of one size; partial_fit takes one size a call") from cause
    if array.ndim not in (3, 4) or not array.size:
        raise ValueError(
            f"{name} must have shape (n, height, width) or (n, height, width, channels), not {array.shape}"
            + (f": for one grey image, pass {name}[None]" if array.ndim == 2 else "")
        )
    shape = (*array.shape[1:], 1)[:3]
    unit = 256**array.itemsize if like_files and array.dtype.kind == "u" and array.itemsize <= 2 else 1
    values = array if unit == 1 else (array + np.float32(0.5)) / np.float32(unit)
    return Images(as_table(values.reshape(len(array), -1), name), shape, array.ndim == 4, unit)


def as_stacks(data: ArrayLike, like_files: bool) -> list[Images]:
    """The same, or one for each image of a list whose images differ in size or type."""
    if not isinstance(data, list | tuple) or len({_form(np.asarray(image)) for image in data}) < 2:
        return [as_images(data, "X", like_files)]
    return [as_images([image], f"X[{index}]", like_files) for index, image in enumerate(data)]


def _form(image: NDArray[Any]) -> tuple[object, ...]:
    return image.shape, image.dtype


def _check_mode(image: object, name: str) -> None:
    """As an array, such an image would give palette positions or other colours, without a word."""
    if getattr(image, "mode", None) in ("P", "PA", "CMYK", "HSV", "LAB", "YCbCr"):
        raise ValueError(f"{name} is a Pillow image that is neither grey nor RGB: convert it first")
