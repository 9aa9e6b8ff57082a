"""Every kind of frame is matched to a model by its labels, and large Parquet files cost only what is used."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import realbm

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)) + np.array([0, 9, 30]), columns=list("abc"))
GAPPY = ROWS.mask(np.eye(60, 3, dtype=bool))
LAZY = {
    "dask": lambda frame: dd.from_pandas(frame, npartitions=2),
    "polars": lambda frame: pl.from_pandas(frame).lazy(),
}


@pytest.fixture(params=LAZY)
def lazy(request):
    return LAZY[request.param]


def test_a_lazy_frame_is_matched_by_name_in_every_call(quick, lazy):
    quick.fit(ROWS)
    turned = lazy(GAPPY[["c", "a", "b"]])
    assert_array_equal(quick.p_values(turned), quick.p_values(GAPPY))
    assert quick.evaluate(turned) == quick.evaluate(GAPPY)
    assert quick.explain(turned) == quick.explain(GAPPY)
    assert_array_equal(quick.impute(turned)[["a", "b", "c"]], quick.impute(GAPPY))
    assert_array_equal(quick.impute_draws(turned, 1)[0][["a", "b", "c"]], quick.impute_draws(GAPPY, 1)[0])
    expected = clone(quick).fit(ROWS).partial_fit(GAPPY).score(ROWS)
    assert quick.partial_fit(turned).score(ROWS) == expected


def test_a_polars_lazy_frame_is_fitted_as_an_eager_one(quick):
    eager = pl.from_pandas(GAPPY.assign(g=["x", "y"] * 30))
    for model in (
        quick,
        clone(quick).set_params(categories=["g"]),
        realbm.ByCategory(quick, by="g"),
        realbm.OutlierDetector(quick),
    ):
        expected = clone(model).fit(eager).score_samples(eager)
        assert_array_equal(clone(model).fit(eager.lazy()).score_samples(eager.lazy()), expected)
    for job in (realbm.impute, realbm.synthesize):
        assert job(eager.lazy(), model=quick).equals(job(eager, model=quick))
    assert realbm.Imputer(quick).fit_transform(eager.lazy()).equals(realbm.impute(eager, model=quick))
    target = ROWS["a"].to_numpy()
    expected = realbm.Regressor(quick).fit(eager, target).predict(eager)
    assert_array_equal(realbm.Regressor(quick).fit(eager.lazy(), target).predict(eager.lazy()), expected)


def test_the_first_chunks_of_a_stream_may_differ_in_order(quick):
    frame = ROWS.assign(g=["x", "y"] * 30)
    expected = clone(quick).partial_fit(frame[:30]).partial_fit(frame[30:]).score(frame)
    assert quick.partial_fit(frame[:30]).partial_fit(frame.iloc[30:, ::-1]).score(frame) == expected


@pytest.mark.parametrize("form", [lambda frame: frame, pl.from_pandas, *LAZY.values()])
def test_a_row_that_is_given_is_matched_by_name(quick, form):
    row = pd.DataFrame({"c": [31.0], "b": [np.nan], "a": [0.5]})
    assert_array_equal(quick.fit(ROWS).sample(3, given=form(row)), quick.sample(3, given={"a": 0.5, "c": 31}))
    with pytest.raises(ValueError, match="given must have one row, not 60"):
        quick.sample(given=form(ROWS))


@pytest.mark.parametrize("labels", [[2, 0, 1], [0, 1, 2], [2010, 2015, 2019]])
@pytest.mark.parametrize("has_text", [False, True])
def test_integer_labels_are_names(quick, labels, has_text):
    frame = GAPPY.set_axis(labels, axis=1)
    if has_text:
        frame[7] = ["x", "y"] * 30
    turned, first = frame.iloc[:, ::-1], labels[0]
    assert_array_equal(quick.fit(frame).score_samples(turned), quick.score_samples(frame))
    pd.testing.assert_frame_equal(quick.impute(turned).iloc[:, ::-1], quick.impute(frame))
    for given in ({first: 0.5}, pd.Series({first: 0.5}), pd.DataFrame({first: [0.5]})):
        drawn = quick.sample(3, given=given)
        assert (drawn.iloc[:, 0] == 0.5).all()
    assert [int(label) for label in drawn.columns] == list(frame.columns)


@pytest.mark.parametrize("has_flags", [False, True])
def test_dask_blocks_with_integer_labels_are_matched_by_them(quick, has_flags):
    frame = ROWS.set_axis([0, 1, 2], axis=1)
    if has_flags:
        frame[3] = [True, False] * 30
    blocks = [frame[:30], frame.iloc[30:, ::-1]]
    quick.fit(dd.from_map(lambda block: block, blocks, meta=frame[:0], enforce_metadata=False))
    assert_allclose(quick.sample(500).iloc[:, :3].mean(), [0, 9, 30], atol=0.7)


def test_long_whole_numbers_are_never_called_constant(quick):
    long = 1_200_000_000_000_000_000 + np.arange(60)
    with pytest.warns(realbm.ModelWarning, match='floats do not keep: "x"'):
        assert list(quick.fit(ROWS.assign(x=long)).feature_names_in_) == list("abc")
    codes = long[0] + long % 2
    assert set(quick.fit(ROWS.assign(x=codes)).sample(50)["x"]) == set(codes)
    for data in (ROWS.assign(x=long), np.c_[long % 7, long]):
        with pytest.raises(ValueError, match=r"column ('x'|1): .* floats do not keep"):
            quick.set_params(categories="none").fit(data)


def run(line):
    return subprocess.run([sys.executable, "-m", "realbm", *line.split()]).returncode


@pytest.mark.usefixtures("scratch_folder")
def test_a_small_parquet_file_of_endless_rows_is_refused_at_once(capfd):
    block = pa.table({"a": np.zeros(10**7, np.int32)})
    with pq.ParquetWriter("t.parquet", block.schema) as writer:
        for _ in range(30):
            writer.write_table(block)
    assert run("fit t.parquet -o model") == 1
    assert "300000000 rows are over the limit of 268435456 cells" in capfd.readouterr().err


@pytest.mark.usefixtures("scratch_folder")
def test_only_the_parquet_columns_in_use_are_decoded(quick, capfd):
    table = pa.Table.from_pandas(ROWS.assign(note="unused", g=["None", "y"] * 30))
    pq.write_table(table, "t.parquet", compression="none", write_page_checksum=True, write_statistics=False)
    with open("t.parquet", "r+b") as file:
        file.seek(file.read().index(b"unused"))
        file.write(b"broken")
    quick.fit(ROWS).save("model")
    assert run("score model t.parquet -o scores.npy") == 0
    assert_allclose(np.load("scores.npy")[:, 0], quick.score_samples(ROWS))
    for flags in ("--ignore note", "--columns a,b --by g"):
        assert run(f"fit t.parquet -o other --kind grbm --updates 20 {flags}") == 0
        assert "None" in set(realbm.load("other").sample(40, random_state=0)["g"])
    assert run("score model t.parquet --keep note") == 1
    assert "checksum" in capfd.readouterr().err


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize("writer", ["pandas", "polars", "dask"])
def test_a_partitioned_folder_scores_as_its_frame(quick, writer):
    frame = ROWS.assign(g=np.repeat(["a&b", "x y"], 30), year=np.repeat([9, 10, 11, 12], 15))
    keys = ["g", "year"]
    if writer == "polars":
        pl.from_pandas(frame).write_parquet("parts", partition_by=keys)
    elif writer == "dask":
        dd.from_pandas(frame, npartitions=12).to_parquet("parts", partition_on=keys)
    else:
        frame.to_parquet("parts", partition_cols=keys)
    quick.fit(frame).save("model")
    assert run("score model parts -o scores.npy") == 0
    assert_allclose(np.load("scores.npy")[:, 0], quick.score_samples(frame))
