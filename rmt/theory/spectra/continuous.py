"""The limiting spectrum when the population is itself a law, known through its transform."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.homotopy import Homotopy
from rmt.theory.numerics.jets import Jet, implicit_jet
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import integrate, positive_rule
from rmt.theory.spectra.general import GeneralSpectrum
from rmt.theory.spectra.population import PopulationMasses


class LawSpectrum(GeneralSpectrum):
    """For λ ≥ 0 the law's quadrature rule is the population. Elsewhere no fixed rule would do."""

    def __init__(self, ops: Arithmetic, ratio: Number, law: Any) -> None:
        ops.require_numerical("this quantity when the population is a law")
        with FLOATS.working():
            rule = law._rule()
        super().__init__(ops, PopulationMasses(ops, ratio, rule.points, rule.masses))
        self.law = law

    @cached_property
    def _in_floats(self) -> GeneralSpectrum:
        return LawSpectrum(FLOATS, self.population.ratio, self.law)

    def _lifted(self, w: Number) -> Number:
        """Off the axis, where the population's transform exists even at its edges."""
        return self.ops.mirrored(w, self.ops.upper(w, self.ops.epsilon**2 * abs(w)))

    def _transform(self, w: Jet) -> Jet:
        def taylor(point: Number, count: int) -> list[Number]:
            terms = self.law._resolvents(self.ops, self._lifted(point), count)
            return [self.ops.like(point, term) for term in terms]

        return w.through(taylor)

    def _solve(self, lam: Number) -> Number:
        if self.ops.kind == Kind.FLOAT:
            return super()._solve(lam)
        return -self._root(-lam)

    def compressed(self, degree: int) -> Masses:
        self.ops.require_float64("when the population is a law, ψ or a bias")
        return super().compressed(degree)

    def masses_for(self, lam: Number, degree: int) -> Masses:
        """For λ above minus the lower edge."""
        compressed = self.compressed(degree)
        return self._gap_rule if np.any(lam < 0) and self.row_nullity > 0 else compressed

    @cached_property
    def _gap_rule(self) -> Masses:
        """A rule in log(s − w), where w is the nearest that a pole comes to the population."""
        w, (points, masses) = self.gaps.w[0, 1], self.law._atoms(FLOATS)
        bulks = np.array(self.law._bulks(FLOATS)) - w
        rule = positive_rule(
            Masses(points - w, masses), lambda x: self.law._density(FLOATS, x + w), bulks
        )
        return Masses(rule.points[rule.points > 0] + w, self.ratio * rule.masses[rule.points > 0])

    def _image(self, w: Jet, transform: Jet) -> Jet:
        return w * (self._one_less_ratio - w * transform * self.ratio)

    @cached_property
    def _one_less_ratio(self) -> Number:
        return self.ops.number(1 - self.population.ratio)

    def curve(self, w: Number) -> tuple[Number, Number, Number]:
        jet = Jet.variable(w, 3)
        return tuple(self._image(jet, self._transform(jet)).terms)

    def resolvents(self, lam: Number, count: int, companion: bool) -> list[Number]:
        if self.ops.kind == Kind.FLOAT and np.all(lam.imag == 0) and np.all(lam.real >= 0):
            return super().resolvents(lam, count, companion)
        root = -self.continued_penalty(lam)

        def residual(w: Jet) -> Jet:
            return self._image(w, self._transform(w)) - Jet.variable(-lam, len(w.terms))

        w = implicit_jet(residual, root, self.curve(root)[1], count)
        if companion:
            return (-1 / w).terms
        transform = self._transform(w) * self.ratio
        return (transform / (self._one_less_ratio - w * transform)).terms

    def psi(self, j: int, k: int, lam: Number) -> Number:
        self.law._require_moment(max(k - j, 0))
        if not np.any(lam < 0) or np.all(-lam < self.bulks()[0][0]):
            return super().psi(j, k, lam)
        self.ops.require_float64("when the population is a law, ψ")

        def by_quadrature(lam: float) -> float:
            density = partial(self.density, share=1)
            return integrate(lambda x: x**k / (x + lam) ** j, density, np.array(self.bulks()))

        return np.vectorize(by_quadrature)(lam)[()]

    def moment(self, k: int) -> Number:
        self.law._require_moment(k)
        return super().moment(k)

    @cached_property
    def _homotopy(self) -> Homotopy:
        edges = np.array(self.law._bulks(FLOATS), dtype=float).ravel()

        def is_in_gap(w: Any) -> Any:
            return np.searchsorted(edges, w) % 2 == 0

        return replace(super()._homotopy, tolerance=1e-8, may_be_real=is_in_gap)

    def _population_angle(self, w: Number) -> Number:
        whole = self.ratio * self.law._im_log_potential(self.ops, self._lifted(w))
        return whole - self.null_mass * self.ops.angle(w)

    def _gap_candidates(self) -> tuple[Any, Any]:
        atoms = [(x, x) for x in self.law._atoms(self.ops)[0] if x > 0]
        parts = np.array(sorted([*atoms, *self.law._bulks(self.ops)]))
        floors = np.append(-np.inf, np.maximum.accumulate(parts[:, 1]))
        around = np.column_stack([floors, np.append(parts[:, 0], np.inf)])
        around = around[around[:, 0] * (1 + 1e-12) < around[:, 1]]
        starts = around * [1 + 1e-13, 1 - 1e-13]
        # Derivatives are noisy right beside a density's end, so start as far in as is safe.
        for step in 10.0 ** np.arange(-11, -2, 2):
            trial = around * [1 + step, 1 - step]
            is_safe = np.isfinite(trial) & (trial != 0) & (trial[:, :1] < trial[:, 1:])
            is_safe[is_safe] = self.curve(trial[is_safe])[1] < -1e-3
            starts[is_safe] = trial[is_safe]
        if starts[0, 1] == 0 and self.row_nullity < 0:
            starts[0, 1] = -1e-6 * self.effective_penalty(np.float64(0))
        return around, starts
