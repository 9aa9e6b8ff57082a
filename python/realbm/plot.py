"""Pictures of a model. They need matplotlib: `pip install "realbm[plot]"`.

Each function draws on `ax`, or on a new figure, and returns the axes.

>>> import realbm
>>> model = realbm.GaussianRBM.from_params(weights=[[3.0, 1.0]], hidden_bias=[-5.0], random_state=0)
>>> ax = realbm.plot.density(model)
>>> ax = realbm.plot.ellipse(model, h=[1], ax=ax)
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._dense import DenseRBM
from ._input import Data, Floats
from ._rows import RowEstimator

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
except ModuleNotFoundError as cause:
    raise ModuleNotFoundError('realbm.plot needs matplotlib: pip install "realbm[plot]"') from cause

__all__ = ["density", "ellipse", "filters", "learning_curve", "samples"]

#: A column's name is no formula, whatever dollar signs it has.
_AS_WRITTEN: dict[str, Any] = {"parse_math": False, "usetex": False}


def filters(
    model: DenseRBM,
    bank: str | None = None,
    *,
    n_filters: int = 64,
    image_shape: tuple[int, ...] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The strongest filters: tiles for a model of images, or a row of a heat map each for a table.

    `bank` names one of the model's sets of filters; the default is the first. `image_shape` is
    (height, width[, channels]) for rows that are images; a model fitted on patches knows its own.
    """
    banks = dict(model._model.filters())
    bank = next(iter(banks)) if bank is None else bank
    if bank not in banks:
        raise ValueError(f"bank must be one of {list(banks)}, not {bank!r}")
    rows = banks[bank][:n_filters]
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows = rows / np.where(peaks > 0, peaks, 1)
    if shape := image_shape or model._model.patch_shape:
        ax = _tiles(0.5 + 0.5 * rows, shape, ax)
    else:
        ax = _axes(ax)
        ax.imshow(rows, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
        if model.n_features_in_ <= 40:
            ax.set_xticks(range(model.n_features_in_), _labels(model), rotation=90, **_AS_WRITTEN)
        ax.set_ylabel("unit")
    ax.set_title(bank)
    return ax


def samples(
    model: RowEstimator,
    X: Data | None = None,
    *,
    n_samples: int | None = None,
    columns: tuple[int | str, int | str] = (0, 1),
    image_shape: tuple[int, ...] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws from the model: 64 tiles for images, or 1,000 points of two `columns` with the data `X`."""
    if shape := image_shape or model._model.patch_shape:
        rows = np.asarray(model.sample(n_samples or 64))
        low, high = np.quantile(rows, [0.01, 0.99])
        return _tiles(np.clip((rows - low) / (high - low), 0, 1), shape, ax)
    pair = _pair(model, columns)
    drawn = model._table(model.sample(n_samples or 1000)).values
    ax = _plane(model, pair, ax)
    _scatter(ax, drawn[:, pair], s=14, color="C0", alpha=0.4, label="samples")
    if X is not None:
        _scatter(ax, model._table(X).values[:, pair], s=5, color="black", alpha=0.6, label="data")
    ax.legend()
    return ax


def learning_curve(model: RowEstimator, *, ax: Axes | None = None) -> Axes:
    """The mean log density of training and held-out rows at each checkpoint of `history_`."""
    history = model.history_
    if not history:
        raise ValueError("the model has no history: it is recorded by fit, with early_stopping=True")
    ax = _axes(ax)
    updates = [point["update"] for point in history]
    for label, key in (("training", "train_log_likelihood"), ("held out", "held_out_log_likelihood")):
        ax.plot(updates, [point[key] for point in history], marker=".", label=label)
    ax.set(xlabel="update", ylabel="mean log density (nats)")
    ax.legend()
    return ax


def density(
    model: RowEstimator,
    X: Data | None = None,
    *,
    extent: tuple[float, float, float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The density of a model of two columns, under the points `X`.

    Shades follow the square root of the density, so that thin regions show beside a peak.
    `extent` is (left, right, bottom, top). By default it covers `X`, or else draws from the model.
    """
    if model._model.width != 2:
        raise ValueError(f"density needs a model of 2 columns, not {model.n_features_in_}")
    points = None if X is None else model._table(X).values.astype(np.float64)
    left, right, bottom, top = extent or _extent(np.asarray(model.sample(500)) if points is None else points)
    across, up = np.meshgrid(np.linspace(left, right, 200), np.linspace(bottom, top, 200))
    scores = model.score_samples(np.column_stack([across.ravel(), up.ravel()]))
    ax = _plane(model, [0, 1], ax)
    ax.contourf(across, up, np.exp(0.5 * scores).reshape(across.shape), levels=20, cmap="Purples")
    if points is not None:
        _scatter(ax, points, s=3, color="black", alpha=0.3)
    ax.set(xlim=(left, right), ylim=(bottom, top))
    return ax


def ellipse(
    model: DenseRBM,
    h: ArrayLike,
    cov_units: ArrayLike | None = None,
    *,
    n_std: float = 2.0,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """The contour of `visible_given_hidden(h, cov_units)` at `n_std` deviations, in the data's units.

    The model must have two columns. `style` goes to `Axes.plot`.
    """
    mean, covariance = model.visible_given_hidden(h, cov_units)
    if (model.n_features_in_, len(mean)) != (2, 2):
        raise ValueError(f"ellipse needs a model of 2 columns that both vary, not {len(mean)}")
    angles = np.linspace(0, 2 * np.pi, 181)
    circle = n_std * np.column_stack([np.cos(angles), np.sin(angles)])
    outline = model.from_model_space(mean + circle @ np.linalg.cholesky(covariance).T)
    ax = _plane(model, [0, 1], ax)
    ax.plot(*outline.T, **style)
    return ax


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _scatter(ax: Axes, points: Floats, **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], linewidths=0, **style)


def _labels(model: RowEstimator) -> list[str]:
    return model._columns or [f"x{index}" for index in range(model.n_features_in_)]


def _pair(model: RowEstimator, columns: tuple[int | str, int | str]) -> list[int]:
    labels = _labels(model)
    for column in columns:
        if column not in labels and column not in range(len(labels)):
            raise ValueError(f"the model has no column {column!r}: its columns are {labels}")
    return [labels.index(column) if isinstance(column, str) else column for column in columns]


def _plane(model: RowEstimator, pair: list[int], ax: Axes | None) -> Axes:
    ax, labels = _axes(ax), _labels(model)
    ax.set_xlabel(labels[pair[0]], **_AS_WRITTEN)
    ax.set_ylabel(labels[pair[1]], **_AS_WRITTEN)
    return ax


def _extent(points: Floats) -> tuple[float, float, float, float]:
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = np.where(high > low, 0.1 * (high - low), 1.0)
    (left, bottom), (right, top) = low - margin, high + margin
    return left, right, bottom, top


def _tiles(rows: Floats, shape: tuple[int, ...], ax: Axes | None) -> Axes:
    """Rows on the 0 to 1 scale as a sheet of images, with a white line between them."""
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,)) or math.prod(shape) != rows.shape[1]:
        raise ValueError(f"image_shape {shape} is no grey or colour image of {rows.shape[1]} values")
    height, width = shape[:2]
    across = math.ceil(math.sqrt(len(rows)))
    sheet = np.ones((math.ceil(len(rows) / across) * (height + 1) - 1, across * (width + 1) - 1, 3))
    for index, row in enumerate(rows):
        top, left = index // across * (height + 1), index % across * (width + 1)
        sheet[top : top + height, left : left + width] = row.reshape(height, width, -1)
    ax = _axes(ax)
    ax.imshow(sheet, interpolation="nearest")
    ax.set_axis_off()
    return ax
