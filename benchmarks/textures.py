"""The convolutional ssRBM at its defaults, on textures: one JSON line a texture and seed.

    textures.py D6.png:320 D21.png:480 grass.png --seeds 3 --pictures FOLDER

An image is resized to the side after its colon, if it has one. The model is fitted to its upper half, and
eight 120x120 samples are drawn from noise. Beside them stand the upper half itself, and noise with its
spectrum.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.signal import fftconvolve
from scipy.stats import ks_2samp

import realbm

WINDOW = 19


def similarity(samples: np.ndarray, test: np.ndarray, windows: int = 128) -> float:
    """The mean, over random windows, of the best cosine with any window of `test` (Luo et al. 2013)."""
    rng, best = np.random.default_rng(0), []
    norms = np.sqrt(fftconvolve(test**2, np.ones((WINDOW, WINDOW)), "valid"))
    for index in range(windows):
        sample = samples[index % len(samples)]
        top, left = (rng.integers(side - WINDOW + 1) for side in sample.shape)
        window = sample[top : top + WINDOW, left : left + WINDOW]
        best.append((fftconvolve(test, window[::-1, ::-1], "valid") / norms).max() / np.linalg.norm(window))
    return float(np.mean(best))


def spectrum(images: np.ndarray, side: int = 32) -> np.ndarray:
    """Welch's estimate, in decibels."""
    blocks = sliding_window_view(images, (side, side), axis=(1, 2))[:, :: side // 2, :: side // 2]
    taper = np.outer(np.hanning(side), np.hanning(side))
    return np.asarray(10 * np.log10((abs(np.fft.rfft2(blocks * taper)) ** 2).mean(axis=(0, 1, 2))))


def compare(samples: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    figures = {
        "similarity": similarity(samples, test),
        "histogram_distance": ks_2samp(samples.ravel(), train.ravel(), method="asymp").statistic,
        "spectrum_error_db": np.sqrt(np.mean((spectrum(samples) - spectrum(train[None])) ** 2)),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def measure(texture: str, seeds: int, pictures: Path | None) -> None:
    file, _, side = texture.partition(":")
    image = Image.open(file).convert("L")
    levels = np.asarray(image.resize((int(side),) * 2, Image.Resampling.BICUBIC) if side else image, float)
    upper, lower = np.array_split(levels, 2)
    train, test = ((half - upper.mean()) / upper.std() for half in (upper, lower))
    noise = np.fft.fft2(np.random.default_rng(0).normal(size=(8, *train.shape)))
    shuffled = np.fft.ifft2(np.fft.fft2(train) * noise / abs(noise)).real
    for name, samples in (("upper half", train[None]), ("random phase", shuffled)):
        print(json.dumps({"texture": Path(file).stem, "samples": name, **compare(samples, train, test)}))
    for seed in range(seeds):
        start = time.perf_counter()
        model = realbm.ConvSpikeSlabRBM(random_state=seed).fit(train[None])
        samples = model.sample(8, size=(120, 120))
        run = {"seconds": round(time.perf_counter() - start, 1), "verdict": model.validity().verdict}
        figures = compare(samples, train, test) | run
        print(json.dumps({"texture": Path(file).stem, "samples": f"seed {seed}", **figures}), flush=True)
        if pictures:
            strip = np.hstack([train[:120, :120], *samples]) * upper.std() + upper.mean()
            Image.fromarray(strip.clip(0, 255).astype(np.uint8)).save(
                pictures / f"{Path(file).stem}-{seed}.png"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("textures", nargs="+", metavar="IMAGE[:SIDE]")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--pictures", type=Path, help="a folder for a real crop beside each fit's samples")
    arguments = parser.parse_args()
    for each in arguments.textures:
        measure(each, arguments.seeds, arguments.pictures)
