"""A wide table with missing values, beside scikit-learn's IterativeImputer."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import print_table
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import realbm


def timed(work: Callable[[], Any], runs: int) -> tuple[Any, float]:
    """The result, and the median seconds."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, float(np.median(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    rows = rng.normal(size=(2000, 5)) @ rng.normal(size=(5, 120)) + 0.5 * rng.normal(size=(2000, 120))
    missing = rng.random(rows.shape) < 0.1
    holed, model = np.where(missing, np.nan, rows), realbm.MeanCovarianceRBM(random_state=0)
    results = []
    for name, work in {
        "realbm, fit and fill": lambda: model.fit(holed).impute(holed),
        "IterativeImputer": lambda: IterativeImputer(random_state=0).fit_transform(holed),
    }.items():
        filled, seconds = timed(work, runs)
        results.append(
            {"job": name, "seconds": seconds, "error": float(np.sqrt(np.mean((filled - rows)[missing] ** 2)))}
        )
    results.append({"job": "p-values", "seconds": timed(lambda: model.p_values(holed), runs)[1], "error": ""})
    print_table(iter(results))


if __name__ == "__main__":
    main()
