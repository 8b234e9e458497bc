"""The worst gap between `risk` and 20,000 simulated fits at N = 2000."""

import numpy as np
from scipy.signal import lfilter

import rmt
from rmt._common.variants import VARIANTS

ROWS, RHO = 2000, 0.7
PENALTIES = np.array([0.1, 0.5, 1, 2, 10])


def autoregressive(p, rng):
    shocks = rng.standard_normal((ROWS, p))
    shocks[:, 1:] *= np.sqrt(1 - RHO**2)
    return rmt.Empirical.from_data(lfilter([1], [1, -RHO], shocks))


def worst_gaps(law, design):
    fits, gaps = rmt.simulate(design, ROWS, PENALTIES, 1, 0.5, reps=20_000), []
    for name in VARIANTS:
        theory = rmt.risk(law, name, ROWS, PENALTIES, 1, 0.5, method="formula")
        gaps.append(
            [theory.sd / fits[name].error.std(0) - 1, theory.coverage - fits[name].coverage]
        )
    return np.abs(gaps).max(axis=(0, 2))


if __name__ == "__main__":
    for ratio in (0.25, 1, 2, 5):
        p, white = int(ratio * ROWS), rmt.MarchenkoPastur(ratio)
        drawn = autoregressive(p, np.random.default_rng(p))
        gaps = (
            worst_gaps(white, white),
            worst_gaps(rmt.SampleCovariance(ratio, rmt.ar1(RHO, p)), drawn),
        )
        print(
            f"| {ratio} |" + "".join(f" {sd:.1%} | {cover:.3f} |" for sd, cover in gaps), flush=True
        )
