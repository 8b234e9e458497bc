"""`risk`: the formulas where they hold, and simulation where a fit has few degrees of freedom."""

from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from typing import Any, Literal

import numpy as np

from rmt._common.checks import Floats, one_of, shown, whole_number
from rmt._common.design import Design, FixedDesign
from rmt._common.domains import REAL, SAMPLE_SIZE
from rmt._common.minimise import scan_and_minimise
from rmt._common.types import (
    Estimator,
    Numbers,
    Real,
)
from rmt._common.variants import VARIANTS, Target
from rmt.errors import InputError
from rmt.theory import Empirical, GramLaw, LatentFactor, MarchenkoPastur
from rmt.theory.arithmetic.base import Kind, Number, is_number, kind_of
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.ridge.effect_risk import Risk, risk_formulas, with_rows
from rmt.theory.ridge.outcome_model import OutcomeModel

Method = Literal["auto", "formula"]

# The formulas' relative error is about one or two over `Risk.directions`.
MIN_DIRECTIONS = 50
MAX_SIMULATED_NUMBERS = 4 * 10**9
MAX_SIMULATED_SETTINGS = 200
_SIMULATED = ("bias", "sd", "rmse", "posterior_sd", "coverage")
_PENALTIES_A_DECADE = 6
_CHEAP_SIDE = 100


def risk(
    law: GramLaw,
    estimator: Estimator,
    n: Numbers,
    lam: Numbers,
    eta: Numbers,
    omega: Numbers = 1,
    *,
    gamma: Numbers = 1,
    eta_outcome: Numbers | None = None,
    lam_treatment: Numbers | None = None,
    treatment_noise: Numbers = 1,
    outcome_noise: Numbers = 1,
    method: Method = "auto",
    reps: int = 2000,
    seed: int = 0,
) -> Risk:
    """Bias, standard deviation, RMSE, posterior standard deviation and coverage with n rows.

    The model is that of `naive_bias`, and all numbers broadcast. The naive bias is Linero's
    equation (S.1). The rest come from the delta method, whose relative error is one or two over
    the result's `directions`.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    estimator : {"naive", "zprior", "debiased", "oracle", "debiased_oracle"}
        The fit. Its unpenalised regressors are, in that order: A; A and Xφ̂; A − Xφ̂; A and the
        true Xφ; A − Xφ.
    n : number or array
        The number of rows, from 2 to 1e12.
    lam : number or array
        The fit adds Nλ‖β‖² to the squared error. From 0 to infinity.
    eta : number or array
        r σ_a²/τ_φ², where φ ~ N(0, τ_φ²I/P): the penalty that suits the treatment's signal.
    omega : number or array
        The strength of confounding: β is centred on ωφ.
    gamma : number or array
        The true effect. Only the debiased fits depend on it.
    eta_outcome : number or array, optional
        r σ_y²/τ_β²: like `eta`, which is the default, for the outcome's own signal β − ωφ.
    lam_treatment : number or array, optional
        The penalty of φ̂, for the fits that have one. By default it is `lam`.
    treatment_noise, outcome_noise : number or array
        The noise variances σ_a² and σ_y².
    method : {"auto", "formula"}
        "auto" simulates the fits that have fewer than 50 effective degrees of freedom, unless the
        call is exact. "formula" never simulates.
    reps, seed : int
        The number of fits in that simulation, and its seed.

    Returns
    -------
    Risk
        `bias`, `sd`, `rmse`, `posterior_sd`, `coverage`, `directions` and `simulated`, in the
        arguments' arithmetic. Floats hold the formulas to 9 digits.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.risk(rmt.MarchenkoPastur(2), "zprior", n=500, lam=0.4, eta=0.4).coverage, 2)
    0.93
    """
    one_of("method", method, ("auto", "formula"))
    reps, seed = whole_number("reps", reps, 100), whole_number("seed", seed)
    model = OutcomeModel(
        eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, lam_treatment
    )._asdict()
    if isinstance(law, GramLaw) and law.n is None and not is_number(n):
        at = partial(risk, law, estimator, method=method, reps=reps, seed=seed)
        return _at_each_size(at, n, lam, model)
    result = risk_formulas(law, estimator, n, lam, **model)
    is_few = np.zeros(np.shape(result.sd), bool)
    if method == "auto" and kind_of(result.sd) != Kind.SYMPY:
        is_few = np.asarray(result.directions < MIN_DIRECTIONS, bool)
    if not is_few.any():
        return Risk(**vars(result) | {"simulated": is_few if is_few.ndim else False})

    points = {
        name: np.broadcast_to(np.asarray(value, float), is_few.shape)[is_few]
        for name, value in (model | {"n": n, "lam": lam}).items()
        if value is not None
    }
    columns = {name: np.array(value) for name, value in asdict(result).items()}
    simulated = _simulated(law, estimator, points, reps, seed)
    if VARIANTS[estimator].target is not Target.FITTED_RESIDUAL:  # then the bias is exact
        simulated[0] = columns["bias"][is_few]
        simulated[2] = np.hypot(*simulated[:2])
    for name, values in zip(_SIMULATED, simulated, strict=True):
        columns[name][is_few] = values
    columns["simulated"] = is_few
    return Risk(**{name: a if a.ndim else a.item() for name, a in columns.items()})


def best_penalty(
    law: GramLaw,
    estimator: Estimator,
    n: Real,
    eta: Real,
    omega: Real = 1,
    *,
    gamma: Real = 1,
    eta_outcome: Real | None = None,
    lam_treatment: Real | None = None,
    treatment_noise: Real = 1,
    outcome_noise: Real = 1,
    method: Method = "auto",
    reps: int = 2000,
    seed: int = 0,
) -> float:
    """The penalty at which `risk` gives the least RMSE.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    estimator : {"naive", "zprior", "debiased", "oracle", "debiased_oracle"}
        The fit. Its unpenalised regressors are, in that order: A; A and Xφ̂; A − Xφ̂; A and the
        true Xφ; A − Xφ.
    n : float
        The number of rows, from 2 to 1e12.
    eta : float
        r σ_a²/τ_φ², where φ ~ N(0, τ_φ²I/P): the penalty that suits the treatment's signal.
    omega : float
        The strength of confounding: β is centred on ωφ.
    gamma : float
        The true effect. Only the debiased fits depend on it.
    eta_outcome : float, optional
        r σ_y²/τ_β²: like `eta`, which is the default, for the outcome's own signal β − ωφ.
    lam_treatment : float, optional
        The penalty of φ̂, for the fits that have one. By default it is the outcome's.
    treatment_noise, outcome_noise : float
        The noise variances σ_a² and σ_y².
    method : {"auto", "formula"}
        "auto" simulates the fits that have fewer than 50 effective degrees of freedom, unless the
        call is exact. "formula" never simulates.
    reps, seed : int
        The number of fits in that simulation, and its seed.

    Returns
    -------
    float
        The λ of a fit that adds Nλ‖β‖² to the squared error. It may be 0 or infinite.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.best_penalty(rmt.MarchenkoPastur(2), "zprior", n=500, eta=0.4), 3)
    0.473
    """
    model = OutcomeModel(
        eta, omega, gamma, eta_outcome, treatment_noise, outcome_noise, lam_treatment
    )._asdict()
    for name, value in (model | {"n": n}).items():
        if isinstance(value, list | tuple) or np.ndim(value) or kind_of(value) != Kind.FLOAT:
            raise InputError(f"{name} must be one float here, not {shown(value)}")
    if isinstance(law, GramLaw):
        law._require_floats("the best penalty")
    law = with_rows(law, n)

    def at(lam: Floats | float, method: Method = "formula") -> Risk:
        return risk(law, estimator, n, lam, **model, method=method, reps=reps, seed=seed)

    at(1)  # refuses bad arguments before they shape the grid
    sizes = [float(size) for size in (eta, law.mean() * law.ratio) if size]
    decades = np.arange(np.log10(min(sizes)) - 9, np.log10(max(sizes)) + 9, 0.1)
    rmse = at(10**decades).rmse
    # Simulation is slow, so it is spent only where the formulas leave the answer in doubt.
    logs = decades[rmse < 2 * rmse.min()]
    curve = at(10**logs, method)
    best = np.argmin(curve.rmse)
    if curve.simulated[best]:
        return float(10 ** logs[best])
    for end, limit in ((0, 0.0), (-1, np.inf)):
        if logs[end] == decades[end] and curve.rmse[end] <= curve.rmse[best] * (1 + 1e-9):
            return limit
    near = logs[best] + np.array([-0.1, 0, 0.1])
    return 10 ** scan_and_minimise(lambda log: at(10**log).rmse, near, at(10**near).rmse)


def _at_each_size(at: Callable[..., Risk], n: Number, lam: Number, model: dict[str, Any]) -> Risk:
    """For a law that changes with n."""
    ops = arithmetic_for(n, lam, *model.values())
    named = {"n": ops.argument("n", n, SAMPLE_SIZE), "lam": ops.argument("lam", lam, REAL)}
    named |= {name: ops.argument(name, v, REAL) for name, v in model.items() if v is not None}
    shape = ops.result_shape(*named.values())
    arrays = {name: np.broadcast_to(value, shape) for name, value in named.items()}
    sizes, columns = (
        arrays.pop("n"),
        {field.name: np.empty(shape, object) for field in fields(Risk)},
    )
    for size in dict.fromkeys(sizes.flat):
        own = sizes == size
        found = at(size, **{name: values[own] for name, values in arrays.items()})
        for name, column in columns.items():
            column[own] = getattr(found, name)
    return Risk(**{name: np.array(column.tolist())[()] for name, column in columns.items()})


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
    law: GramLaw, estimator: str, lam: Floats, reps: int, seed: int, n: float, **model: Any
) -> Floats:
    from scipy.interpolate import PchipInterpolator

    from rmt.simulation import simulate

    rows = whole_number("n", int(n) if n % 1 == 0 else n)
    unit = (model.pop("outcome_noise") / model.pop("treatment_noise")) ** 0.5
    is_inner = (lam > 0) & (lam < np.inf)
    knots = np.unique(lam[is_inner])
    if len(knots):
        count = 4 + int(_PENALTIES_A_DECADE * np.log10(knots[-1] / knots[0]))
        knots = knots if len(knots) <= count else np.geomspace(knots[0], knots[-1], count)
    grid = np.union1d(knots, lam[~is_inner])
    rank = rows * min(float(law.ratio), 1)
    _require_affordable(rank * len(grid) * reps <= MAX_SIMULATED_NUMBERS)
    model |= {name: model[name] / unit for name in ("omega", "gamma")}
    every = simulate(affordable_design(law, rows), rows, grid, **model, reps=reps, seed=seed)
    fits = every[estimator]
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
