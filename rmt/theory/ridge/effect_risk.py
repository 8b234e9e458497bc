"""Error and coverage of the ridge estimators, by the delta method. theory/risk.md derives them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt._common.domains import PENALTY, SAMPLE_SIZE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.base import GramLaw
from rmt.theory.ridge import coverage as normal
from rmt.theory.ridge.averages import DEGREE, Frame, moment_frame, node_frame
from rmt.theory.ridge.bias import regression_arithmetic, zprior_share
from rmt.theory.ridge.finite_sample import finite_naive_share
from rmt.theory.ridge.outcome_model import model_arguments
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.limit import LimitSpectrum

# Where an average of polynomials cancels by more than this, it is taken at nodes instead.
_MAX_CANCELLATION = 1e4


class Setting(NamedTuple):
    """The model, in the units that give both noises a variance of 1. `mu=None` means `lam`."""

    lam: Number
    mu: Number
    eta: Number
    eta_outcome: Number
    omega: Number
    gamma: Number


class Error(NamedTuple):
    """The variances are N times the estimate's, and the directions are shares of N."""

    bias: Number
    variance: Number
    posterior_precision: Number
    directions: Number
    noise_directions: Number
    cancellation: Number


@dataclass(frozen=True, eq=False)
class Risk:
    """`coverage` is that of the estimate ± 1.96 `posterior_sd`.

    `directions` is the number of the data's directions that effectively carry the estimate.
    `simulated` is true where they are too few for the formulas, and simulation stood in.
    """

    bias: Number
    sd: Number
    rmse: Number
    posterior_sd: Number
    coverage: Number
    directions: Number
    simulated: Any = False


def risk_formulas(
    law: GramLaw,
    estimator: str,
    n: Number,
    lam: Number,
    eta: Number,
    omega: Number = 1,
    *,
    gamma: Number = 1,
    eta_outcome: Number = None,
    lam_treatment: Number = None,
    treatment_noise: Number = 1,
    outcome_noise: Number = 1,
) -> Risk:
    """`rmt.risk` from the formulas alone, however few the directions."""
    given = {"n": (n, SAMPLE_SIZE), "lam": (lam, PENALTY)} | model_arguments(
        estimator, eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, lam_treatment
    )
    ops = regression_arithmetic(law, *(value for value, _ in given.values()))
    arguments = [ops.argument(name, *given[name]) for name in given]
    own_size = getattr(law, "n", np.inf)
    if own_size != np.inf and np.any(np.asarray(n) != own_size):
        raise InputError(f"n is {n}, but this law was built for n = {own_size}")
    spectrum = law._regression_spectrum(ops)
    if spectrum.has_hard_edge in (True,) and any(
        np.any(p == 0) for p in [arguments[1], *arguments[8:]]
    ):
        raise InputError(
            "with as many independent columns as rows, the variance grows without bound as the "
            "penalty falls to 0; use a positive one"
        )
    if estimator == "zprior":
        spectrum.require_identified()
    if ops.kind == Kind.SYMPY:
        # Roots and error functions go on last, around the compact rational expressions.
        parts = ops.run_all(partial(_moments, spectrum, estimator), 5, *arguments)
        finish: Any = np.frompyfunc(partial(_finished, ops), 5, 6)
        return Risk(*finish(*parts))
    return Risk(
        *ops.run_all(lambda *a: _finished(ops, *_moments(spectrum, estimator, *a)), 6, *arguments)
    )


def _finished(
    ops: Arithmetic, bias: Number, variance: Number, posterior: Number, *directions: Number
) -> tuple[Number, ...]:
    sd, posterior_sd = ops.sqrt(variance), ops.sqrt(posterior)
    coverage = ops.where(
        posterior == ops.inf, lambda: 1, lambda: normal.coverage(ops, bias, sd, posterior_sd)
    )
    return (
        bias,
        sd,
        ops.sqrt(bias * bias + variance),
        posterior_sd,
        coverage,
        _lesser(ops, *directions),
    )


def _moments(
    spectrum: Spectrum,
    estimator: str,
    n: Number,
    lam: Number,
    eta: Number,
    omega: Number,
    gamma: Number,
    eta_outcome: Number,
    treatment_noise: Number,
    outcome_noise: Number,
    mu: Number = None,
) -> tuple[Number, ...]:
    """The bias, the sampling and posterior variances, and the two counts of directions."""
    ops, scale = spectrum.ops, outcome_noise / treatment_noise
    if ops.kind != Kind.FLOAT and mu == lam:
        mu = None  # one penalty needs no quadrature, which only floats have
    unit = ops.as_dummy(ops.sqrt(scale))
    error = _error(
        spectrum, estimator, Setting(lam, mu, eta, eta_outcome, omega / unit, gamma / unit)
    )
    if estimator == "naive":
        bias = ops.where(
            omega == 0, lambda: 0, lambda: omega * finite_naive_share(spectrum, n, lam, eta)
        )
    elif estimator == "zprior":
        bias = ops.where(
            omega == 0, lambda: 0, lambda: omega * zprior_share(spectrum, lam, mu, eta)
        )
    else:
        bias = error.bias * unit
    posterior = _over(ops, scale / n, error.posterior_precision)
    return (
        bias,
        error.variance * (scale / n),
        posterior,
        n * error.directions,
        n * error.noise_directions,
    )


def _error(spectrum: Spectrum, estimator: str, setting: Setting) -> Error:
    ops = spectrum.ops

    def in_frame(frame: Callable[..., Frame], width: int, setting: Setting) -> Error:
        def formula(*values: Number) -> Error:
            lam, mu = values[:2]
            return _FORMULAS[estimator](ops, frame(lam, mu), Setting(*values))

        return Error(*_penalty_blocks(ops, formula, width, setting))

    def at_nodes(setting: Setting) -> Error:
        nodes = spectrum.nodes(DEGREE)
        return in_frame(partial(node_frame, spectrum, nodes), nodes.size, setting)

    if not isinstance(spectrum, LimitSpectrum) or setting.mu is not None:
        return at_nodes(setting)
    width = spectrum.compressed(DEGREE).size
    error = in_frame(lambda lam, _: moment_frame(spectrum, lam), width, setting)
    if ops.kind == Kind.FLOAT and np.any(is_lost := ~(error.cancellation < _MAX_CANCELLATION)):
        pairs = zip(at_nodes(setting), error, strict=True)
        return Error(*(np.where(is_lost, good, rough)[()] for good, rough in pairs))
    return error


def _penalty_blocks(ops: Arithmetic, formula: Any, width: int, setting: Setting) -> Any:
    """`blockwise` over the penalties and any other arrays, while scalars stay scalars."""
    varied = [i for i, value in enumerate(setting) if i < 2 or isinstance(value, np.ndarray)]

    def merged(*arrays: Number) -> Any:
        replaced = dict(zip(varied, arrays, strict=True))
        return formula(*(replaced.get(i, value) for i, value in enumerate(setting)))

    return ops.blockwise(merged, width, *(setting[i] for i in varied))


def _weighted_variances(frame: Frame, setting: Setting) -> tuple[Any, Any, Any]:
    """The weight on a residual, times the variances of Xφ, of A, and of Xb + ε."""
    weight, sized = frame.outcome.residual, frame.outcome.fitted * frame.outcome.mean
    signal = sized * (1 / setting.eta)
    return signal, weight + signal, weight + sized * (1 / setting.eta_outcome)


def _fitted_treatment(
    is_plug_in: bool, has_control: bool, ops: Arithmetic, frame: Frame, setting: Setting
) -> Error:
    """The regression on a multiple `target` of A in each direction, perhaps beside Â."""
    average, omega, stage = frame.average, setting.omega, frame.treatment
    signal, treatment, noise = _weighted_variances(frame, setting)
    target, size = (stage.residual, stage.tau) if is_plug_in else (frame.one, 1)
    response = signal * omega
    if is_plug_in and not has_control:
        # Fixing ω at −γ leaves γÂ in the response.
        response = response + treatment * stage.fitted * (setting.gamma * (1 - size))
    if has_control:
        weighted = treatment * stage.fitted
        # The floor only acts where the control has no weight, and its slope no effect.
        norm = average(weighted * stage.fitted) + 64 * ops.epsilon * average(treatment)
        target = target - stage.fitted * _over(ops, average(weighted * target), norm)
        response = response - weighted * _over(ops, average(response * stage.fitted), norm)
    square = target * target
    weights = treatment * square
    precision = average(weights)
    slope = average(response * target) / precision
    misfit = response - treatment * target * slope
    unexplained = frame.outcome.residual * signal * (omega * omega) + treatment * noise
    spread = square * (misfit * misfit * 2 + unexplained)
    variance, crowding = average(spread), weights * weights
    evenness = average(crowding)
    return Error(
        bias=_over(ops, slope, size),
        variance=_over(ops, variance / (precision * precision), size * size),
        posterior_precision=frame.outcome.tau * size * size * precision,
        directions=precision * precision / evenness,
        noise_directions=_evenness(frame, unexplained),
        cancellation=_cancellation(ops, frame, (spread, variance), (crowding, evenness)),
    )


def _true_treatment(has_control: bool, ops: Arithmetic, frame: Frame, setting: Setting) -> Error:
    """The regression on A − Xφ, which is noise, with or without Xφ beside it."""
    signal, _, noise = _weighted_variances(frame, setting)
    weight = frame.outcome.residual
    if not has_control:
        noise = noise + signal * (setting.gamma + setting.omega) ** 2
    variance = frame.average(spread := weight * noise)
    cancellation = _cancellation(ops, frame, (spread, variance))
    directions = _evenness(frame, weight), _evenness(frame, spread)
    return Error(0, variance, frame.outcome.tau, *directions, cancellation)


def _evenness(frame: Frame, weights: Any) -> Number:
    """The share of directions that would be as concentrated with equal weights."""
    return frame.average(weights) ** 2 / frame.average(weights * weights)


def _lesser(ops: Arithmetic, a: Number, b: Number) -> Number:
    if ops.kind == Kind.SYMPY:  # comparing long expressions is slow, and rarely settles anything
        return sys.modules["sympy"].Min(a, b, evaluate=False)
    return np.minimum(a, b)


def _cancellation(ops: Arithmetic, frame: Frame, *averages: tuple[Any, Number]) -> Number:
    return sum(frame.bulk(f) / abs(value) for f, value in averages) if ops.kind == Kind.FLOAT else 1


def _over(ops: Arithmetic, top: Number, bottom: Number) -> Number:
    """top/bottom for bottom ≥ 0, with 0/0 = 0."""

    def endless() -> Number:
        return ops.where(top == 0, lambda: 0, lambda: top * ops.inf)

    return ops.where(bottom == 0, endless, lambda: top / bottom)


_FORMULAS = {
    "naive": partial(_fitted_treatment, False, False),
    "zprior": partial(_fitted_treatment, True, True),
    "debiased": partial(_fitted_treatment, True, False),
    "oracle": partial(_true_treatment, True),
    "debiased_oracle": partial(_true_treatment, False),
}
