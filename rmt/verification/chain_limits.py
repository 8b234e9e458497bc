"""The limiting biases, from balanced fits to the chain that Lanczos's method makes of X."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.pooled import balanced_bias
from rmt.simulation.ensembles.lanczos_spectra import (
    bidiagonal_links,
    continued,
    few_levels,
    levels_around,
    spectrum_of,
)
from rmt.verification.extrapolation import SimulatedMean
from rmt.verification.limits import ROUNDING
from rmt.verification.sharp_setting import MIN_ALLOWANCE, Limits, Setting

METHOD = "balanced fit, N=∞"
# The most that levels × steps³ may be, for each of `reps`.
COST_PER_REP = 5e6
FEWEST_STEPS, STEP_GROWTH = 16, 1.3
# The gap between Gauss's and Radau's rules at which fits begin, and its fall from one to the next.
FIRST_GAP, GAP_FALL = 1e-3, 4
# A chain with the first gap at half of its steps is given up. Late on, fits begin at the second.
HOPELESS_GAP, LATE_GAP = 0.2, 0.02
# Successive fits continue the chain in cells of different sizes, so that their change shows both.
CELL_GROWTHS = (0.045, 0.03, 0.02, 0.013, 0.02, 0.03)
# The share of the goal at which a chain is long enough.
SETTLED = 0.4
# Past this ratio of its top to what the fits reach, a long population is read scale by scale.
WIDE, LOCAL_LEVELS = 3000, (4, 6)
TINY = np.finfo(float).tiny


def chain_limits(setting: Setting, variances: Floats, columns_per_row: Floats) -> Limits:
    """For a population of rising, positive variances."""
    is_wide = variances[-1] > WIDE * max(scales(setting, variances, columns_per_row))
    if not is_wide or len(variances) <= max(LOCAL_LEVELS):
        return _one_chain(setting, *few_levels(variances, columns_per_row))
    local = _scale_by_scale(setting, variances, columns_per_row)
    if setting.shortfall(local) <= 1:
        return local
    whole = _one_chain(setting, *few_levels(variances, columns_per_row))
    sharper = {}
    for name in setting.names:
        first, second = ((m.mean, m.allowance) for m in (local.means[name], whole.means[name]))
        sharper[name] = tuple(np.where(first[1] < second[1], first, second))
    return _limits(setting, sharper)


def scales(setting: Setting, variances: Floats, columns_per_row: Floats) -> tuple[float, float]:
    """The least eigenvalue that a fit can tell from 0, and the least that Σ's shape reaches.

    Where the first is under the second, the matrix is nearly square.
    """
    lower_edge = variances[0] * (math.sqrt(columns_per_row.sum()) - 1) ** 2
    shape = variances[0] * min(np.sum(columns_per_row * (variances[0] / variances)), 1) / 8
    return setting.least_penalty + lower_edge, shape


def _scale_by_scale(setting: Setting, variances: Floats, columns_per_row: Floats) -> Limits:
    """The penalties of each decade get their own few levels, which lie close together."""
    outcome, treatment = setting.penalties.outcome, setting.penalties.treatment
    # The N largest columns fit any response, so the rest act as a penalty of their own.
    is_left = np.cumsum(columns_per_row[::-1])[::-1] > 1
    floor = max(variances[0], columns_per_row[is_left] @ variances[is_left])
    logs = np.log10(np.clip([outcome, treatment], floor, max(floor, variances[-1]))).mean(axis=0)
    decades = np.floor(logs - logs.min())
    columns = {name: np.empty((2, len(logs))) for name in setting.names}
    for decade in np.unique(decades):
        own = decades == decade
        part = replace(setting, penalties=Penalties(outcome[own], treatment[own]))
        rough, fine = (
            _one_chain(part, *levels_around(variances, columns_per_row, 10 ** logs[own].mean(), k))
            for k in LOCAL_LEVELS
        )
        for name, mean in fine.means.items():
            change = abs(mean.mean - rough.means[name].mean)
            columns[name][:, own] = mean.mean, mean.allowance + 2 * change
    return _limits(setting, {name: tuple(pair) for name, pair in columns.items()})


def _one_chain(setting: Setting, variances: Floats, columns_per_row: Floats) -> Limits:
    """Fits to longer and longer chains, until they agree or the budget is spent."""
    ratio = round(columns_per_row.sum(), 12)
    reach, finest = scales(setting, variances, columns_per_row)
    most = int((COST_PER_REP * setting.reps / len(variances)) ** (1 / 3))
    chain: list[float] = []

    def fit(links: Floats, has_null_space: bool = ratio < 1) -> dict[str, Floats]:
        spectrum = spectrum_of(links if has_null_space else links[:-1])
        return balanced_bias(setting.model, spectrum, setting.penalties, setting.names, ratio >= 1)

    links, growths = bidiagonal_links(variances, columns_per_row, most), cycle(CELL_GROWTHS)
    fits: list[dict[str, Floats]] = []
    limits, due, wanted = None, FEWEST_STEPS, FIRST_GAP
    if reach < finest and len(variances) > 1:
        due = most // 4  # Separate bulks give the chain slow waves, which a short one hides.
    last_steps = [int(most / (1.02 * STEP_GROWTH) ** k) for k in (2, 1, 0)]
    for step, gap in enumerate(_gaps(links, max(reach, finest), chain), 1):
        if step == most // 2 and gap > HOPELESS_GAP:
            break
        is_late = step in last_steps and gap < LATE_GAP
        if step < due or (gap > wanted and not is_late):
            continue
        known = np.array(chain)
        if reach < finest:
            known = continued(known, setting.least_penalty, next(growths))
        fits.append(fit(known))
        # Two fits can agree by chance. A third is spared only where it is dear and the gap closes.
        earlier = 2 if step < most / 2 or reach < finest else 1
        if len(fits) > earlier:
            limits = _between(setting, fits[-1], *fits[-1 - earlier : -1])
            if setting.shortfall(limits) <= SETTLED:
                break
        wanted = max(gap / GAP_FALL, ROUNDING)
        due = min(int(STEP_GROWTH * step), max(most, math.ceil(1.15 * step)))
    return limits or _between(setting, fit(np.array(chain)), fit(np.array(chain), ratio >= 1))


def _between(setting: Setting, found: dict[str, Floats], *others: dict[str, Floats]) -> Limits:
    pairs = {}
    for name, bias in found.items():
        change = np.max([abs(bias - other[name]) for other in others], axis=0)
        pairs[name] = bias, 2 * change + MIN_ALLOWANCE * setting.size(bias)
    return _limits(setting, pairs)


def _limits(setting: Setting, pairs: Mapping[str, tuple[Floats, ...]]) -> Limits:
    """From each estimator's biases and allowances. There is no noise."""
    means = {
        name: SimulatedMean(bias, np.zeros_like(bias), allowance, setting.reps)
        for name, (bias, allowance) in pairs.items()
    }
    return Limits(METHOD, means)


def _gaps(
    links: Iterator[tuple[float, float]], penalty: float, chain: list[float]
) -> Iterator[float]:
    """Add each step to `chain`, and give the share of ∫ 1/(x + penalty) that is still in doubt.

    Gauss's and Radau's rules are successive convergents of its continued fraction, and bracket it.
    """
    root = math.sqrt(penalty)
    pivot, total, term = root, 1.0, 1.0
    for pair in links:
        for link in pair:
            chain.append(link)
            pull = link**2 / pivot
            pivot = root + pull
            term *= -pull / pivot
            total += term
        yield abs(term) / max(total + min(-term, 0), TINY)
