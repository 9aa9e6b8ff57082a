"""Missing values, anomalies and categories."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import realbm


@pytest.fixture(scope="module")
def holed():
    """b is a plus a little noise, and c is unrelated. A fifth of the cells are missing."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 3)) @ [[1, 1, 0], [0, 0.2, 0], [0, 0, 1]]
    return pd.DataFrame(np.where(rng.random(rows.shape) < 0.2, np.nan, rows), columns=["a", "b", "c"])


@pytest.fixture(scope="module")
def model(holed):
    return realbm.GaussianRBM(3, n_updates=200, random_state=0).fit(holed)


def test_impute_keeps_a_frames_index_order_and_other_columns(model):
    frame = pd.DataFrame(
        {"note": ["x", None], "c": [1, 2], "b": [np.nan, 0.5], "a": [1.0, 0.4]}, index=[7, 7]
    )
    filled, deviations = model.impute(frame, return_std=True)
    pd.testing.assert_frame_equal(filled.drop(columns="b"), frame.drop(columns="b"))
    assert_allclose(filled["b"], [1.0, 0.5], atol=0.1)
    assert_allclose(deviations, [[0, 0.2, 0], [0, 0, 0]], atol=0.06)
    assert frame["b"].isna().sum() == 1
    polars = model.impute(pl.DataFrame({"c": [1, 2], "b": [None, 0.5], "a": [1.0, 0.4]}))
    assert (polars.columns, polars["b"].to_list()) == (["c", "b", "a"], filled["b"].to_list())


def test_draws_follow_what_is_given(model):
    copies = model.impute_draws(np.array([[1.0, np.nan, 0.0]]), 300, random_state=1)
    for drawn in (pd.concat(copies), model.sample(300, given={"a": 1.0}), model.sample(300, given={0: 1})):
        assert (drawn["a"] == 1).all()
        assert_allclose([drawn["b"].mean(), drawn["b"].std()], [1.0, 0.2], atol=0.1)
    for given, message in [({"z": 1}, "'z'"), ({"a": np.inf}, "finite"), ([1.0], "3 entries")]:
        with pytest.raises(ValueError, match=message):
            model.sample(given=given)
    with pytest.raises(ValueError, match="n_draws"):
        model.impute_draws(copies[0], 0)


def test_an_odd_cell_is_found_and_named(model):
    rows = np.array([[0.5, 0.5, 0.0], [0.5, np.nan, 9.0]])
    assert model.p_values(rows)[0] > 0.3
    assert model.p_values(rows)[1] < 1e-3
    ordinary, (cause,) = model.explain(rows)
    assert (ordinary, cause.column, cause.value) == ([], "c", 9.0)
    assert abs(cause.expected) < 0.3


def test_partial_fit_takes_gaps(holed, quick):
    for start in range(0, 60, 6):
        quick.partial_fit(holed[start : start + 6].assign(**({"c": np.nan} if start == 6 else {})))
    assert np.isfinite(quick.score_samples(holed[:20])).all()


def test_the_wrappers_work_in_pipelines(holed):
    small = realbm.GaussianRBM(3, n_updates=100, random_state=0)
    rows = holed[holed["b"].notna()]
    pipeline = make_pipeline(realbm.Imputer(small), LinearRegression()).set_output(transform="pandas")
    assert pipeline.fit(rows, rows["b"]).score(rows, rows["b"]) > 0.99
    detector = realbm.OutlierDetector(small, alpha=0.1).fit(holed[:400])
    assert 0.03 < (detector.predict(holed[400:]) == -1).mean() < 0.2
    assert not hasattr(small, "n_features_in_")


TINY = realbm.GaussianRBM(2, n_updates=5, n_chains=32, batch_size=16, estimate_log_z=False)


@estimator_checks.parametrize_with_checks([realbm.Imputer(TINY), realbm.OutlierDetector(TINY, alpha=0.2)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("backend", [pd, pl])
def test_categories_are_carried_inferred_and_saved(backend, tmp_path):
    sizes = np.random.default_rng(0).normal(size=200) + [0, 9] * 100
    frame = backend.DataFrame({"grade": [None, *[2, 1] * 99, 2], "size": sizes})
    both = realbm.ByCategory(realbm.GaussianRBM(2, n_updates=50, random_state=0), by="grade").fit(frame)
    assert (both.categories_, list(both.shares_), len(both.models_)) == ([1, 2], [0.5, 0.5], 2)
    assert list(both.sample(3, given={"size": 9.5})["grade"]) == [2, 2, 2]
    assert_allclose(both.sample(200, given={"grade": 2})["size"].mean(), 9, atol=0.5)
    both.save(tmp_path / "model")
    for twin in (both, realbm.load(tmp_path / "model"), pickle.loads(pickle.dumps(both))):
        assert list(twin.impute(frame)["grade"]) == [1, 2] * 100
        assert_array_equal(twin.p_values(frame), both.p_values(frame))
    with pytest.raises(ValueError, match='"3" is none of the categories'):
        both.score_samples(backend.DataFrame({"grade": [3], "size": [0.0]}))


def test_a_slipped_decimal_point_does_not_make_the_filled_cells_wild():
    rng = np.random.default_rng(0)
    rows = 10 + rng.normal(size=(2000, 1)) + 0.2 * rng.normal(size=(2000, 3))
    model = realbm.MeanCovarianceRBM(n_updates=500, random_state=0).fit(rows)
    with pytest.warns(realbm.ModelWarning, match="row index 0, column index 1: .* contradict"):
        slipped, far_out = model.impute([[11, 110, np.nan], [17, 17, np.nan]])
    assert slipped[1] == 110
    assert abs(slipped[2] - 11) < 0.3
    assert abs(far_out[2] - 17) < 1


def test_a_wide_table_is_filled_nearly_as_well_as_by_its_true_gaussian():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(4, 80))
    covariance = loadings.T @ loadings + 0.25 * np.eye(80)
    rows = rng.multivariate_normal(np.zeros(80), covariance, 1500)
    missing = rng.random(rows.shape) < 0.1
    holed, best = np.where(missing, np.nan, rows), rows.copy()
    for row, gaps in zip(best, missing, strict=True):
        row[gaps] = covariance[gaps][:, ~gaps] @ np.linalg.solve(covariance[~gaps][:, ~gaps], row[~gaps])

    model = realbm.MeanCovarianceRBM(random_state=0).fit(holed[:1200])
    fresh = slice(1200, None)
    assert np.linalg.norm(model.impute(holed[fresh]) - rows[fresh]) < 1.025 * np.linalg.norm(
        (best - rows)[fresh]
    )
    # A share of 300 rows, against a level that 120 held-out rows set.
    assert abs(np.mean(model.p_values(holed[fresh]) < 0.2) - 0.2) < 4 * np.sqrt(0.16 * (1 / 300 + 1 / 120))
