"""One data set, drawn as the model states it."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import Design, FixedDesign
from rmt.simulation.models.random_effects import ENTRIES, HasDesign, Model, require_room
from rmt.simulation.parallel.blas import one_thread
from rmt.simulation.parallel.replication import generator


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


def covariates(design: Design, entry_law: str, rng: np.random.Generator) -> Floats:
    n, p = design.n, design.p
    require_room("drawing X", n * p)
    if isinstance(design, FixedDesign):
        rank = len(design.eigenvalues)
        left, right = (np.linalg.qr(rng.standard_normal((size, rank))).Q for size in (n, p))
        return left * np.sqrt(n * design.eigenvalues) @ right.T
    require_room("drawing the factors", max(n, p) * design.factors)
    entries = ENTRIES[entry_law]
    X = entries(rng, (n, p)) * np.sqrt(design.variances)
    if design.factors:
        loadings = design.loadings
        if loadings is None:
            loadings = rng.standard_normal((p, design.factors))
        X += entries(rng, (n, design.factors)) @ loadings.T
    return X
