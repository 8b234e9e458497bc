"""The penalty that marginal likelihood selects as N and P grow. theory/penalties.md derives it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import flag
from rmt._common.domains import PENALTY
from rmt.errors import AccuracyError, InputError, NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.base import GramLaw
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.ridge.averages import DEGREE, node_frame
from rmt.theory.ridge.bias import regression_arithmetic
from rmt.theory.ridge.outcome_model import model_arguments
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.continuous import LawSpectrum
from rmt.theory.spectra.limit import LimitSpectrum

_STEPS_A_DECADE = 4

_NODE_COUNTS = [2**k for k in range(5, 13)]


@dataclass(frozen=True, eq=False)
class LikelihoodLimit:
    """The selected penalty, and the estimate of the outcome's noise variance that goes with it."""

    lam: Number
    noise: Number


class _Model(NamedTuple):
    """In the units that give both noises a variance of 1."""

    estimator: str
    known_noise: bool
    eta: Number
    eta_outcome: Number
    omega: Number
    gamma: Number
    mu: Number


class _Profile(NamedTuple):
    """−2/N times the log likelihood, a positive multiple of its slope in λ, and the noise."""

    deviance: Number
    slope: Number
    noise: Number


def likelihood_limit(
    law: GramLaw,
    estimator: str,
    eta: Number,
    omega: Number = 1,
    *,
    gamma: Number = 1,
    eta_outcome: Number = None,
    lam_treatment: Number = None,
    treatment_noise: Number = 1,
    outcome_noise: Number = 1,
    known_noise: bool = False,
) -> LikelihoodLimit:
    """Where the outcome model's (restricted) marginal likelihood has its global maximum.

    The noise variance is estimated too, unless `known_noise`. `lam_treatment` defaults to `eta`,
    which the treatment model's likelihood selects. The penalty may be 0 or infinite. The numbers
    broadcast, and floats keep 9 digits.
    """
    known_noise = flag("known_noise", known_noise)
    given = model_arguments(
        estimator, eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, lam_treatment
    )
    given.setdefault("lam_treatment", (eta, PENALTY))
    ops = regression_arithmetic(law, *(value for value, _ in given.values()))
    arguments = [ops.argument(name, *given[name]) for name in given]
    spectrum = law._regression_spectrum(ops)
    _require_identified(spectrum, estimator, known_noise)
    rule = cache(partial(_bulk_rule, spectrum))

    def formula(*values: Number) -> tuple[Number, Number]:
        eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, mu = values
        unit = ops.sqrt(outcome_noise / treatment_noise)
        omega, gamma = omega / unit, gamma / unit
        # With the true φ the outcome model is right, and the likelihood finds its parameters.
        if estimator == "oracle":
            return eta_outcome, outcome_noise
        if estimator == "debiased_oracle":
            return 1 / (1 / eta_outcome + (gamma + omega) ** 2 / eta), outcome_noise
        if ops.kind == Kind.SYMPY:
            raise NoClosedFormError(f"the penalty that likelihood selects for {estimator!r}")

        def one(*numbers: Number) -> tuple[Number, Number]:
            return _limit(spectrum, rule, _Model(estimator, known_noise, *numbers))

        each = np.vectorize(one, [float, float]) if ops.kind == Kind.FLOAT else one
        lam, noise = each(eta, eta_outcome, omega, gamma, mu)
        return lam, noise * outcome_noise

    return LikelihoodLimit(*ops.run_all(formula, 2, *arguments))


def _require_identified(spectrum: Spectrum, estimator: str, known_noise: bool) -> None:
    if isinstance(spectrum, LimitSpectrum):
        return
    if not len(spectrum.positive_atoms()[0]):
        raise InputError("the penalty is not identified: X is zero")
    if estimator == "zprior":
        spectrum.require_identified()
    if not known_noise:
        try:
            spectrum.require_identified()
        except InputError:
            message = "XXᵀ/N has one distinct eigenvalue, so the penalty needs known_noise=True"
            raise InputError(message) from None


def _profile(spectrum: Spectrum, nodes: Masses, model: _Model, lam: Number) -> _Profile:
    ops, x = spectrum.ops, nodes.broadcast(lam)
    frame = node_frame(spectrum, nodes, lam, model.mu)
    average, outcome, treatment = frame.average, frame.outcome, frame.treatment
    # Given A, the outcome's mean is `misfit` · A in each direction, beside a fitted multiple of A.
    confounded, size = x / (x + model.eta), x / model.eta + 1
    misfit, weights = confounded * model.omega, outcome.residual * size

    def without(values: Any, regressor: Any) -> Any:
        weighted = weights * regressor
        return values - regressor * (average(weighted * values) / average(weighted * regressor))

    if model.estimator == "naive":
        misfit = without(misfit, frame.one)
    elif model.estimator == "debiased":
        misfit = misfit + treatment.fitted * (model.gamma * (1 - treatment.tau))
        misfit = without(misfit, treatment.residual)
    else:
        target = without(treatment.residual, treatment.fitted)
        misfit = without(without(misfit, treatment.fitted), target)
    variance = x / model.eta_outcome + confounded * model.omega**2 + size * misfit**2 + 1
    squares = outcome.residual * variance * outcome.tau
    left = average(squares)
    noise = 1 if model.known_noise else left
    deviance = average(ops.logs(x / lam + 1)) + ops.log(noise) + left / noise
    if model.known_noise:
        return _Profile(deviance, average(squares * outcome.fitted) - 1, noise)
    # fitted − 1 would do, but it vanishes with λ where F has no atom.
    return _Profile(deviance, average(squares * (outcome.fitted - outcome.residual)) / left, left)


def _limit(spectrum: Spectrum, rule: Callable[[int], Masses], model: _Model) -> tuple[Any, Any]:
    ops = spectrum.ops
    if ops.kind == Kind.FLOAT or not isinstance(spectrum, LimitSpectrum):
        return _best(spectrum, spectrum.nodes(DEGREE), model)
    last = None
    for count in _NODE_COUNTS:
        found = _best(spectrum, rule(count), model)
        if last and all(
            a == b or abs(a - b) < _tolerance(ops) * min(a, b)
            for a, b in zip(found, last, strict=True)
        ):
            return found
        last = found
    raise AccuracyError("the likelihood's integrals do not settle; use floats, or fewer digits")


def _bulk_rule(spectrum: Spectrum, count: int) -> Masses:
    """The midpoint rule in the angle that removes the square roots at a bulk's edges."""
    if isinstance(spectrum, LawSpectrum):
        raise InputError("the selected penalty is float64 only when the population is a law")
    ops, mp = spectrum.ops, sys.modules["mpmath"].mp
    pairs = [(0, spectrum.row_nullity)] if spectrum.row_nullity > 0 else []
    for low, high in spectrum.bulks():
        # On a log scale, every pole at −λ is far from the bulk.
        start = low or high / 10**4
        span = mp.log1p((high - low) / start)
        for k in range(count):
            angle = mp.pi * (2 * k + 1) / (4 * count)
            above = start * mp.expm1(span * mp.sin(angle) ** 2)
            x, width = low + above, (start + above) * span * mp.sin(2 * angle) * mp.pi / (2 * count)
            pairs.append((x, spectrum.density(x, 1) * width))
    points, masses = map(ops.numbers, zip(*pairs, strict=True))
    return Masses(points, masses / masses.sum())


def _tolerance(ops: Arithmetic) -> Number:
    if ops.kind == Kind.FLOAT:
        return 1e-9
    return ops.epsilon * 2**62


def _best(spectrum: Spectrum, nodes: Masses, model: _Model) -> tuple[Number, Number]:
    ops, at = spectrum.ops, partial(_profile, spectrum, nodes, model)
    grid = _penalty_grid(ops, nodes, model)
    slopes = at(grid).slope if ops.kind == Kind.FLOAT else np.array([at(p).slope for p in grid])
    rising = slopes > 0
    # Each candidate has the penalty that stands for it, and how firmly the slope decides it.
    candidates = []
    for i in np.flatnonzero(~rising[:-1] & rising[1:]):
        root = _root(ops, lambda lam: at(lam).slope, *grid[i : i + 2], *slopes[i : i + 2])
        candidates.append((root, root, at(root * 1.01).slope * 100 * _tolerance(ops)))
    if rising[0]:
        candidates.append((0, grid[0], slopes[0]))
    if not rising[-1]:
        candidates.append((ops.inf, grid[-1], -slopes[-1]))
    lam, stand_in, firmness = min(candidates, key=lambda item: at(item[1]).deviance)
    if not firmness > 4 * ops.epsilon:
        raise AccuracyError(
            "the likelihood is too flat to place its maximum; pass an mpmath.mpf, with more digits"
        )
    return lam, 0 if lam == 0 else at(stand_in).noise


def _penalty_grid(ops: Arithmetic, nodes: Masses, model: _Model) -> Any:
    """Close steps around every scale of the problem, and long ones to where nothing changes."""
    x = nodes.points[nodes.points > 0]
    signal = 1 / model.eta_outcome + (abs(model.omega) + abs(model.gamma)) ** 2 / model.eta
    scales = [x[0], x[-1], model.eta, model.eta_outcome, 1 / signal]
    low, high = (float(ops.log(end(scales)) / ops.log(10)) for end in (min, max))
    if not high - low < 100:
        raise InputError("the signals and the eigenvalues span over 100 decades; change the units")
    close = np.arange(low - 1.5, high + 1.5, 1 / _STEPS_A_DECADE)
    far = ops.bits * np.log10(2) * np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1])
    return 10 ** ops.numbers(np.concatenate([close[0] - far[::-1], close, close[-1] + far]))


def _root(
    ops: Arithmetic, f: Callable[[Number], Number], a: Number, b: Number, fa: Number, fb: Number
) -> Number:
    """False position in log λ, which discounts an end that stays put."""
    a, b = ops.log(a), ops.log(b)
    for _ in range(4 * ops.bits):
        c = b - fb * (b - a) / (fb - fa)
        if abs(c - b) < _tolerance(ops) / 10**5 or (fc := f(ops.exp(c))) == 0:
            return ops.exp(c)
        if (fc > 0) == (fb > 0):
            fa *= max(1 - fc / fb, 0.5)
        else:
            a, fa = b, fb
        b, fb = c, fc
    raise AccuracyError("the search for the likelihood's maximum did not converge")
