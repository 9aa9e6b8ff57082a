"""Features in a pipeline: covariance units let a linear classifier tell concentric shells apart."""

from sklearn.datasets import make_gaussian_quantiles
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import realbm

X, y = make_gaussian_quantiles(n_samples=3000, n_features=4, n_classes=3, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

# Features need no normaliser, and no held-out rows.
features = realbm.MPoT(n_updates=300, early_stopping=False, estimate_log_z=False, random_state=0)
pipeline = make_pipeline(features, StandardScaler(), LogisticRegression(max_iter=1000))
search = GridSearchCV(pipeline, {"mpot__n_cov": [2, 32]}, cv=3).fit(X_train, y_train)

print(f"accuracy on the columns:  {LogisticRegression().fit(X_train, y_train).score(X_test, y_test):.3f}")
print(f"accuracy on hidden units: {search.score(X_test, y_test):.3f} with {search.best_params_}")
