"""A mixture's fit as Dask tasks. Rows stay on the workers, and only models pass through the client.

Each round starts from a state that the client holds, and every task is a pure function. So a worker that is
lost costs one round's tasks at most, and the model does not depend on where they ran.
"""

import time
import warnings
from dataclasses import dataclass, replace
from typing import Any

from . import _native
from ._call import Call
from ._dask import Blocks, joined
from ._input import Floats, Table, aligned

#: A part's rows, and their weights.
Pile = tuple[Floats, Floats | None]


class _Quiet(Call):
    """For a task. The model keeps its warnings, and the client gives them."""

    @staticmethod
    def warn(message: str) -> None:
        """Say nothing."""


@dataclass(frozen=True)
class _Steps:
    """The tasks. The threads are counted where each one runs."""

    header: Table
    n_jobs: int | None

    def start(
        self,
        sample: Table,
        valid: Table | None,
        warm: _native.Model | None,
        rows: int,
        settings: dict[str, Any],
    ) -> Any:
        return _native.Rounds.start(_counted(sample), valid, warm, rows, settings, _Quiet(self.n_jobs))

    def rival(self, rounds: _native.Rounds, sample: Table, valid: Table | None) -> _native.Model | None:
        return rounds.rival(_counted(sample), valid, _Quiet(self.n_jobs))

    def deal(self, rounds: _native.Rounds, block: Table, index: int, share: float) -> list[Pile]:
        return rounds.deal(_counted(block), index, share, _Quiet(self.n_jobs))

    def train(self, rounds: _native.Rounds, part: int, piles: list[Pile]) -> Any:
        rows = joined([replace(self.header, values=values, weights=weights) for values, weights in piles])
        return rounds.train(part, rows, _Quiet(self.n_jobs))

    def gather(self, rounds: _native.Rounds, trained: list[Any], watched: Any) -> _native.Rounds:
        return rounds.gather(trained, _arrived(watched), _Quiet(self.n_jobs))

    def normalise(self, rounds: _native.Rounds, part: int) -> _native.Model:
        return rounds.normalise(part, _Quiet(self.n_jobs))

    def finish(
        self, rounds: _native.Rounds, parts: list[_native.Model], rival: _native.Model | None, watched: Any
    ) -> _native.Model:
        return rounds.finish(parts, rival, _arrived(watched), _Quiet(self.n_jobs))


def fit(
    blocks: Blocks,
    valid: Table | None,
    warm: _native.Model | None,
    settings: dict[str, Any],
    n_jobs: int | None,
    call: Call,
) -> _native.Model:
    """Run the steps of the fit on whatever scheduler Dask is set to use."""
    with warnings.catch_warnings():
        # The models are in each round's graph, where no worker's death can lose them.
        warnings.filterwarnings("ignore", "Sending large graph")
        model = _run(blocks, valid, warm, settings, _Steps(blocks.header, n_jobs), call)
    for message in (model.training() or {}).get("warnings", []):
        call.warn(message)
    return model


def _run(
    blocks: Blocks,
    valid: Table | None,
    warm: _native.Model | None,
    settings: dict[str, Any],
    steps: _Steps,
    call: Call,
) -> _native.Model:
    from dask import delayed

    def whole(value: object) -> Any:
        """One task's result, which Dask neither looks into nor copies for each task that needs it."""
        return delayed(value, traverse=False)

    def tell(stage: str, fraction: float) -> None:
        if call.progress is not None:
            call.progress(stage, fraction, None)

    tell("finding the parts", 0.0)
    sample, rows = delayed(joined)(blocks.shares(0)).persist(), sum(blocks.lengths)
    started = delayed(steps.start)(
        sample, whole(valid), whole(warm), blocks.n_counted, whole(settings)
    ).persist()
    rounds: _native.Rounds = started[0].compute()
    rival = delayed(steps.rival)(whole(rounds), sample, whole(valid)).persist()
    dealt, watched = [started[1]], started[2].persist()
    del sample, started

    while (rounds := rounds.at(time.monotonic() - blocks.began)).progress < 1:
        tell("training", rounds.progress)
        state = whole(rounds)
        if rounds.progress > 0:
            deal = delayed(steps.deal)
            dealt = [deal(state, block, index, length / rows) for index, length, block in blocks.tables()]
        trained = [
            delayed(steps.train)(state, part, [piles[part] for piles in dealt])
            for part in range(rounds.n_parts)
        ]
        rounds = delayed(steps.gather)(state, trained, watched).compute()

    tell("estimating log Z", 0.0)
    state = whole(rounds)
    parts = [delayed(steps.normalise)(state, part) for part in range(rounds.n_parts)]
    model: _native.Model = delayed(steps.finish)(state, parts, rival, watched).compute()
    return model


def _arrived(watched: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    return aligned(watched[0]), aligned(watched[1])


def _counted(table: Table) -> Table:
    """The rows that have any weight."""
    if table.weights is None or table.weights.all():
        return table
    return replace(table, values=table.values[table.weights > 0], weights=table.weights[table.weights > 0])
