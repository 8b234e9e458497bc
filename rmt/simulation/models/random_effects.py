"""The random-effects model (Linero, REM.1 to REM.3), and data drawn as it states."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats, one_float, one_of
from rmt._common.design import Design, FixedDesign
from rmt.errors import InputError
from rmt.simulation.ensembles.designs import ENTRIES, HasDesign, covariates, design_of
from rmt.simulation.limits import (
    DIVISOR,
    PARAMETER,
)
from rmt.simulation.parallel.blas import one_thread
from rmt.simulation.parallel.replication import generator


@dataclass(frozen=True, eq=False)
class Model:
    """A = Xφ + e and Y = γA + X(ωφ + b) + ε, with φ ~ N(0, I/(Nη)) and e, ε ~ N(0, I).

    b is like φ, with `eta_outcome` for η.
    """

    design: Design
    eta: float
    omega: float
    gamma: float
    entries: str
    eta_outcome: float

    @classmethod
    def checked(
        cls,
        law: HasDesign | Design,
        n: int,
        eta: float,
        omega: float,
        gamma: float,
        entries: str,
        eta_outcome: float | None = None,
    ) -> "Model":
        eta = one_float("eta", eta, DIVISOR)
        eta_outcome = one_float("eta_outcome", eta if eta_outcome is None else eta_outcome, DIVISOR)
        omega, gamma = one_float("omega", omega, PARAMETER), one_float("gamma", gamma, PARAMETER)
        one_of("entries", entries, ENTRIES)
        design = design_of(law, n)
        if isinstance(design, FixedDesign) and entries != "gaussian":
            raise InputError(f"entries={entries!r} does not apply to a fixed matrix")
        return cls(design, eta, omega, gamma, entries, eta_outcome)


@dataclass(frozen=True, eq=False)
class Data:
    """One data set, with its true coefficients."""

    X: Floats
    treatment: Floats
    outcome: Floats
    phi: Floats
    beta: Floats


def draw_data(
    law: HasDesign | Design,
    n: int,
    eta: float,
    omega: float = 1,
    gamma: float = 1,
    entries: str = "gaussian",
    seed: int = 0,
    eta_outcome: float | None = None,
) -> Data:
    """Draw n rows of covariates from `law`, then φ, β, the treatment and the outcome."""
    model = Model.checked(law, n, eta, omega, gamma, entries, eta_outcome)
    with one_thread():
        return draw(model, generator(seed))


def draw(model: Model, rng: np.random.Generator) -> Data:
    X = covariates(model.design, model.entries, rng)
    n, p = X.shape
    phi, b = rng.standard_normal((2, p)) / np.sqrt([[n * model.eta], [n * model.eta_outcome]])
    beta = model.omega * phi + b
    treatment = X @ phi + rng.standard_normal(n)
    outcome = model.gamma * treatment + X @ beta + rng.standard_normal(n)
    return Data(X, treatment, outcome, phi, beta)
