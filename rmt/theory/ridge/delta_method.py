"""The error of a ridge variant to first order in 1/N, as averages over F. See theory/risk.md."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt._common.variants import Target, Variant
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.ridge.averages import DEGREE, Frame, moment_frame, node_frame
from rmt.theory.ridge.outcome_model import OutcomeModel
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.limit import LimitSpectrum

# Where an average of polynomials cancels by more than this, it is taken at nodes instead.
_MAX_CANCELLATION = 1e5


class ErrorMoments(NamedTuple):
    """`variance` is N times the estimate's.

    The participation ratios (∫ w dF)²/∫ w² dF are those of its denominator and of its noise.
    """

    bias: Number
    variance: Number
    posterior_precision: Number
    participation: Number
    noise_participation: Number
    cancellation: Number


def error_moments(
    spectrum: Spectrum, variant: Variant, lam: Number, model: OutcomeModel
) -> ErrorMoments:
    """For a model in the units that give both noises a variance of 1."""
    ops = spectrum.ops
    formula = _on_true_residual if variant.target is Target.TRUE_RESIDUAL else _on_treatment
    # Only arrays are cut into blocks, so that scalars stay cheap.
    arrays = {name: value for name, value in model._asdict().items() if type(value) is np.ndarray}

    def in_frame(frame: Callable[[Number, Number], Frame], width: int) -> ErrorMoments:
        def block(lam: Number, mu: Number, *values: Number) -> ErrorMoments:
            own = model._replace(**dict(zip(arrays, values, strict=True)))
            return formula(ops, variant, frame(lam, mu), own)

        arguments = lam, model.lam_treatment, *arrays.values()
        return ErrorMoments(*ops.blockwise(block, width, *arguments))

    def at_nodes() -> ErrorMoments:
        nodes = spectrum.nodes(DEGREE)
        return in_frame(partial(node_frame, spectrum, nodes), nodes.size)

    if not isinstance(spectrum, LimitSpectrum) or model.lam_treatment is not None:
        return at_nodes()
    error = in_frame(lambda lam, _: moment_frame(spectrum, lam), spectrum.compressed(DEGREE).size)
    if ops.kind == Kind.FLOAT and np.any(is_lost := ~(error.cancellation < _MAX_CANCELLATION)):
        pairs = zip(at_nodes(), error, strict=True)
        return ErrorMoments(*(np.where(is_lost, good, rough)[()] for good, rough in pairs))
    return error


def _weighted_variances(frame: Frame, model: OutcomeModel) -> tuple[Any, Any, Any]:
    """The weight on a residual, times the variances of Xφ, of A, and of Xb + ε."""
    weight, sized = frame.outcome.residual, frame.outcome.fitted * frame.outcome.mean
    signal = sized * (1 / model.eta)
    return signal, weight + signal, weight + sized * (1 / model.eta_outcome)


def _on_treatment(
    ops: Arithmetic, variant: Variant, frame: Frame, model: OutcomeModel
) -> ErrorMoments:
    """The regression on a multiple `target` of A at each eigenvalue, perhaps beside Â."""
    average, omega, stage = frame.average, model.omega, frame.treatment
    signal, treatment, noise = _weighted_variances(frame, model)
    is_plug_in = variant.target is Target.FITTED_RESIDUAL
    target, size = (stage.residual, stage.tau) if is_plug_in else (frame.one, 1)
    response = signal * omega
    if is_plug_in and not variant.has_control:
        # Fixing ω at −γ leaves γÂ in the response.
        response = response + treatment * stage.fitted * (model.gamma * stage.fit)
    if variant.has_control:
        weighted = treatment * stage.fitted
        # The floor only acts where the control has no weight, and its slope no effect.
        norm = average(weighted * stage.fitted) + 64 * ops.epsilon * average(treatment)
        # Where one node carries the control, a second pass removes the first one's rounding.
        for _ in range(2 if isinstance(weighted, np.ndarray) and ops.kind != Kind.SYMPY else 1):
            target = target - stage.fitted * divided(ops, average(weighted * target), norm)
            response = response - weighted * divided(ops, average(response * stage.fitted), norm)
    square = target * target
    weights = treatment * square
    precision = average(weights)
    slope = average(response * target) / precision
    misfit = response - treatment * target * slope
    unexplained = frame.outcome.residual * signal * (omega * omega) + treatment * noise
    spread = square * (misfit * misfit * 2 + unexplained)
    variance = average(spread)
    participation, cancelled = _participation_ratio(ops, frame, weights)
    noise_participation, noise_cancelled = _participation_ratio(ops, frame, unexplained)
    return ErrorMoments(
        bias=divided(ops, slope, size),
        variance=divided(ops, variance / (precision * precision), size * size),
        posterior_precision=frame.outcome.tau * size * size * precision,
        participation=participation,
        noise_participation=noise_participation,
        cancellation=_cancellation(ops, frame, (spread, variance)) + cancelled + noise_cancelled,
    )


def _on_true_residual(
    ops: Arithmetic, variant: Variant, frame: Frame, model: OutcomeModel
) -> ErrorMoments:
    """The regression on A − Xφ, which is noise, with or without Xφ beside it."""
    signal, _, noise = _weighted_variances(frame, model)
    weight = frame.outcome.residual
    if not variant.has_control:
        noise = noise + signal * (model.gamma + model.omega) ** 2
    variance = frame.average(spread := weight * noise)
    participation, cancelled = _participation_ratio(ops, frame, weight)
    noise_participation, noise_cancelled = _participation_ratio(ops, frame, spread)
    ratios = participation, noise_participation
    return ErrorMoments(0, variance, frame.outcome.tau, *ratios, cancelled + noise_cancelled)


def _participation_ratio(ops: Arithmetic, frame: Frame, weights: Any) -> tuple[Number, Number]:
    """The ratio, and how much its averages cancel."""
    mean, mean_square = frame.average(weights), frame.average(squares := weights * weights)
    return mean**2 / mean_square, _cancellation(ops, frame, (weights, mean), (squares, mean_square))


def _cancellation(ops: Arithmetic, frame: Frame, *averages: tuple[Any, Number]) -> Number:
    ratios = (frame.absolute_sum(f) / abs(value) for f, value in averages)
    return sum(ratios) if ops.kind == Kind.FLOAT else 1


def divided(ops: Arithmetic, top: Number, bottom: Number) -> Number:
    """top/bottom for bottom ≥ 0, with 0/0 = 0."""

    def endless() -> Number:
        return ops.where(top == 0, lambda: 0, lambda: top * ops.inf)

    return ops.where(bottom == 0, endless, lambda: top / bottom)
