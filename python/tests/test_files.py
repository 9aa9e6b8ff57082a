"""Model files, and the command that the package installs."""

import io
import json
import pickle
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import realbm

COMMAND = Path(sysconfig.get_path("scripts"), "realbm")


def run(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


def test_a_saved_model_comes_back_whole(fitted, table, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = realbm.load(str(tmp_path / "model"))
    assert type(loaded) is type(fitted)
    assert_array_equal(loaded.score_samples(table), fitted.score_samples(table))
    assert loaded.history_ == fitted.history_ != []
    assert (tmp_path / "model").read_bytes() in pickle.dumps(fitted)


def test_file_errors_are_pythons_own(quick, table, tmp_path):
    with pytest.raises(FileNotFoundError) as missing:
        realbm.load(tmp_path / "absent")
    assert missing.value.filename == str(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        quick.fit(table).save(tmp_path / "absent" / "model")
    quick.save(tmp_path / "model")
    (tmp_path / "cut").write_bytes((tmp_path / "model").read_bytes()[:-9])
    with pytest.raises(ValueError, match="cut"):
        realbm.load(tmp_path / "cut")


def test_the_command_and_the_estimator_write_the_same_file(table, tmp_path):
    np.save(tmp_path / "rows.npy", table)
    options = ["--kind", "grbm", "--updates", 40, "--seed", 3]
    done = run("fit", tmp_path / "rows.npy", "-o", tmp_path / "theirs", *options)
    assert done.returncode == 0, done.stderr
    realbm.GaussianRBM(n_updates=40, random_state=3).fit(table).save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_column_names_travel_in_the_file(quick, table, tmp_path):
    frame = pd.DataFrame(table, columns=["a", "b", "c"])
    quick.fit(frame).save(tmp_path / "model")
    frame[["c", "a", "b"]].to_csv(tmp_path / "rows.csv", index=False)
    done = run("score", tmp_path / "model", tmp_path / "rows.csv")
    assert done.returncode == 0, done.stderr
    assert_allclose(pd.read_csv(io.StringIO(done.stdout))["log_density"], quick.score_samples(frame), 1e-6)
    assert list(realbm.load(tmp_path / "model").sample(2).columns) == ["a", "b", "c"]


STORED = Path(__file__).parents[2] / "crates/realbm/tests/library/released"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_every_kind_of_model_pickles_as_its_file_and_is_described_as_the_command_does(path, tmp_path):
    model = realbm.load(path)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() in pickle.dumps(model)
    assert realbm.info(pickle.loads(pickle.dumps(model))) == json.loads(run("info", path, "--json").stdout)


def test_the_report_is_the_commands(quick, table, tmp_path):
    quick.fit(table).save(tmp_path / "page")
    realbm.report(quick, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == run("report", tmp_path / "page").stdout
    realbm.report(quick, tmp_path / "page.html", table)
    assert "least likely" in (tmp_path / "page.html").read_text("utf-8").lower()


def test_cost(quick, table):
    rows = realbm.cost(dims=[4], seconds_each=0.001)
    assert [(row["dim"], row["sampler"]) for row in rows] == [
        (4, each) for each in ("gibbs", "hmc", "cg", "diagonal")
    ]
    assert {row["dim"] for row in realbm.cost(quick.fit(table), seconds_each=0.001)} == {3}
    for dim in (-1, 10**6):
        with pytest.raises(ValueError, match="dims"):
            realbm.cost(dims=[dim])


def test_the_demo_gives_its_model(tmp_path, capsys):
    model = realbm.demo(tmp_path / "model", kind="grbm", n_updates=5)
    assert (type(model), model.n_features_in_, model.n_updates) == (realbm.GaussianRBM, 64, 5)
    assert (tmp_path / "model.html").exists()
    assert "model.html" in capsys.readouterr().out
    with pytest.raises(ValueError, match="kind"):
        realbm.demo(tmp_path / "model", kind="other")


def test_the_lesson_prints_its_address_and_ends_on_ctrl_c(tmp_path, monkeypatch):
    def interrupt(line, **_):
        raise KeyboardInterrupt(line)

    monkeypatch.setattr("realbm._showcase.print", interrupt, raising=False)
    with pytest.raises(KeyboardInterrupt) as heard:
        realbm.explore(0, progress=tmp_path / "progress.json")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+\n", str(heard.value))


def test_the_commands_exit_status(tmp_path):
    assert run("--version").stdout.split() == ["realbm", realbm.__version__]
    assert run("no-such-command").returncode == 2
    assert run("info", tmp_path / "absent").returncode == 1


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "realbm"]], ids=["script", "module"])
def test_the_command_does_not_wait_for_heavy_imports(command, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True).stderr
    assert "realbm._native" in imported
    assert not re.search(r"\| +(numpy|sklearn)$", imported, re.M)
