"""Denoising and inpainting beside BM3D and a biharmonic fill: the tables of docs/images.md."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bm3d
import numpy as np
from camera import shoot
from PIL import Image
from skimage.restoration import inpaint_biharmonic

import realbm

Case = tuple[np.ndarray, Callable[[], np.ndarray], Callable[[], np.ndarray]]


def denoise(images: list[np.ndarray], sigma: float) -> Iterator[Case]:
    """White Gaussian noise, neither clipped nor rounded."""
    rng = np.random.default_rng(0)
    for clean in images:
        noisy, peer = (
            clean + sigma * rng.normal(size=clean.shape),
            bm3d.bm3d if clean.ndim == 2 else bm3d.bm3d_rgb,
        )
        yield (
            clean,
            lambda y=noisy: 255 * realbm.denoise(y / 255, sigma / 255),
            lambda y=noisy, peer=peer: peer(y, sigma),
        )


def blind(images: list[np.ndarray], sigma: float) -> Iterator[Case]:
    """The same noise, which realbm must find. Its peer is realbm with the noise given."""
    rng = np.random.default_rng(0)
    for clean in images:
        noisy = (clean + sigma * rng.normal(size=clean.shape)) / 255
        yield (
            clean,
            lambda y=noisy: 255 * realbm.denoise(y),
            lambda y=noisy: 255 * realbm.denoise(y, sigma / 255),
        )


def camera(files: list[Path]) -> Iterator[Case]:
    """NAME_real.EXT against NAME_mean.EXT, the mean of many shots. The peer leaves the noise in."""
    for file in files:
        noisy, clean = (np.asarray(Image.open(own)) for own in (file, str(file).replace("_real.", "_mean.")))
        yield clean.astype(float), lambda y=noisy: realbm.denoise(y), lambda y=noisy: y


def simulated(images: list[np.ndarray]) -> Iterator[Case]:
    """Shots by simulated cameras of several kinds, in turn. The peer leaves the noise in."""
    rng = np.random.default_rng(0)
    for index, scene in enumerate(images):
        photons, hue_blur, quality = [300, 1000][index % 2], index % 3, [None, 95, 85, 75, 75][index % 5]
        noisy, clean = shoot(scene, photons, hue_blur, quality, rng)
        yield clean, lambda y=noisy: realbm.denoise(y), lambda y=noisy: y


def scattered(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """70% of the pixels."""
    return rng.random(shape) < 0.7


def scratches(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Twelve straight lines, 4 pixels wide."""
    y, x = np.indices(shape)
    lines = rng.random((12, 3)) * [*shape, np.pi]
    return np.any(
        [abs((y - top) * np.cos(angle) + (x - left) * np.sin(angle)) < 2 for top, left, angle in lines], 0
    )


def holes(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Eight discs, 32 pixels across."""
    y, x = np.indices(shape)
    return np.any([np.hypot(y - top, x - left) < 16 for top, left in rng.random((8, 2)) * shape], 0)


MASKS = {mask.__name__: mask for mask in (scattered, scratches, holes)}


def inpaint(images: list[np.ndarray], kind: str) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for clean in images:
        mask, axis = MASKS[kind](clean.shape[:2], rng), None if clean.ndim == 2 else 2
        given = clean.copy()
        given[mask] = 0
        yield (
            clean,
            lambda y=given, m=mask: 255 * realbm.inpaint(y / 255, m, texture=False),
            lambda y=given, m=mask, axis=axis: inpaint_biharmonic(y, m, channel_axis=axis),
        )


def measure(clean: np.ndarray, restore: Callable[[], np.ndarray]) -> list[float]:
    """PSNR in dB over the whole image, and seconds."""
    start = time.perf_counter()
    restored = restore()
    seconds = time.perf_counter() - start
    return [float(10 * np.log10(255**2 / np.mean((restored.clip(0, 255) - clean) ** 2))), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["denoise", "blind", "camera", "simulated", *MASKS])
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--sigma", type=float, default=25)
    parser.add_argument("--colour", action="store_true")
    arguments = parser.parse_args()
    mode = "RGB" if arguments.colour or arguments.task == "simulated" else "L"
    images = [np.asarray(Image.open(file).convert(mode), float) for file in arguments.images]
    noisy = {
        "denoise": denoise(images, arguments.sigma),
        "blind": blind(images, arguments.sigma),
        "camera": camera(arguments.images),
        "simulated": simulated(images),
    }
    cases = noisy.get(arguments.task) or inpaint(images, arguments.task)
    results = np.array([[measure(clean, own), measure(clean, peer)] for clean, own, peer in cases])
    table = {
        name: {"psnr": round(psnr, 2), "seconds per image": round(seconds, 2)}
        for name, (psnr, seconds) in zip(["realbm", "peer"], results.mean(0).tolist(), strict=True)
    }
    print(json.dumps(table | {"images won": int((results[:, 0, 0] > results[:, 1, 0]).sum())}))


if __name__ == "__main__":
    main()
