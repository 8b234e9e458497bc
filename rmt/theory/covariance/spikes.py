"""Finitely many further eigenvalues of Σ, and the sample outliers that they make."""

from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.numerics.support import OnSupportError
from rmt.theory.spectra.limit import LimitSpectrum


def _detectable_part(spectrum: LimitSpectrum, spike: Number) -> tuple[Number, Any]:
    """The nearest detectable spike in the same gap of the population, and whether there is one."""
    ops, gaps = spectrum.ops, spectrum.gaps
    if ops.kind == Kind.SYMPY:
        return ops.clip(spike, *gaps.w[int(ops.sign(spike - gaps.around[0, 1]) >= 0)]), True
    row = np.searchsorted(gaps.around[1:, 0].astype(float), np.asarray(spike, float), side="right")
    return ops.clip(spike, gaps.w[row, 0], gaps.w[row, 1]), spike <= gaps.around[row, 1]


def outlier(spectrum: LimitSpectrum, spike: Number) -> Number:
    nearest, has_gap = _detectable_part(spectrum, spike)
    if not np.all(has_gap):
        buried = np.extract(np.logical_not(has_gap), spike)[0]
        raise InputError(
            f"a spike of {buried} is buried inside a bulk, with no outlier and no edge to stick to"
        )
    return spectrum.ops.where(nearest == 0, lambda: 0, lambda: spectrum.curve(nearest)[0])


def overlap(spectrum: LimitSpectrum, spike: Number) -> Number:
    ops, nearest = spectrum.ops, _detectable_part(spectrum, spike)[0]

    def detected() -> Number:
        position, slope, _ = spectrum.curve(spike)
        return ops.probability(spike * slope / position)

    return ops.where(ops.is_zero(nearest - spike), detected, lambda: 0)


def spike(spectrum: LimitSpectrum, position: Number) -> Number:
    try:
        size = -spectrum.continued_penalty(-position)
    except OnSupportError:
        raise InputError("outlier lies on the law's support, so no spike explains it") from None
    if size.is_nonpositive if spectrum.ops.kind == Kind.SYMPY else np.any(size <= 0):
        raise InputError("no spike makes an outlier below the bulk when Σ's rank exceeds N")
    return size


def edge_scale(spectrum: LimitSpectrum) -> Number:
    threshold = spectrum.gaps.w[-1, 0]
    _, slope, half_second = spectrum.curve(threshold)
    if spectrum.ops.kind != Kind.SYMPY and slope > 1e-4:
        raise InputError("this law has no square-root upper edge, so Tracy–Widom does not apply")
    return (threshold**4 * half_second) ** (spectrum.ops.number(1) / 3)
