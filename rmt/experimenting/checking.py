"""An experiment's limits, or a user's formula for them, against the function's own results."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt._common.profiles import Profile
from rmt.errors import InputError, RmtError
from rmt.experimenting.claims import called, claimed
from rmt.experimenting.curves import Curves, Spectra, flat, label, row_name
from rmt.experimenting.literal import convenient_n, is_coarse, literal
from rmt.experimenting.normal import least_gap
from rmt.experimenting.pairing import best_mirrored, in_pairs
from rmt.experimenting.report import COVERAGE, SD, VARIANCE, ExperimentReport
from rmt.experimenting.sharpening import Mirrored, sharpened
from rmt.simulation.engines.user_function import BLOCK, Results, UserFunction
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import Law
from rmt.theory.tracing.arguments import Arguments
from rmt.verification.budget import settle
from rmt.verification.checks.spectra import spectrum_check
from rmt.verification.checks.user_function import NOTHING, ROUNDING, Sampled
from rmt.verification.ensembles import Ensemble
from rmt.verification.extrapolation import GROWTH
from rmt.verification.report import RESOLUTION, Check, Comparison, Report, checked_rate

# With fewer blocks, a variance is too skewed for the stated false-alarm rate.
MIN_REPS, DEFAULT_REPS = 200, 1600
MAX_SIMULATED_POINTS = 200
# A blunt limit is run again at these multiples of n, for this many times the first run's cost.
SCALES, BUDGET = (1, 1.5, 2, 3, 4), 20
# A formula that is typed as a number needs this many digits.
SAME = 1e-6


@dataclass(frozen=True)
class Effort:
    """The options of `Experiment.verify`."""

    n: int | None
    reps: int | None
    max_reps: int | None
    points: int
    seed: int
    false_alarm_rate: float

    def small_n(self, function: UserFunction) -> int:
        if self.n is None:
            return convenient_n(function)
        return math.ceil(whole_number("n", self.n, 2 * GROWTH) / GROWTH)

    def settled(self, checks_at: Callable[[int], list[Check]], default_reps: float) -> Report:
        reps = max(round(default_reps), MIN_REPS) if self.reps is None else self.reps
        reps = whole_number("reps", reps, MIN_REPS)
        most = whole_number("max_reps", 2 * reps if self.max_reps is None else self.max_reps, reps)
        rate = checked_rate(self.false_alarm_rate)
        report = settle(checks_at, reps, most, self.seed, rate, False)
        # This reads what the rows could see, and never whether they differ.
        sharpest = min(row.detectable_error or math.inf for row in report.rows)
        if self.reps is self.max_reps is None and RESOLUTION < sharpest < 2 * RESOLUTION:
            return settle(checks_at, 4 * reps, 4 * reps, self.seed + 1, rate, False)
        return report


def verified(
    experiment: Any, arguments: Arguments, formula: Any, effort: Effort
) -> ExperimentReport:
    function = literal(arguments)
    count = min(
        whole_number("points", effort.points, 1, MAX_SIMULATED_POINTS), len(function.points)
    )
    chosen = np.linspace(0, len(function.points) - 1, count).round().astype(int).tolist()
    some = replace(function, points=[function.points[i] for i in chosen])
    n, notes = effort.small_n(some), []
    if count < len(function.points):
        notes.append(f"{count} of the {len(function.points):,} points were simulated.")
    try:
        first = replace(some, points=some.points[:1]).simulate(n, 1, 0)
    except np.linalg.LinAlgError:
        # The limit may say which inverse is singular.
        experiment.limit()
        raise
    if any(draws.ndim > 2 for draws in first.values()):
        return _spectra(experiment, some, formula, effort, notes)

    claims = {} if formula is None else claimed(formula, function, arguments.shape)
    if unknown := claims.keys() - first.keys():
        wanted = "no dict" if None in first else f"a dict with keys from {list(first)}"
        raise InputError(f"formula must give {wanted}, as the function does, not {list(unknown)}")
    limits, sds, gap = {}, {}, None
    try:
        limits, gap = flat(experiment.limit()), least_gap(arguments)
        sds = {} if claims else flat(experiment.sd(1))
    except Exception as error:
        # A function that was not written for tracing can fail there in any way.
        if not (claims or (limits and isinstance(error, RmtError))):
            raise
        notes.append(f"No {'sd' if limits else 'limit'} was derived: {error}.")

    curves = Curves(experiment, function, limits, claims, "")
    sampled = replace(some, rounds_at_random=True)
    coarse, premature = {}, {}

    def check(n: int, reps: int, seed: int, mirrored: Mirrored = frozenset()) -> list[Comparison]:
        nonlocal curves
        curves = Curves(experiment, function, limits, claims, f"n={n} and {GROWTH * n}")
        small, large = _draws(sampled, n, reps, seed, mirrored)
        found, block = list(_against_derived(curves)), _block(mirrored)
        for key in claims or limits:
            for column, i in enumerate(chosen):
                coarse[i] = is_coarse(some, some.points[column], GROWTH * n)
                draws = small[key][:, column], large[key][:, column]
                result = Sampled(draws, GROWTH * n, curves.setting(i), gap, coarse[i], block)
                premature[key, i] = result.is_premature
                limit = float((claims or limits)[key][i])
                found.append(result.limit(row_name(key, "formula" if claims else "limit"), limit))
                found += _fluctuations(result, key, limit, float(sds[key][i])) if sds else []
        return found

    default_reps = max(round(DEFAULT_REPS / count**0.5), MIN_REPS)
    if effort.reps is effort.max_reps is None:
        sizes = [n] if effort.n else [convenient_n(some, scale) for scale in SCALES]
        rate, budget = checked_rate(effort.false_alarm_rate), BUDGET / count**0.5
        choose = partial(best_mirrored, some, 2 * n)
        report, n = sharpened(check, choose, (n, default_reps), sizes, budget, effort.seed, rate)
    else:
        report = effort.settled(lambda reps: [partial(check, n, reps)], default_reps)
    if any(premature.values()):
        is_rare = any(coarse.values())
        cause = "a profile's largest values are too rare" if is_rare else "the tails are heavy"
        notes.append(f"At n = {GROWTH * n} {cause}, so the limit is still far off: raise n.")
    return ExperimentReport(report.rows, report.false_alarm_rate, tuple(notes), curves)


def _block(mirrored: Mirrored) -> int:
    """The replicates that share their rounded sizes."""
    return 2 * BLOCK if mirrored else BLOCK


def _draws(
    function: UserFunction, n: int, reps: int, seed: int, mirrored: Mirrored
) -> Iterator[Results]:
    """The smaller size is cheap and noisy, so it gets twice the replicates."""
    reps = _block(mirrored) * math.ceil(reps / _block(mirrored))
    simulate = partial(in_pairs, function, mirrored) if mirrored else function.simulate
    runs = zip((n, GROWTH * n), (2 * reps, reps), independent_seeds(seed, 2), strict=True)
    for size, count, own in runs:
        results = simulate(size, count, own)
        if not all(np.isfinite(draws).all() for draws in results.values()):
            raise InputError(f"the function gave NaN or infinity at n = {size}; try a larger n")
        yield results


def _fluctuations(result: Sampled, key: Any, limit: float, sd: float) -> Iterator[Comparison]:
    if not sd:
        yield result.variance(row_name(key, VARIANCE), 0, limit)
        return
    yield result.sd(row_name(key, SD), sd, limit)
    if (result.gap or 0) > 1 / 2:
        yield result.coverage(row_name(key, COVERAGE), sd, limit)


def _against_derived(curves: Curves) -> Iterator[Comparison]:
    """At the point where they are furthest apart."""
    for key, claim in curves.claims.items() if curves.limits else ():
        limit = curves.limits[key]
        allowance = SAME * abs(limit) + NOTHING * (abs(limit) <= NOTHING)
        i = int(np.argmax(abs(claim - limit) / allowance))
        yield Comparison(
            row_name(key, "formula against the derived limit"),
            label(curves.function, i) or "exact",
            float(claim[i]),
            float(limit[i]),
            allowance=float(allowance[i]),
            unit=NOTHING / ROUNDING,
        )


def _spectra(
    experiment: Any, function: UserFunction, formula: Any, effort: Effort, notes: list[str]
) -> ExperimentReport:
    ensembles = {}
    for i, point in enumerate(function.points):
        one = replace(function, points=[point])
        n = effort.small_n(one)
        whole = _on_whole_rows(one, n)
        named = whole.points[0] | whole.profiles
        if formula is None:
            law = experiment.replace(**named).law()
        else:
            law = called(formula, named | one.others) if callable(formula) else formula
        if not isinstance(law, Law):
            raise InputError(
                "a matrix is checked alone, against a Law or a function that gives one"
            )
        if whole is not one and isinstance(formula, Law):
            raise InputError(
                f"the sizes and shares are not whole numbers at n/{GROWTH} = {n}; choose an n at "
                "which they are, or give the law as a function of them"
            )
        name = [label(function, i) or "the matrix", *["rounded to whole rows"] * (whole is not one)]
        ensembles[", ".join(name)] = Ensemble(law, n, partial(_eigenvalues, whole), "n")
    report = effort.settled(
        lambda reps: [spectrum_check(each, name, reps) for name, each in ensembles.items()], 0
    )
    spectra = Spectra(ensembles, effort.seed)
    return ExperimentReport(report.rows, report.false_alarm_rate, tuple(notes), spectra)


def _on_whole_rows(function: UserFunction, n: int) -> UserFunction:
    """What is really drawn at n, so that its multiples have one limit. Itself, if that is all."""
    (point,) = function.points
    lengths = {name: round(point[name] * n) for name in function.sizes}
    changed = {k: size / n for k, size in lengths.items() if not math.isclose(size / n, point[k])}
    profiles = {
        name: Profile(each.size, each.filled(lengths[each.size]))
        for name, each in function.profiles.items()
        if lengths[each.size] * math.gcd(*each.edges) % each.edges[-1]
    }
    if not (changed or profiles):
        return function
    return replace(function, points=[point | changed], profiles=function.profiles | profiles)


def _eigenvalues(function: UserFunction, n: int, reps: int, seed: int) -> Floats:
    (draws,) = function.simulate(n, reps, seed).values()
    return draws[:, 0]
