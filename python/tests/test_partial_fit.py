"""Learning from a stream."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import realbm


def feed(model, rows, size):
    for start in range(0, len(rows), size):
        assert model.partial_fit(rows[start : start + size]) is model
    return model


@pytest.fixture(scope="module")
def one_fit(estimator_class, clusters, two_scales):
    """A stream that runs well past the rows that are only gathered, test rows, and one fit to the stream."""
    draw = clusters if estimator_class is realbm.GaussianRBM else two_scales
    rows, test = draw(7000, 0), draw(4000, 1)
    model = estimator_class(random_state=0).fit(rows)
    return rows, test, model, model.evaluate(test)


@pytest.mark.parametrize("size", [1, pytest.param(7, marks=pytest.mark.slow), 500])
def test_chunks_of_any_size_come_near_one_fit(one_fit, size):
    rows, test, model, result = one_fit
    gain = result["log_likelihood"] - result["gaussian_log_likelihood"]
    assert gain > 0.15
    assert feed(clone(model), rows, size).score(test) > result["log_likelihood"] - 0.2 * gain


def test_a_short_stream_is_exactly_one_fit(quick, table):
    expected = clone(quick).fit(table).score_samples(table)
    assert_array_equal(feed(quick, table, 200).score_samples(table), expected)


def test_the_model_is_usable_after_every_call(quick, table):
    with pytest.warns(realbm.ModelWarning, match="only one distinct row"):
        assert np.isfinite(quick.partial_fit(table[:1]).score(table))
    for row in table[:12]:
        quick.partial_fit([row])
        assert np.isfinite(quick.score(table))
        assert np.isfinite(quick.transform(table)).all()


def test_using_the_model_on_the_way_does_not_change_where_it_ends(quick, clusters):
    rows = clusters(4600, 0)
    expected = feed(clone(quick), rows, 460).score(rows)
    for chunk in np.split(rows, 10):
        quick.partial_fit(chunk).score(chunk)
    assert quick.score(rows) == expected


def test_a_loaded_model_goes_on_learning(clusters, tmp_path):
    old, new = clusters(1000, 0), clusters(12_000, 1) + np.array([0, 1])
    realbm.GaussianRBM(4, n_updates=500, random_state=0).fit(old).save(tmp_path / "model")
    model = realbm.load(tmp_path / "model")
    before = model.score(new[:2000])
    assert model.partial_fit(new[2000:]).score(new[:2000]) > before + 0.25


def test_a_pickle_carries_the_gathered_rows(quick, table):
    twin = pickle.loads(pickle.dumps(quick.partial_fit(table[:100])))
    assert twin.partial_fit(table[100:]).score(table) == quick.partial_fit(table[100:]).score(table)


def test_a_pickle_carries_the_latest_updates(quick, table):
    before = quick.fit(table).score(table)
    twin = pickle.loads(pickle.dumps(quick.partial_fit(table)))
    assert twin.score(table) == quick.score(table) != before
    assert twin.partial_fit(table).score(table) != quick.score(table)


def test_a_pickle_holds_no_row_after_the_first_fit(quick, clusters):
    rows = clusters(6000, 0)
    state = pickle.dumps(feed(quick, rows[:5000], 500))
    assert not any(value.tobytes() in state for value in rows[:5000, 0])
    assert pickle.loads(state).partial_fit(rows[5000:]).score(rows) != quick.score(rows)

    images = np.random.default_rng(0).normal(size=(40, 16, 16))
    conv = realbm.ConvSpikeSlabRBM(2, kernel_size=3, n_updates=5, estimate_log_z=False).fit(images)
    assert len(pickle.dumps(conv.partial_fit(images))) < images.nbytes / 8


def test_a_refused_chunk_changes_nothing(quick, table):
    expected = feed(clone(quick), table, 200).score(table)
    quick.partial_fit(table[:200])
    with pytest.raises(ValueError, match="row index 200"):
        quick.partial_fit(np.r_[table[200:], [[0, np.inf, 0]]])
    assert quick.partial_fit(table[200:]).score(table) == expected


def test_fit_forgets_the_stream(quick, table):
    expected = clone(quick).fit(table).score(table)
    assert quick.partial_fit(table[:, :2] + 5).fit(table).score(table) == expected


def test_a_cut_off_state_is_refused(quick, table):
    rebuild, (state,) = quick.fit(table).partial_fit(table[:5])._state.__reduce__()
    for length in range(0, len(state), 7):
        with pytest.raises(ValueError, match="damaged"):
            rebuild(state[:length])


def test_a_pickle_holds_no_row_once_the_model_has_been_used(quick, table):
    frame = pd.DataFrame(table).add_prefix("x").assign(kind=["a", "b"] * 200)
    quick.partial_fit(frame[:200]).score(frame)
    state = pickle.dumps(quick.partial_fit(frame[200:300]))
    assert not any(value.tobytes() in state for value in table[:, 0])
    expected = quick.partial_fit(frame[300:]).score(frame)
    assert pickle.loads(state).partial_fit(frame[300:]).score(frame) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("case", ["constant at first", "sorted"])
def test_a_stream_that_drifts_comes_near_one_fit(case):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12_000, 3)) @ [[1, 0.8, 0], [0, 0.6, 0], [0, 0, 1]]
    if case == "sorted":
        rows = rows[np.argsort(rows[:, 0])]
    else:
        rows[:6000, 2] = 0
    rows, test = np.delete(rows, np.s_[::6], axis=0), rows[::6]
    model = realbm.MeanCovarianceRBM(n_updates=600, random_state=0)
    assert feed(clone(model), rows, 500).score(test) > model.fit(rows).score(test) - 0.1
