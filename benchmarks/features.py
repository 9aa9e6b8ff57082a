"""CIFAR-10 by one linear classifier, on each model's features, triangle k-means and raw pixels."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import realbm

SIDE, UNITS, MEAN_UNITS = 6, 400, 144
BUDGET = {"n_updates": 6000, "early_stopping": False, "estimate_log_z": False, "random_state": 0}
COVARIANCE = {"n_components": MEAN_UNITS, "n_cov": UNITS - MEAN_UNITS, "n_factors": UNITS - MEAN_UNITS}
MODELS = {
    "grbm": realbm.GaussianRBM(UNITS, **BUDGET),
    "mcrbm": realbm.MeanCovarianceRBM(**COVARIANCE, **BUDGET),
    "mpot": realbm.MPoT(**COVARIANCE, **BUDGET),
    "ssrbm": realbm.SpikeSlabRBM(UNITS, **BUDGET),
}

Features = Callable[[np.ndarray], np.ndarray]


def normalised_patches(image: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(image.astype("f4"), (SIDE, SIDE, 3))
    patches = windows.reshape(-1, SIDE * SIDE * 3)
    return (patches - patches.mean(1, keepdims=True)) / np.sqrt(patches.var(1, ddof=1, keepdims=True) + 10)


def triangle_k_means(train: np.ndarray) -> Features:
    """Coates, Lee and Ng (2011): normalised contrast, whitening and `max(0, mean distance − distance)`."""
    rng = np.random.default_rng(0)
    sample = np.concatenate([rng.choice(normalised_patches(image), 200_000 // len(train)) for image in train])
    mean, (variances, axes) = sample.mean(0), np.linalg.eigh(np.cov(sample.T))
    whiten = (axes / np.sqrt(variances + 0.1) @ axes.T).astype("f4")
    centres = (
        KMeans(UNITS, init="random", max_iter=50, n_init=1, random_state=0)
        .fit((sample - mean) @ whiten)
        .cluster_centers_
    )

    def pooled(image: np.ndarray) -> np.ndarray:
        white, count = (normalised_patches(image) - mean) @ whiten, len(image) - SIDE + 1
        squares = (white**2).sum(1, keepdims=True) - 2 * white @ centres.T + (centres**2).sum(1)
        distances = np.sqrt(squares.clip(0))
        active = (distances.mean(1, keepdims=True) - distances).clip(0).reshape(count, count, UNITS)
        halves = [slice(count // 2), slice(count // 2, None)]
        return np.concatenate([active[down, across].mean((0, 1)) for down in halves for across in halves])

    return lambda images: np.array([pooled(image) for image in images])


def patch_model(name: str, train: np.ndarray) -> Features:
    return realbm.PatchFeatures(MODELS[name], patch_size=SIDE).fit(train).transform


METHODS: dict[str, Callable[[np.ndarray], Features]] = {
    "pixels": lambda train: lambda images: images.reshape(len(images), -1),
    "k-means": triangle_k_means,
    **{name: partial(patch_model, name) for name in MODELS},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar10", type=Path, help="a folder with {train,test}_{images,labels}.npy")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    train, train_labels, test, test_labels = (
        np.load(arguments.cifar10 / f"{part}_{what}.npy")
        for part in ("train", "test")
        for what in ("images", "labels")
    )
    print("| Features | Count | Accuracy | Seconds |\n|---|---|---|---|")
    for name in arguments.only:
        start = time.perf_counter()
        features = METHODS[name](train)
        seen, unseen = features(train).astype("f8"), features(test).astype("f8")
        seconds = time.perf_counter() - start
        # The penalty is chosen by leave-one-out error on the training images.
        classifier = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(0, 6, 19)))
        accuracy = classifier.fit(seen, train_labels).score(unseen, test_labels)
        print(f"| {name} | {seen.shape[1]} | {accuracy:.1%} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
