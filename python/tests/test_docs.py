"""The docstrings' examples and the example scripts all run."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import realbm

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.usefixtures("scratch_folder")


def test_docstring_examples():
    names = ["realbm", *(module.name for module in pkgutil.iter_modules(realbm.__path__, "realbm."))]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_examples(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    out = capsys.readouterr().out
    assert out
    assert not re.search(r"\b(nan|inf)\b", out)


def test_the_stub_lists_what_the_native_module_has():
    stub = Path(realbm.__file__).with_name("_native.pyi").read_text()
    native = importlib.import_module("realbm._native")
    owners = [native, *(value for value in vars(native).values() if isinstance(value, type))]
    real = {name for owner in owners for name in vars(owner) if not name.startswith("_")}
    assert set(re.findall(r"(?:def |class |^(?=\w+: ))([A-Za-z]\w*)", stub, re.M)) == real
