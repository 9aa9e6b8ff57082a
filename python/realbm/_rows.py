"""What the estimators of rows have in common: scikit-learn's API."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, DensityMixin, TransformerMixin

from . import _dask, _native
from ._call import Call, FilePath, RandomState
from ._choosing import Categories, as_setting, first_table
from ._fitted import FittedModel, matching_table
from ._frames import collected
from ._input import Data, Floats, Table, as_count, as_floats
from ._tasks import Targets, TasksMixin


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FittedModel):
    """The part of `transform` that `set_output` wraps, which a lazy result must go around."""

    def transform(self, X: Data) -> Data:
        return self._features(X)

    def _features(self, X: Data) -> NDArray[np.float32]:
        return self._model.transform(self._table(X), self._call())

    @property
    def _n_features_out(self) -> int:
        return self._model.n_hidden


class RowEstimator(DensityMixin, _Transformer, TasksMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A density over rows: one machine, or a mixture."""

    def fit(
        self,
        X: Data,
        y: object = None,
        X_val: Data | None = None,
        checkpoint: FilePath | None = None,
        sample_weight: Data | None = None,
    ) -> Self:
        """Fit the model from scratch or, with `warm_start`, from where it stands.

        Parameters
        ----------
        X : array, frame or Dask collection of shape (n_samples, n_features)
            In its own units: the model does its own scaling. NaN is a missing cell.
            A frame may have categories and dates. Its identifiers and free text are left out.
            A Dask collection is streamed by block.
        y : ignored
        X_val : array or frame, optional
            Rows to monitor, in place of a `validation_fraction` of X.
        checkpoint : path, optional
            A file to keep progress in until the fit ends, and to go on from if it exists.
            Ctrl-C then leaves an estimator that had no model with the model so far.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts. Only the ratios matter, and 0 leaves a row out.
        """
        return self._fit(X, self._settings_for(X), X_val, checkpoint, sample_weight)

    def _settings_for(self, X: Data) -> dict[str, Any]:
        return self._settings() | {"categories": as_setting(self._categories, X)}

    @property
    def _categories(self) -> Categories:
        categories: Categories = self.get_params(deep=False)["categories"]
        return categories

    def _fit(
        self,
        X: Data,
        settings: dict[str, Any],
        X_val: Data | None = None,
        checkpoint: FilePath | None = None,
        sample_weight: Data | None = None,
    ) -> Self:
        """X may be a table that was read already."""
        start, blocks = self._model if self._goes_on(self) else None, None
        if _dask.is_collection(X):
            like = (self._columns, self._types) if start else _dask.first_look(X, settings["categories"])
            blocks = _dask.Blocks(X, settings["seed"], sample_weight, *like)
            table = blocks.header
        elif isinstance(X, Table):
            table = X.weighted(sample_weight)
        else:
            table = (self._table(X) if start else first_table(X, settings["categories"])).weighted(
                sample_weight
            )
        valid = None if X_val is None else self._validation_table(X_val, table)
        with self._call().fitting(self, checkpoint, self._random_state) as call:
            if blocks:
                model = self._fit_blocks(blocks, valid, start, settings, call)
            else:
                model = _native.fit(table, valid, start, settings, call)
            return self._adopt(model, model.width, model.columns, table.backend, table.types)

    def score_samples(self, X: Data, target: Targets = None) -> Data:
        """The normalised log density of each row, in nats and in X's units, as float64.

        For a row with NaN it is the density of the other cells. A category counts by its chance.
        With `target`, a column or a list of them, it is the density of those given the rest.
        For a Dask array or frame the result is a lazy Dask array or series.
        """
        if _dask.is_collection(X):
            # Estimated here once, and not by each worker.
            self._model.log_z(self._call())
            score = partial(RowEstimator.score_samples, target=target)
            return _dask.map_rows(score, self._snapshot(), X, "log_density", np.float64)
        return self._scores(X, target)

    def score(self, X: Data, y: object = None) -> float:
        """The mean of `score_samples`, which is what a parameter search maximises."""
        mean = self.score_samples(X).mean()
        return float(mean.compute() if _dask.is_collection(mean) else mean)

    def evaluate(self, X: Data) -> dict[str, Any]:
        """The mean log density with its errors, beside a Gaussian's, as `realbm evaluate --json` gives it.

        The keys include `log_likelihood`, `standard_error`, `log_z_forward`, `log_z_reverse`
        and `gaussian_log_likelihood`, which is None for a model that was not trained.
        """
        return self._model.evaluate(self._table(X), self._call())

    def grad_log_density(self, X: Data) -> Floats:
        """The gradient of `score_samples` at each row, in the order of the model's columns."""
        return self._model.grad_log_density(self._table(X), self._call())

    def transform(self, X: Data) -> Data:
        """E[hidden | x] as float32: mean units or spikes, then covariance units.

        A mixture gives every part's side by side, each times that part's probability.

        For a Dask array or frame the result is a lazy one of the same kind.
        """
        if _dask.is_collection(X):
            names = list(self.get_feature_names_out())
            return _dask.map_rows(RowEstimator._features, self._snapshot(), X, names, np.float32)
        return super().transform(X)

    def fit_transform(
        self, X: Data, y: object = None, X_val: Data | None = None, sample_weight: Data | None = None
    ) -> Data:
        """`fit`, then `transform` the same rows."""
        return self.fit(X, y, X_val, sample_weight=sample_weight).transform(X)

    def inverse_transform(self, X: Data) -> Data:
        """The mean row given each row of hidden units, which are as `transform` gives them.

        After a fit on a frame it is a frame, whose categories have their likeliest levels, and whose
        numbers are the nearest that their columns can hold. A patch's mean is not in the hidden units,
        so patches come back at the average brightness.
        """
        model, hidden = self._model, as_floats(collected(X), "H")
        if hidden.ndim != 2:
            raise ValueError(
                f"H must have a row for each sample and a column for each unit, not shape {hidden.shape}"
            )
        means = model.inverse_transform(Table(hidden, "H"), self._call())
        return self._rows(model.legalise(Table(means, "H")) if self._typed else means)

    def reconstruct(self, X: Data) -> Data:
        """`transform`, and then `inverse_transform`."""
        return self.inverse_transform(self._features(collected(X)))

    def gibbs(self, X: Data, n_steps: int = 1, random_state: RandomState = None) -> Data:
        """Each row after `n_steps` sweeps: the hidden units given the row, and then the row given them.

        Missing values are drawn first. With `random_state=None` the estimator's own is used, so to go on
        with a chain, give each call another seed, or one `Generator`.
        """
        table, steps = self._table(collected(X)), as_count(n_steps, "n_steps")
        return self._rows(self._model.gibbs(table, steps, self._seed(random_state), self._call()))

    @property
    def components_(self) -> Floats:
        """A row for each mean unit or spike, and then each covariance filter, and a column for each of X's.

        They are in X's units, so `X @ components_.T` is each one's response, up to a constant. That is exact
        unless a column is warped, where it is the slope at the median. A category has 0.
        """
        return self._model.components()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.input_tags.allow_nan = True
        return tags

    def _fit_blocks(
        self,
        blocks: _dask.Blocks,
        valid: Table | None,
        start: _native.Model | None,
        settings: dict[str, Any],
        call: Call,
    ) -> _native.Model:
        return _dask.stream(blocks, valid, start, settings, call)

    def _validation_table(self, X_val: Data, train: Table) -> Table:
        rows = X_val.compute() if _dask.is_collection(X_val) else X_val
        return matching_table(
            rows, "X_val", train.columns, train.values.shape[1], type(self).__name__, train.types
        )
