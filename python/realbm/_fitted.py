"""The fitted state that every estimator has, and the attributes that show it."""

import copy
import inspect
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import Call, FilePath, RandomState, draw_seed
from ._choosing import as_setting
from ._input import Data, Table, as_table
from ._types import Types


class Estimator(BaseEstimator):
    """Turns constructor arguments into the library's settings, and back."""

    #: The model's name on the command line.
    _kind: ClassVar[str]

    random_state: RandomState
    n_jobs: int | None
    verbose: int
    warm_start: bool

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle lacks the constructor arguments that came later, which take their defaults."""
        arguments = inspect.signature(type(self)).parameters.values()
        defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
        super().__setstate__(defaults | state)

    def _goes_on(self, fitted: BaseEstimator) -> bool:
        """Whether a fit starts from the model that `fitted` holds."""
        if not isinstance(self.warm_start, bool | np.bool_):
            raise ValueError(f"warm_start must be True or False, not {self.warm_start!r}")
        return bool(self.warm_start) and "_state" in vars(fitted)

    def _store_arguments(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's `locals()` untouched under their own names, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if value is not self)

    def _call(self) -> Call:
        return Call(self.n_jobs, self.verbose, type(self).__name__)

    def _settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.get_params(deep=False)
        del settings["n_jobs"], settings["verbose"], settings["warm_start"]
        seed = draw_seed(settings.pop("random_state"))
        if "categories" in settings:
            settings["categories"] = as_setting(settings["categories"])
            settings["target"] = None if settings["target"] is None else str(settings["target"])
        return settings | {"kind": self._kind, "seed": seed}

    @classmethod
    def _described_by(cls, training: dict[str, Any] | None, sizes: dict[str, Any]) -> Self:
        """An unfitted estimator with a model's training settings, or with its sizes if it was not trained."""
        known = sizes
        if training:
            known = training["settings"] | {"random_state": training["settings"]["seed"]}
            known["legal"] = known["legal"] or None
        estimator = cls()
        estimator.set_params(**{name: known[name] for name in estimator.get_params() if name in known})
        return estimator


class FittedModel(Estimator):
    """Holds a native model of rows, and turns data into what it takes."""

    n_features_in_: int
    _state: _native.Model | _native.Online
    _backend: str | None
    _types = Types()

    @property
    def log_z_error_(self) -> float:
        """The error of log Z, and so of every score, in nats; 0 where log Z is an exact sum.

        A mixture's is the mean of its parts', by their weights.
        """
        return self._model.log_z(self._call())[1]

    @property
    def history_(self) -> list[dict[str, float]]:
        """Training's checkpoints: `update`, `train_log_likelihood`, `held_out_log_likelihood`, `error`."""
        training = self._model.training()
        return training["history"] if training else []

    def save(self, path: FilePath) -> None:
        """Write the model file, which `realbm.load` and the command line both read."""
        self._model.save(path)

    @property
    def _model(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._state.model(self._call()) if isinstance(self._state, _native.Online) else self._state

    @property
    def _columns(self) -> list[str] | None:
        names = getattr(self, "feature_names_in_", None)
        return None if names is None else list(names)

    def _table(self, X: Data, name: str = "X") -> Table:
        """Data for the fitted model, with its columns in the model's order."""
        return matching_table(X, name, self._columns, self.n_features_in_, type(self).__name__, self._types)

    def _adopt(
        self,
        state: _native.Model | _native.Online,
        width: int,
        columns: list[str] | None,
        backend: str | None,
        types: Types | None = None,
    ) -> Self:
        """Become fitted, all at once: a fit that fails or is interrupted leaves the estimator as it was."""
        self._state, self._backend, self.n_features_in_ = state, backend, width
        self._types = types or (Types.of_model(state) if isinstance(state, _native.Model) else Types())
        self.__dict__.pop("_first_chunks", None)
        self.__dict__.pop("feature_names_in_", None)
        if columns is not None:
            self.feature_names_in_ = np.array(columns, dtype=object)
        return self

    def _snapshot(self) -> Self:
        """A quiet copy that later fits do not change, and that carries no rows."""
        twin = copy.copy(self)
        twin._state, twin.verbose = self._model, 0
        return twin


def matching_table(
    data: Data, name: str, columns: list[str] | None, width: int, owner: str, types: Types
) -> Table:
    """Data with these columns: by name where both sides have names, and otherwise by position."""
    table = as_table(data, name, columns, types)
    if (given := table.values.shape[1]) != width:
        raise ValueError(f"{name} has {given} features, but {owner} is expecting {width} features as input.")
    return Table(table.values, name, columns, table.backend, types)
