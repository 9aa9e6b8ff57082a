"""Reproduce the figures for synthetic data, filled gaps and prediction, beside trees.

DATA holds adult.csv, abalone.csv, shoppers.csv, german_credit.csv, telco_churn.csv and diamonds.csv.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measuring import Row, print_table, usage
from numpy.typing import NDArray
from scipy import stats
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import realbm

Table = pd.DataFrame
TARGETS = {
    "adult": "income",
    "abalone": "rings",
    "shoppers": "Revenue",
    "german_credit": "class",
    "telco_churn": "Churn",
    "diamonds": "price",
}
BOOSTING = HistGradientBoostingClassifier, HistGradientBoostingRegressor


def read(file: Path) -> Table:
    """Distinct whole rows in a fixed random order, with text as categories, less names and identifiers."""
    table = pd.read_csv(file, skipinitialspace=True)
    table = table[[c for c in table if table[c].dtype.kind in "iuf" or table[c].nunique() <= 100]]
    words = [c for c in table if table[c].dtype.kind not in "iuf"]
    table = table.dropna().drop_duplicates().astype(dict.fromkeys(words, str))
    return (
        table.astype(dict.fromkeys(words, "category")).sample(frac=1, random_state=0).reset_index(drop=True)
    )


def halves(table: Table) -> tuple[Table, Table]:
    return table[: len(table) // 2], table[len(table) // 2 :].reset_index(drop=True)


def is_category(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def codes(table: Table) -> NDArray[np.float64]:
    return np.column_stack([table[c].cat.codes if is_category(table[c]) else table[c] for c in table]).astype(
        float
    )


def spread_out(table: Table, like: Table) -> NDArray[np.float32]:
    """Numbers in standard deviations of `like`, and a column for each level."""
    parts = [
        pd.get_dummies(table[c]) / 2**0.5
        if is_category(like[c])
        else (table[c] - like[c].mean()) / (like[c].std() + 1e-9)
        for c in like
    ]
    return np.column_stack(parts).astype(np.float32)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def sequential_trees(train: Table, random_state: int) -> Table:
    """Each column is drawn from the rows in its leaf of a tree on the columns before it (Reiter 2005)."""
    rng, made, count = np.random.default_rng(random_state), dict[Any, Any](), len(train)
    order = sorted(train, key=lambda c: train[c].nunique())
    for at, name in enumerate(order):
        donors = rng.integers(count, size=count)
        if at:
            before, kind = (
                train[order[:at]],
                DecisionTreeClassifier if is_category(train[name]) else DecisionTreeRegressor,
            )
            x = spread_out(before, before)
            tree = kind(min_samples_leaf=5, random_state=0).fit(x, codes(train[[name]])[:, 0])
            own, wanted = tree.apply(x), tree.apply(spread_out(Table(made), before))
            by_leaf = np.argsort(own)
            low, high = (np.searchsorted(own[by_leaf], wanted, side) for side in ("left", "right"))
            donors = by_leaf[rng.integers(low, high)]
        made[name] = train[name].iloc[donors].reset_index(drop=True)
    return Table(made)[train.columns]


def detection(made: Table, fresh: Table) -> float:
    """The AUC of boosted trees that are told to separate the two, on the half that they did not see."""
    count = min(len(made), len(fresh))
    both, is_made = pd.concat([made[:count], fresh[:count]], ignore_index=True), np.arange(2 * count) < count
    even = np.arange(2 * count) % 2 == 0
    judges = [(BOOSTING[0](random_state=0).fit(both[seen], is_made[seen]), ~seen) for seen in (even, ~even)]
    return float(
        np.mean([roc_auc_score(is_made[own], judge.decision_function(both[own])) for judge, own in judges])
    )


def shape(made: Table, train: Table) -> float:
    """The columns' mean Kolmogorov or total-variation distance, in per cent."""

    def distance(own: "pd.Series[Any]", real: "pd.Series[Any]") -> float:
        if is_category(real):
            return float(abs(own.value_counts(normalize=True) - real.value_counts(normalize=True)).sum() / 2)
        return float(stats.ks_2samp(own, real, method="asymp").statistic)

    return 100 * float(np.mean([distance(made[c], train[c]) for c in train]))


def nearer(made: Table, train: Table, fresh: Table) -> float:
    """The share of made-up rows that are nearer to a training row than to any of as many fresh ones."""
    count, points = min(len(train), len(fresh)), spread_out(made[:3000], train)
    seen, unseen = (
        NearestNeighbors(n_neighbors=1).fit(spread_out(rows[:count], train)).kneighbors(points)[0]
        for rows in (train, fresh)
    )
    return float(np.mean((seen < unseen) + 0.5 * (seen == unseen)))


def loss(train: Table, test: Table, target: str, predictors: tuple[Any, Any] = BOOSTING) -> float:
    """Log loss for a category, and otherwise the root mean squared error in standard deviations."""
    truth, new = test[target], test.drop(columns=target)
    model = predictors[not is_category(truth)](random_state=0).fit(train.drop(columns=target), train[target])
    if not is_category(truth):
        return float(np.sqrt(np.mean((truth - model.predict(new)) ** 2)) / truth.std())
    chances = Table(model.predict_proba(new), columns=model.classes_).reindex(
        columns=truth.cat.categories, fill_value=0
    )
    return float(-np.log(np.maximum(chances.to_numpy()[np.arange(len(truth)), truth.cat.codes], 1e-6)).mean())


def synthesize(table: Table, target: str) -> Iterator[Row]:
    train, test = halves(table)
    for name, method in {"trees": sequential_trees, "realbm": realbm.synthesize}.items():
        made, seconds = timed(method, train, random_state=0)
        figures = {
            "detection": detection(made, test),
            "shape": shape(made, train),
            "nearer": nearer(made, train, test),
        }
        yield {"method": name, **figures, "loss": loss(made, test, target), "seconds": seconds}


def forest_fill(holed: Table, random_state: int) -> Table:
    """Chained extra trees, as in missForest (Stekhoven and Bühlmann 2012)."""
    filled = holed.fillna(
        {c: holed[c].mode()[0] if is_category(holed[c]) else holed[c].mean() for c in holed}
    )
    for name in list(holed) * 3:
        gaps, others = holed[name].isna().to_numpy(), filled.drop(columns=name)
        x, kind = (
            spread_out(others, others),
            ExtraTreesClassifier if is_category(holed[name]) else ExtraTreesRegressor,
        )
        forest = kind(50, min_samples_leaf=3, max_features=0.5, random_state=random_state, n_jobs=-1)
        filled.loc[gaps, name] = forest.fit(x[~gaps], holed[name][~gaps]).predict(x[gaps])
    return filled


def impute(table: Table, target: str) -> Iterator[Row]:
    table = table[:5000].astype({c: float for c in table if not is_category(table[c])})
    gaps, words = (
        np.random.default_rng(0).random(table.shape) < 0.2,
        np.array([is_category(table[c]) for c in table]),
    )
    for name, method in {"forest": forest_fill, "realbm": realbm.impute}.items():
        filled, seconds = timed(method, table.mask(gaps), random_state=0)
        miss = (codes(filled) - codes(table)) / (codes(table).std(0) + 1e-9)
        rmse, wrong = np.sqrt(np.mean(miss[gaps & ~words] ** 2)), np.mean(miss[gaps & words] != 0)
        yield {"method": name, "rmse": float(rmse), "wrong": float(wrong), "seconds": seconds}


def predict(table: Table, target: str) -> Iterator[Row]:
    for name, predictors in {"boosting": BOOSTING, "realbm": (realbm.Classifier, realbm.Regressor)}.items():
        found, seconds = timed(loss, *halves(table), target, predictors)
        yield {"method": name, "loss": found, "seconds": seconds}


def growth(adult: Table) -> Iterator[Row]:
    """The commands' cost, on Adult's rows drawn again with noise, and with 5% of the ages missing."""
    rng = np.random.default_rng(0)
    for count in (50_000, 500_000):
        rows = adult.sample(count, replace=True, random_state=0)
        rows = rows.assign(fnlwgt=rows["fnlwgt"] + rng.integers(5000, size=count))
        with tempfile.TemporaryDirectory() as folder:
            data, model, out = (Path(folder, name) for name in ("data.csv", "model", "out.csv"))
            rows.assign(age=rows["age"].mask(rng.random(count) < 0.05)).to_csv(data, index=False)
            for line in (
                ["synthesize", data, "-o", out],
                ["impute", data, "-o", out],
                ["fit", data, "--target", "income", "-o", model],
                ["predict", model, data, "-o", out],
            ):
                yield dict(
                    zip(["rows", "command", "CPU s", "MB"], [count, line[0], *usage(*line)], strict=True)
                )


def main() -> None:
    jobs = {job.__name__: job for job in (synthesize, impute, predict)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=[*jobs, "growth"], default=[*jobs, "growth"])
    arguments = parser.parse_args()
    tables = {name: read(arguments.data / f"{name}.csv") for name in TARGETS}
    for job in arguments.only:
        print(f"\n## {job}\n")
        each = ({"table": name, **row} for name in tables for row in jobs[job](tables[name], TARGETS[name]))
        print_table(growth(tables["adult"]) if job == "growth" else each)


if __name__ == "__main__":
    main()
