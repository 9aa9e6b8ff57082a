"""Finding odd rows, in the table that is fitted or in others."""

from numbers import Real
from typing import Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin

from . import _dask, _native
from ._call import RandomState
from ._choosing import first_table
from ._frames import collected
from ._input import Data, Floats, installed_backend
from ._rows import RowEstimator
from ._wrappers import Wrapper


class OutlierDetector(OutlierMixin, Wrapper):
    """Flags the rows whose calibrated p-value is below `alpha`. Rows may have missing values.

    The rows that it is fitted to may be dirty: those that stand apart are kept out of the model. Its
    p-value joins the model's own with the row's distance from the model's draws. It keeps no training row.

    Parameters
    ----------
    model : estimator, optional
        It is cloned, and the clone is fitted. The default is `MeanCovarianceRBM()`.
    alpha : float, default=0.01
        The share of fresh ordinary rows to flag.
    random_state : int, RandomState or Generator, optional
        If given, it replaces the model's.

    Attributes
    ----------
    model_ : estimator
        The fitted model, which also has `explain`.
    offset_ : float
        `log(alpha)`.

    Examples
    --------
    >>> import numpy as np, realbm
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) @ [[1, 1], [0, 0.1]]
    >>> detector = realbm.OutlierDetector(realbm.GaussianRBM(2, n_updates=50), random_state=0).fit(X)
    >>> detector.predict([[1.0, 1.0], [1.0, -1.0]])
    array([ 1, -1])
    """

    #: None in a pickle of format 1, and for a Dask collection. The model's own p-values then serve.
    _detector: _native.Detector | None = None
    offset_: float

    def __init__(
        self, model: RowEstimator | None = None, *, alpha: float = 0.01, random_state: RandomState = None
    ) -> None:
        self.model = model
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Data, y: object = None) -> Self:
        """Fit the model to the ordinary rows of X. A Dask collection is taken to be clean."""
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise ValueError(f"alpha must be between 0 and 1, not {self.alpha!r}")
        model, detector = self._unfitted(), None
        if _dask.is_collection(X):
            model.fit(X)
        else:
            X = collected(X)
            settings = model._settings_for(X)
            table = first_table(X, settings["categories"])
            detector = _native.Detector.fit(table, settings, model._call())
            fitted = detector.model()
            model._adopt(fitted, fitted.width, fitted.columns, table.backend, table.types)
        self._detector, self.offset_ = detector, float(np.log(self.alpha))
        return self._adopt(model)

    def score_samples(self, X: Data) -> Floats:
        """The log of each row's p-value: the lower, the odder. It compares across missing values."""
        table, call = self._table(X), self.model_._call()
        if self._detector is None:
            return np.log(_native.p_values(self.model_._model, table, call))
        return np.log(self._detector.p_values(table, call))

    def decision_function(self, X: Data) -> Floats:
        """`score_samples` less `offset_`, which is negative for an outlier."""
        margins: Floats = self.score_samples(X) - self.offset_
        return margins

    def predict(self, X: Data) -> NDArray[np.int_]:
        """−1 for an outlier, and 1 for an ordinary row."""
        return np.where(self.decision_function(X) < 0, -1, 1)


def outliers(
    rows: Data, random_state: RandomState = None, *, alpha: float = 0.01, model: RowEstimator | None = None
) -> Data:
    """The odd rows of one table, by an `OutlierDetector` that is fitted to it.

    Gives a frame with a row for each: its `p_value`, whether it is an `outlier`, and if so the `cause` in
    words. It has the index of a pandas frame. With no frame library installed it is a dict of columns.

    >>> import numpy as np, realbm
    >>> X = np.r_[np.random.default_rng(0).normal(size=(300, 2)), [[0, 9]]]
    >>> found = realbm.outliers(X, random_state=0, model=realbm.GaussianRBM(2, n_updates=50))
    >>> bool(found["outlier"][300]), found["cause"][300][:13]
    (True, 'column_2 is 9')
    """
    rows = rows.compute() if _dask.is_collection(rows) else collected(rows)
    fitted = OutlierDetector(model, alpha=alpha, random_state=random_state).fit(rows)
    table = fitted._table(rows)
    assert fitted._detector is not None
    p_values, causes = fitted._detector.outliers(table, alpha, fitted.model_._call())
    columns = {"p_value": p_values, "outlier": p_values < alpha, "cause": causes}
    backend = table.backend or installed_backend()
    if backend is None:
        return columns
    frame = nw.from_dict(columns, backend=nw.Implementation(backend)).to_native()  # type: ignore[arg-type]
    return frame.set_axis(rows.index) if table.backend == "pandas" else frame
