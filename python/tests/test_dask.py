"""Dask, on a real cluster of two worker processes."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import realbm
from realbm import _dask

MEMORY_LIMIT = 600 * 2**20

pytestmark = [
    pytest.mark.usefixtures("client"),
    # Dask's own business: the sockets of a closing cluster.
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=MEMORY_LIMIT, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_parameter_search_runs_on_the_workers(client, quick, table):
    scoring = {"nats": lambda model, rows: model.score(rows), "process": lambda *_: os.getpid()}
    search = GridSearchCV(quick, {"n_components": [1, 2, 3]}, cv=2, scoring=scoring, refit="nats")
    local = clone(search).fit(table).cv_results_
    with joblib.parallel_config(backend="dask"):
        remote = search.set_params(n_jobs=-1).fit(table).cv_results_
    assert_array_equal(remote["mean_test_nats"], local["mean_test_nats"])
    assert {*remote["split0_test_process"], *remote["split1_test_process"]} <= {
        *client.run(os.getpid).values()
    }


def test_an_array_is_scored_and_transformed_by_block(quick, table):
    blocks = da.from_array(table, chunks=((150, 0, 250), (2, 1)))
    scores, features = quick.fit(table).score_samples(blocks), quick.transform(blocks)
    assert (scores.chunks, features.chunks) == (((150, 0, 250),), ((150, 0, 250), (5,)))
    expected = quick.score_samples(table), quick.transform(table)
    assert quick.score(blocks) == pytest.approx(expected[0].mean())
    # Results keep the model that they were asked of.
    quick.fit(table + 1)
    assert_array_equal(scores.compute(), expected[0], strict=True)
    assert_array_equal(features.compute(), expected[1], strict=True)


def test_nothing_is_read_until_it_is_computed(quick, table):
    unreadable = da.from_delayed(dask.delayed(np.load)("no such file"), (5, 3), float)
    blocks = da.concatenate([da.from_array(table), unreadable])
    scores, features = quick.fit(table).score_samples(blocks), quick.transform(blocks)
    assert_array_equal(scores[:400].compute(), quick.score_samples(table))
    with pytest.raises(FileNotFoundError):
        features.compute()


def test_a_frame_keeps_its_index_and_is_matched_by_name(quick, table):
    frame = pd.DataFrame(table, columns=["a", "b", "c"], index=np.arange(400) * 2)
    quick.set_output(transform="pandas").fit(dd.from_pandas(frame, npartitions=3))
    assert quick.score(frame) == clone(quick).fit(frame).score(frame)
    assert list(quick.sample(2).columns) == ["a", "b", "c"]
    parts = dd.from_pandas(frame[["c", "a", "b"]].assign(note="text"), npartitions=3)
    expected = pd.Series(quick.score_samples(frame), frame.index, name="log_density")
    pd.testing.assert_series_equal(quick.score_samples(parts).compute(), expected)
    pd.testing.assert_frame_equal(quick.transform(parts).compute(), quick.transform(frame))


def test_a_bad_cell_is_placed_in_its_block(quick, table):
    bad = table.copy()
    bad[205, 1] = np.inf
    with pytest.raises(ValueError, match="X, block index 2, row index 5, column index 1"):
        quick.fit(da.from_array(bad, chunks=(100, 3)))


def test_sorted_blocks_train_as_well_as_rows_in_memory(two_scales, monkeypatch):
    rows, test = two_scales(8000, 0, ordered=True), two_scales(4000, 1)
    model = realbm.MPoT(n_updates=1000, random_state=0)
    expected = clone(model).fit(rows).score(test)
    monkeypatch.setattr(_dask, "BATCH_CELLS", rows.size // 4)
    assert model.fit(da.from_array(rows, chunks=(1000, 3))).score(test) > expected - 0.05


def test_batches_share_out_every_row_once_and_mix_the_blocks(monkeypatch):
    monkeypatch.setattr(_dask, "BATCH_CELLS", 250)
    blocks = _dask.Blocks(da.arange(1000, chunks=100)[:, None], 0, None, None, _dask.Types())
    batches = [blocks.batch(index).values.ravel() for index in range(4)]
    assert_array_equal(np.sort(np.concatenate(batches)), np.arange(1000))
    assert all(np.bincount(batch // 100).tolist() == [25] * 10 for batch in batches)


def test_a_fit_on_more_than_a_worker_can_hold(client):
    def block(index):
        # The later half of the rows is five times as loud.
        return np.random.default_rng(index).normal(scale=1 if index < 20 else 5, size=(250_000, 8))

    blocks = da.concatenate([da.from_delayed(dask.delayed(block)(i), (250_000, 8), float) for i in range(40)])
    assert blocks.nbytes > MEMORY_LIMIT
    workers = client.run(os.getpid)
    # The budget uses a little more than one batch's rows, so two batches are read.
    model = realbm.MPoT(4, n_cov=16, n_updates=2100, batch_size=512, random_state=0).fit(blocks)
    assert client.run(os.getpid) == workers, "a worker ran out of memory and was replaced"
    result = model.evaluate(np.r_[block(39)[:2000], block(0)[:2000]])
    assert result["log_likelihood"] > result["gaussian_log_likelihood"] + 1


def test_an_outlier_detector_never_collects_a_frame(table, quick, monkeypatch):
    frame = dd.from_pandas(pd.DataFrame(table, columns=list("abc")), npartitions=4)
    compute, sizes = dd.DataFrame.compute, []

    def watched(self, **options):
        sizes.append(len(result := compute(self, **options)))
        return result

    monkeypatch.setattr(dd.DataFrame, "compute", watched)
    detector = realbm.OutlierDetector(quick).fit(frame)
    assert max(sizes, default=0) < len(table)
    assert detector.predict(pd.DataFrame([[50.0, -900, 9]], columns=list("abc"))) == -1
