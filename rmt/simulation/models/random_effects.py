"""The random-effects model (Linero, REM.1 to REM.3), checked once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rmt._common.checks import Floats, finite_floats, one_of, shown, whole_number
from rmt._common.design import Design, FixedDesign, RandomDesign
from rmt.errors import InputError

MAX_ROWS = 10_000_000
MAX_ENTRIES = 50_000_000
LARGEST_PARAMETER = 1e30
STUDENT_DEGREES = 5

# Each has mean 0 and variance 1.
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
        eta, omega, gamma = _eta("eta", eta), parameter("omega", omega), parameter("gamma", gamma)
        eta_outcome = eta if eta_outcome is None else _eta("eta_outcome", eta_outcome)
        one_of("entries", entries, ENTRIES)
        design = design_of(law, n)
        if isinstance(design, FixedDesign) and entries != "gaussian":
            raise InputError(f"entries={entries!r} does not apply to a fixed matrix")
        return cls(design, eta, omega, gamma, entries, eta_outcome)


def _eta(name: str, value: float) -> float:
    if (eta := parameter(name, value)) < 1 / LARGEST_PARAMETER:
        raise InputError(f"{name} must be positive (at least {1 / LARGEST_PARAMETER:g}), not {eta}")
    return eta


def require_room(what: str, entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(
            f"{what} needs {entries:,} numbers a replicate, past the limit of {MAX_ENTRIES:,}; "
            "use a smaller n"
        )


def parameter(name: str, value: float) -> float:
    number = float(finite_floats(name, value, 0))
    if abs(number) > LARGEST_PARAMETER:
        raise InputError(f"{name} is {number:g}, past the limit of {LARGEST_PARAMETER:g}")
    return number


def design_of(law: HasDesign | Design, n: int) -> Design:
    n = whole_number("n", n, 2, MAX_ROWS)
    if isinstance(law, Design):
        design = law
    elif hasattr(law, "design"):
        design = law.design(n)
    else:
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {shown(law)}")
    if design.n != n:
        raise InputError(f"n is {n}, but the design has {design.n} rows")
    return _checked_fixed(design) if isinstance(design, FixedDesign) else _checked_random(design)


def _checked_fixed(design: FixedDesign) -> FixedDesign:
    p = whole_number("p", design.p, 1)
    eigenvalues = _spectrum("eigenvalues", design.eigenvalues)
    eigenvalues = eigenvalues[eigenvalues > 0]
    whole_number("the number of eigenvalues", len(eigenvalues), 0, min(design.n, p))
    return FixedDesign(design.n, p, eigenvalues)


def _checked_random(design: RandomDesign) -> RandomDesign:
    variances = _spectrum("variances", design.variances)
    p = whole_number("the number of covariates", len(variances), 1)
    factors, loadings = whole_number("factors", design.factors), design.loadings
    if loadings is not None:
        loadings = finite_floats("loadings", loadings, 2)
        if loadings.shape != (p, factors):
            raise InputError(f"loadings must have shape {(p, factors)}, not {loadings.shape}")
    return RandomDesign(design.n, variances, factors, loadings)


def variance_of(name: str, value: float) -> float:
    number = parameter(name, value)
    if number <= 0:
        raise InputError(f"{name} must be positive, not {number:g}")
    return number


def _spectrum(name: str, value: Floats) -> Floats:
    spectrum = finite_floats(name, value, 1)
    if spectrum.min(initial=0) < 0:
        raise InputError(f"{name} must not be negative")
    largest = parameter(f"the largest of the {name}", spectrum.max(initial=0))
    if 0 < largest < 1 / LARGEST_PARAMETER:
        raise InputError(f"{name} are all below {1 / LARGEST_PARAMETER:g}; rescale them")
    return spectrum
