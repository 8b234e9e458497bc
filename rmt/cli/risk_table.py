"""`rmtcalc bias --n`: each estimator's error and coverage across penalties."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np

from rmt._common.output import readable, rows_of
from rmt._common.types import Estimator
from rmt._common.variants import Target, variant_named
from rmt.cli.digits import in_digits, precise, working_digits
from rmt.cli.numbers import Exact
from rmt.cli.printing import show, with_progress
from rmt.cli.writing import save_plot
from rmt.hybrid_risk import MIN_DIRECTIONS, best_penalty, risk
from rmt.theory import GramLaw, naive_bias

Rows = list[dict[str, Any]]


def show_risks(
    law: GramLaw,
    n: int,
    lam: list[Exact],
    digits: int | None,
    plot: Path | None,
    title: str,
    style: str,
    estimators: str = "naive,zprior",
    **model: Any,
) -> None:
    table: Rows = []
    least_rmse: dict[str, float] = {}
    for name in with_progress(list(dict.fromkeys(estimators.split(",")))):
        variant = variant_named(name)
        estimator, is_plug_in = variant.name, variant.target is Target.FITTED_RESIDUAL
        own = {k: v for k, v in model.items() if k != "lam_treatment" or is_plug_in}
        if digits is None:
            table += _rows(law, estimator, n, np.array(lam, dtype=float), own)
        else:
            table += _in_digits(law, estimator, n, lam, own, digits)
        least_rmse[estimator] = best_penalty(law, estimator, n, **own)
    has_zero = "zprior" in least_rmse and "lam_treatment" not in model
    zero_bias = float(model["eta"]) if has_zero else None
    if plot is not None:
        from rmt.figures.risk_curves import draw_risk_curves

        drawn = [row | {"lam": float(row["lam"])} for row in table]
        save_plot(lambda: draw_risk_curves(drawn, zero_bias, least_rmse, title), plot)

    notes = [f"{name}: least RMSE at lam = {readable(best)}" for name, best in least_rmse.items()]
    if zero_bias is not None:
        notes.append(f"zprior: zero bias at lam = {readable(zero_bias)}")
    if any(row["simulated"] for row in table):
        notes.append(f"Rows with fewer than {MIN_DIRECTIONS} directions are simulated.")
    show(table, style, "\n".join(notes), zero_bias=zero_bias, least_rmse=least_rmse)


def _rows(law: GramLaw, estimator: Estimator, n: int, lam: Any, model: dict[str, Any]) -> Rows:
    result = risk(law, estimator, n, lam, **model)
    if estimator == "naive":
        limit = naive_bias(law, lam, model["eta"], model.get("omega", 1))
    else:
        limit = risk(law, estimator, n, lam, method="formula", **model).bias
    columns = {"lam": lam, "limit_bias": limit} | asdict(result)
    return [{"estimator": estimator} | row for row in rows_of(columns)]


def _in_digits(
    law: GramLaw, estimator: Estimator, n: int, lam: list[Exact], model: dict[str, Any], digits: int
) -> Rows:
    with working_digits(digits):
        table = _rows(law, estimator, n, np.array([precise(x) for x in lam]), model)
        if any(row["simulated"] for row in table):
            raise click.UsageError("some of these values are simulated, so leave out --digits")
        return in_digits(table, digits)
