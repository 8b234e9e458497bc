"""The negative penalties at which ψ and the risks exist."""

import math
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number, symbols_in
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.spectra.base import is_negative

_RANGES_SHOWN = 4
# A float edge is known this well, so a penalty that is closer may be on the support.
_EDGE_ERROR = 1e-14


def require_off_support(law: Any, ops: Arithmetic, lam: Number) -> None:
    if not np.any(is_negative(lam) | (lam == 0)):
        return
    if ops.kind == Kind.SYMPY:
        if law._symbols or symbols_in(lam):
            return
        ops, lam = FLOATS, float(lam)
    parts = sorted([*((x, x) for x in law._atoms(ops)[0]), *law._bulks(ops)])
    lows, highs = np.array(parts).T
    if law._is_truncated:
        highs[-1] = math.inf
    slack, points = _slack(ops), np.ravel(-lam)
    part = np.searchsorted(lows * (1 - slack), points, side="right") - 1
    if (is_on := (part >= 0) & (points <= highs[part] * (1 + slack))).any():
        ends = [-float(x) + 0 for x in (-math.inf, *np.ravel([lows, highs], "F"), math.inf)]
        gaps = [(a, b) for b, a in zip(ends[::2], ends[1::2], strict=True) if a < b]
        listed = " or ".join(f"({a:g}, {b:g})" for a, b in gaps[:_RANGES_SHOWN])
        raise InputError(
            f"lam must be in {listed}{' or another gap' * (len(gaps) > _RANGES_SHOWN)}, so that "
            f"−lam is off the law's support, not {-float(points[is_on][0]) + 0:g}"
        )


def require_in_gap(law: Any, ops: Arithmetic, lam: Number) -> None:
    """Below the least positive eigenvalue, the fit still minimises its penalised error."""
    if not np.any(is_negative(lam)):
        return
    if ops.kind == Kind.SYMPY:
        if law._symbols or symbols_in(lam):
            return
        ops, lam = FLOATS, float(lam)
    spectrum = law._regression_spectrum(ops)
    starts = [*spectrum.positive_atoms()[0][:1], *(low for low, _ in spectrum.bulks()[:1])]
    edge = min(starts, default=math.inf)
    if (least := np.min(lam)) <= -edge * (1 - _slack(ops)):
        allowed = f"above {-float(edge):g}" if edge else "zero or positive"
        raise InputError(
            f"lam must be {allowed}, as the positive eigenvalues start at {float(edge):g}, "
            f"not {float(least):g}"
        )


def _slack(ops: Arithmetic) -> Number:
    return _EDGE_ERROR if ops.kind == Kind.FLOAT else 0
