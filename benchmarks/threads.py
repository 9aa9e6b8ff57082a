"""Milliseconds for a training update on one thread and on two."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import train_step
from measuring import Row

import realbm
from realbm import _native
from realbm._call import Call
from realbm._choosing import first_table

RUNS = 5
# A machine's speed drifts, so a run changes between the two counts so many times.
TURNS = 4
TURN_SECONDS = 0.1
# Makes so many updates on so many threads, and gives the seconds that they took.
Stretch = Callable[[int, int], float]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def of_rows(model: Any, rows: np.ndarray, budget: int = 10**6) -> Stretch:
    """Stretches of one long fit, whose sizes are those of a fit at the model's own budget."""
    sizes = model.set_params(early_stopping=False, estimate_log_z=False)._settings_for(rows)
    table, done = first_table(rows, "auto"), 0
    sizes = _native.Trainer(table, None, None, sizes, Call(-1, 0)).model().training()["settings"]
    trainer = _native.Trainer(table, None, None, sizes | {"n_updates": budget}, Call(-1, 0))

    def stretch(updates: int, threads: int) -> float:
        nonlocal done
        done += updates
        return timed(lambda: trainer.run(table, (done - 0.5) / budget, Call(threads, 0)))

    return stretch


def of_images(model: Any, images: np.ndarray) -> Stretch:
    """Whole fits, since a convolutional one cannot be paused. Each makes all its measurements."""
    model.set_params(estimate_log_z=False)
    return lambda updates, threads: timed(
        lambda: model.set_params(n_updates=20 + updates, n_jobs=threads).fit(images)
    )


def forever(stretch: Stretch) -> None:
    while True:
        stretch(200, 1)


def compare(stretch: Stretch, seconds: float = TURN_SECONDS) -> Row:
    """A stretch of one update is taken off each, so that set-up cancels.

    The ceiling is what two separate fits gain, on one thread each. It is below 2 where cores share hardware.
    """
    stretch(20, 2)
    count = max(20, int(seconds * 20 / max(stretch(21, 2) - stretch(1, 2), 2e-3)))
    other = multiprocessing.get_context("fork").Process(target=forever, args=[stretch], daemon=True)
    other.start()

    def turn(threads: int, others_state: signal.Signals) -> float:
        os.kill(other.pid, others_state)
        return stretch(1 + count, threads) - stretch(1, threads)

    ways = [(1, signal.SIGSTOP), (2, signal.SIGSTOP), (1, signal.SIGCONT)]
    turns = [[turn(*way) for way in ways] for _ in range(RUNS * TURNS)]
    other.kill()
    one, two, beside = 1e3 * np.reshape(turns, (RUNS, TURNS, 3)).mean(1).T / count
    figures = {"one": one, "two": two, "ratio": one / two, "ceiling": 2 * one / beside}
    return {name: float(np.median(runs)) for name, runs in figures.items()}


def threads(work: Path) -> Iterator[Row]:
    """Milliseconds a training update, on one thread and on two."""
    for name, sizes in train_step.WORKLOADS.items():
        workload = SimpleNamespace(**sizes)
        if sizes.get("dim", 63) >= 63:
            model, data = train_step.realbm_model(workload), train_step.realbm_data(workload)
            yield {"workload": name} | compare(
                of_images(model, data[:32]) if data.ndim == 3 else of_rows(model, data)
            )
    patches = np.load(work / "train.npy", mmap_mode="r")
    for kind in (realbm.MeanCovarianceRBM, realbm.MPoT, realbm.SpikeSlabRBM, realbm.GaussianRBM):
        yield {"workload": f"{kind._kind}, default for patches"} | compare(
            of_rows(kind(random_state=0), patches)
        )
    # A whole fit's set-up jitters, so its turns are longer.
    texture = np.random.default_rng(0).laplace(size=(1, 128, 128))
    yield {"workload": "conv-ssrbm, default"} | compare(
        of_images(realbm.ConvSpikeSlabRBM(random_state=0), texture), 4 * TURN_SECONDS
    )
