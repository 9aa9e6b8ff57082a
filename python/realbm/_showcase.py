"""The commands `demo` and `explore`, each run in a process of its own."""

import os
import subprocess
import sys
from typing import Any

from ._call import Call, FilePath, RandomState, draw_seed, thread_count
from ._files import load

_WRONG_USAGE = 2


def demo(
    path: FilePath = "demo.safetensors",
    *,
    report: FilePath | None = None,
    kind: str = "mcrbm",
    n_updates: int | None = None,
    max_time: float | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
) -> Any:
    """Run `realbm demo`: train on the built-in photographs, write a model and a report, and return the model.

    The report is `path` ending in .html by default. The budget is `n_updates` or `max_time`, or 50 seconds.
    """
    flags = {"output": path, "report": report, "kind": kind, "updates": n_updates, "time": max_time}
    _run("demo", flags | {"seed": draw_seed(random_state), "threads": thread_count(n_jobs)})
    return load(path)


def explore(port: int | None = None, *, progress: FilePath | None = None, n_jobs: int | None = -1) -> None:
    """Run `realbm explore`: print the lesson's address, and serve it until Ctrl-C.

    `port` is 2050 by default, or any if that is taken; 0 takes any. `progress` is the file of scores.
    """
    _run("explore", {"port": port, "progress": progress, "threads": thread_count(n_jobs)})


def _run(command: str, flags: dict[str, object]) -> None:
    given = {name: os.fspath(each) if isinstance(each, os.PathLike) else each for name, each in flags.items()}
    words = [f"--{name}={each}" for name, each in given.items() if each is not None]
    line = [sys.executable, "-m", "realbm", command, "--quiet", *words]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout is not None
        assert process.stderr is not None
        try:
            # A notebook shows only what Python itself prints.
            for result in process.stdout:
                print(result, end="", flush=True)
            said = process.stderr.read().strip()
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise (ValueError if process.returncode == _WRONG_USAGE else OSError)(f"realbm {command}: {said}")
    if said:
        Call.warn(said)
