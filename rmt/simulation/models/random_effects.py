"""The random-effects model (Linero, REM.1 to REM.3), and data drawn as it states."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats, one_float, one_of, shown
from rmt._common.design import Design, FixedDesign
from rmt.errors import InputError
from rmt.simulation.ensembles.designs import ENTRIES, Entries, HasDesign, covariates, design_of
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
            raise InputError(f"entries={shown(entries)} does not apply to a fixed matrix")


@dataclass(frozen=True, eq=False)
class Data:
    """One data set, with its true coefficients.

    Attributes
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment, outcome : arrays of length N
        A = Xφ + e and Y = γA + Xβ + ε.
    phi, beta : arrays of length P
        φ and β.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.5), n=20, eta=1)
    >>> data.outcome.shape, data.beta.shape
    ((20,), (10,))
    """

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
    entries: Entries = "gaussian",
    seed: int = 0,
    eta_outcome: float | None = None,
) -> Data:
    """One data set from the random-effects model (Linero, REM.1 to REM.3).

    A = Xφ + e and Y = γA + Xβ + ε, with standard normal e and ε.

    Parameters
    ----------
    law : GramLaw
        The covariates' law. Its ratio times n is the number of covariates, P.
    n : int
        The number of rows, N.
    eta : float
        η = (P/N)/τ², where φ ~ N(0, τ²/P · I). It is the ideal penalty for the treatment.
    omega, gamma : float
        The selection strength ω, on which β ~ N(ωφ, τ²/P · I) is centred, and the effect γ.
    eta_outcome : float, optional
        Gives β − ωφ a signal strength of its own. It defaults to `eta`.
    entries : {"gaussian", "rademacher", "uniform", "student"}
        Of X and its factors, all with unit variance. Student's have 5 degrees of freedom.
    seed : int
        Fixes the draw.

    Returns
    -------
    Data

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.5), n=20, eta=1)
    >>> data.X.shape
    (20, 10)
    """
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
