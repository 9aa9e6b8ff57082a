"""Features in a pipeline: hidden units in front of a linear classifier, on scikit-learn's 8×8 digits."""

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import realbm

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)

# Features need no normaliser, and no held-out rows.
rbm = realbm.GaussianRBM(256, n_updates=1000, early_stopping=False, estimate_log_z=False, random_state=0)

for name, features in {"pixels": "passthrough", "hidden units": rbm}.items():
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression(max_iter=1000))
    print(f"accuracy on {name}: {pipeline.fit(X_train, y_train).score(X_test, y_test):.3f}")
