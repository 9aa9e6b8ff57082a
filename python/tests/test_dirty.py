"""Outliers among the rows that are fitted, multiple imputation, and what a file or pickle gives away."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import realbm

BRIEF = realbm.MeanCovarianceRBM(n_updates=300)


@pytest.fixture(scope="module")
def dirty():
    rows = np.random.default_rng(0).normal(size=(600, 3))
    rows[:12, 1] += 9
    return rows


def test_a_detector_finds_the_outliers_that_it_was_fitted_to_and_keeps_no_row(dirty):
    detector = realbm.OutlierDetector(BRIEF, random_state=0)
    flags = detector.fit_predict(dirty)
    assert (flags[:12] == -1).all()
    assert (flags[12:] == -1).mean() < 0.025
    state = pickle.dumps(detector)
    assert_array_equal(pickle.loads(state).predict(dirty), flags)
    assert not any(x.tobytes() in state or repr(float(x)).encode() in state for x in dirty.ravel())


@pytest.mark.parametrize("library", [pd, pl])
def test_outliers_come_as_a_frame_like_the_table(dirty, library):
    frame = library.DataFrame(dict(zip("abc", dirty.T, strict=True)) | {"kind": ["x", "y"] * 300})
    if library is pd:
        frame.index += 100
    found = realbm.outliers(frame, random_state=0, model=BRIEF)
    assert type(found) is type(frame)
    assert list(found.columns) == ["p_value", "outlier", "cause"]
    assert all(cause.startswith("b is ") for cause in list(found["cause"])[:12])
    assert library is pl or found.index.equals(frame.index)


def mostly_missing(seed):
    rng = np.random.default_rng(seed)
    rows = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], size=120)
    rows[rng.random(120) < 0.6, 1] = np.nan
    return rows


def pooled_mean(tables):
    return realbm.pool([t[:, 1].mean() for t in tables], [t[:, 1].var(ddof=1) / len(t) for t in tables])


def test_the_pooled_error_is_that_of_the_known_cells():
    ratios = []
    for seed in range(6):
        rows = mostly_missing(seed)
        tables, known = realbm.multiple_impute(rows, 20, random_state=seed), ~np.isnan(rows[:, 1])
        assert all((table[known] == rows[known]).all() and np.isfinite(table).all() for table in tables)
        x, y = rows[known].T
        explained = np.corrcoef(x, y)[0, 1] ** 2
        exact = y.var(ddof=1) * ((1 - explained) / len(y) + explained / 120)
        ratios.append(pooled_mean(tables).standard_error / np.sqrt(exact))
    # Each ratio has a standard deviation of 0.09. Draws from one fit give 0.8.
    assert abs(np.mean(ratios) - 1) < 0.12


@pytest.mark.slow
def test_pooled_intervals_cover():
    each = (pooled_mean(realbm.multiple_impute(mostly_missing(seed), 20, seed)) for seed in range(200))
    assert 0.91 <= np.mean([low < 0 < high for *_, (low, high) in each]) <= 0.98


def test_frames_with_categories_are_imputed_many_times():
    table = realbm.example_table()
    first, second = realbm.multiple_impute(table, 2, 0, model=realbm.Mixture(BRIEF, n_parts=2))
    assert not first.isna().any().any()
    assert not first.equals(second)
    assert first.mask(table.isna()).equals(table)


def test_pool_follows_rubins_rules():
    found = realbm.pool([1, 2, 3], [1, 1, 1])
    freedom = 2 * (1 + 3 / 4) ** 2
    assert_allclose(found[:3], [2, np.sqrt(7 / 3), freedom])
    assert_allclose(found.interval, stats.t.interval(0.95, freedom, 2, np.sqrt(7 / 3)))
    both = realbm.pool([[1, 5], [2, 5], [3, 5]], [[1, 4]] * 3)
    assert_allclose(both.interval[1], [found.interval[1], 5 + 2 * stats.norm.ppf(0.975)])
    assert realbm.pool([5, 5], [4, 4], complete_df=7).degrees_of_freedom == pytest.approx(5.6)
    for estimates, variances, cause in [
        ([1], [1], "2 tables"),
        ([1, 2], [1], "shape"),
        ([1, 2], [1, -1], "0 or more"),
    ]:
        with pytest.raises(ValueError, match=cause):
            realbm.pool(estimates, variances)
