"""`rmtcalc law`."""

from contextlib import nullcontext
from typing import Any

import click

from rmt._common.output import Table
from rmt.cli.digits import as_text, digits_option, precise_law, working_digits
from rmt.cli.law_options import law_options
from rmt.cli.numbers import numbers, orders, points
from rmt.cli.options import flags, format_option, given, plot_options, seed_option
from rmt.cli.printing import show
from rmt.cli.quantities import Entry, entries, summary
from rmt.cli.writing import save_plot
from rmt.theory import CovarianceLaw, GramLaw, Law

MAX_DRAWS = 1_000_000

# An option that does nothing without one of some others.
_NEEDS = {
    "derivative": ["stieltjes"],
    "psi": ["lam"],
    "lam": ["psi"],
    "beta": ["largest"],
    "seed": ["rvs", "plot"],
}


@click.command("law")
@law_options(required=True, any_matrix=True)
@click.option("--companion", is_flag=True, help="Take the law of XXᵀ/N in place of XᵀX/N.")
@click.option("--pdf", type=numbers, help="The density at points: 1,2,3 or 0..4:41 or 0.01:9:50.")
@click.option("--cdf", type=numbers, help="P(X ≤ x) at points.")
@click.option("--sf", type=numbers, help="P(X > x) at points.")
@click.option("--ppf", type=numbers, help="Quantiles at probabilities.")
@click.option("--moment", type=orders, help="Moments of these orders.")
@click.option("--rvs", type=click.IntRange(1, MAX_DRAWS), help="This many independent draws.")
@click.option("--stieltjes", type=points, help="E[1/(X − z)] at points such as -1,2+0.5i.")
@click.option("--derivative", type=orders, help="Orders of its derivatives; 0 unless given.")
@click.option("--psi", type=orders, metavar="J,K", help="ψ_jk(λ) = E[X^k/(X + λ)^j] at --lam.")
@click.option("--lam", type=numbers, help="The points λ of --psi.")
@click.option("--spike", type=numbers, help="The outlier and overlap of population spikes.")
@click.option("--outlier", type=numbers, help="The population spikes behind sample outliers.")
@click.option("--detectable", is_flag=True, default=None, help="The spikes that give outliers.")
@click.option("--largest", type=int, metavar="N", help="Tracy–Widom centre and scale for N rows.")
@click.option("--beta", type=int, help="β of --largest: 1 (real data) unless given.")
@digits_option
@plot_options("the density over a simulated histogram")
@seed_option
@format_option
def command(
    law: Law, companion: bool, digits: int | None, title: str, style: str, **options: Any
) -> None:
    """A spectral law: edges, density, moments, transform and spikes.

    Unless a quantity is asked for, this prints a summary.
    """
    asked = given(options)
    for name, partners in _NEEDS.items():
        if name in asked and asked.keys().isdisjoint(partners):
            raise click.UsageError(f"{flags([name])} needs {flags(partners).replace(',', ' or')}")
    if "psi" in asked and len(asked["psi"]) != 2:
        raise click.UsageError("--psi takes two whole numbers, J,K")
    if (companion or "psi" in asked) and not isinstance(law, GramLaw):
        raise click.UsageError(f"--{'companion' if companion else 'psi'} needs a law of covariates")
    spikes = [name for name in ("spike", "outlier", "detectable") if name in asked]
    if spikes and (companion or not isinstance(law, CovarianceLaw)):
        raise click.UsageError(f"--{spikes[0]} needs the law of XᵀX/N for a population covariance")

    def chosen(law: Any) -> Law:
        return law.companion() if companion else law

    with working_digits(digits) if digits else nullcontext():
        shown = chosen(precise_law(law) if digits else law)
        table = _table(list(entries(shown, asked, bool(digits))) or list(summary(shown)), digits)
    if "plot" in asked:
        from rmt.figures.density import draw_density
        from rmt.figures.histogram import sample_histogram

        seed = asked.get("seed", 0)
        save_plot(lambda: draw_density(sample_histogram(chosen(law), seed), title), asked["plot"])
    show(table, style)


def _table(found: list[Entry], digits: int | None) -> Table:
    """Imaginary parts get columns of their own, if any point is complex."""
    is_complex = any(entry.at is not None and entry.at.imag for entry in found)
    parts = {"": "real", "_imag": "imag"} if is_complex else {"": "real"}

    def cell(quantity: str, number: Any, part: str) -> Any:
        if number is None or isinstance(number, int):
            return getattr(number, part, None)
        value = getattr(number, part)
        return as_text(quantity, value, digits) if digits else float(value)

    return [
        {"quantity": quantity}
        | {
            name + suffix: cell(quantity, number, part)
            for name, number in (("at", at), ("value", value))
            for suffix, part in parts.items()
        }
        for quantity, at, value in found
    ]
