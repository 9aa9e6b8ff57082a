"""Multiple imputation, and Rubin's rules for what is estimated from it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import _native
from ._call import RandomState
from ._frames import collected
from ._input import Data, as_count
from ._one_step import fresh_model
from ._rows import RowEstimator


def multiple_impute(
    table: Data, n: int, random_state: RandomState = None, *, model: RowEstimator | None = None
) -> list[Data]:
    """`n` completed copies of the table, to be analysed one by one and then joined by `pool`.

    Each is drawn from a short refit under bootstrap weights, so they differ as the fit itself might have.

    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> X[:50, 1] = np.nan
    >>> tables = realbm.multiple_impute(X, 5, random_state=0, model=realbm.GaussianRBM(2, n_updates=50))
    >>> means, variances = [t[:, 1].mean() for t in tables], [t[:, 1].var(ddof=1) / 200 for t in tables]
    >>> low, high = realbm.pool(means, variances).interval
    >>> low < 0 < high
    True
    """
    table, count, fitted = collected(table), as_count(n, "n"), fresh_model(model, random_state)
    rows = fitted.fit(table)._table(table)
    tables = _native.multiple_impute(fitted._model, rows, count, fitted._seed(None), fitted._call())
    return [fitted._filled(table, rows, values) for values in tables]


class Pooled(NamedTuple):
    """Each figure is a float, or an array if several quantities were estimated."""

    estimate: Any
    standard_error: Any
    degrees_of_freedom: Any
    #: Its lower and upper end.
    interval: tuple[Any, Any]


def pool(
    estimates: ArrayLike, variances: ArrayLike, *, confidence: float = 0.95, complete_df: float | None = None
) -> Pooled:
    """Join an estimate from each completed table, and its squared standard error, by Rubin's rules.

    The first axis is that of the tables. For a small table give `complete_df`, the degrees of freedom that
    the analysis would have with no gaps (Barnard and Rubin 1999).

    >>> round(pool([1.0, 2.0, 3.0], [1.0, 1.0, 1.0]).standard_error ** 2, 3)
    2.333
    """
    each, within = np.asarray(estimates, dtype=float), np.asarray(variances, dtype=float)
    if each.ndim == 0 or len(each) < 2:
        raise ValueError("estimates must come from at least 2 tables")
    if within.shape != each.shape:
        raise ValueError(f"variances must have the shape of estimates, {each.shape}, not {within.shape}")
    if not np.isfinite(each).all():
        raise ValueError("estimates must be finite")
    if not (np.isfinite(within) & (within >= 0)).all():
        raise ValueError("variances must be finite, and 0 or more")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence!r}")
    if not (complete_df is None or 0 < complete_df < np.inf):
        raise ValueError(f"complete_df must be a positive number, not {complete_df!r}")
    count, estimate = len(each), each.mean(axis=0)
    between = (1 + 1 / count) * each.var(axis=0, ddof=1)
    total = within.mean(axis=0) + between
    lost = between / np.where(total > 0, total, 1)
    with np.errstate(divide="ignore", over="ignore"):
        freedom = (count - 1) / lost**2
        if complete_df is not None:
            observed = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - lost)
            freedom = np.maximum(1 / (1 / freedom + 1 / observed), min(1, complete_df))
    reach = stats.t.ppf((1 + confidence) / 2, freedom) * np.sqrt(total)
    figures = [estimate, np.sqrt(total), freedom, estimate - reach, estimate + reach]
    estimate, error, freedom, low, high = map(float, figures) if each.ndim == 1 else figures
    return Pooled(estimate, error, freedom, (low, high))
