"""What the four machines of rows have in common."""

from typing import Any, Self

import narwhals.stable.v2 as nw

from . import _native
from ._choosing import first_table
from ._frames import collected
from ._input import Data, stacked
from ._model_space import ModelSpaceMixin
from ._rows import RowEstimator

#: Rows of a stream that settle its columns and levels.
_AMPLE = 4096


class DenseRBM(RowEstimator, ModelSpaceMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A Boltzmann machine over rows. Subclasses add a constructor, `from_params` and `energy`."""

    def partial_fit(self, X: Data, y: object = None) -> Self:
        """Learn from one more chunk of rows, of any size.

        The first few thousand rows are only kept, and fitted together when the model is next used.
        After that, or after `fit`, `from_params` or `realbm.load`, each chunk makes updates in
        proportion to its rows, drawn from a bounded buffer of recent ones. A level that first comes
        after that is not learned. A stream that drifts from its first rows is fitted afresh.
        """
        X = collected(X)
        if not self.__sklearn_is_fitted__():
            return self._start_stream([X])
        if chunks := self.__dict__.get("_first_chunks"):
            # Which columns are categories, and their levels, are settled again as the first rows grow.
            count = len(X) + sum(map(len, chunks))
            if count >= min(_AMPLE, len(chunks[0]) * 9 / 8):
                return self._start_stream([*chunks, X])
            chunks.append(X)
        table, state = self._table(X), self._state
        if isinstance(state, _native.Model):
            state = _native.Online.start(self._settings(), state)
        state.learn(table, self._call())
        self._state = state
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Once a stream has had a model, that stands for its rows."""
        state = dict(super().__getstate__())
        if isinstance(stream := state.get("_state"), _native.Online) and stream.settle(self._call()):
            state.pop("_first_chunks", None)
        return state

    def _start_stream(self, chunks: list[Data]) -> Self:
        rows = chunks[0] if len(chunks) == 1 else stacked(chunks)
        settings = self._settings_for(rows)
        table, online = first_table(rows, settings["categories"]), _native.Online.start(settings, None)
        online.learn(table, self._call())
        if isinstance(old := self.__dict__.get("_state"), _native.Online) and old.has_fitted():
            # Or the rows would be back in pickles.
            online.model(self._call())
        self._adopt(online, table.values.shape[1], table.columns, table.backend, table.types)
        if table.types.fields is not None and len(table.values) < _AMPLE:
            self._first_chunks = [nw.from_native(rows, eager_only=True).clone().to_native()]
        return self
