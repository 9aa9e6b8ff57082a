"""Frames with categories, booleans and dates, through every job."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import realbm

SHARES = {"ash": 0.5, "elm": 0.3, "oak": 0.2}
HEIGHTS = {"ash": 10.0, "elm": 12.0, "oak": 14.0}
TALL = {"ash": 0.1, "elm": 0.5, "oak": 0.8}


def trees(count, seed):
    rng = np.random.default_rng(seed)
    kind = pd.Series(rng.choice(list(SHARES), count, p=list(SHARES.values())))
    height = kind.map(HEIGHTS) + rng.normal(size=count)
    return pd.DataFrame({"kind": kind, "height": height, "old": rng.random(count) < kind.map(TALL)})


def joint(rows):
    """Each kind's true density with the rows' other cells."""
    normal = {
        kind: np.exp(-0.5 * (rows["height"] - mean) ** 2) / np.sqrt(2 * np.pi)
        for kind, mean in HEIGHTS.items()
    }
    return np.column_stack(
        [SHARES[k] * normal[k] * np.where(rows["old"], TALL[k], 1 - TALL[k]) for k in SHARES]
    )


def truth(rows):
    return np.log(joint(rows)[np.arange(len(rows)), rows["kind"].map(list(SHARES).index)])


#: A fit of ten parameters to 3,000 rows loses 0.002 nats by chance. The rest is for training and log Z.
LOSS = 0.06


@pytest.fixture(scope="module")
def model():
    return realbm.MeanCovarianceRBM(n_updates=800, random_state=0).fit(trees(3000, 0))


def test_each_kind_learns_the_true_density(estimator_class):
    fitted, fresh = estimator_class(n_updates=800, random_state=0).fit(trees(3000, 0)), trees(3000, 1)
    assert abs(fitted.score(fresh) - truth(fresh).mean()) < LOSS + fitted.log_z_error_


def by_chunks(rows):
    fitted = realbm.GaussianRBM(random_state=0)
    for first in range(0, len(rows), 1000):
        fitted.partial_fit(rows[first : first + 1000])
    return fitted


@pytest.mark.parametrize(
    "fit",
    [
        by_chunks,
        lambda rows: realbm.GaussianRBM(n_updates=800, random_state=0).fit(
            dd.from_pandas(rows, npartitions=3)
        ),
        lambda rows: realbm.Mixture(realbm.GaussianRBM(n_updates=600), 2, random_state=0).fit(rows),
        lambda rows: realbm.Mixture(realbm.GaussianRBM(n_updates=600), 2, random_state=0).fit(
            dd.from_pandas(rows, npartitions=3)
        ),
        lambda rows: realbm.ByCategory(realbm.GaussianRBM(n_updates=600, random_state=0), by="kind").fit(
            rows
        ),
    ],
    ids=["stream", "dask", "mixture", "dask mixture", "by"],
)
def test_streams_dask_and_mixtures_learn_it_too(fit):
    fitted, fresh = fit(trees(7000, 0)), trees(3000, 1)
    assert abs(fitted.score(fresh) - truth(fresh).mean()) < 2 * LOSS
    assert set(fitted.sample(200, random_state=0)["kind"]) == set(SHARES)


def test_a_saved_model_keeps_its_levels(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, fresh = realbm.load(tmp_path / "model"), trees(50, 1)
    assert_array_equal(loaded.score_samples(fresh.astype({"kind": "category"})), model.score_samples(fresh))
    pd.testing.assert_frame_equal(loaded.sample(50, random_state=0), model.sample(50, random_state=0))


def test_p_values_are_calibrated_and_a_wrong_level_is_explained(model):
    fresh = trees(4000, 2)
    # The 300 held-out rows set the error.
    assert abs((model.p_values(fresh) < 0.1).mean() - 0.1) < 4 * np.sqrt(0.09 / 300)
    odd = pd.DataFrame({"kind": ["birch"], "height": [9.0], "old": [False]})
    with pytest.warns(realbm.ModelWarning, match="birch"):
        assert model.p_values(odd)[0] < 0.01
    with pytest.warns(realbm.ModelWarning, match="birch"):
        [[cause]] = model.explain(odd)
    assert (cause.column, cause.expected) == ("kind", "ash")


def test_the_density_of_a_target_and_conditions_on_levels(model):
    fresh = trees(2000, 3)
    wanted = truth(fresh) - np.log(joint(fresh).sum(axis=1))
    assert abs(model.score_samples(fresh, target="kind").mean() - wanted.mean()) < 0.03
    made = model.sample(500, random_state=0, given={"kind": ["elm", "oak"], "height": (11, 13), "old": True})
    assert set(made["kind"]) == {"elm", "oak"}
    assert made["height"].between(11, 13).all()
    assert made["old"].all()
    with pytest.raises(ValueError, match="pine"):
        model.sample(given={"kind": "pine"})


def test_one_step_imputation_gives_the_likeliest_level_in_the_frames_own_types():
    whole = trees(2000, 4).astype({"kind": "category"})
    holed = whole.assign(kind=whole["kind"].mask(np.arange(2000) % 4 == 0))
    filled = realbm.impute(holed, random_state=0, model=realbm.MeanCovarianceRBM(n_updates=600))
    pd.testing.assert_frame_equal(filled[holed["kind"].notna()], whole[holed["kind"].notna()])
    assert (filled["kind"].cat.codes == joint(whole).argmax(axis=1))[::4].mean() > 0.9


def test_a_frame_of_text_alone_has_chances_that_add_up_to_one():
    rows = trees(1500, 0).assign(old=lambda rows: rows["old"].map({True: "old", False: "young"}))[
        ["kind", "old"]
    ]
    fitted, every = (
        realbm.MeanCovarianceRBM(n_updates=500, random_state=0).fit(rows),
        rows.value_counts(normalize=True),
    )
    chances = np.exp(fitted.score_samples(every.index.to_frame(index=False)))
    assert_allclose(chances, every, atol=4 * np.sqrt(0.25 / 1500))
    assert abs(chances.sum() - 1) < 0.03 + fitted.log_z_error_


def test_an_arrays_columns_are_numbers_unless_they_are_named():
    rows = trees(500, 0)[["height", "old"]].to_numpy(float)
    plain, named = (realbm.GaussianRBM(n_updates=20, categories=each).fit(rows) for each in ("auto", [1]))
    assert "level_counts" not in plain.params_
    assert named.params_["level_counts"].tolist() == [2]


def test_rare_levels_are_pooled_and_too_many_are_refused():
    rows = trees(6000, 0)
    rows.loc[:29, "kind"] = [f"rare{number}" for number in range(30)]
    made = realbm.GaussianRBM(n_updates=50, random_state=0).fit(rows).sample(3000, random_state=0)
    assert set(made["kind"]) == {*SHARES, "(other)"}
    with pytest.raises(ValueError, match=r"kind.*over 1000 levels"):
        realbm.GaussianRBM().fit(rows.assign(kind=[f"k{number % 1001}" for number in range(6000)]))


def test_a_classifier_gives_the_true_chances_with_missing_cells_too():
    rows, fresh = trees(3000, 0), trees(500, 1)
    fitted = realbm.Classifier(realbm.MeanCovarianceRBM(n_updates=800), random_state=0)
    fitted.fit(rows[["height", "old"]], rows["kind"])
    wanted = joint(fresh) / joint(fresh).sum(axis=1, keepdims=True)
    assert np.abs(fitted.predict_proba(fresh) - wanted).mean() < 0.025
    given_old = np.array([SHARES[kind] * TALL[kind] for kind in SHARES])
    found = fitted.predict_proba(pd.DataFrame({"height": [np.nan], "old": [True]}))[0]
    assert_allclose(found, given_old / given_old.sum(), atol=0.06)


def test_a_regressors_quantiles_cover():
    rows, fresh = trees(3000, 0), trees(2000, 1)
    fitted = realbm.Regressor(realbm.MeanCovarianceRBM(n_updates=800), random_state=0)
    fitted.fit(rows[["kind", "old"]], rows["height"])
    means, deviations = fitted.predict(fresh, return_std=True)
    assert np.abs(means - fresh["kind"].map(HEIGHTS)).max() < 0.35
    assert abs(deviations.mean() - 1) < 0.08
    below = (fresh[["height"]].to_numpy() < fitted.predict_quantiles(fresh, [0.1, 0.9])).mean(axis=0)
    assert_allclose(below, [0.1, 0.9], atol=4 * np.sqrt(0.09 / 2000 + 0.09 / 3000))


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_filled_integers_keep_their_type_and_their_digits(convert):
    large = pd.array([2**60 + 2**20 * (row * 37 % 100) + 1 if row else None for row in range(100)], "Int64")
    table = convert(trees(100, 0).assign(large=large))
    filled = realbm.impute(table, random_state=0, model=realbm.GaussianRBM(n_updates=20))["large"]
    assert filled.dtype == table["large"].dtype
    assert filled.to_list()[1:] == list(large[1:])
    assert filled[0] > 2**59
