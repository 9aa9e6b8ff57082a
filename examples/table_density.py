"""Density and anomalies on a table: measurements of cell nuclei, from scikit-learn's breast cancer data."""

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import realbm

data = load_breast_cancer(as_frame=True)
measurements = data.data.filter(like="mean")
benign, malignant = measurements[data.target == 1], measurements[data.target == 0]
train, test = train_test_split(benign, random_state=0)

# The model sees benign cases only, in their own units.
model = realbm.MeanCovarianceRBM(random_state=0).fit(train)

result = model.evaluate(test)
print(f"held-out log density: {result['log_likelihood']:.2f} ± {result['standard_error']:.2f} nats a row")
print(f"a Gaussian's:         {result['gaussian_log_likelihood']:.2f}")

surprise = [*-model.score_samples(test), *-model.score_samples(malignant)]
is_malignant = [False] * len(test) + [True] * len(malignant)
print(f"low density picks out malignant cases with AUC {roc_auc_score(is_malignant, surprise):.3f}")

print("three synthetic rows:")
print(model.sample(3).round(3).T)
