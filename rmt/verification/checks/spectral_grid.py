"""The standard grid of the checks against sampled matrices."""

import numpy as np

from rmt.theory import (
    Discrete,
    Law,
    MarchenkoPastur,
    SampleCovariance,
    TracyWidom,
    Wachter,
    Wigner,
    ar1,
    compress,
    free_sum,
    information_plus_noise,
)
from rmt.theory.free.base import Derived
from rmt.verification.budget import Costly
from rmt.verification.checks.extremes import (
    largest_eigenvalue_check,
    spike_check,
    tracy_widom_check,
)
from rmt.verification.checks.spectra import spectrum_check
from rmt.verification.ensembles import ensemble_for, has_free_population
from rmt.verification.report import Check

# Of the smaller matrices: the eigenvalues in the bulks, and the order for a largest eigenvalue.
BULK_COUNT = 60
EDGE_ORDER = 60
# A derived law needs dense matrices, so they are smaller.
DENSE_COUNT = 30
# Larger matrices vary less and lie nearer the limit, so the grid spends its time on size.
REPS_SAVED = 2
FEWEST_REPS = 50


def checks_of_law(law: Law, reps: int) -> list[Check]:
    """For any law that has a random matrix."""
    if isinstance(law, TracyWidom):
        return [tracy_widom_check(law, EDGE_ORDER, reps)]
    is_dense = isinstance(law, Derived) or has_free_population(law)
    ensemble = ensemble_for(law, DENSE_COUNT if is_dense else BULK_COUNT)
    name = type(law).__name__
    if isinstance(ensemble.law, Wachter):
        name += f", a={ensemble.law.a}, b={ensemble.law.b}"
    elif not np.allclose(np.array(law.moments(3), float), np.array(ensemble.law.moments(3), float)):
        name += ", rounded to whole rows"
    return [spectrum_check(ensemble, name, reps)]


def spectral_grid(reps: int) -> list[Check]:
    three_levels = "Σ with eigenvalues 1, 3, 10"
    covariances = {
        "Σ = I, r=0.25": MarchenkoPastur(0.25),
        "Σ = I, r=1": MarchenkoPastur(1),
        "Σ = I, r=2": MarchenkoPastur(2),
        "companion of Σ = I, r=0.5": MarchenkoPastur(0.5).companion(),
        f"{three_levels}, r=2": SampleCovariance(2, [1, 3, 10]),
    }
    others = [Wigner(2), Wachter(0.25, 0.5)]
    others += [
        free_sum(Wigner(), Discrete([6, 8])),
        compress(Discrete([1, 2, 4]), 0.75),
    ]
    # Its lower bulk's cdf needs larger matrices.
    noisy = ensemble_for(information_plus_noise(Discrete([4, 9]), 0.5, 0.25), 44)
    correlated = ensemble_for(SampleCovariance(0.5, ar1(0.5, DENSE_COUNT)), 3 * DENSE_COUNT)
    three_bulks = ensemble_for(SampleCovariance(0.05, [1, 3, 10]), 5 * BULK_COUNT // 4)
    fewer = max(reps // REPS_SAVED, FEWEST_REPS)
    return [
        *(
            Costly(spectrum_check(ensemble_for(law, BULK_COUNT), name, fewer))
            for name, law in covariances.items()
        ),
        Costly(spectrum_check(correlated, "AR(1) Σ with ρ=0.5, r=0.5", fewer)),
        # Each of its three bulks has a third of the eigenvalues.
        Costly(spectrum_check(three_bulks, f"{three_levels}, r=0.05", fewer)),
        spectrum_check(ensemble_for(Wachter(1.5, 1.25), 80), "Wachter, a=3/2, b=5/4", fewer),
        *(check for law in others for check in checks_of_law(law, fewer)),
        Costly(spectrum_check(noisy, "InformationPlusNoise", 3 * fewer // 2)),
        *(Costly(check) for beta in (1, 2, 4) for check in checks_of_law(TracyWidom(beta), reps)),
        spike_check(MarchenkoPastur(0.5), 3, 400, "Σ = I, r=0.5", reps),
        spike_check(MarchenkoPastur(2), 5, 200, "Σ = I, r=2", reps),
        spike_check(MarchenkoPastur(2), 1.5, 400, "Σ = I, r=2, below the threshold", reps),
        Costly(
            spike_check(SampleCovariance(0.2, [1, 3, 10]), 30, 210, f"{three_levels}, r=0.2", reps)
        ),
        Costly(largest_eigenvalue_check(MarchenkoPastur(0.5), 2 * EDGE_ORDER, 1, reps)),
        Costly(largest_eigenvalue_check(MarchenkoPastur(2, scale=3), EDGE_ORDER, 2, reps)),
    ]
