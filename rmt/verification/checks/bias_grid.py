"""The standard grid of the bias checks."""

from dataclasses import replace

import numpy as np

from rmt.theory import Empirical, LatentFactor, MarchenkoPastur, SampleCovariance
from rmt.verification.checks.bias import BiasCheck
from rmt.verification.report import Check
from rmt.verification.sizes import Ladder


def bias_grid(base: BiasCheck) -> list[Check]:
    """The settings use multiples of the η and ω of `base`."""
    strong = replace(base, eta=base.eta * 2 / 5)
    weak = replace(base, eta=base.eta * 2)
    opposed = replace(weak, omega=base.omega * -2)
    lam_treatment = base.eta * 2 if base.lam_treatment is None else base.lam_treatment
    two_penalties = replace(strong, lam_treatment=lam_treatment)
    literal = replace(strong, literal=True, reps=2 * base.reps)
    three_levels = "Σ with eigenvalues 1, 3, 10"
    power_law = Empirical(50 / np.arange(1, 101) ** 2, n=200)
    return [
        *strong.on_law(MarchenkoPastur(0.25), "Σ = I"),
        *weak.on_law(MarchenkoPastur(0.5), "Σ = I"),
        *strong.on_law(MarchenkoPastur(1), "Σ = I"),
        *weak.on_law(MarchenkoPastur(2), "Σ = I"),
        *opposed.on_law(MarchenkoPastur(5, scale=0.5), "Σ = I/2"),
        *two_penalties.on_law(MarchenkoPastur(2), "Σ = I"),
        literal.on_ladder(Ladder.of(MarchenkoPastur(2), 25), "Σ = I, literal fits"),
        *strong.on_law(SampleCovariance(0.5, [1, 3, 10]), three_levels),
        *weak.on_law(SampleCovariance(2, [1, 3, 10]), three_levels),
        *two_penalties.on_law(SampleCovariance(2, [0, 1], [0.75, 0.25]), "Σ of rank P/4"),
        *strong.on_law(LatentFactor(0.5, 0.05, n=200), "5 factors per 200 rows, σ=0.05"),
        *weak.on_law(LatentFactor(2, 0.5, n=200), "5 factors per 200 rows, σ=0.5"),
        weak.on_ladder(Ladder.of(LatentFactor(1, 1), 1000), "5 factors at any N, σ=1"),
        *strong.on_law(power_law, "fixed power-law spectrum"),
    ]
