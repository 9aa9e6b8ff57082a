"""The share of fresh rows with a p-value below 0.01 and 0.05, whole and with gaps, at default settings."""

import argparse
import json

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    """Print the figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("columns", type=int, help="how many of the first columns to use")
    parser.add_argument("--rows", type=int, default=150, help="rows to fit")
    parser.add_argument("--splits", type=int, default=5, help="random splits")
    arguments = parser.parse_args()
    rows = read(arguments.file, arguments.columns)
    print(json.dumps(calibrate(rows, arguments.rows, arguments.splits)))


if __name__ == "__main__":
    main()
