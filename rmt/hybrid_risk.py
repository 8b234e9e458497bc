"""`risk`: the formulas where they hold, and simulation where too few directions carry a fit."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_of, shown, whole_number
from rmt._common.design import Design, FixedDesign
from rmt._common.variants import PLUG_IN
from rmt.errors import InputError
from rmt.theory import Empirical, GramLaw, LatentFactor, MarchenkoPastur
from rmt.theory.arithmetic.base import Kind, Number, kind_of
from rmt.theory.ridge.effect_risk import Risk, risk_formulas

# The formulas' relative error is about one or two over the number of directions.
MIN_DIRECTIONS = 50
MAX_SIMULATED_NUMBERS = 4 * 10**9
MAX_SIMULATED_SETTINGS = 200
_SIMULATED = ("bias", "sd", "rmse", "posterior_sd", "coverage")
_PENALTIES_A_DECADE = 6
_CHEAP_SIDE = 100


def risk(
    law: GramLaw,
    estimator: str,
    n: Number,
    lam: Number,
    eta: Number,
    omega: Number = 1,
    *,
    method: str = "auto",
    reps: int = 2000,
    seed: int = 0,
    **model: Number,
) -> Risk:
    """Bias, standard deviation, RMSE, posterior standard deviation and coverage with n rows.

    `estimator` is "naive", "zprior", "debiased", or, with the true φ, "oracle" or
    "debiased_oracle". `model` may hold `gamma`, `eta_outcome`, `lam_treatment`, and the variances
    `treatment_noise` and `outcome_noise`. All numbers broadcast. With `method="formula"`, nothing
    is simulated.
    """
    one_of("method", method, ("auto", "formula"))
    for name in model:
        one_of("a keyword", name, risk_formulas.__kwdefaults__ or ())
    reps, seed = whole_number("reps", reps, 100), whole_number("seed", seed)
    result = risk_formulas(law, estimator, n, lam, eta, omega, **model)
    is_few = np.zeros(np.shape(result.sd), bool)
    if method == "auto" and kind_of(result.sd) != Kind.SYMPY:
        is_few = np.asarray(result.directions < MIN_DIRECTIONS, bool)
    if not is_few.any():
        return Risk(**vars(result) | {"simulated": is_few if is_few.ndim else False})

    given = {"n": n, "lam": lam, "eta": eta, "omega": omega} | model
    points = {
        name: np.broadcast_to(np.asarray(value, float), is_few.shape)[is_few]
        for name, value in given.items()
        if value is not None
    }
    columns = {name: np.array(value) for name, value in asdict(result).items()}
    simulated = _simulated(law, estimator, points, reps, seed)
    if estimator not in PLUG_IN:  # the others' biases are exact
        simulated[0] = columns["bias"][is_few]
        simulated[2] = np.hypot(*simulated[:2])
    for name, values in zip(_SIMULATED, simulated, strict=True):
        columns[name][is_few] = values
    columns["simulated"] = is_few
    return Risk(**{name: a if a.ndim else a.item() for name, a in columns.items()})


def best_penalty(
    law: GramLaw, estimator: str, n: int, eta: float, omega: float = 1, **options: Any
) -> float:
    """The penalty with the least RMSE, which may be 0 or infinite. `options` are `risk`'s."""
    for name, value in ({"n": n, "eta": eta, "omega": omega} | options).items():
        if isinstance(value, list | tuple) or np.ndim(value) or kind_of(value) != Kind.FLOAT:
            raise InputError(f"{name} must be one float here, not {shown(value)}")
    if isinstance(law, GramLaw):
        law._require_floats("the best penalty")

    def search(lam: Floats, **changes: Any) -> tuple[int, Risk]:
        curve = risk(law, estimator, n, lam, eta, omega, **options | changes)
        return int(np.argmin(curve.rmse)), curve

    search(np.ones(1), method="formula")
    sizes = [float(size) for size in (eta, law.mean() * law.ratio) if size]
    decades = np.arange(np.log10(min(sizes)) - 9, np.log10(max(sizes)) + 9, 0.1)
    lam = 10**decades
    best, curve = search(lam, method="formula")
    # Simulation is slow, so it is spent only where the formulas leave the answer in doubt.
    lam = lam[curve.rmse < 2 * curve.rmse[best]]
    best, curve = search(lam)
    if curve.simulated[best]:
        return float(lam[best])
    for end, limit in ((0, 0.0), (-1, np.inf)):
        if lam[end] == 10 ** decades[end] and curve.rmse[end] <= curve.rmse[best] * (1 + 1e-9):
            return limit
    for width in (0.1, 0.004, 1.6e-4, 6.4e-6):
        lam = lam[best] * np.logspace(-width, width, 51)
        best, _ = search(lam, method="formula")
    return float(lam[best])


def _simulated(
    law: GramLaw, estimator: str, points: dict[str, Floats], reps: int, seed: int
) -> Floats:
    """A row for each of `_SIMULATED`. Points that differ only in λ share their data sets."""
    lam = points.pop("lam")
    settings, owners = np.unique(np.array(list(points.values())), axis=1, return_inverse=True)
    _require_affordable(settings.shape[1] <= MAX_SIMULATED_SETTINGS)
    rows = np.empty((len(_SIMULATED), len(lam)))
    for index, values in enumerate(settings.T.tolist()):
        own, setting = owners.ravel() == index, dict(zip(points, values, strict=True))
        rows[:, own] = _simulated_curve(law, estimator, lam[own], reps, seed, **setting)
    return rows


def _simulated_curve(
    law: GramLaw,
    estimator: str,
    lam: Floats,
    reps: int,
    seed: int,
    n: float,
    omega: float,
    gamma: float = 1,
    treatment_noise: float = 1,
    outcome_noise: float = 1,
    **model: Any,
) -> Floats:
    from scipy.interpolate import PchipInterpolator

    from rmt.simulation import simulate

    rows, unit = (
        whole_number("n", int(n) if n % 1 == 0 else n),
        (outcome_noise / treatment_noise) ** 0.5,
    )
    is_inner = (lam > 0) & (lam < np.inf)
    knots = np.unique(lam[is_inner])
    if len(knots):
        count = 4 + int(_PENALTIES_A_DECADE * np.log10(knots[-1] / knots[0]))
        knots = knots if len(knots) <= count else np.geomspace(knots[0], knots[-1], count)
    grid = np.union1d(knots, lam[~is_inner])
    rank = rows * min(float(law.ratio), 1)
    _require_affordable(rank * len(grid) * reps <= MAX_SIMULATED_NUMBERS)
    model |= {"omega": omega / unit, "gamma": gamma / unit, "reps": reps, "seed": seed}
    fits = simulate(affordable_design(law, rows), rows, grid, **model)[estimator]
    sd = fits.error.std(axis=0, ddof=1)
    bias = fits.conditional_bias.mean(axis=0)
    table = np.array([bias, sd, np.hypot(bias, sd), fits.posterior_sd.mean(axis=0)]) * unit
    table = np.vstack([table, fits.coverage])
    values = table[:, np.searchsorted(grid, lam).clip(max=len(grid) - 1)]
    if (is_between := ~np.isin(lam, grid)).any():
        curve = PchipInterpolator(np.log(knots), table[:, np.isin(grid, knots)], axis=1)
        values[:, is_between] = curve(np.log(lam[is_between]))
    return values


def affordable_design(law: GramLaw, n: int) -> Design:
    """Where each replicate would need a large decomposition, F's quantiles are the spectrum."""
    design = law.design(n)
    is_fast = isinstance(law, Empirical | LatentFactor | MarchenkoPastur)
    if is_fast or min(n, design.p) <= _CHEAP_SIDE:
        return design
    eigenvalues = np.asarray(law.companion().ppf((np.arange(n) + 0.5) / n), float)
    return FixedDesign(n, design.p, eigenvalues[eigenvalues > 0][-design.p :])


def _require_affordable(is_affordable: bool) -> None:
    if not is_affordable:
        raise InputError(
            f"fewer than {MIN_DIRECTIONS} directions carry this fit, and simulating it instead "
            "is past the size limit; ask for fewer values, or accept rough ones with "
            "method='formula'"
        )
