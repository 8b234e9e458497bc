"""A treatment and an outcome on the eigenvectors of the covariates."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt.errors import InputError
from rmt.estimators.inputs import checked_matrix
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.scaling import centred


@dataclass(frozen=True, eq=False)
class Rotated:
    """Vectors on the eigenvectors of K = XXᵀ/N. A first axis, if any, holds a batch of data sets.

    A null space of `nullity` dimensions takes the last two coordinates: along the treatment's part
    there, and across it. Where they are known, `signal` is Xφ and `truth` is γ.
    """

    eigenvalues: Floats
    treatment: Floats
    outcome: Floats
    nullity: int = 0
    signal: Floats | None = None
    truth: Floats | None = None
    # The treatment's REML penalty for each noise variance, which the variants share.
    treatment_penalties: dict[float | None, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, eigenvalues: Floats, nullity: int, inside: Floats, outside: Floats) -> "Rotated":
        """`inside` holds the two vectors' coordinates, and `outside` their triangular factor."""
        if nullity:
            eigenvalues, inside = np.append(eigenvalues, [0, 0]), np.vstack([inside, outside])
        return cls(eigenvalues, inside[:, 0], inside[:, 1], nullity)

    @classmethod
    def on(cls, basis: Basis, treatment: Floats, outcome: Floats) -> "Rotated":
        Z = basis.covariates
        pair = Z.centred(np.array([treatment, outcome]))
        noise = 1e-9 * pair[0] if Z.is_standardised else Z.rounding * treatment
        return cls.from_parts(basis, *basis.split(pair), noise)

    @classmethod
    def from_parts(cls, basis: Basis, inside: Floats, null: Floats, noise: Floats) -> "Rotated":
        """From `Basis.split`. A treatment's null part no longer than `noise` is zero."""
        outside = np.array(np.linalg.qr(null.T, mode="r")) if basis.nullity else np.zeros((2, 2))
        if abs(outside[0, 0]) <= np.linalg.norm(noise):
            outside = np.array([[0, np.linalg.norm(outside[:, 1])], [0, 0]])
        return cls.of(basis.eigenvalues, basis.nullity, inside.T, outside)

    def without_ties(self) -> "Rotated":
        """Without a wide table's few null directions, which are differences of tied rows.

        Tied rows often share their noise too, and a model would conclude that there is none.
        """
        x = self.positive
        tied = int(np.count_nonzero(x < 1e-4 * np.median(x)))
        if not 0 < tied + self.nullity <= self.dimension / 4:
            return self
        kept = slice(tied, len(x))
        return Rotated(x[kept], self.treatment[kept], self.outcome[kept])

    @property
    def positive(self) -> Floats:
        return self.eigenvalues[:-2] if self.nullity else self.eigenvalues

    @property
    def dimension(self) -> int:
        return self.positive.shape[-1] + self.nullity

    @cached_property
    def counts(self) -> Floats:
        """How many dimensions each coordinate stands for."""
        return np.append(np.ones_like(self.positive), [self.nullity, 0] if self.nullity else [])


class Rotation(NamedTuple):
    """The data, the constant columns, and each duplicate column with the one that it repeats."""

    data: Rotated
    constant: list[int]
    duplicates: dict[int, int]


def rotate(
    X: Floats, treatment: Floats, outcome: Floats | None, standardise: bool = True
) -> Rotation:
    """With an intercept. X is copied only if it is ill-conditioned or has a very large mean."""
    n = whole_number("the number of rows", len(checked_matrix(X)), least=5)
    treatment = checked_deviations("the treatment", treatment)
    outcome = np.zeros(n) if outcome is None else checked_deviations("the outcome", outcome)
    Z = Covariates(X, standardise=standardise)
    data = Rotated.on(Basis(Z), treatment, outcome)
    if not len(data.positive):
        raise InputError("every covariate is constant, so there is nothing to adjust for")
    return Rotation(data, Z.constant, Z.duplicates)


def checked_deviations(name: str, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        span, deviations = np.ptp(values), centred(name, values)
    if not 1e-12 < span < 1e13:
        raise InputError(f"{name} varies by {span:.1e}; change its units")
    return deviations
