"""The README's and the manual's commands and snippets run, on small stand-ins for the files they name."""

import os
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import realbm
from realbm._fitted import FittedModel

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
#: Every fit gets this budget, whatever the page asks for.
UPDATES = 20
#: Flags whose file is written, and not read.
OUTPUTS = {"-o", "--output", ">", "--uncertainty", "--report", "--checkpoint"}

pytestmark = pytest.mark.usefixtures("scratch_folder")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    """The lines that run realbm, fenced or indented."""
    text = "\n".join(blocks(page, "sh") + re.findall(r"^    (realbm .*)", page.read_text("utf-8"), re.M))
    lines = text.replace("\\\n", " ").replace("cargo run --release --", "realbm").splitlines()
    return [line for line in lines if re.search(r"(^|[(|] ?)realbm ", line)]


def pages_with(find):
    return pytest.mark.parametrize("page", [page for page in PAGES if find(page)], ids=lambda page: page.stem)


def measurements():
    """A table with every column that a page names, and a few gaps."""
    noise = np.random.default_rng(0).normal(size=(5, 48))
    frame = pd.DataFrame({"Temp": 85 + 5 * noise[0], "Month": np.round(7 + noise[1])})
    frame = frame.assign(age=np.round(50 + 9 * noise[2]), balance=noise[3].clip(0), score=noise[4])
    frame.loc[::16, "score"] = np.nan
    return frame


def picture(seed=0):
    rows, columns = np.mgrid[:48, :48]
    waves = 0.5 + 0.3 * np.sin(0.5 * rows + seed) * np.cos(0.3 * columns)
    return waves + np.random.default_rng(seed).normal(0, 0.04, waves.shape)


def stand_in(path):
    """Make up an input, of the kind that its name shows."""
    if path.suffix == ".csv":
        measurements().assign(sample="s", Species=["Adelie", "Gentoo"] * 24).to_csv(path, index=False)
    elif path.suffix in {".png", ".jpg", ".tif"}:
        values = picture() > 0.8 if "mask" in path.name else picture()
        plt.imsave(path, values, cmap="gray", vmin=0, vmax=1, format=path.suffix[1:].replace("tif", "tiff"))
    elif path.suffix == ".npy":
        np.save(path, measurements().to_numpy())


def shortened(line):
    line = re.sub(r" --(time|updates) \S+", "", line)
    line = re.sub(r"realbm (fit|demo|synthesize|impute(?= \S+\.csv))\b", rf"\g<0> --updates {UPDATES}", line)
    line = re.sub(r"--size \S+", "--size 48x48", line)
    # It serves until it is stopped, and the lesson's own tests start it.
    return line.replace("realbm explore", "realbm explore --help")


@pytest.mark.skipif(os.name != "posix", reason="needs bash")
@pages_with(commands)
def test_commands(page):
    prelude = f'set -o pipefail; realbm() {{ {shlex.quote(sys.executable)} -m realbm "$@"; }}; '
    for line in commands(page):
        words = shlex.split(line, comments=True)
        for before, word in pairwise(words):
            if before not in OUTPUTS and not Path(word).exists():
                stand_in(Path(word))
        done = subprocess.run(["bash", "-c", prelude + shortened(line)], capture_output=True, check=False)
        assert done.returncode == 0, f"{line}: {done.stderr.decode()}"


@pages_with(lambda page: blocks(page, "python"))
def test_snippets(page, monkeypatch):
    settings = FittedModel._settings
    monkeypatch.setattr(FittedModel, "_settings", lambda self: settings(self) | {"n_updates": UPDATES})
    names = dict.fromkeys(["X", "X_new", "frame", "ordinary", "new"], measurements())
    names |= {"realbm": realbm, "make_pipeline": make_pipeline, "Ridge": Ridge}
    # The one that starts a cluster is what test_dask.py does.
    exec("\n".join(snippet for snippet in blocks(page, "python") if "distributed" not in snippet), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_files_that_a_page_points_to_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / target for target in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    scripts = [ROOT / name for name in re.findall(r"(?<![\w/])(?:scripts|benchmarks)/[\w.-]*\w", text)]
    assert [path for path in links + scripts if not path.exists()] == []
