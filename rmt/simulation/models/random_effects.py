"""The random-effects model (Linero, REM.1 to REM.3), and data drawn as it states."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats, one_float, one_of
from rmt._common.design import Design, FixedDesign
from rmt.errors import InputError
from rmt.simulation.ensembles.designs import ENTRIES, HasDesign, covariates, design_of
from rmt.simulation.limits import DIVISOR, PARAMETER
from rmt.simulation.parallel.replication import generator
from rmt.simulation.parallel.workers import on_one_thread


class Model:
    """A = Xφ + e and Y = γA + X(ωφ + b) + ε, with φ ~ N(0, I/(Nη)) and e, ε ~ N(0, I).

    b is like φ, with `eta_outcome` for η.
    """

    def __init__(
        self,
        law: HasDesign | Design,
        n: int,
        eta: float,
        omega: float,
        gamma: float,
        entries: str,
        eta_outcome: float | None = None,
    ) -> None:
        self.eta = self.eta_outcome = one_float("eta", eta, DIVISOR)
        if eta_outcome is not None:
            self.eta_outcome = one_float("eta_outcome", eta_outcome, DIVISOR)
        self.omega = one_float("omega", omega, PARAMETER)
        self.gamma = one_float("gamma", gamma, PARAMETER)
        self.entries, self.design = one_of("entries", entries, ENTRIES), design_of(law, n)
        if isinstance(self.design, FixedDesign) and entries != "gaussian":
            raise InputError(f"entries={entries!r} does not apply to a fixed matrix")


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
    model = Model(law, n, eta, omega, gamma, entries, eta_outcome)
    rng = generator(seed)
    return on_one_thread(lambda: draw(model, rng))


def draw(model: Model, rng: np.random.Generator) -> Data:
    X = covariates(model.design, model.entries, rng)
    n, p = X.shape
    phi, b = rng.standard_normal((2, p)) / np.sqrt([[n * model.eta], [n * model.eta_outcome]])
    return responses(rng, X, phi, model.omega * phi + b, model.gamma)


def responses(rng: np.random.Generator, X: Floats, phi: Floats, beta: Floats, gamma: float) -> Data:
    treatment = X @ phi + rng.standard_normal(len(X))
    return Data(X, treatment, gamma * treatment + X @ beta + rng.standard_normal(len(X)), phi, beta)
