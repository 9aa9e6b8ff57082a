"""Reproduce the figures for outliers, beside a forest and nearest neighbours.

Each file is one of ADBench's, with rows X and labels y, which are 1 for an anomaly.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import Row, print_table
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import realbm

MOST_ROWS = 3000


def compare(file: Path, is_clean: bool, jobs: int) -> dict[str, float]:
    """A clean fit has half of the ordinary rows. A dirty one has the very rows that it must judge."""
    with np.load(file) as table:
        order = np.random.default_rng(0).permutation(len(table["y"]))
        x, odd = table["X"][order].astype(float), table["y"][order] == 1
    fit, rows, truth = x[:MOST_ROWS], x[:MOST_ROWS], odd[:MOST_ROWS]
    if is_clean:
        fit, fresh = (half[:MOST_ROWS] for half in np.array_split(x[~odd], 2))
        rows = np.r_[fresh, x[odd][:1000]]
        truth = np.arange(len(rows)) >= len(fresh)
    centre, spread = fit.mean(0), np.where(fit.std(0) > 0, fit.std(0), 1)
    fit, rows = (fit - centre) / spread, (rows - centre) / spread
    nearest = NearestNeighbors(n_neighbors=5 if is_clean else 50).fit(fit)
    oddness = {
        "forest": -IsolationForest(random_state=0).fit(fit).score_samples(rows),
        "neighbours": nearest.kneighbors(rows)[0].mean(1),
    }
    start, model = time.process_time(), realbm.MeanCovarianceRBM(n_jobs=jobs, random_state=0)
    oddness["realbm"] = -realbm.OutlierDetector(model).fit(fit).score_samples(rows)
    figures = {name: float(roc_auc_score(truth, scores)) for name, scores in oddness.items()}
    return figures | {"CPU s": time.process_time() - start}


def table(files: list[Path], is_clean: bool, jobs: int) -> Iterator[Row]:
    each = []
    for file in files:
        each.append(compare(file, is_clean, jobs))
        yield {"table": file.stem, **each[-1]}
    yield {"table": "mean", **{name: float(np.mean([own[name] for own in each])) for name in each[0]}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setting", choices=["clean", "dirty"])
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE.npz")
    parser.add_argument("--jobs", type=int, default=-1, help="realbm's threads")
    arguments = parser.parse_args()
    print_table(table(arguments.files, arguments.setting == "clean", arguments.jobs))


if __name__ == "__main__":
    main()
