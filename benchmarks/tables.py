"""Reproduce the figures of docs/tables.md: realbm at its defaults beside scikit-learn, on tables of numbers.

DATA holds tables/winequality-red.csv.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.mixture import GaussianMixture

import realbm

Floats = NDArray[np.float64]
Figures = dict[str, float]


def read(file: Path, columns: int | None = None) -> Floats:
    """Distinct rows; a header, where there is one, is dropped."""
    cells = pd.read_csv(file, sep=None, engine="python", header=None).iloc[:, :columns]
    return cells.apply(pd.to_numeric, errors="coerce").dropna().drop_duplicates().to_numpy(float)


def split(x: Floats) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
    """80% to fit and 20% to test, and the map that standardises by the first part."""
    fit, test = np.split(np.random.default_rng(0).permutation(x), [int(0.8 * len(x))])
    return fit, test, lambda rows: (rows - fit.mean(0)) / (fit.std(0) + 1e-9)


def tuned_mixture(x: Floats) -> GaussianMixture:
    """Size and ridge chosen on an eighth of the rows, then fitted to all of them."""
    valid, train = np.split(x, [len(x) // 8])
    tried = (
        GaussianMixture(size, reg_covar=ridge, random_state=0)
        for size in (1, 2, 4, 8, 16, 32)
        for ridge in (1e-3, 3e-2)
    )
    return max(tried, key=lambda mixture: mixture.fit(train).score(valid)).fit(x)


def dequantise(x: Floats) -> Floats:
    """Uniform noise at each column's resolution, so that piling density on repeated values earns nothing."""
    steps = np.array([np.median(np.diff(np.unique(column))) for column in x.T])
    return x + steps * (np.random.default_rng(1).random(x.shape) - 0.5)


def box_cox(x: Floats, fit: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
    """A map from rows to (rows, log Jacobian) that makes `fit` more Gaussian. `x` gives the range."""
    floor = np.where(x.min(0) > 0, 0, x.min(0) - 0.05 * x.std(0))
    unit = np.median(fit - floor, axis=0)
    powers = np.array([stats.boxcox(column)[1] for column in ((fit - floor) / unit).T])
    bent = special.boxcox((fit - floor) / unit, powers)

    def warp(rows: Floats) -> tuple[Floats, Floats]:
        u = (rows - floor) / unit
        slopes = u ** (powers - 1) / unit / bent.std(0)
        return (special.boxcox(u, powers) - bent.mean(0)) / bent.std(0), np.log(slopes).sum(1)

    return warp


def density(x: Floats, seed: int) -> Figures:
    """Test nats a standardised row."""
    x = dequantise(x)
    fit, test, scale = split(x)
    warp, standard = box_cox(x, fit), np.log(fit.std(0)).sum()
    warped, log_jacobian = warp(test)
    start = time.perf_counter()
    model = realbm.MeanCovarianceRBM(random_state=seed).fit(fit)
    return {
        "realbm_seconds": time.perf_counter() - start,
        "realbm": model.score(test) + standard,
        "gaussian": GaussianMixture().fit(scale(fit)).score(scale(test)),
        "mixture": tuned_mixture(scale(fit)).score(scale(test)),
        "warped_mixture": tuned_mixture(warp(fit)[0]).score(warped) + log_jacobian.mean() + standard,
    }


def impute(x: Floats, seed: int) -> Figures:
    """RMSE over 20% of the cells, removed at random, in standard deviations."""
    random = np.random.default_rng(0)
    x = random.permutation((x - x.mean(0)) / x.std(0))[:5000]
    gaps = random.random(x.shape) < 0.2
    holed = np.where(gaps, np.nan, x)
    trees = ExtraTreesRegressor(50, min_samples_leaf=2, max_features=0.5, random_state=0, n_jobs=-1)
    filled = {
        "realbm": realbm.MeanCovarianceRBM(random_state=seed).fit(holed).impute(holed),
        "neighbours": KNNImputer(n_neighbors=10).fit_transform(holed),
        "linear": IterativeImputer(random_state=0).fit_transform(holed),
        "forest": IterativeImputer(trees, max_iter=5, random_state=0).fit_transform(holed),
    }
    return {name: np.sqrt(((guess - x)[gaps] ** 2).mean()) for name, guess in filled.items()}


def main() -> None:
    jobs = {job.__name__: job for job in (density, impute)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs), help="which measurements")
    parser.add_argument("--seed", type=int, default=0, help="realbm's seed; the splits stay the same")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    x = read(arguments.data / "tables" / "winequality-red.csv", columns=11)
    for name in arguments.only:
        figures = {key: round(float(value), 3) for key, value in jobs[name](x, arguments.seed).items()}
        print(json.dumps({"measure": name} | figures), flush=True)


if __name__ == "__main__":
    main()
