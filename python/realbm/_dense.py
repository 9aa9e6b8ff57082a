"""What the four machines of rows have in common."""

from typing import Self

from . import _native
from ._input import Data, as_table
from ._model_space import ModelSpaceMixin
from ._rows import RowEstimator


class DenseRBM(RowEstimator, ModelSpaceMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A Boltzmann machine over rows of numbers. Subclasses add a constructor, `from_params` and `energy`."""

    def partial_fit(self, X: Data, y: object = None) -> Self:
        """Learn from one more chunk of rows, of any size.

        The first few thousand rows are only kept, and fitted together when the model is next used.
        After that, or after `fit`, `from_params` or `realbm.load`, each chunk makes updates in
        proportion to its rows, drawn from a bounded buffer of recent ones.
        """
        if not self.__sklearn_is_fitted__():
            table, online = as_table(X), _native.Online.start(self._settings(), None)
            online.learn(table, self._call())
            return self._adopt(online, table.values.shape[1], table.columns, table.backend)
        table, state = self._table(X), self._state
        if isinstance(state, _native.Model):
            state = _native.Online.start(self._settings(), state)
        state.learn(table, self._call())
        self._state = state
        return self
