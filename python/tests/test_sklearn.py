"""The estimators inside scikit-learn's own machinery."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import realbm

SMALL = {"n_components": 2, "n_updates": 5, "n_chains": 32, "batch_size": 16}
CHECKED = [
    realbm.GaussianRBM(**SMALL),
    realbm.MeanCovarianceRBM(n_cov=2, n_factors=2, **SMALL),
    realbm.MPoT(n_cov=2, n_factors=2, estimate_log_z=False, **SMALL),
    realbm.SpikeSlabRBM(**SMALL),
    realbm.Mixture(realbm.GaussianRBM(**SMALL)),
    # These have to predict well, too.
    realbm.Classifier(realbm.GaussianRBM(n_updates=300, estimate_log_z=False)),
    realbm.Regressor(realbm.GaussianRBM(n_updates=300, estimate_log_z=False)),
]


# No check is expected to fail.
@estimator_checks.parametrize_with_checks(CHECKED)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_checks_that_check_estimator_leaves_out(check):
    check("GaussianRBM", CHECKED[0])


def test_features_make_a_ring_linearly_separable():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    angles = rng.uniform(0, 2 * np.pi, size=600)
    rows = np.c_[np.cos(angles), np.sin(angles)] * (0.3 + 2 * labels[:, None]) + rng.normal(0, 0.1, (600, 2))
    features = realbm.MPoT(n_updates=200, estimate_log_z=False, random_state=0)
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression()).fit(rows[:400], labels[:400])
    assert pipeline.score(rows[400:], labels[400:]) > 0.95
    assert LogisticRegression().fit(rows[:400], labels[:400]).score(rows[400:], labels[400:]) < 0.75


def test_grid_search_prefers_the_trained_model(clusters):
    search = GridSearchCV(realbm.GaussianRBM(4, random_state=0), {"n_updates": [1, 600]}, cv=2)
    assert search.fit(clusters(600, 0)).best_params_ == {"n_updates": 600}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_scores_the_same(fitted, table, duplicate):
    assert_array_equal(duplicate(fitted).score_samples(table), fitted.score_samples(table))


def test_a_clone_is_unfitted_and_refits_the_same_on_any_threads(fitted, table):
    twin = clone(fitted)
    with pytest.raises(NotFittedError):
        twin.score_samples(table)
    assert not hasattr(twin, "log_z_")
    twin.set_params(n_jobs=3).fit(table)
    assert_array_equal(twin.score_samples(table), fitted.score_samples(table))


@pytest.mark.parametrize(("library", "frame"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output(quick, table, library, frame):
    features = quick.set_output(transform=library).fit_transform(table)
    assert isinstance(features, frame)
    assert list(features.columns) == [f"meancovariancerbm{unit}" for unit in range(5)]


def test_every_constructor_argument_reaches_the_library_and_the_docstring(estimator_class, table, tmp_path):
    chosen = {
        "n_components": 3,
        "form": "book",
        "n_updates": 7,
        "max_time": 100.0,
        "batch_size": 24,
        "n_chains": 64,
        "n_steps": 3,
        "learning_rate": 0.003,
        "method": "cd",
        "sampler": "hmc",
        "n_leapfrog": 4,
        "early_stopping": False,
        "validation_fraction": 0.3,
        "estimate_log_z": False,
        "legal": {"0": "-9..9,whole"},
        "categories": "none",
        "layout": "table",
        "target": "1",
        "random_state": 11,
        "n_cov": 5,
        "n_factors": 5,
        "precision": "shared",
        "self_term": True,
        "warm_start": False,
        "n_jobs": -1,
        "verbose": 0,
    }
    arguments = {name: chosen[name] for name in inspect.signature(estimator_class).parameters}
    estimator_class(**arguments).fit(table).save(tmp_path / "model")
    assert realbm.load(tmp_path / "model").get_params() == arguments
    assert [name for name in arguments if name not in estimator_class.__doc__] == []


@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        ("n_components", 0, "from 1 to"),
        ("n_components", -1, "a positive whole number, not -1"),
        ("n_components", 2.5, "a positive whole number, not 2.5"),
        ("n_components", True, "a positive whole number, not True"),
        ("n_updates", "many", "a positive whole number, not 'many'"),
        ("learning_rate", float("nan"), "a finite number, not nan"),
        ("max_time", -1, "a positive number"),
        ("sampler", "nuts", "one of 'auto', 'gibbs'"),
        ("form", None, "a string, not None"),
        ("early_stopping", "no", "True or False"),
        ("n_jobs", 0, "None or a whole number"),
        ("random_state", -1, "None, a whole number"),
    ],
)
def test_a_bad_argument_is_named(quick, table, argument, value, message):
    with pytest.raises(ValueError, match=f"^{argument} must be {message}"):
        quick.set_params(**{argument: value}).fit(table)


def test_numpy_scalars_are_good_arguments(quick, table):
    expected = clone(quick).set_params(learning_rate=0.5**7, early_stopping=False).fit(table).score(table)
    quick.set_params(
        n_updates=np.int32(30),
        learning_rate=np.float32(0.5**7),
        early_stopping=np.False_,
        random_state=np.int64(0),
    )
    assert quick.fit(table).score(table) == expected


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_the_fit_and_moves_on(quick, table, generator):
    first = quick.set_params(random_state=generator(5)).fit(table).score(table)
    assert quick.fit(table).score(table) != first
    assert quick.set_params(random_state=generator(5)).fit(table).score(table) == first
