"""Work that cannot fit in memory raises MemoryError, and the process lives."""

import subprocess
import sys

import numpy as np
import pytest

import realbm


@pytest.mark.parametrize("rows", [10**13, 10**17])
def test_every_call_refuses_more_rows_than_fit(quick, table, rows):
    endless = np.broadcast_to([1.0, np.nan, 2.0], (rows, 3))
    quick.fit(table)
    for call in (
        lambda: quick.p_values(endless),
        lambda: quick.explain(endless),
        lambda: quick.evaluate(endless),
        lambda: quick.impute(endless),
        lambda: quick.impute_draws(endless, 2),
        lambda: quick.impute_draws(endless[:5], rows),
        lambda: quick.sample(rows),
        lambda: quick.sample(rows, given={0: 1.0}),
    ):
        with pytest.raises(MemoryError, match="fit in memory"):
            call()


def test_the_convolutional_model_does_too():
    one = np.ones(1)
    model = realbm.ConvSpikeSlabRBM.from_params(
        weights=np.zeros((1, 2, 2, 1)), hidden_bias=one, slab_precision=one, slab_mean=one
    )
    with pytest.raises(MemoryError, match="n_samples is too large"):
        model.sample(10**12, size=64)
    with pytest.raises(MemoryError, match="fit in memory"):
        model.score_samples(np.broadcast_to(np.zeros((4, 4)), (10**14, 4, 4)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_under_a_limit_the_working_copies_count():
    """Each of impute's two results would fit alone."""
    script = """
import resource, numpy as np, pytest, realbm
model = realbm.GaussianRBM.from_params(weights=np.zeros((1, 50)), hidden_bias=[0.0])
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 600_000_000, resource.getrlimit(resource.RLIMIT_AS)[1]))
with pytest.raises(MemoryError):
    model.impute(np.broadcast_to(np.zeros(50), (1_000_000, 50)))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
