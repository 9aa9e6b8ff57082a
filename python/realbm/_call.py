"""How a native call runs: its threads, its seed, and where its progress and warnings go."""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from types import FrameType
from typing import TypeAlias

import joblib
import numpy as np
from sklearn.utils import check_random_state

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
FilePath: TypeAlias = str | os.PathLike[str]

_LIBRARIES = ("realbm", "sklearn", "joblib")


class ModelWarning(UserWarning):
    """A result needs care: a column was constant, say, or chains disagreed."""


class Call:
    """The options of one native call, from an estimator's `n_jobs` and `verbose`."""

    def __init__(self, n_jobs: int | None = -1, verbose: int = 0, label: str = "realbm") -> None:
        self.threads = thread_count(n_jobs)
        self.progress = Progress(label) if verbose else None
        self.checkpoint: FilePath | None = None
        self._raised: BaseException | None = None

    @contextmanager
    def fitting(
        self, estimator: object, checkpoint: FilePath | None, random_state: RandomState
    ) -> Iterator["Call"]:
        """For a fit. With a checkpoint, Ctrl-C lets the block end with the model so far, then raises.

        That model does not replace one which the estimator had.
        """
        if checkpoint is not None and not isinstance(random_state, Integral):
            raise ValueError(
                "a checkpoint needs a whole number for random_state, so that the fit can be repeated"
            )
        self.checkpoint, before = checkpoint, dict(vars(estimator))
        try:
            yield self
        finally:
            if self._raised is not None:
                if "_state" in before:
                    estimator.__dict__ = before
                raise self._raised from None

    def put_off(self, raised: BaseException) -> None:
        """Keep a signal handler's exception until the fit has ended."""
        self._raised = raised

    @staticmethod
    def warn(message: str) -> None:
        """Issue a warning that points at the caller's own line."""
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
            level, frame = level + 1, frame.f_back
        warnings.warn(message, ModelWarning, stacklevel=level)


class Progress:
    """Prints a line for each tenth of a stage. Whole lines suit terminals, notebooks and logs alike."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._started = time.monotonic()
        self._tenths: dict[str, int] = {}

    def __call__(self, stage: str, fraction: float, held_out: float | None) -> None:
        tenth = int(10 * fraction)
        if self._tenths.get(stage) == tenth:
            return
        self._tenths[stage] = tenth
        line = f"[{self._label}] {time.monotonic() - self._started:.1f} s, {stage} {fraction:.0%}"
        if held_out is not None and stage == "training":
            line += f", held-out {held_out:.3f} nats"
        print(line, file=sys.stderr, flush=True)


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does, within the limit that joblib and Dask give their workers."""
    if n_jobs is None:
        return int(joblib.effective_n_jobs(None))
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs > 0:
        return int(n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    available = min(_cores(), int(limit)) if limit.isdecimal() and int(limit) > 0 else _cores()
    return max(1, available + 1 + int(n_jobs))


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


def draw_seed(random_state: RandomState) -> int:
    """A seed for the library. A whole number is used as it is, so it means the same as `--seed`."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
    if isinstance(random_state, Integral) and 0 <= random_state < 2**64:
        return int(random_state)
    raise ValueError(
        f"random_state must be None, a whole number from 0 to 2**64 - 1, or a NumPy generator, "
        f"not {random_state!r}"
    )
