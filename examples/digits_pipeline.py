"""scikit-learn's `BernoulliRBM` pipeline for digits, with a realbm estimator in its place."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline

import realbm

X, y = load_digits(return_X_y=True)
# BernoulliRBM needs pixels from 0 to 1. realbm takes any units.
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, random_state=0)

machines = {
    "BernoulliRBM": BernoulliRBM(n_components=100, learning_rate=0.06, n_iter=20, random_state=0),
    "realbm": realbm.GaussianRBM(n_components=100, estimate_log_z=False, random_state=0),
}
for name, machine in machines.items():
    pipeline = make_pipeline(machine, LogisticRegression(C=100, max_iter=2000)).fit(X_train, y_train)
    print(f"accuracy with {name}: {pipeline.score(X_test, y_test):.3f}")

rbm = machines["realbm"]
print("components_ has shape", rbm.components_.shape)
for name, guess in [("reconstruct", rbm.reconstruct(X_test)), ("the column means", X_train.mean(0))]:
    print(f"root mean square error of {name}: {np.sqrt(np.mean((guess - X_test) ** 2)):.3f}")
print("a digit after ten Gibbs sweeps:")
print((16 * rbm.gibbs(X_test[:1], n_steps=10)).round().astype(int).reshape(8, 8))
