"""The convolutional spike and slab RBM."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._call import Call, FilePath, RandomState, draw_seed
from ._fitted import Estimator
from ._input import Floats, as_count, as_floats
from ._pictures import Images, as_images, as_stacks
from ._spike_slab import Validity, Witness

#: The longest side of a sample whose size is not given.
_USUAL_SIDE = 512


def _training_images(X: ArrayLike, like_files: bool) -> Images:
    images = as_images(X, "X", like_files)
    height, width, _ = images.shape
    if not images.has_channels and width in (3, 4) and height >= 4 * width:
        Call.warn(f"X is read as grey images {width} pixels wide: for one colour image, pass X[None]")
    return images


def _states(values: ArrayLike, name: str) -> Images:
    states = as_floats(values, name)
    return as_images(states[None] if states.ndim == 3 else states, name)


def _size(size: Any) -> tuple[int, int]:
    sides = [size, size] if np.ndim(size) == 0 else list(size)
    if len(sides) != 2:
        raise ValueError(f"size must be (height, width), not {size!r}")
    return as_count(sides[0], "size's height"), as_count(sides[1], "size's width")


class ConvSpikeSlabRBM(DensityMixin, TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The convolutional spike and slab RBM: a model of textures and whole images, of any size.

    Images are arrays of shape (n, height, width) or (n, height, width, channels), in any units.
    A model that the command line fitted to files reads uint8 and uint16 as it reads their levels.
    Training keeps the model valid. One from `from_params` may not be: see `validity`.

    Parameters
    ----------
    n_components : int, optional
        Kernels, and so feature maps. None, here and below, picks from the data.
    kernel_size : int, optional
        Pixels along a kernel's side.
    stride : int, optional
        Pixels from one position to the next.
    border : {"periodic", "valid"}, default="periodic"
        Kernels wrap around the image, so that samples tile without seams, or stay inside it.
    form : {"full", "book"}, default="full"
        "book" has no visible bias.
    n_updates : int, optional
        The budget in updates.
    max_time : float, optional
        The budget in seconds.
    batch_size, n_chains : int, optional
        Crops of the images, and Markov chains, per update.
    n_steps : int, optional
        Gibbs sweeps of each chain per update.
    learning_rate : float, optional
        Adam's peak rate.
    method : {"pcd", "cd"}, default="pcd"
        Persistent or plain contrastive divergence.
    sampler : {"auto", "gibbs"}, default="auto"
        Both mean block Gibbs, which is diagonal here.
    early_stopping : bool, default=False
        Taken for the sake of the other estimators: this one always runs its whole budget on every image.
    estimate_log_z : bool, default=True
        If the images have 4,096 pixels or fewer, end `fit` by estimating their log Z.
        Otherwise it is estimated on first need. All other sizes share a few estimates.
    warm_start : bool, default=False
        Have `fit` go on from the fitted model, keeping its preprocessing and sizes.
    random_state : int, RandomState or Generator, optional
        With an int and no `max_time`, the fit is the same at any `n_jobs`.
    n_jobs : int or None, default=-1
        Threads. -1 is every core, within the limit that joblib gives its workers.
    verbose : int, default=0
        Print progress to standard error.

    Attributes
    ----------
    log_z_, log_z_error_ : float
        `log_z` at the size of the training images.
    n_sweeps_ : int
        The sweeps of a sample: 500 on a regular texture, and 60 on others, where longer chains drift.
    params_ : dict
        The parameters, under the keywords of `from_params`.
    history_ : list of dict
        Training's checkpoints.

    Examples
    --------
    >>> import numpy as np
    >>> from realbm import ConvSpikeSlabRBM
    >>> stripes = np.sin(np.arange(80)) + np.random.default_rng(0).normal(0, 0.1, size=(1, 80, 80))
    >>> model = ConvSpikeSlabRBM(8, kernel_size=5, n_updates=50, random_state=0).fit(stripes)
    >>> model.sample(2, size=(24, 40)).shape, model.transform(stripes).shape
    ((2, 24, 40), (1, 80, 80, 8))
    """

    _kind = "conv-ssrbm"
    _state: _native.ConvModel | _native.ConvOnline
    _has_channels: bool
    #: Whether the model learned levels on the 0 to 1 scale, from the command line.
    _like_files = False

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel_size: int | None = None,
        stride: int | None = None,
        border: str = "periodic",
        form: str = "full",
        n_updates: int | None = None,
        max_time: float | None = None,
        batch_size: int | None = None,
        n_chains: int | None = None,
        n_steps: int | None = None,
        learning_rate: float | None = None,
        method: str = "pcd",
        sampler: str = "auto",
        early_stopping: bool = False,
        estimate_log_z: bool = True,
        warm_start: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self._store_arguments(locals())

    @classmethod
    def from_params(
        cls,
        *,
        weights: ArrayLike,
        hidden_bias: ArrayLike,
        slab_precision: ArrayLike,
        slab_mean: ArrayLike,
        penalty: ArrayLike | None = None,
        precision: ArrayLike | None = None,
        visible_bias: ArrayLike | None = None,
        stride: int = 1,
        border: str = "periodic",
        random_state: RandomState = None,
    ) -> Self:
        """A ready model with z = x. W and Φ (zeros) have shape (units, k, k, channels); β and c, (channels,).

        The unit at position (y, x) sees the window whose top left pixel is (y · stride, x · stride).

        >>> model = ConvSpikeSlabRBM.from_params(
        ...     weights=np.full((1, 2, 2, 1), 0.3), hidden_bias=[0.0], slab_precision=[1.0], slab_mean=[0.0]
        ... )
        >>> model.validity().verdict
        'invalid'
        """
        arrays = {
            "weights": weights,
            "hidden_bias": hidden_bias,
            "slab_precision": slab_precision,
            "slab_mean": slab_mean,
            "penalty": penalty,
            "precision": precision,
            "visible_bias": visible_bias,
        }
        given = {
            name: np.atleast_1d(as_floats(each, name)) for name, each in arrays.items() if each is not None
        }
        model = _native.ConvModel.from_params(given, as_count(stride, "stride"), str(border))
        estimator = cls._from_model(model)
        estimator.random_state = random_state
        return estimator

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        X_val: ArrayLike | None = None,
        checkpoint: FilePath | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit the model from scratch or, with `warm_start`, from where it stands.

        The free energy of the images `X_val` is recorded in `history_`.
        `sample_weight` has an entry for each image.
        `checkpoint` is a file to keep progress in until the fit ends, and to go on from if it exists.
        Ctrl-C then leaves an estimator that had no model with the model so far.
        """
        start = self._model if self._goes_on(self) else None
        like_files = start is not None and self._like_files
        images = _training_images(X, like_files)
        images = replace(images, table=images.table.weighted(sample_weight))
        valid = None if X_val is None else as_images(X_val, "X_val", like_files)
        with self._call().fitting(self, checkpoint, self.random_state) as call:
            self._state = _native.ConvModel.fit(images, valid, start, self._settings(), call)
            self._has_channels, self._like_files = images.has_channels, like_files
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from more images, which need not be of the size of earlier ones.

        The first 65,536 pixels are only kept, and fitted together when the model is next used. After that,
        or after `fit` or `realbm.load`, each chunk makes updates in proportion to its pixels.
        """
        images, state = _training_images(X, self._like_files), vars(self).get("_state")
        if not isinstance(state, _native.ConvOnline):
            state = _native.ConvOnline.start(self._settings(), state)
        state.learn(images, self._call())
        self._state, self._has_channels = state, vars(self).get("_has_channels", images.has_channels)
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density of each image, in nats and in the model's units. A list may hold several sizes."""
        return self._model.score(as_stacks(X, self._like_files), self._call())

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def evaluate(self, X: ArrayLike) -> dict[str, Any]:
        """The mean log density with its errors, beside a stationary Gaussian's, as `realbm evaluate`."""
        return self._model.evaluate(as_stacks(X, self._like_files), self._call())

    def grad_log_density(self, X: ArrayLike) -> Floats:
        """The gradient of `score_samples`, in the shape of X."""
        images = self._images(X)
        return images.like_these(self._model.grad_log_density(images, self._call())) / images.unit

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """The feature maps: each spike's probability, with shape (n, rows, columns, n_components)."""
        return self._model.transform(self._images(X), self._call())

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The mean image given each of some feature maps, which are as `transform` gives them."""
        means = self._model.inverse_transform(_states(X, "H"), self._call())
        return means if self._has_channels else means[..., 0]

    def reconstruct(self, X: ArrayLike) -> Floats:
        """`transform`, and then `inverse_transform`, in the shape of X and the model's units."""
        images = self._images(X)
        return images.like_these(self._model.reconstruct(images, self._call()))

    def gibbs(self, X: ArrayLike, n_steps: int = 1, random_state: RandomState = None) -> Floats:
        """Each image after `n_steps` sweeps, in the shape of X and the model's units."""
        images, seed = self._images(X), draw_seed(self.random_state if random_state is None else random_state)
        return images.like_these(self._model.gibbs(images, as_count(n_steps, "n_steps"), seed, self._call()))

    @property
    def components_(self) -> Floats:
        """The kernels, with shape (n_components, k, k, channels). They act on the whitened image."""
        return self._model.components()

    def sample(
        self,
        n_samples: int = 1,
        random_state: RandomState = None,
        *,
        size: tuple[int, int] | int | None = None,
        n_sweeps: int | None = None,
    ) -> Floats:
        """Independent images in the data's units, each `n_sweeps` Gibbs sweeps away from noise.

        `size` is (height, width); by default that of the training images, up to 512 a side.
        `n_sweeps` is `n_sweeps_` by default. With `random_state=None` the estimator's own is used.
        """
        model = self._model
        sides = _size([min(side, _USUAL_SIDE) for side in self._training_size()] if size is None else size)
        count = as_count(n_samples, "n_samples")
        sweeps = model.sweeps if n_sweeps is None else as_count(n_sweeps, "n_sweeps")
        seed = draw_seed(self.random_state if random_state is None else random_state)
        drawn = model.sample(count, sides, sweeps, seed, self._call())
        return drawn if self._has_channels else drawn[..., 0]

    def log_z(self, size: tuple[int, int] | int) -> tuple[float, float]:
        """log Z in the model's space for images of this (height, width), and its error."""
        return self._model.log_z(_size(size), self._call())

    def to_model_space(self, X: ArrayLike) -> Floats:
        """Map images to z, of the same shape."""
        images = self._images(X)
        return images.like_these(self._model.to_model_space(images, self._call()))

    def from_model_space(self, Z: ArrayLike) -> Floats:
        """Map z back to the data's units."""
        images = as_images(Z, "Z")
        return images.like_these(self._model.from_model_space(images, self._call()))

    def free_energy(self, Z: ArrayLike) -> Floats:
        """F(z) for each image of Z, so that log p(z) = −F(z) − log Z."""
        return self._model.free_energy(as_images(Z, "Z"), self._call())

    def energy(self, Z: ArrayLike, h: ArrayLike, slabs: ArrayLike) -> Floats:
        """E(z, s, h) for each image of Z. `h` and `slabs` are feature maps: one state, or one an image."""
        return self._model.energy(as_images(Z, "Z"), _states(h, "h"), _states(slabs, "slabs"), self._call())

    def visible_given_hidden(self, h: ArrayLike) -> tuple[Floats, Floats]:
        """The mean and covariance of a small z, flattened, given spikes in the shape of its feature maps."""
        spikes = as_floats(h, "h")
        if spikes.ndim != 3:
            raise ValueError(f"h must have shape (rows, columns, n_components), not {spikes.shape}")
        return self._model.visible_given_hidden(spikes.shape[:2], spikes.ravel())

    def validity(self) -> Validity:
        """The verdict on the normaliser, at every size. A witness is a square image, with its spikes."""
        model = self._model
        verdict, margin, witness = model.validity()
        if witness is None:
            return Validity(verdict, margin, None)
        spikes, direction, eigenvalue = witness
        square = _square(spikes, model.sizes()["n_components"]), _square(direction, model.channels)
        return Validity(verdict, margin, Witness(*square, eigenvalue))

    def save(self, path: FilePath) -> None:
        """Write the model file, which `realbm.load` and the command line both read."""
        self._model.save(path)

    @property
    def log_z_(self) -> float:
        """log Z at the size of the training images. If `fit` did not estimate it, it is estimated now."""
        return self.log_z(self._training_size())[0]

    @property
    def log_z_error_(self) -> float:
        """The error of `log_z_`, in nats per image."""
        return self.log_z(self._training_size())[1]

    @property
    def n_sweeps_(self) -> int:
        """The Gibbs sweeps from noise that `sample` runs by default."""
        return self._model.sweeps

    @property
    def params_(self) -> dict[str, Any]:
        """A copy of the parameters in the model's space, under the keywords of `from_params`."""
        return self._model.params()

    @property
    def history_(self) -> list[dict[str, float | None]]:
        """Training's checkpoints: `update`, and `train_`, `chain_` and `held_out_free_energy`."""
        training = self._model.training()
        return training["history"] if training else []

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _model(self) -> _native.ConvModel:
        check_is_fitted(self)
        return self._state.model(self._call()) if isinstance(self._state, _native.ConvOnline) else self._state

    def _images(self, X: ArrayLike) -> Images:
        return as_images(X, "X", self._like_files)

    def _training_size(self) -> tuple[int, int]:
        training = self._model.training()
        if training is None:
            raise ValueError("this model was not trained, so it has no size: give one to sample or log_z")
        return _size(training["size"])

    @classmethod
    def _from_model(cls, model: _native.ConvModel) -> Self:
        """A fitted estimator whose constructor arguments describe `model`."""
        estimator = cls._described_by(model.training(), model.sizes())
        estimator._state, estimator._has_channels = model, model.channels > 1
        estimator._like_files = model.was_fitted_to_files
        return estimator


def _square(values: NDArray[Any], depth: int) -> NDArray[Any]:
    side = math.isqrt(len(values) // depth)
    return values.reshape(side, side, depth)
