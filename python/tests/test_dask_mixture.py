"""A mixture's fit on a real cluster."""

import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from numpy.testing import assert_array_equal
from sklearn.base import clone

import realbm
from realbm import _dask

MEMORY_LIMIT = 600 * 2**20

# Dask's own business: the sockets of a closing cluster.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=MEMORY_LIMIT, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def model():
    return realbm.Mixture(realbm.GaussianRBM(3, n_updates=3000), n_parts=4, random_state=0)


def stored(model):
    return pickle.dumps(model._model)


def ran_on(tasks, name):
    return [task["worker"] for task in tasks.data if str(task["key"]).startswith(name)]


@pytest.mark.parametrize("n_parts", [4, None])
def test_one_worker_and_several_give_the_same_model(client, model, two_groups, n_parts, monkeypatch):
    rows = two_groups(6000, 0)
    blocks = da.from_array(rows[rows[:, 0].argsort()], chunks=((2000, 0, 3000, 1000), 2))
    monkeypatch.setattr(_dask, "BATCH_CELLS", 4000)
    with dask.config.set(scheduler="synchronous"):
        alone = clone(model.set_params(n_parts=n_parts)).fit(blocks)
    monkeypatch.setattr(_dask.Blocks, "batch", lambda *_: pytest.fail("rows came to the client"))
    with get_task_stream(client) as tasks:
        model.fit(blocks)
    assert stored(model) == stored(alone)
    # Dask may put a few brief tasks on one worker, so only the four long parts must be spread.
    assert n_parts is None or len(set(ran_on(tasks, "train"))) == 2
    rounds = len(ran_on(tasks, "gather"))
    assert len(ran_on(tasks, "train")) > rounds
    # After the first round, each block with rows is dealt by a task of its own.
    assert len(ran_on(tasks, "deal")) == 3 * (rounds - 1) > 0
    test = two_groups(4000, 1)
    assert model.score(test) > clone(model).fit(rows).score(test) - 0.03
    assert_array_equal(model.predict_proba(da.from_array(test, chunks=(900, 2))), model.predict_proba(test))


class DieOnce(WorkerPlugin):
    """Kills its process as it starts the third task of this name, unless the file shows that one has died."""

    def __init__(self, task, record):
        self.task, self.record, self.count = task, record, 0

    def transition(self, key, start, finish, **_):
        self.count += finish == "executing" and str(key).startswith(self.task)
        if self.count == 3 and not self.record.exists():
            self.record.touch()
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("task", ["train", "deal"])
def test_a_worker_that_is_killed_changes_nothing(client, model, two_groups, tmp_path, task):
    blocks = da.from_array(two_groups(6000, 0), chunks=(1000, 2))
    unbroken, workers = stored(model.fit(blocks)), set(client.run(os.getpid).values())
    client.register_plugin(DieOnce(task, tmp_path / "died"), name="die")
    assert stored(model.fit(blocks)) == unbroken
    client.wait_for_workers(2)
    client.unregister_worker_plugin("die")
    assert (tmp_path / "died").exists()
    assert set(client.run(os.getpid).values()) != workers


@pytest.mark.usefixtures("client")
def test_frames_weights_warnings_and_warm_starts(model, two_groups):
    frame = pd.DataFrame(two_groups(3000, 0), columns=["a", "b"]).assign(c=1.0)
    weights = np.where(frame["a"] > 5, 9.0, 1.0) * (np.arange(3000) >= 1000)
    model.set_params(n_parts=2, model__n_updates=200, model__warm_start=True)
    with pytest.warns(realbm.ModelWarning, match="constant"):
        model.fit(dd.from_pandas(frame, npartitions=3), sample_weight=weights)
    assert model.predict_proba(frame[frame["a"] > 8])[:, 0].min() > 0.99
    assert model.weights_[0] == pytest.approx(0.75, abs=0.04)
    model.fit(dd.from_pandas(frame[["c", "b", "a"]], npartitions=2))
    assert model.predict_proba(frame[frame["a"] > 8])[:, 1].min() > 0.99
    assert list(model.sample(2).columns) == ["a", "b", "c"]


def test_a_fit_on_more_than_a_worker_can_hold(client):
    def block(index):
        # The last quarter of the rows lies apart.
        return np.random.default_rng(index).normal(loc=9 * (index >= 30), size=(250_000, 8))

    blocks = da.concatenate([da.from_delayed(dask.delayed(block)(i), (250_000, 8), float) for i in range(40)])
    assert blocks.nbytes > MEMORY_LIMIT
    workers = client.run(os.getpid)
    model = realbm.Mixture(realbm.GaussianRBM(3, n_updates=300), n_parts=2, random_state=0).fit(blocks)
    assert client.run(os.getpid) == workers, "a worker ran out of memory and was replaced"
    assert model.weights_ == pytest.approx([0.75, 0.25], abs=0.01)
