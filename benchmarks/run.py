"""Reproduce the tables of docs/benchmarks.md. Run it through scripts/benchmark, on a quiet machine."""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import patches
import train_step
from measuring import Row, print_table, usage
from threads import threads

import realbm

KINDS = ["mcrbm", "mpot", "ssrbm", "grbm"]


def command(*arguments: object) -> str:
    return subprocess.run(
        ["realbm", "--quiet", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed(work: Path) -> Iterator[Row]:
    """Milliseconds a training update."""
    for name in train_step.WORKLOADS:
        ms = train_step.measure(name)
        yield {"workload": name, **ms, "ratio": min(ms["torch"], ms["jax"]) / ms["realbm"]}


def log_mass(model: Any) -> float:
    """By bridge sampling. A mixture's is its parts', averaged by their weights."""
    if isinstance(model, realbm.Mixture):
        return float(model.weights_ @ [log_mass(part) for part in model.parts_])
    return patches.log_mass(model.score_samples, model.sample(20_000, random_state=0))


def fitted(work: Path, flags: str) -> Row:
    """Fit the training patches, score the test patches, and check the normaliser without annealing."""
    path = work / (flags.replace("--", "").replace(" ", "-") + ".safetensors")
    took = seconds(lambda: command("fit", work / "train.npy", "-o", path, *flags.split()))
    found, model = json.loads(command("evaluate", path, work / "test.npy", "--json")), realbm.load(path)
    return {
        "flags": flags,
        "seconds": took,
        "nats": found["log_likelihood"],
        "log Z error": found["log_z_error"],
        "log Z gap": found["log_z_reverse"] - found["log_z_forward"],
        "log mass": log_mass(model),
    }


def likelihood(work: Path) -> Iterator[Row]:
    """Test nats at default settings, in both forms, and in 15 seconds."""
    for flags in [
        *(f"--kind {kind}" for kind in KINDS),
        *(f"--kind {kind} --form book --time 15" for kind in KINDS),
        "--time 15",
    ]:
        yield fitted(work, flags)


def long(work: Path) -> Iterator[Row]:
    """Test nats in half an hour."""
    yield fitted(work, "--time 1800")


def mixtures(work: Path) -> Iterator[Row]:
    """Test nats of a mixture, by its budget."""
    for budget in (15, 330, 1800):
        yield fitted(work, f"--mixture auto --time {budget}")


def growth(work: Path) -> Iterator[Row]:
    """How a mixture's fit and scores grow with the rows and the parts. A mapped file counts as resident."""
    np.save(work / "tenth.npy", np.load(work / "train.npy", mmap_mode="r")[:100_000])
    for name, parts in [("tenth", 4), ("train", 4), ("tenth", 16), ("train", 16)]:
        data, model = work / f"{name}.npy", work / "growth.safetensors"
        fit = usage("fit", data, "-o", model, "--mixture", parts, "--updates", 1000)
        score = usage("score", model, data, "-o", work / "scores.npy")
        names = ["rows", "parts", "fit, CPU s", "fit, MB", "score, CPU s", "score, MB"]
        yield dict(zip(names, [len(np.load(data, mmap_mode="r")), parts, *fit, *score], strict=True))


def default_model(work: Path, kind: str) -> Path:
    path = work / f"kind-{kind}.safetensors"
    if not path.exists():
        command("fit", work / "train.npy", "-o", path, "--kind", kind)
    return path


def scoring(work: Path) -> Iterator[Row]:
    """Seconds to score a million patches. The mixture's speed does not depend on how long it was fitted."""
    x = np.load(work / "train.npy")
    peer = seconds(partial(patches.mixture(x[:20_000], 50, 2).score_samples, x))
    for kind in KINDS:
        own = seconds(partial(realbm.load(default_model(work, kind)).score_samples, x))
        yield {"model": kind, "realbm": own, "mixture": peer, "ratio": peer / own}


def cost(work: Path) -> Iterator[Row]:
    """The samplers on a model of each size, and on the trained patch models."""
    yield from ({"model": "by size", **row} for row in json.loads(command("cost", "--json")))
    for kind in KINDS:
        found = json.loads(command("cost", default_model(work, kind), "--json", "--seconds-each", 3))
        yield from ({"model": kind, **row} for row in found)


def main() -> None:
    tables = {
        table.__name__: table for table in (speed, threads, likelihood, scoring, cost, long, mixtures, growth)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bsds300", type=Path, help="a folder whose train/ and test/ hold the photographs")
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables), help="which tables")
    parser.add_argument("--work", type=Path, default=Path("target/benchmarks"), help="for patches and models")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    patches.make(arguments.bsds300, arguments.work)
    for name in arguments.only:
        print(f"\n## {name}\n\n{tables[name].__doc__}\n")
        print_table(tables[name](arguments.work))


if __name__ == "__main__":
    main()
