"""The BSDS300 density benchmark (Uria et al. 2014): its data, its usual baseline, and a check on log Z.

Grey 8x8 patches, uniform noise added, divided by 256, patch mean removed, last pixel dropped.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.mixture import GaussianMixture


def draw(folder: Path, count: int, seed: int) -> np.ndarray:
    """`count` patches, evenly from the JPEG files in `folder`."""
    rng, files, rows = np.random.default_rng(seed), sorted(folder.glob("*.jpg")), []
    if not files:
        raise SystemExit(f"{folder} holds no .jpg files")
    each = count // len(files)
    for file in files:
        windows = np.lib.stride_tricks.sliding_window_view(np.asarray(Image.open(file).convert("L")), (8, 8))
        rows.append(
            windows[rng.integers(windows.shape[0], size=each), rng.integers(windows.shape[1], size=each)]
        )
    x = np.concatenate(rows).reshape(-1, 64).astype("f8")
    x = (x + rng.random(x.shape)) / 256
    return rng.permutation((x - x.mean(1, keepdims=True))[:, :63]).astype("f4")


def make(bsds300: Path, out: Path) -> None:
    """Write train.npy and test.npy, unless they are there."""
    for name, count, seed in [("train", 1_000_000, 0), ("test", 100_000, 1)]:
        if not (out / f"{name}.npy").exists():
            np.save(out / name, draw(bsds300 / name, count, seed))


def mixture(x: np.ndarray, components: int, iterations: int) -> GaussianMixture:
    model = GaussianMixture(
        components, reg_covar=1e-7, max_iter=iterations, tol=0, init_params="random", random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(x.astype("f8"))


def log_mass(
    log_density: Callable[[np.ndarray], np.ndarray], draws: np.ndarray, components: int = 16
) -> float:
    """The log of the integral of exp(log_density), by bridge sampling: 0 for an honest density.

    Half of the model's own draws fit a mixture; the other half and the mixture's draws form the bridge.
    Like annealing, it cannot see a mode that the sampler misses.
    """
    if len(draws) < 20_000:
        raise ValueError("fewer than 20,000 draws bias the estimate")
    half = len(draws) // 2
    bridge = mixture(draws[:half], components, 12)
    own, other = (
        log_density(x) - bridge.score_samples(x) for x in (draws[half:].astype("f8"), bridge.sample(half)[0])
    )
    return brentq(lambda shift: expit(other - shift).mean() - expit(shift - own).mean(), -500, 500)
