"""The spectral laws of XᵀX/N and of its companion XXᵀ/N."""

import math
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, overload

import numpy as np

from rmt._common.checks import Floats, one_float, whole_number
from rmt._common.design import CHEAP_ENTRIES, Design, MatrixSize, Sampler
from rmt._common.domains import SIGNED
from rmt._common.types import Expr, Mpf, Numbers, Precise, Real, Reals, Scalar, Value
from rmt.errors import AccuracyError, InputError, NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.limits import MAX_ORDER as MAX_EXACT_ORDER
from rmt.theory.covariance.negative_penalty import require_off_support
from rmt.theory.laws.base import MAX_ORDER, Law, Ring
from rmt.theory.laws.continuous import TAIL
from rmt.theory.laws.moments import moment_series, series_terms
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.support import refuse_on_support
from rmt.theory.spectra.base import Spectrum

MAX_PSI_ORDER = 40


class GramLaw(Law):
    """The law G of the eigenvalues of XᵀX/N, where X is N × P.

    This is the base class of the laws that the biases and risks take. It has the methods of `Law`.

    Attributes
    ----------
    ratio : number
        P/N.
    n : int, inf or None
        N for a law that belongs to one sample size, infinite for a limit, and None for a law that
        takes it from each call.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.MarchenkoPastur(2)
    >>> isinstance(law, rmt.GramLaw), law.ratio, law.n
    (True, 2, inf)
    """

    ratio: Number
    n: Any = math.inf
    _is_companion: ClassVar[bool] = False

    @abstractmethod
    def _build_spectrum(self, ops: Arithmetic) -> Spectrum: ...

    @abstractmethod
    def design(self, n: int) -> Design:
        """The covariate matrix that `rmt.simulate` draws for this law.

        Parameters
        ----------
        n : int
            The number of rows. A law that has its own `n` accepts no other.

        Returns
        -------
        Design
            A description of the n × P matrix, with P = ratio · n rounded. Nothing is drawn yet.

        Examples
        --------
        >>> import rmt
        >>> design = rmt.MarchenkoPastur(2).design(50)
        >>> design.n, design.p
        (50, 100)
        """

    def _with_rows(self, n: Number) -> "GramLaw":
        """The law for a call that knows the number of rows."""
        return self

    def _spectrum(self, ops: Arithmetic) -> Spectrum:
        return self._remembered(ops, "spectrum", self._build_spectrum)

    def _regression_spectrum(self, ops: Arithmetic) -> Spectrum:
        """The spectrum of a regression whose covariates have this law."""
        return self._spectrum(ops)

    def _transposed(self, ops: Arithmetic) -> "GramLaw":
        """The companion as a model of covariates in its own right."""
        raise InputError(
            "this companion is not the law of a matrix with independent rows; "
            "pass the law of XᵀX/N itself"
        )

    def companion(self) -> "GramLaw":
        """The law F of XXᵀ/N, which is r G + (1 − r) δ₀ for r = P/N.

        Returns
        -------
        GramLaw
            It has the same positive eigenvalues. Its own companion is this law.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.25).companion().atoms()
        {0.0: 0.75}
        """
        return Companion(self)

    def _share(self, spectrum: Spectrum) -> Number:
        return 1 if self._is_companion else 1 / spectrum.ratio

    def _atom_at_zero(self, spectrum: Spectrum) -> Number:
        if not self._is_companion:
            return spectrum.column_nullity / spectrum.ratio
        return spectrum.ops.where(spectrum.row_nullity > 0, lambda: spectrum.row_nullity, lambda: 0)

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        spectrum = self._spectrum(ops)
        positions, masses = spectrum.positive_atoms()
        masses, at_zero = masses * self._share(spectrum), self._atom_at_zero(spectrum)
        if at_zero == 0:
            return positions, masses
        return np.append(ops.numbers([0]), positions), np.append(ops.numbers([at_zero]), masses)

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return self._spectrum(ops).bulks()

    def _last_edge(self, ops: Arithmetic) -> Number:
        return self._spectrum(ops).last_edge

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        spectrum = self._spectrum(ops)
        return spectrum.density(x, self._share(spectrum))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        spectrum = self._spectrum(ops)
        return spectrum.mass_below(x) * self._share(spectrum)

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        spectrum = self._spectrum(ops)
        mass, density = (part * self._share(spectrum) for part in spectrum.mass_and_density(x))
        return mass + ops.staircase(*self._atoms(ops), x), density

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        if ops.kind != Kind.SYMPY or k <= MAX_EXACT_ORDER:
            with suppress(NoClosedFormError):
                spectrum = self._spectrum(ops)
                return spectrum.moment(k) * self._share(spectrum)
        # As polynomials, which is far faster at a high order, and exact for any population.
        return series_terms(moment_series, self, ops, k, skip=k - 1)[0]

    def _expectation(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        if self._is_truncated:
            mean, end = self._moment(ops, 1), self._bounds(ops)[1]
            usual = max(abs(f(mean * 2**octave)) for octave in range(4)) or 1
            if not abs(f(end)) * TAIL <= 1e-10 * usual:
                raise AccuracyError("the population's tail is too heavy for this f; truncate it")
        return super()._expectation(ops, f)

    def _variance(self, ops: Arithmetic) -> Number:
        if self._is_truncated:
            self._spectrum(ops).moment(2)  # raises if the population's tail is too heavy
        with suppress(NoClosedFormError):
            return self._spectrum(ops).variance(self._is_companion)
        return super()._variance(ops)

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        spectrum = self._spectrum(ops)
        positive = spectrum.angle(z) * self._share(spectrum)
        return positive + self._atom_at_zero(spectrum) * ops.angle(z)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        spectrum = self._spectrum(ops)
        if self._atom_at_zero(spectrum) != 0:
            refuse_on_support(z, z == 0)
        share = self._share(spectrum)
        return [term * share for term in spectrum.resolvents(-z, count, self._is_companion)]

    def _exact_ratio(self, ops: Arithmetic) -> Number:
        return ops.exactly(self.ratio)

    def _companion_cumulants(self, work: Workspace, count: int) -> Series | None:
        return None

    def _companion_r_transform(self, ops: Arithmetic, w: Number) -> Number | None:
        return None

    def _matrix_size(self, count: int) -> MatrixSize:
        if self.n != math.inf:
            return MatrixSize(self, self.n)
        ratio = one_float("ratio", self.ratio)
        columns = min(count * max(ratio, 1), max(math.sqrt(CHEAP_ENTRIES * ratio), 2 * ratio, 1))
        return MatrixSize(self, max(round(self._whole_columns(columns) / ratio), 2))

    def _whole_columns(self, columns: float) -> float:
        return columns

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return sampler.covariance(self.design(size))

    @overload
    def psi(self, j: int, k: int, lam: Real) -> float: ...
    @overload
    def psi(self, j: int, k: int, lam: Reals) -> Floats: ...
    @overload
    def psi(self, j: int, k: int, lam: Precise) -> Mpf: ...
    @overload
    def psi(self, j: int, k: int, lam: Scalar) -> Expr: ...
    @overload
    def psi(self, j: int, k: int, lam: Numbers) -> Value: ...
    def psi(self, j: int, k: int, lam: Numbers) -> Value:
        """The spectral mean ψ_jk(λ) = ∫ x^k/(x + λ)^j dG(x).

        Parameters
        ----------
        j : int
            The power of the resolvent, from 0.
        k : int
            The power of x, from 0. If both powers are positive, each is at most 40.
        lam : number or array
            λ, in the units of the eigenvalues. It may be negative, if −λ is off the support.

        Returns
        -------
        number or array
            In the shape of `lam`, and the arithmetic of `lam` and the law.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(2).psi(3, 2, lam=1), 10)
        0.0593592168
        """
        k = whole_number("k", k)
        j = whole_number("j", j, most=MAX_PSI_ORDER if k else MAX_ORDER)
        k = whole_number("k", k, most=MAX_PSI_ORDER if j else MAX_ORDER)
        ops = self._arithmetic(lam)

        def unpenalised() -> Number:
            if j > k:
                return self._resolvent(ops, ops.number(0), j - k)
            return self._moment(ops, k - j) if k > j else 1

        def formula(lam: Number) -> Number:
            require_off_support(self, ops, lam)
            if j == 0:
                return self._moment(ops, k) if k else 1
            if k == 0:
                return self._resolvent(ops, -lam, j)
            spectrum = self._spectrum(ops)
            nonzero = ops.where(lam == 0, lambda: lam + 1, lambda: lam)
            return ops.where(
                lam == 0, unpenalised, lambda: spectrum.psi(j, k, nonzero) * self._share(spectrum)
            )

        return ops.run(formula, ops.argument("lam", lam, SIGNED))


@dataclass(frozen=True, eq=False)
class Companion(GramLaw):
    """The law F of XXᵀ/N, where `law` is that of XᵀX/N."""

    law: GramLaw
    _is_companion: ClassVar[bool] = True

    @property
    def ratio(self) -> Number:
        return 1 / self.law.ratio

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        high = self.law._bounds(ops)[1]
        return 0 * high, high

    @property
    def _is_truncated(self) -> bool:
        return self.law._is_truncated

    def companion(self) -> GramLaw:
        return self.law

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        return self.law._spectrum(ops)

    def _regression_spectrum(self, ops: Arithmetic) -> Spectrum:
        return self.law._transposed(ops)._spectrum(ops)

    def design(self, n: int) -> Design:
        return self.law._transposed(self._arithmetic()).design(n)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        ratio = work.lift(self.law._exact_ratio(work.ops))
        return [moment * ratio for moment in moment_series(work, self.law, count)]

    def _cumulant_series(self, work: Workspace, count: int) -> Series | None:
        return self.law._companion_cumulants(work, count)

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        closed_form = self.law._companion_r_transform(ops, w)
        return super()._r_transform(ops, w) if closed_form is None else closed_form

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        r = ring.exact(self.law._exact_ratio(ring.ops))
        return ring.substituted(ring.of(self.law), (m + (1 - r) / z) / r, z)

    def _matrix_size(self, count: int) -> MatrixSize:
        return self.law._matrix_size(count)._replace(law=self)

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        largest = self.law._sample_eigenvalues(sampler, size)[:, -size:]
        return np.pad(largest, ((0, 0), (size - largest.shape[1], 0)))
