"""The penalty that marginal likelihood selects as N and P grow. theory/penalties.md derives it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import flag
from rmt._common.types import (
    Estimator,
    Numbers,
    Value,
)
from rmt._common.variants import ZPRIOR, Target, Variant, variant_named
from rmt.errors import AccuracyError, InputError, NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.base import GramLaw
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.ridge.averages import DEGREE, node_frame
from rmt.theory.ridge.bias import regression_arithmetic
from rmt.theory.ridge.outcome_model import OutcomeModel
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.continuous import LawSpectrum
from rmt.theory.spectra.limit import LimitSpectrum

_STEPS_A_DECADE = 4

_NODE_COUNTS = [2**k for k in range(5, 13)]


@dataclass(frozen=True, eq=False)
class LikelihoodLimit:
    """What marginal likelihood selects as N and P grow.

    Attributes
    ----------
    lam : number or array
        The penalty, which may be 0 or infinite.
    noise : number or array
        The estimate of the outcome's noise variance that goes with it.

    Examples
    --------
    >>> import rmt
    >>> rmt.likelihood_limit(rmt.MarchenkoPastur(5), "oracle", eta=2, omega=1.5)
    LikelihoodLimit(lam=2.0, noise=1.0)
    """

    lam: Value
    noise: Value


class _Likelihood(NamedTuple):
    """A variant's outcome model, and the truth in units that give both noises a variance of 1."""

    variant: Variant
    known_noise: bool
    model: OutcomeModel


class _Profile(NamedTuple):
    """−2/N times the log likelihood, a positive multiple of its slope in λ, and the noise."""

    deviance: Number
    slope: Number
    noise: Number


def likelihood_limit(
    law: GramLaw,
    estimator: Estimator,
    eta: Numbers,
    omega: Numbers = 1,
    *,
    gamma: Numbers = 1,
    eta_outcome: Numbers | None = None,
    lam_treatment: Numbers | None = None,
    treatment_noise: Numbers = 1,
    outcome_noise: Numbers = 1,
    known_noise: bool = False,
) -> LikelihoodLimit:
    """The limits of the penalty and noise variance that marginal likelihood selects.

    They are the global maximum of the outcome model's restricted likelihood, in the model of
    `naive_bias`. The numbers broadcast. Only the two oracle fits have exact forms.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    estimator : {"naive", "zprior", "debiased", "oracle", "debiased_oracle"}
        The fit. Its unpenalised regressors are, in that order: A; A and Xφ̂; A − Xφ̂; A and the
        true Xφ; A − Xφ.
    eta : number or array
        r σ_a²/τ_φ², where φ ~ N(0, τ_φ²I/P): the penalty that suits the treatment's signal.
    omega : number or array
        The strength of confounding: β is centred on ωφ.
    gamma : number or array
        The true effect. Only the debiased fits depend on it.
    eta_outcome : number or array, optional
        r σ_y²/τ_β²: like `eta`, which is the default, for the outcome's own signal β − ωφ.
    lam_treatment : number or array, optional
        The penalty of φ̂, for the fits that have one. By default it is `eta`, which the treatment
        model's likelihood selects.
    treatment_noise, outcome_noise : number or array
        The noise variances σ_a² and σ_y².
    known_noise : bool
        Hold the noise variance at σ_y² instead of estimating it.

    Returns
    -------
    LikelihoodLimit
        `lam` and `noise`. Floats keep 9 digits.

    Raises
    ------
    AccuracyError
        Where the likelihood is too flat for 9 digits.

    Examples
    --------
    Confounding looks like both signal and noise to the naive model:

    >>> import rmt
    >>> limit = rmt.likelihood_limit(rmt.MarchenkoPastur(5), "naive", eta=2, omega=1.5)
    >>> round(limit.lam, 4), round(limit.noise, 4)
    (3.3983, 2.0686)
    """
    known_noise, variant = flag("known_noise", known_noise), variant_named(estimator)
    model = OutcomeModel(
        eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, lam_treatment
    )
    ops = regression_arithmetic(law, *model)
    arguments = model.checked(ops, variant)
    spectrum = law._regression_spectrum(ops)
    _require_identified(spectrum, variant, known_noise)

    def one(*numbers: Number) -> tuple[Number, Number]:
        model = OutcomeModel(*numbers)
        model = model.in_units(ops.sqrt(model.outcome_noise / model.treatment_noise))
        if variant.target is Target.TRUE_RESIDUAL:
            # With the true φ the outcome model is right, and the likelihood finds its parameters.
            if variant.has_control:
                return model.eta_outcome, model.outcome_noise
            signal = 1 / model.eta_outcome + (model.gamma + model.omega) ** 2 / model.eta
            return 1 / signal, model.outcome_noise
        if ops.kind == Kind.SYMPY:
            raise NoClosedFormError(f"the penalty that likelihood selects for {estimator!r}")
        lam, noise = _limit(spectrum, _Likelihood(variant, known_noise, model))
        return lam, noise * model.outcome_noise

    is_search = ops.kind == Kind.FLOAT and variant.target is not Target.TRUE_RESIDUAL
    formula = np.vectorize(one, [float, float]) if is_search else one
    return LikelihoodLimit(*ops.run_all(formula, 2, *arguments))


def _require_identified(spectrum: Spectrum, variant: Variant, known_noise: bool) -> None:
    if isinstance(spectrum, LimitSpectrum):
        return
    if not len(spectrum.positive_atoms()[0]):
        raise InputError("the penalty is not identified: X is zero")
    if variant is ZPRIOR:
        spectrum.require_identified()
    if not known_noise:
        try:
            spectrum.require_identified()
        except InputError:
            message = "XXᵀ/N has one distinct eigenvalue, so the penalty needs known_noise=True"
            raise InputError(message) from None


def _profile(spectrum: Spectrum, nodes: Masses, likelihood: _Likelihood, lam: Number) -> _Profile:
    variant, known_noise, model = likelihood
    ops, x = spectrum.ops, nodes.broadcast(lam)
    mu = model.eta if model.lam_treatment is None else model.lam_treatment
    frame = node_frame(spectrum, nodes, lam, mu)
    average, outcome, treatment = frame.average, frame.outcome, frame.treatment
    # Given A, the outcome's mean is `misfit` · A in each direction, beside a fitted multiple of A.
    confounded, size = x / (x + model.eta), x / model.eta + 1
    misfit, weights = confounded * model.omega, outcome.residual * size

    def without(values: Any, regressor: Any) -> Any:
        weighted = weights * regressor
        return values - regressor * (average(weighted * values) / average(weighted * regressor))

    if variant.target is Target.TREATMENT:
        misfit = without(misfit, frame.one)
    elif not variant.has_control:
        misfit = misfit + treatment.fitted * (model.gamma * (1 - treatment.tau))
        misfit = without(misfit, treatment.residual)
    else:
        target = without(treatment.residual, treatment.fitted)
        misfit = without(without(misfit, treatment.fitted), target)
    variance = x / model.eta_outcome + confounded * model.omega**2 + size * misfit**2 + 1
    squares = outcome.residual * variance * outcome.tau
    left = average(squares)
    noise = 1 if known_noise else left
    deviance = average(ops.logs(x / lam + 1)) + ops.log(noise) + left / noise
    if known_noise:
        return _Profile(deviance, average(squares * outcome.fitted) - 1, noise)
    # fitted − 1 would do, but it vanishes with λ where F has no atom.
    return _Profile(deviance, average(squares * (outcome.fitted - outcome.residual)) / left, left)


def _limit(spectrum: Spectrum, likelihood: _Likelihood) -> tuple[Any, Any]:
    ops = spectrum.ops
    if ops.kind == Kind.FLOAT or not isinstance(spectrum, LimitSpectrum):
        return _best(spectrum, spectrum.nodes(DEGREE), likelihood)
    last = None
    for count in _NODE_COUNTS:
        found = _best(spectrum, _bulk_rule(spectrum, count), likelihood)
        if last and all(
            a == b or abs(a - b) < _tolerance(ops) * min(a, b)
            for a, b in zip(found, last, strict=True)
        ):
            return found
        last = found
    raise AccuracyError("the likelihood's integrals do not settle; use floats, or fewer digits")


def _bulk_rule(spectrum: Spectrum, count: int) -> Masses:
    """The midpoint rule in the angle that removes the square roots at a bulk's edges."""
    mp = spectrum.ops.mp
    if isinstance(spectrum, LawSpectrum):
        raise InputError("the selected penalty is float64 only when the population is a law")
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
    points, masses = map(spectrum.ops.numbers, zip(*pairs, strict=True))
    return Masses(points, masses / masses.sum())


def _tolerance(ops: Arithmetic) -> Number:
    return 1e-9 if ops.kind == Kind.FLOAT else ops.epsilon * 2**62


def _best(spectrum: Spectrum, nodes: Masses, likelihood: _Likelihood) -> tuple[Number, Number]:
    ops, at = spectrum.ops, partial(_profile, spectrum, nodes, likelihood)
    grid = _penalty_grid(ops, nodes, likelihood.model)
    slopes = at(grid).slope if ops.kind == Kind.FLOAT else np.array([at(p).slope for p in grid])
    rising = slopes > 0
    # Each candidate has the penalty that stands for it, and how firmly the slope decides it.
    candidates = []
    for i in np.flatnonzero(~rising[:-1] & rising[1:]):
        root = _root(ops, lambda lam: at(lam).slope, grid[i : i + 2], slopes[i : i + 2])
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


def _penalty_grid(ops: Arithmetic, nodes: Masses, model: OutcomeModel) -> Any:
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


def _root(ops: Arithmetic, f: Callable[[Number], Number], ends: Any, values: Any) -> Number:
    # Where f is flat, evaluating it again at an end may give the other sign.
    known = dict(zip(map(ops.log, ends), values, strict=True))

    def in_logs(t: Number) -> Number:
        return known[t] if t in known else f(ops.exp(t))

    if ops.kind == Kind.FLOAT:
        from scipy.optimize import brentq

        return ops.exp(brentq(in_logs, *known, xtol=1e-14, maxiter=500))
    root = ops.mp.findroot(in_logs, [*known], "anderson", ops.epsilon, maxsteps=4 * ops.bits)
    return ops.exp(root)
