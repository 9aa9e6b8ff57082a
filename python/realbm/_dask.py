"""Dask arrays and frames: lazy results by block, and a fit that never holds all the rows."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._call import Call
from ._choosing import first_table
from ._input import Data, Floats, Table, aligned, as_table, as_weights, column_names
from ._types import Types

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


def first_look(data: Data, categories: str | list[str]) -> tuple[list[str] | None, Types]:
    """The columns of a frame that a fit models, and their types, by some rows of each block."""
    if not _is_frame(data):
        return None, Types()
    if all(dtype.kind == "f" for dtype in data.dtypes):
        return None, Types(labels=None if column_names(list(data.columns), "X") else tuple(data.columns))
    import dask
    import pandas as pd

    count = max(1, BATCH_CELLS // 4 // (data.npartitions * len(data.columns)))
    some = dask.delayed(partial(_some_rows, list(data.columns), count))
    rows = pd.concat(dask.compute(*map(some, data.to_delayed())), ignore_index=True)
    if rows.empty:
        return None, Types()
    table = first_table(rows, categories)
    return table.columns, table.types


def _some_rows(columns: list[str], count: int, block: Data) -> Data:
    return block.reindex(columns=columns).iloc[:: len(block) // count + 1]


class Blocks:
    """The blocks of a collection, whose rows are dealt at random into batches that each fit in memory.

    Every batch takes its share of every block. Training on one block after another would chase
    the latest block whenever the rows are sorted, by time or by class, say.
    """

    def __init__(
        self, data: Data, seed: int, sample_weight: Data | None, columns: list[str] | None, types: Types
    ) -> None:
        import dask

        self.began = time.monotonic()
        self._blocks = list(data.to_delayed() if _is_frame(data) else _whole_rows(data).to_delayed().ravel())
        self._seed = seed
        # Dask does not check that every block has its columns in the order that it states.
        self._columns = (columns or list(data.columns)) if _is_frame(data) else None
        self._types = types
        survey = dask.delayed(partial(_survey, self._columns, types))
        found = dask.compute(*(survey(block, i) for i, block in enumerate(self._blocks)))
        self.lengths: list[int] = [length for length, _ in found]
        if not any(self.lengths):
            raise ValueError("X has no rows")
        #: The columns, with no rows.
        self.header: Table = next(header for length, header in found if length)
        self.n_batches = math.ceil(sum(self.lengths) * self.header.values.shape[1] / BATCH_CELLS)
        self._weights = _weights_by_block(sample_weight, self.lengths)
        #: The rows that have any weight.
        self.n_counted = sum(
            length if weights is None else int(np.count_nonzero(weights))
            for length, weights in zip(self.lengths, self._weights, strict=True)
        )

    def tables(self) -> list[tuple[int, int, Any]]:
        """For each block that has rows: its index, its length, and the task that gives it as a table."""
        import dask

        read = dask.delayed(partial(_read, self._columns, self._types))
        each = enumerate(zip(self.lengths, self._blocks, self._weights, strict=True))
        return [(index, length, read(block, weights)) for index, (length, block, weights) in each if length]

    def shares(self, batch: int) -> list[Any]:
        """The tasks that give each block's share of a batch, which is a uniform sample of the rows."""
        import dask

        deal = dask.delayed(_deal)
        return [deal(table, (self._seed, index), batch, self.n_batches) for index, _, table in self.tables()]

    def batch(self, index: int) -> Table:
        """A batch, on this machine."""
        import dask

        return joined(dask.compute(*self.shares(index)))


def joined(tables: Sequence[Table]) -> Table:
    """The rows of several tables, one after another."""
    weights = [table.weights for table in tables if table.weights is not None]
    values = np.concatenate([table.values for table in tables])
    return replace(tables[0], values=values, weights=np.concatenate(weights) if weights else None)


def stream(
    blocks: Blocks, valid: Table | None, start: _native.Model | None, settings: dict[str, Any], call: Call
) -> _native.Model:
    """Fit on this machine, with an equal share of the budget for each batch. The first fixes the sizes."""
    first = blocks.batch(0)
    if blocks.n_batches == 1:
        return _native.fit(first, valid, start, settings, call)
    if call.checkpoint is not None:
        raise ValueError(f"a checkpoint needs X in memory or memory-mapped, or within {BATCH_CELLS} cells")
    trainer = _native.Trainer(first, valid, start, settings, call)
    passes = min(blocks.n_batches, _batches_in_budget(trainer, len(first.values)), MOST_PASSES)
    for index in range(passes):
        until = (index + 1) / passes
        # Reading counts against a budget in seconds, and may have used up this batch's share.
        if trainer.progress() < until:
            trainer.run(blocks.batch(index) if index else first, until, call)
    return trainer.finish(call)


def _batches_in_budget(trainer: _native.Trainer, rows: int) -> int:
    training = trainer.model().training()
    if training is None or training["settings"]["n_updates"] is None:
        return MOST_PASSES
    rows_used: int = training["settings"]["n_updates"] * training["settings"]["batch_size"]
    return math.ceil(rows_used / rows)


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
    if not weights.any():
        raise ValueError("every weight is zero, so there is nothing to fit")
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


def _survey(columns: list[str] | None, types: Types, block: Data, index: int) -> tuple[int, Table | None]:
    """A block's length and columns. Bad cells are found now, while a message can still say where they are."""
    if not len(block):
        return 0, None
    table = as_table(block, f"X, block index {index}", columns, types)
    _native.check_finite(table, Call(n_jobs=1))
    return len(block), replace(table, values=table.values[:0].copy(), name="X")


def _read(columns: list[str] | None, types: Types, block: Data, weights: Floats | None) -> Table:
    return replace(as_table(block, "X", columns, types), weights=aligned(weights))


def _deal(table: Table, seed: tuple[int, int], batch: int, count: int) -> Table:
    """The rows of a block that fall to one of `count` batches, in their own order."""
    rng = np.random.default_rng(seed)
    dealt = (rng.permutation(len(table.values)) + rng.integers(count)) % count == batch
    return replace(
        table, values=table.values[dealt], weights=None if table.weights is None else table.weights[dealt]
    )
