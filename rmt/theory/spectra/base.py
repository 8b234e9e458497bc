"""What a law and its companion share: the positive eigenvalues of a Gram matrix."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.numerics.point_masses import Masses


def is_negative(lam: Number) -> Any:
    """For each element. A symbol is taken not to be, unless it says so."""
    return bool(lam.is_negative) if hasattr(lam, "is_negative") else lam < 0


class Spectrum(ABC):
    """The law F of XXᵀ/N and the law G of XᵀX/N, in one arithmetic.

    On the positive axis dF = ratio · dG. Masses and integrals here are those of F.
    """

    ops: Arithmetic
    ratio: Number
    # N − rank and P − rank, over N: F's atom at zero and ratio times G's. A limit's
    # `row_nullity` is 1 − rank Σ / N, which is negative where F has no atom.
    row_nullity: Number
    column_nullity: Number
    # Whether the eigenvalues of XXᵀ/N crowd down to zero without an atom there.
    has_hard_edge: Any = False

    @cached_property
    def reaches_zero(self) -> Any:
        """Whether F's support includes zero, so that an unpenalised fit leaves residuals."""
        return (self.row_nullity > 0) | self.has_hard_edge

    @abstractmethod
    def resolvents(self, lam: Number, count: int, companion: bool) -> list[Number]:
        """∫ (x + λ)^−k for k = 1, ..., count, atom included, under F or under ratio · G."""

    @abstractmethod
    def angle(self, z: Number) -> Number:
        """∫ arg(z − x) dF over x > 0, for Im z ≥ 0."""

    @abstractmethod
    def psi(self, j: int, k: int, lam: Number) -> Number:
        """∫ x^k / (x + λ)^j dF for j, k ≥ 1 and λ ≠ 0, with −λ off the support."""

    @abstractmethod
    def moment(self, k: int) -> Number:
        """∫ x^k dF for k ≥ 1."""

    @abstractmethod
    def variance(self, companion: bool) -> Number: ...

    @abstractmethod
    def tilted_mean(self, lam: Number) -> Number:
        """The mean of x under weights dF / (x + λ)."""

    @abstractmethod
    def node_sum_and_product(self, lam: Number, mu: Number = None) -> tuple[Number, Number]:
        """Of the two Gauss nodes of the weights dF / ((x + λ)(x + μ)²). μ is λ unless given."""

    @abstractmethod
    def potential(self, lam: Number) -> tuple[Number, Number]:
        """`tilted_mean`, and ∫ log(x + λ) dF, for a finite λ."""

    @abstractmethod
    def nodes(self, degree: int) -> Masses:
        """Points that integrate like F, for products of `degree` factors x or 1/(x + λ)."""

    def require_identified(self) -> None:  # noqa: B027
        """Raise unless F has the two or more points that the Z-prior needs."""

    def positive_atoms(self) -> tuple[Any, Any]:
        """Sorted positions, and masses."""
        return self.ops.numbers([]), self.ops.numbers([])

    @abstractmethod
    def bulks(self) -> list[tuple[Number, Number]]: ...

    @cached_property
    def last_edge(self) -> Number:
        return max((high for _, high in self.bulks()), default=0)

    @abstractmethod
    def density(self, x: Number, share: Number) -> Number:
        """F's density, times `share`."""

    @abstractmethod
    def mass_below(self, x: Number) -> Number:
        """The integral of the density up to x."""

    def mass_and_density(self, x: Number) -> tuple[Number, Number]:
        return self.mass_below(x), self.density(x, 1)
