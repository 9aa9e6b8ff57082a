"""Imputation beside scikit-learn's imputers, and the calibration of p-values, at default settings.

gaps.py impute FILE COLUMNS      RMSE over 20% of cells removed at random, standardised
gaps.py calibrate FILE COLUMNS   the share of fresh rows below p = 0.01 and 0.05, whole and with gaps
"""

import argparse
import json
import time
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import realbm

Floats = NDArray[np.float64]
GAP_SHARE = 0.2


def read(file: str, columns: int) -> Floats:
    """The distinct whole rows of the first columns; a header, where there is one, is dropped."""
    cells = pd.read_csv(file, sep=None, engine="python", header=None).iloc[:, :columns]
    return np.asarray(cells.apply(pd.to_numeric, errors="coerce").dropna().drop_duplicates(), dtype=float)


def with_gaps(rows: Floats, rng: np.random.Generator) -> Floats:
    """The rows with some cells removed at random."""
    return np.where(rng.random(rows.shape) < GAP_SHARE, np.nan, rows)


def impute(rows: Floats) -> dict[str, float]:
    """Each method is fitted to the rows with their gaps, and fills them."""
    rng, rows = np.random.default_rng(0), rows[:, rows.std(0) > 0]
    rows = rng.permutation((rows - rows.mean(0)) / rows.std(0))[:5000]
    holed = with_gaps(rows, rng)
    trees = ExtraTreesRegressor(50, min_samples_leaf=2, max_features=0.5, random_state=0, n_jobs=-1)
    methods = {
        "neighbours": KNNImputer(n_neighbors=10),
        "linear": IterativeImputer(random_state=0),
        "forest": IterativeImputer(trees, max_iter=5, random_state=0),
        "realbm": realbm.Imputer(random_state=0),
    }
    results = {}
    for name, method in methods.items():
        started = time.process_time()
        errors = (method.fit_transform(holed) - rows)[np.isnan(holed)]
        results[name] = round(float(np.sqrt((errors**2).mean())), 3)
        results[f"{name}_cpu_seconds"] = round(time.process_time() - started, 1)
    return results


def calibrate(rows: Floats, fitted: int, splits: int) -> dict[str, list[float]]:
    """The mean, least and greatest share below 0.01 over random splits, and the mean share below 0.05."""
    shares: dict[str, list[list[float]]] = {"whole": [], "gaps": []}
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        train, fresh = np.split(rng.permutation(rows)[: fitted + 1000], [fitted])
        model = realbm.MeanCovarianceRBM(random_state=seed).fit(train)
        for name, probes in (("whole", fresh), ("gaps", with_gaps(fresh, rng))):
            p_values = model.p_values(probes)
            shares[name].append([(p_values < level).mean() for level in (0.01, 0.05)])
    columns = {name: np.array(found).T for name, found in shares.items()}
    return {
        name: np.round([rare.mean(), rare.min(), rare.max(), common.mean()], 4).tolist()
        for name, (rare, common) in columns.items()
    }


def main() -> None:
    """Print one job's figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["impute", "calibrate"])
    parser.add_argument("file")
    parser.add_argument("columns", type=int, help="how many of the first columns to use")
    parser.add_argument("--rows", type=int, default=150, help="calibrate: rows to fit")
    parser.add_argument("--splits", type=int, default=5, help="calibrate: random splits")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    rows = read(arguments.file, arguments.columns)
    is_impute = arguments.job == "impute"
    print(json.dumps(impute(rows) if is_impute else calibrate(rows, arguments.rows, arguments.splits)))


if __name__ == "__main__":
    main()
