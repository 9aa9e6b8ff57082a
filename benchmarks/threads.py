"""Milliseconds for a training update on one thread and on two."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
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
# Turns are repeated for up to so many seconds a row, while the probe is over this multiple of its best.
PATIENCE = 90
QUIET = 1.1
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


def of_workload(name: str) -> Stretch:
    workload = SimpleNamespace(**train_step.WORKLOADS[name])
    model, data = train_step.realbm_model(workload), train_step.realbm_data(workload)
    return of_images(model, data[:32]) if data.ndim == 3 else of_rows(model, data)


class Probe:
    """Tells how busy a shared machine is, by the same short one-thread job on two cores at once."""

    def __init__(self) -> None:
        context, self.least = multiprocessing.get_context("fork"), np.inf
        self.pipes = [context.Pipe() for _ in range(2)]
        for _, far_end in self.pipes:
            context.Process(target=self.serve, args=[far_end], daemon=True).start()
        for _ in range(500):
            self.seconds()

    @staticmethod
    def serve(pipe: Connection) -> None:
        stretch = of_workload("grbm-patch")
        stretch(1, 1)
        while True:
            pipe.send(stretch(pipe.recv(), 1))

    def seconds(self) -> float:
        """Those of the slower core."""
        for pipe, _ in self.pipes:
            pipe.send(60)
        seconds = max(pipe.recv() for pipe, _ in self.pipes)
        self.least = min(self.least, seconds)
        return seconds


def compare(stretch: Stretch, probe: Probe, seconds: float = TURN_SECONDS) -> Row:
    """A stretch of one update is taken off each, so that set-up cancels.

    The probe alone decides which turns count. `load` is its worst slowdown around those.
    """
    stretch(20, 2)
    count = max(20, int(seconds * 20 / max(stretch(21, 2) - stretch(1, 2), 2e-3)))
    times, probes, start = [], [], time.perf_counter()
    while len(times) < RUNS * TURNS or (
        np.sum(np.array(probes) < QUIET * probe.least) < RUNS * TURNS
        and time.perf_counter() - start < PATIENCE
    ):
        before, one = probe.seconds(), stretch(1 + count, 1) - stretch(1, 1)
        between, two = probe.seconds(), stretch(1 + count, 2) - stretch(1, 2)
        times.append([one, two])
        probes.append(max(before, between, probe.seconds()))
    kept = np.sort(np.argsort(probes)[: RUNS * TURNS])
    ones, twos = 1e3 * np.array(times)[kept].reshape(RUNS, TURNS, 2).mean(1).T / count
    figures = {"one": ones, "two": twos, "ratio": ones / twos}
    load = float(np.array(probes)[kept].max() / probe.least)
    return {name: float(np.median(runs)) for name, runs in figures.items()} | {"load": load}


def threads(work: Path) -> Iterator[Row]:
    """Milliseconds a training update, on one thread and on two."""
    probe = Probe()
    for name, sizes in train_step.WORKLOADS.items():
        if sizes.get("dim", 63) >= 63:
            yield {"workload": name} | compare(of_workload(name), probe)
    patches = np.load(work / "train.npy", mmap_mode="r")
    for kind in (realbm.MeanCovarianceRBM, realbm.MPoT, realbm.SpikeSlabRBM, realbm.GaussianRBM):
        yield {"workload": f"{kind._kind}, default for patches"} | compare(
            of_rows(kind(random_state=0), patches), probe
        )
    # A whole fit's set-up jitters, so its turns are longer.
    texture = np.random.default_rng(0).laplace(size=(1, 128, 128))
    yield {"workload": "conv-ssrbm, default"} | compare(
        of_images(realbm.ConvSpikeSlabRBM(random_state=0), texture), probe, 4 * TURN_SECONDS
    )
