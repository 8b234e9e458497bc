"""`risk`: the formulas where they hold, and simulation where a fit has few degrees of freedom."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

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

if TYPE_CHECKING:
    from rmt.simulation import Replicates, Simulation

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
    return risks(law, [estimator], n, lam, model, method, reps, seed)[estimator]


def risks(
    law: GramLaw,
    estimators: Sequence[str],
    n: Numbers,
    lam: Numbers,
    model: dict[str, Any],
    method: Method,
    reps: int,
    seed: int,
) -> dict[str, Risk]:
    """`risk` of estimators that share their simulations. `model` holds an `OutcomeModel`."""
    results = {name: risk_formulas(law, name, n, lam, **model) for name in estimators}
    few = {}
    for name, result in results.items():
        is_few = np.zeros(np.shape(result.sd), bool)
        if method == "auto" and kind_of(result.sd) != Kind.SYMPY:
            is_few = np.asarray(result.directions < MIN_DIRECTIONS, bool)
        if is_few.any():
            few[name] = is_few
        else:
            results[name] = Risk(**vars(result) | {"simulated": is_few if is_few.ndim else False})
    if not few:
        return results

    is_needed = np.any(list(few.values()), axis=0)
    points = {
        name: np.broadcast_to(np.asarray(value, float), is_needed.shape)[is_needed]
        for name, value in (model | {"n": n, "lam": lam}).items()
        if value is not None
    }
    tables = _simulated(law, list(few), points, reps, seed)
    for (estimator, is_few), table in zip(few.items(), tables, strict=True):
        columns = {name: np.array(value) for name, value in asdict(results[estimator]).items()}
        simulated = table[:, is_few[is_needed]]
        if VARIANTS[estimator].target is not Target.FITTED_RESIDUAL:  # then the bias is exact
            simulated[0] = columns["bias"][is_few]
            simulated[2] = np.hypot(*simulated[:2])
        for name, values in zip(_SIMULATED, simulated, strict=True):
            columns[name][is_few] = values
        columns["simulated"] = is_few
        results[estimator] = Risk(**{key: a if a.ndim else a.item() for key, a in columns.items()})
    return results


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
    law: GramLaw, estimators: list[str], points: dict[str, Floats], reps: int, seed: int
) -> Floats:
    """For each estimator, a row for each of `_SIMULATED`.

    Points that differ only in λ share their data sets. So do those that differ in ω, unless the
    error depends on γ too: its conditional mean is otherwise ω times that at ω = 1.
    """
    lam = points.pop("lam")
    _require_affordable(np.unique(list(points.values()), axis=1).shape[1] <= MAX_SIMULATED_SETTINGS)
    units = (points.pop("outcome_noise") / points.pop("treatment_noise")) ** 0.5
    points |= {name: points[name] / units for name in ("omega", "gamma")}
    multiples = np.ones(len(lam))
    variants = [VARIANTS[name] for name in estimators]
    if all(variant.target is Target.TREATMENT or variant.has_control for variant in variants):
        multiples, points["omega"], points["gamma"] = points["omega"], multiples, 0 * multiples
    settings, owners = np.unique(np.array(list(points.values())), axis=1, return_inverse=True)
    tables = np.empty((len(estimators), len(_SIMULATED), len(lam)))
    for index, values in enumerate(settings.T.tolist()):
        shared, setting = owners.ravel() == index, dict(zip(points, values, strict=True))
        grid, every = _simulation(law, lam[shared], reps, seed, **setting)
        for multiple in np.unique(multiples[shared]):
            own = shared & (multiples == multiple)
            for table, name in zip(tables, estimators, strict=True):
                table[:, own] = _curve(every[name], multiple, grid, lam[own])
    tables[:, :-1] *= units
    return tables


def _simulation(
    law: GramLaw, lam: Floats, reps: int, seed: int, n: float, **model: Any
) -> tuple[Floats, "Simulation"]:
    """Enough penalties to interpolate between, and the fits at them."""
    from rmt.simulation import simulate

    rows = whole_number("n", int(n) if n % 1 == 0 else n)
    is_inner = (lam > 0) & (lam < np.inf)
    knots = np.unique(lam[is_inner])
    if len(knots):
        count = 4 + int(_PENALTIES_A_DECADE * np.log10(knots[-1] / knots[0]))
        knots = knots if len(knots) <= count else np.geomspace(knots[0], knots[-1], count)
    grid = np.union1d(knots, lam[~is_inner])
    rank = rows * min(float(law.ratio), 1)
    _require_affordable(rank * len(grid) * reps <= MAX_SIMULATED_NUMBERS)
    return grid, simulate(affordable_design(law, rows), rows, grid, **model, reps=reps, seed=seed)


def _curve(fits: "Replicates", multiple: float, grid: Floats, lam: Floats) -> Floats:
    """`_SIMULATED` at each `lam`, were the fits' conditional bias `multiple` times as large."""
    fits = replace(fits, error=fits.error + (multiple - 1) * fits.conditional_bias)
    sd = fits.error.std(axis=0, ddof=1)
    bias = multiple * fits.conditional_bias.mean(axis=0)
    table = np.array([bias, sd, np.hypot(bias, sd), fits.posterior_sd.mean(axis=0), fits.coverage])
    values = table[:, np.searchsorted(grid, lam).clip(max=len(grid) - 1)]
    if (is_between := ~np.isin(lam, grid)).any():
        from scipy.interpolate import PchipInterpolator

        is_knot = (grid > 0) & (grid < np.inf)
        curve = PchipInterpolator(np.log(grid[is_knot]), table[:, is_knot], axis=1)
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
