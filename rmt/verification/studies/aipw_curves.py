"""The numbers behind the experiments on Sur's slides. Each variance is n × the estimate's."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt._common.output import Table
from rmt.estimators import aipw_weights
from rmt.simulation.models.aipw import AipwModel, noise_factors, split_covariances
from rmt.simulation.parallel.replication import replicate_each
from rmt.theory import aipw_variance, best_aipw_penalty
from rmt.verification.extrapolation import average

OUTCOMES_A_DESIGN = 20
KAPPAS = (0.01, 0.02, 0.03, 0.04, 0.05, 0.06)
COVARIATES = ("gaussian", "uniform", "genotype")


def error_histogram(
    kappa: Any = 0.07, gamma: Any = 1, n: int = 10_000, reps: int = 200, seed: int = 0
) -> Table:
    """√n × the error, for `reps` designs with several outcomes each, beside the two limits."""
    model = AipwModel(float(kappa), float(gamma), n)
    limit = aipw_variance(model.kappa, model.gamma, signal=(1, 1))
    errors = _each_design(_errors, model, reps, seed).ravel()
    reach = 4 * limit.total**0.5
    counts, edges = np.histogram(errors, 48, (-reach, reach))
    setting = {"n": n, "p": model.p, "simulated": float(np.mean(errors**2))}
    setting |= {"corrected": limit.total, "classical": limit.classical}
    bars = np.column_stack([edges[:-1], edges[1:], counts / len(errors) / np.diff(edges)])
    return [
        setting | dict(zip(("left", "right", "density"), bar, strict=True)) for bar in bars.tolist()
    ]


def _each_design(measure: Any, model: AipwModel, reps: int, seed: int) -> Floats:
    return replicate_each(partial(measure, model), reps, seed, entries=model.n * model.p)


def _errors(model: AipwModel, rng: np.random.Generator) -> Floats:
    data = model.draw(rng)
    weights = aipw_weights(data.X, data.treatment, 0, intercept=False, seed=None).split_weights
    outcomes = data.expected + rng.standard_normal((OUTCOMES_A_DESIGN, model.n))
    return np.sqrt(model.n) * outcomes @ weights.mean(axis=0)


def variance_by_kappa(gamma: Any = 2, n: int = 6000, reps: int = 40, seed: int = 0) -> Table:
    """f for three kinds of covariates, with the MLE and with a ridge propensity."""
    models = [AipwModel(KAPPAS[-1], float(gamma), n, kind) for kind in COVARIATES]
    return [row for model in models for row in _by_kappa(["f"], model, (0, 0.02), reps, seed)]


def split_variances(gamma: Any = 2, n: int = 6000, reps: int = 40, seed: int = 0) -> Table:
    """f beside one split's variance and the covariances between splits, with the MLE."""
    names = ["f", "single", "within_pair", "same_outcome", "same_propensity", "cyclic"]
    return _by_kappa(names, AipwModel(KAPPAS[-1], float(gamma), n), (0,), reps, seed)


def _by_kappa(
    names: list[str], model: AipwModel, penalties: tuple[float, ...], reps: int, seed: int
) -> Table:
    """The limits as curves, and `model` simulated at each of `KAPPAS`."""
    table, curve = [], np.linspace(0.002, KAPPAS[-1], 30)
    for lam in penalties:
        table += _limits(names, curve, model.gamma, lam)
    for kappa in KAPPAS:
        table += _simulated(names, replace(model, kappa=kappa), penalties, reps, seed)
    setting = {"covariates": model.covariates, "gamma": model.gamma, "n": model.n}
    return [setting | row for row in table]


def variance_by_penalty(
    kappa: Any = 0.07, gamma: Any = 4, n: int = 6000, reps: int = 40, seed: int = 0
) -> Table:
    """f along the ridge path, with the best penalty and the median leave-one-out choice."""
    model = AipwModel(float(kappa), float(gamma), n)
    chosen = _each_design(_chosen_penalty, model, reps, seed)
    marks = {
        "best": best_aipw_penalty(model.kappa, model.gamma),
        "leave-one-out": np.median(chosen),
    }
    table = _limits(["f"], model.kappa, model.gamma, np.geomspace(0.005, 10, 60))
    table += _simulated(["f"], model, tuple(np.geomspace(0.005, 10, 9).tolist()), reps, seed)
    for kind, lam in marks.items():
        table.append(_limits(["f"], model.kappa, model.gamma, lam)[0] | {"kind": kind})
    return [{"gamma": model.gamma, "n": n} | row for row in table]


def _chosen_penalty(model: AipwModel, rng: np.random.Generator) -> Floats:
    return np.array(aipw_weights(*model.draw(rng)[:2], "loo", intercept=False, seed=None).lam)


def _row(kind: str, quantity: str, *numbers: Any) -> dict[str, Any]:
    columns = zip(("kappa", "lam", "value", "standard_error"), map(float, numbers), strict=True)
    return {"kind": kind, "quantity": quantity} | dict(columns)


def _limits(names: list[str], kappa: Any, gamma: float, lam: Any) -> list[dict[str, Any]]:
    kappa, lam = np.broadcast_arrays(*np.atleast_1d(kappa, lam))
    limit = aipw_variance(kappa, gamma, lam)
    values = {"f": limit.f, "classical": limit.f_classical} | limit.factors._asdict()
    points = product([*names, "classical"], range(len(kappa)))
    return [_row("limit", name, kappa[i], lam[i], values[name][i], 0) for name, i in points]


def _simulated(
    names: list[str], model: AipwModel, penalties: tuple[float, ...], reps: int, seed: int
) -> list[dict[str, Any]]:
    reps = whole_number("reps", reps, least=2)
    draws = noise_factors(split_covariances(model, penalties, reps, seed=seed))
    means = {name: average(draws[name]) for name in names}
    return [
        _row("simulated", name, model.kappa, lam, found.mean[i], found.standard_error[i])
        for (name, found), (i, lam) in product(means.items(), enumerate(penalties))
    ]
