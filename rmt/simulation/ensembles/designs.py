"""A law's design at n rows, and the covariate matrices drawn from it."""

from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from rmt._common.checks import Floats, finite_floats, floats_in, require_size, shown, whole_number
from rmt._common.design import Design, FixedDesign, RandomDesign
from rmt._common.domains import SMALLEST
from rmt.errors import InputError
from rmt.simulation.limits import MAX_SAMPLE_SIZE, NON_NEGATIVE, require_room

STUDENT_DEGREES = 5

# Each has mean 0 and variance 1.
Entries = Literal["gaussian", "rademacher", "uniform", "student"]
ENTRIES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "rademacher": lambda rng, shape: 2.0 * rng.integers(2, size=shape) - 1,
    "uniform": lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
    "student": lambda rng, shape: (
        rng.standard_t(STUDENT_DEGREES, shape) * (1 - 2 / STUDENT_DEGREES) ** 0.5
    ),
}


class HasDesign(Protocol):
    def design(self, n: int) -> Design: ...


def design_of(law: HasDesign | Design, n: int) -> Design:
    n = whole_number("n", n, 2, MAX_SAMPLE_SIZE)
    if isinstance(law, Design):
        design = law
    elif hasattr(law, "design"):
        design = law.design(n)
    else:
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {shown(law)}")
    if design.n != n:
        raise InputError(f"n is {n}, but the design has {design.n} rows")
    if isinstance(design, FixedDesign):
        p = whole_number("p", design.p, 1)
        eigenvalues = _variances("eigenvalues", design.eigenvalues)
        require_size("the number of eigenvalues", int(np.count_nonzero(eigenvalues)), min(n, p))
        return FixedDesign(n, p, eigenvalues[eigenvalues > 0])
    variances = _variances("variances", design.variances)
    p = whole_number("the number of covariates", len(variances), 1)
    factors, loadings = whole_number("factors", design.factors), design.loadings
    if loadings is not None:
        loadings = finite_floats("loadings", loadings, 2)
        if loadings.shape != (p, factors):
            raise InputError(f"loadings must have shape {(p, factors)}, not {loadings.shape}")
    return RandomDesign(design.n, variances, factors, loadings)


def _variances(name: str, value: Floats) -> Floats:
    variances = floats_in(name, value, NON_NEGATIVE, 1)
    if 0 < variances.max(initial=0) < SMALLEST:
        raise InputError(f"{name} are all below {SMALLEST:g}; rescale them")
    return variances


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
