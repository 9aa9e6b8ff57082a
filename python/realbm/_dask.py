"""Dask arrays and frames: lazy results by block, and a fit that never holds all the rows."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._call import Call
from ._input import Data, Floats, Table, as_table, as_weights

#: The most cells that a fit holds at a time: 64 MB of float64.
BATCH_CELLS = 2**23
#: The most times that a fit reads the blocks for training.
MOST_PASSES = 32


def is_collection(data: object) -> bool:
    """Whether `data` is a Dask collection. Dask is optional, so this does not import it."""
    return "dask" in sys.modules and bool(sys.modules["dask"].is_dask_collection(data))


def map_rows(
    method: Callable[[Any, Data], NDArray[Any]],
    estimator: object,
    data: Data,
    names: str | list[str],
    dtype: DTypeLike,
) -> Data:
    """Apply `method` lazily to each block. It gives one value per row, or one for each of a list of names."""
    import dask

    # One task holds the model, so that the graph does not carry a copy for each block.
    shared = dask.delayed(estimator, traverse=False)
    empty = np.empty((0,) if isinstance(names, str) else (0, len(names)), dtype)
    if _is_frame(data):
        meta = _apply_to_partition(data._meta, None, method, empty, names)
        return data.map_partitions(_apply_to_partition, shared, method, empty, names, meta=meta)
    data = _whole_rows(data)
    shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (data.chunks[0], empty.shape[1:])}
    return data.map_blocks(_apply, shared, method, empty, meta=empty, dtype=dtype, **shape)


class Stream:
    """The rows of a collection, dealt at random into batches that each fit in memory.

    Every batch takes its share of every block. Training on one block after another would chase
    the latest block whenever the rows are sorted, by time or by class, say.
    """

    def __init__(
        self, data: Data, seed: int, sample_weight: Data | None = None, columns: list[str] | None = None
    ) -> None:
        import dask

        self._blocks = list(data.to_delayed() if _is_frame(data) else _whole_rows(data).to_delayed().ravel())
        self._seed = seed
        # Dask does not check that every block has its columns in the order that it states.
        self._columns = (columns or list(data.columns)) if _is_frame(data) else None
        survey = dask.delayed(partial(_survey, self._columns))
        shapes = dask.compute(*(survey(block, i) for i, block in enumerate(self._blocks)))
        self._count = math.ceil(sum(rows * width for rows, width in shapes) / BATCH_CELLS)
        if self._count == 0:
            raise ValueError("X has no rows")
        self._weights = _weights_by_block(sample_weight, [rows for rows, _ in shapes])
        #: A uniform sample of the rows, which fixes the preprocessing and the sizes.
        self.first = self._batch(0)

    def fit(
        self, valid: Table | None, start: _native.Model | None, settings: dict[str, Any], call: Call
    ) -> _native.Model:
        """Spend an equal share of the budget on each batch."""
        if self._count == 1:
            return _native.fit(self.first, valid, start, settings, call)
        if call.checkpoint is not None:
            raise ValueError(
                f"a checkpoint needs X in memory or memory-mapped, or within {BATCH_CELLS} cells"
            )
        trainer = _native.Trainer(self.first, valid, start, settings, call)
        passes = min(self._count, self._batches_in_budget(trainer), MOST_PASSES)
        for index in range(passes):
            until = (index + 1) / passes
            # Reading counts against a budget in seconds, and may have used up this batch's share.
            if trainer.progress() < until:
                trainer.run(self._batch(index) if index else self.first, until, call)
        return trainer.finish(call)

    def _batches_in_budget(self, trainer: _native.Trainer) -> int:
        training = trainer.model().training()
        if training is None or training["settings"]["n_updates"] is None:
            return self._count
        rows_used: int = training["settings"]["n_updates"] * training["settings"]["batch_size"]
        return math.ceil(rows_used / len(self.first.values))

    def _batch(self, index: int) -> Table:
        import dask

        deal = dask.delayed(partial(_deal, self._columns))
        blocks = enumerate(zip(self._blocks, self._weights, strict=True))
        tasks = (deal(block, weights, (self._seed, i), index, self._count) for i, (block, weights) in blocks)
        shares: list[Table] = [share for share in dask.compute(*tasks) if share is not None]
        values, weights = (
            [share.values for share in shares],
            [share.weights for share in shares if share.weights is not None],
        )
        return replace(
            shares[0], values=np.concatenate(values), weights=np.concatenate(weights) if weights else None
        )


def _weights_by_block(sample_weight: Data | None, lengths: list[int]) -> list[Floats] | list[None]:
    """They are held in memory, and checked now, while a message can still say which is bad."""
    weights = as_weights(
        sample_weight.compute()
        if sample_weight is not None and is_collection(sample_weight)
        else sample_weight,
        sum(lengths),
    )
    if weights is None:
        return [None] * len(lengths)
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise ValueError(
            f"X, row index {row}: its weight is {weights[row]}, and must be a finite number, 0 or more"
        )
    return np.split(weights, np.cumsum(lengths)[:-1])


def _is_frame(data: Data) -> bool:
    return hasattr(data, "map_partitions") and data.ndim == 2


def _whole_rows(array: Data) -> Data:
    if array.ndim != 2:
        raise ValueError(f"X must have 2 dimensions, rows and columns, not {array.ndim}")
    return array if array.numblocks[1] == 1 else array.rechunk({1: -1})


def _apply(block: Data, estimator: object, method: Callable[..., Data], empty: NDArray[Any]) -> Data:
    return method(estimator, block) if len(block) else empty


def _apply_to_partition(
    partition: Data, estimator: object, method: Callable[..., Data], empty: NDArray[Any], names: Any
) -> Data:
    import pandas as pd

    values = _apply(partition, estimator, method, empty)
    if values.ndim == 1:
        return pd.Series(values, index=partition.index, name=names)
    return pd.DataFrame(values, index=partition.index, columns=names)


def _survey(columns: list[str] | None, block: Data, index: int) -> tuple[int, int]:
    """A block's shape. Bad cells are found now, while a message can still say where they are."""
    if len(block):
        _native.check_finite(as_table(block, f"X, block index {index}", columns), Call(n_jobs=1))
    return len(block), block.shape[1]


def _deal(
    columns: list[str] | None,
    block: Data,
    weights: Floats | None,
    seed: tuple[int, int],
    batch: int,
    count: int,
) -> Table | None:
    """The rows of a block that fall to one of `count` batches, in their own order."""
    if not len(block):
        return None
    table, rng = as_table(block, "X", columns), np.random.default_rng(seed)
    dealt = (rng.permutation(len(block)) + rng.integers(count)) % count == batch
    return replace(table, values=table.values[dealt], weights=None if weights is None else weights[dealt])
