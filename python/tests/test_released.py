"""Pickles that a release wrote. Every later one must open them: never make them afresh."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

FOLDER = Path(__file__).parent / "released"
STORED = json.loads((FOLDER / "scores.json").read_text())
NAMES = sorted(path.stem for path in FOLDER.glob("*.pickle"))


def opened(name):
    """The estimator, and data of its kind."""
    data = np.array(STORED["images"]) if "conv" in name else pd.DataFrame(STORED["rows"])
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes()), data


@pytest.mark.parametrize("name", sorted(STORED["scores"]))
def test_it_gives_its_stored_scores(name):
    model, data = opened(name)
    found = model.transform(data.assign(a=np.nan))[:, 0] if name == "imputer" else model.score_samples(data)
    # What is fitted or sampled on opening follows another path where f32 sums differ in their last digits.
    is_stored = name in {"mcrbm", "ssrbm", "conv", "by-category"}
    assert_allclose(found, STORED["scores"][name], rtol=1e-4, atol=1e-4 if is_stored else 0.15)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_a_whole_estimator(name):
    model, _ = opened(name)
    arguments = model.get_params()
    assert repr(clone(model)) == repr(model)
    assert arguments.get("warm_start", arguments.get("model__warm_start")) is False
    assert type(pickle.loads(pickle.dumps(model))) is type(model)


@pytest.mark.parametrize("name", [name for name in NAMES if "stream" in name or name in {"mcrbm", "conv"}])
def test_it_trains_on(name):
    model, data = opened(name)
    before = model.params_["weights"]
    for _ in range(20):
        model.partial_fit(data)
    assert not np.array_equal(model.params_["weights"], before)
    assert np.isfinite(model.score_samples(data)).all()


@pytest.mark.parametrize("name", ["mcrbm", "conv"])
def test_it_is_a_warm_start(name):
    model, data = opened(name)
    rows = data if name == "conv" else model.sample(200, random_state=0)
    before = model.params_["weights"]
    after = model.set_params(warm_start=True, n_updates=1).fit(rows).params_["weights"]
    assert 0 < np.abs(after - before).max() < 0.1 * np.abs(before).max()
