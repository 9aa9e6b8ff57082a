"""Frames and files are typed by the same rules, so both front ends give the same results."""

import datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import realbm

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)) + np.array([0, 9]), columns=["a", "b"])
LEVELS = {
    "floats": [1.0, 2.5],
    "float32": np.array([0.1, 2], np.float32),
    "booleans": [True, False],
    "decimals": [Decimal("1.50"), Decimal("20.00")],
    "dates": [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)],
    "times": pd.to_datetime(["2020-01-01 09:00:00.123456789", "2020-01-02 00:00:00.0"]),
    "zoned times": pd.to_datetime(["2020-01-01 09:00", "2020-01-02 09:00"]).tz_localize("Asia/Tokyo"),
    "words": ["None", "NA"],
}


def command_scores(model, frame, folder, ending):
    data, saved, scores = (str(folder / name) for name in (f"data.{ending}", "model", "scores.npy"))
    getattr(frame, f"to_{ending}")(data, index=False)
    model.save(saved)
    assert realbm._native.run_command(["realbm", "score", saved, data, "-o", scores]) == 0
    return np.load(scores)[:, 0]


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_booleans_score_the_same_from_a_file(quick, tmp_path, ending):
    frame = ROWS.assign(flag=pd.array([True, False, None] * 20, "boolean"))
    expected = quick.fit(frame).score_samples(frame)
    assert_allclose(command_scores(quick, frame, tmp_path, ending), expected)
    filled = quick.impute(frame)["flag"]
    assert filled.dtype == "boolean"
    assert filled.notna().all()


@pytest.mark.parametrize("ending", ["parquet", "csv"])
@pytest.mark.parametrize("kind", LEVELS)
def test_levels_fitted_in_python_are_found_in_a_file(quick, tmp_path, kind, ending):
    frame = ROWS.assign(g=pd.Series(LEVELS[kind]).repeat(30).reset_index(drop=True))
    both = realbm.ByCategory(quick, by="g").fit(frame)
    assert set(both.categories_) == set(frame["g"].to_list())
    assert_allclose(command_scores(both, frame, tmp_path, ending), both.score_samples(frame))
    assert_allclose(both.score_samples(pl.from_pandas(frame)), both.score_samples(frame))
    assert both.sample(1, given={"g": frame["g"][0]})["g"][0] == frame["g"][0]


@pytest.mark.parametrize("missing", [None, pd.NA, np.nan])
def test_every_kind_of_null_is_missing(quick, missing):
    quick.fit(ROWS)
    for known in ([], [9.5]):
        rows = ROWS[: len(known) + 1]
        expected = quick.score_samples(rows.assign(b=[np.nan, *known]))
        assert_array_equal(
            quick.score_samples(rows.assign(b=pd.Series([missing, *known], dtype=object))), expected
        )
    assert_array_equal(quick.score_samples(pl.DataFrame({"a": [ROWS["a"][0]], "b": [None]})), expected[:1])


def test_a_frame_of_big_endian_floats_is_read(quick):
    swapped = pd.DataFrame({name: ROWS[name].to_numpy().astype(">f8") for name in "ba"})
    assert_array_equal(quick.fit(ROWS).score_samples(swapped), quick.score_samples(ROWS))


def test_dask_blocks_are_matched_by_name(quick):
    def fitted(second):
        frame = dd.from_map(lambda block: block, [ROWS[:30], second], meta=ROWS[:0], enforce_metadata=False)
        return clone(quick).fit(frame).score_samples(ROWS)

    assert_array_equal(fitted(ROWS[30:][["b", "a"]]), fitted(ROWS[30:]))


def test_dask_files_are_matched_by_name(quick, tmp_path):
    ROWS[:30].to_csv(tmp_path / "1.csv", index=False)
    ROWS[30:][["b", "a"]].to_csv(tmp_path / "2.csv", index=False)
    assert_allclose(quick.fit(dd.read_csv(tmp_path / "*.csv")).sample(500).mean(), [0, 9], atol=0.7)
