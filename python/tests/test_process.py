"""Threads, signals, forks and progress."""

import faulthandler
import multiprocessing
import os
import pickle
import re
import signal
import threading

import joblib
import numpy as np
import pytest
from sklearn.base import clone

import realbm
from realbm._call import thread_count

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def endless():
    return realbm.GaussianRBM(2, n_updates=10**12, early_stopping=False)


# A fit that held the GIL, or missed the signal, would never end: this ends the run instead.
@pytest.fixture
def watchdog():
    faulthandler.dump_traceback_later(120, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


@posix_only
@pytest.mark.usefixtures("watchdog")
def test_other_threads_run_and_ctrl_c_stops_a_fit(table):
    model = endless()
    # A shell starts background jobs with this signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(table)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not hasattr(model, "n_features_in_")
    assert np.isfinite(model.set_params(n_updates=5).fit(table).score(table))


@posix_only
@pytest.mark.usefixtures("watchdog")
def test_a_signal_handlers_own_exception_comes_through(table):
    def time_out(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGUSR1, time_out)
    try:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        with pytest.raises(TimeoutError):
            endless().fit(table)
    finally:
        signal.signal(signal.SIGUSR1, previous)


def interrupt_training(stage, fraction, held_out):
    """Stands in for the progress printer, which is called on the main thread."""
    if stage == "training" and held_out is not None and not interrupt_training.done:
        interrupt_training.done = True
        threading.Timer(0, os.kill, (os.getpid(), signal.SIGINT)).start()


@posix_only
@pytest.mark.usefixtures("watchdog")
def test_with_a_checkpoint_ctrl_c_keeps_the_model_and_the_fit_goes_on(table, tmp_path, monkeypatch):
    model = realbm.GaussianRBM(2, n_updates=15_000, estimate_log_z=False, random_state=1, verbose=1)
    monkeypatch.setattr("realbm._call.Progress", lambda _: interrupt_training)
    path, interrupt_training.done = tmp_path / "fit.checkpoint", False
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.warns(realbm.ModelWarning, match="interrupted"), pytest.raises(KeyboardInterrupt):
            model.fit(table, checkpoint=path)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert np.isfinite(model.score(table))

    with pytest.raises(ValueError, match="other data"):
        model.fit(table[1:], checkpoint=path)
    with pytest.raises(ValueError, match="n_components is 3"):
        clone(model).set_params(n_components=3).fit(table, checkpoint=path)
    with pytest.raises(ValueError, match="random_state"):
        clone(model).set_params(random_state=None).fit(table, checkpoint=path)
    assert pickle.dumps(model.fit(table, checkpoint=path)._model) == pickle.dumps(model.fit(table)._model)
    assert not path.exists()


@posix_only
@pytest.mark.usefixtures("watchdog")
def test_the_model_so_far_does_not_replace_a_finished_one(table, tmp_path, monkeypatch):
    model = realbm.GaussianRBM(2, n_updates=50, estimate_log_z=False, random_state=1).fit(table)
    monkeypatch.setattr("realbm._call.Progress", lambda _: interrupt_training)
    finished, interrupt_training.done = model._model, False
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.warns(realbm.ModelWarning, match="interrupted"), pytest.raises(KeyboardInterrupt):
            model.set_params(n_updates=15_000, verbose=1).fit(table, checkpoint=tmp_path / "fit")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert model._model is finished
    assert (tmp_path / "fit").exists()


def fit_and_score(model, rows):
    return model.fit(rows).score(rows)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits_after_its_parent_has(quick, table):
    expected = fit_and_score(quick.set_params(n_jobs=2), table)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_and_score, (quick, table)).get(timeout=120) == expected


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits_rows_with_missing_values():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 20)) @ rng.normal(size=(20, 20))
    rows[rng.random(rows.shape) < 0.2] = np.nan
    model = realbm.MeanCovarianceRBM(n_updates=100, estimate_log_z=False, n_jobs=2, random_state=0)
    expected = clone(model).fit(rows).params_["filters"]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(model.fit, (rows,)).get(timeout=120).params_["filters"] == expected).all()


def test_threads_may_share_a_model(quick, table):
    quick.partial_fit(table)
    scores = joblib.Parallel(4, prefer="threads")(joblib.delayed(quick.score)(table) for _ in range(8))
    assert scores == [quick.score(table)] * 8


def test_n_jobs(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    assert [thread_count(n) for n in (-1, -2, -1000, None, 5)] == [cores, max(1, cores - 1), 1, 1, 5]
    # This is how joblib and Dask limit a worker.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [thread_count(n) for n in (-1, 5)] == [1, 5]


def test_verbose_shows_progress_and_the_default_is_silent(quick, table, capfd):
    quick.fit(table)
    assert capfd.readouterr() == ("", "")
    quick.set_params(verbose=1).fit(table)
    out, err = capfd.readouterr()
    assert out == ""
    assert re.search(r"^\[MeanCovarianceRBM\] [\d.]+ s, training \d+%, held-out -[\d.]+ nats$", err, re.M)
