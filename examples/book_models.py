"""The four models of section 20.5 of Deep Learning, built by hand. Draws book_models.png."""

import matplotlib.pyplot as plt

import realbm

# Each has one mean unit or spike. The mcRBM and mPoT add a covariance unit along the diagonal.
mean_unit = {"weights": [[2.5, 0.0]], "hidden_bias": [-3.0]}
diagonal = [[2.0, 2.0]]
spike = {"weights": [[0.6, 0.6]], "hidden_bias": [-0.5], "slab_mean": [0.0]}

grbm = realbm.GaussianRBM.from_params(**mean_unit)
mcrbm = realbm.MeanCovarianceRBM.from_params(**mean_unit, filters=diagonal, cov_bias=[2.0])
mpot = realbm.MPoT.from_params(**mean_unit, filters=diagonal, shape=[1.5])
ssrbm = realbm.SpikeSlabRBM.from_params(**spike, slab_precision=[1.0])

panels = [
    ("GRBM: a unit moves the mean", grbm, {"h": [0]}, {"h": [1]}),
    ("mcRBM: a unit narrows", mcrbm, {"h": [0], "cov_units": [0]}, {"h": [0], "cov_units": [1]}),
    ("mPoT: by any amount", mpot, {"h": [0], "cov_units": [0.1]}, {"h": [0], "cov_units": [3]}),
    ("ssRBM: a spike widens", ssrbm, {"h": [0]}, {"h": [1]}),
]
figure, axes = plt.subplots(1, 4, figsize=(14, 3.8), layout="constrained")
for ax, (title, model, off, on) in zip(axes, panels, strict=True):
    realbm.plot.density(model, extent=(-5, 5, -5, 5), ax=ax)
    realbm.plot.ellipse(model, **off, ax=ax, color="0.3", linestyle="--", label="unit off or low")
    realbm.plot.ellipse(model, **on, ax=ax, color="C1", label="unit on or high")
    ax.set(title=title, aspect="equal")
    print(f"{title:28} log Z = {model.log_z_:.3f} ± {model.log_z_error_:.3f}")
axes[0].legend()
figure.savefig("book_models.png")

# Looser slabs widen the spike's Gaussian until it is no Gaussian at all.
for slab_precision in (1.0, 0.5):
    validity = realbm.SpikeSlabRBM.from_params(**spike, slab_precision=[slab_precision]).validity()
    print(f"slab precision {slab_precision}: {validity.verdict}, margin {validity.margin:.2f}")
