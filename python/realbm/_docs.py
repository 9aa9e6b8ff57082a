"""The part of the estimators' docstrings that they share."""

from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_SHARED = """\
form : {"full", "book"}, default="full"
    "book" learns only the parameters that the book's model has.
n_updates : int, optional
    The budget in updates. Sizes left at None follow the budget.
max_time : float, optional
    The budget in seconds. With neither budget, one is picked from the data.
batch_size, n_chains : int, optional
    Data rows and Markov chains per update.
n_steps : int, optional
    Transitions of each chain per update: the k of CD-k.
learning_rate : float, optional
    Adam's peak rate.
method : {"pcd", "cd"}, default="pcd"
    Persistent or plain contrastive divergence.
sampler : {"auto", "gibbs", "cg", "hmc", "tempering"}, default="auto"
    How chains move.
n_leapfrog : int, default=20
    Leapfrog steps per HMC transition.
early_stopping : bool, default=True
    Hold rows out and keep the best model. False runs exactly the budget.
validation_fraction : float, default=0.1
    The share of rows held out, when `fit` is given no `X_val`.
estimate_log_z : bool, default=True
    End `fit` by estimating log Z. With False it is estimated on first need.
legal : dict, optional
    The values that a column's sampled and imputed cells may take, in place of what is learned:
    ``{"age": "0..120,whole"}``. A column goes by its name, or by its position in an array.
categories : "auto", "none" or list, default="auto"
    Which columns are categories. In a frame, "auto" takes text, booleans and numbers with few values.
    With "none", numbers alone are modelled. An array's columns are numbers unless they are listed.
layout : {"auto", "table", "patches"}, default="auto"
    What the rows are taken for. With "auto", an array whose rows differ mostly in scale is patches.
target : str or int, optional
    A column whose prediction from the others training favours.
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
    The log normaliser in the model's space, and its error.
params_ : dict
    The parameters, under the keywords of `from_params`.
history_ : list of dict
    Training's checkpoints.
n_features_in_ : int
feature_names_in_ : ndarray of str
    After a fit on a frame with named columns."""


def with_shared_docs(cls: _Class) -> _Class:
    """Fill in the line `{shared}` of a class's docstring."""
    if cls.__doc__:
        before, _, after = cls.__doc__.partition("{shared}")
        indent = before.rpartition("\n")[2]
        cls.__doc__ = before + _SHARED.replace("\n", "\n" + indent) + after
    return cls
