"""`rmtcalc formula`."""

import re
from dataclasses import replace
from typing import Any

import click

from rmt.cli.law_options import build_law, declared
from rmt.cli.numbers import orders, pair
from rmt.cli.options import flags, format_option, given
from rmt.cli.parameters import count, parameter, parameters
from rmt.cli.printing import show, show_source, show_text
from rmt.theory import GramLaw, Law

_LAW_OPTIONS = {
    "ratio": parameter,
    "scale": parameter,
    "population": parameters,
    "weights": parameters,
    "noise_sd": parameter,
    "factors": count,
    "n": count,
    "wigner": parameter,
    "wachter": lambda text: pair(text, parameters),
}
_BIAS = ("lam", "eta", "omega")
_SERIES = (*_BIAS, "limit", "order", "regime")
_RISK = ("lam", "eta", "noise", "form")
_SD = (*_BIAS, "form", "gamma", "eta_outcome", "treatment_noise", "outcome_noise", "rows")
_ESTIMATORS = ("naive", "zprior", "debiased", "oracle", "debiased-oracle")
# What each name prints, and the options that it takes besides those of the law.
_NAMES = {
    "naive-bias": ("The naive bias, or its series with --limit", (*_BIAS, "form")),
    "zprior-bias": (
        "The Z-prior's bias, or its series with --limit",
        (*_BIAS, "form", "lam_treatment"),
    ),
    **{f"{name}-sd": (f"The {name} estimate's standard deviation", _SD) for name in _ESTIMATORS},
    "prediction-risk": ("Ridge's mean squared error in predicting a response", _RISK),
    "estimation-risk": ("The mean squared error of ridge's coefficients", _RISK),
    "transform": ("The Stieltjes transform, at z = −λ for a covariance law", ("lam", "form")),
    "psi": ("ψ_jk(λ) = E[X^k/(X + λ)^j], for --jk J,K", ("lam", "form", "jk")),
    "polynomial": ("L(m, z), whose root is the law's Stieltjes transform", ()),
    "moments": ("The first --count moments", ("count",)),
    "cumulants": ("The first --count free cumulants", ("count",)),
    "r-transform": ("The R-transform", ()),
    "s-transform": ("The S-transform", ()),
}


@click.command("formula")
@click.argument("name", required=False, type=click.Choice(list(_NAMES)), metavar="[NAME]")
@declared(_LAW_OPTIONS)
@click.option("--lam", type=parameter, help="The penalty λ.")
@click.option("--eta", type=parameter, help="η = ratio/τ², for signal strength τ².")
@click.option("--omega", type=parameter, help="Strength of the confounding, ω.")
@click.option("--lam-treatment", type=parameter, help="Penalty of the treatment stage.")
@click.option("--gamma", type=parameter, help="The true effect, γ.")
@click.option("--eta-outcome", type=parameter, help="η for the outcome's own signal.")
@click.option("--treatment-noise", type=parameter, help="The treatment's noise variance.")
@click.option("--outcome-noise", type=parameter, help="The outcome's noise variance.")
@click.option("--noise", type=parameter, help="The noise variance in a risk.")
@click.option("--rows", type=parameter, help="N, in a standard deviation.")
@click.option(
    "--form",
    metavar="v|explicit|m|integrals|H",
    help="v for one eigenvalue and integrals for more, unless given. H is any population.",
)
@click.option("--jk", type=orders, metavar="J,K", help="The orders of psi.")
@click.option("--count", type=int, help="How many moments or cumulants; 4 unless given.")
@click.option("--limit", metavar="lam=0|lam=inf|ratio=0|noise_sd=0", help="Expand a bias here.")
@click.option("--order", type=int, help="The series' last power; two terms unless given.")
@click.option("--regime", metavar="below|critical|above", help="r < 1, r = 1 or r > 1, at lam=0.")
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@click.option("--python", is_flag=True, help="Print a Python function.")
@format_option
def command(name: str | None, latex: bool, python: bool, style: str, **options: Any) -> None:
    """Print an exact formula, with its symbols and assumptions. Without NAME, list the names.

    A parameter is an exact number or a name, such as s1. One that is left out stays a symbol.
    """
    options = given(options)
    if latex + python + (style != "table") > 1:
        raise click.UsageError("choose one of --latex, --python and --format")
    if name is None:
        if options or latex or python:
            raise click.UsageError(f"name a formula: {', '.join(_NAMES)}")
        return show([{"name": key, "formula": text} for key, (text, _) in _NAMES.items()], style)
    formulas = _formulas(name, _law(options), options)
    if style == "json":
        return show([formula.record() for formula in formulas], style)
    if style == "csv":
        return show([_flat(formula.record()) for formula in formulas], style)
    texts = (f.latex() if latex else f.python() if python else f.text() for f in formulas)
    (show_source if latex or python else show_text)("\n\n\n".join(texts))


def _law(options: dict[str, Any]) -> Law:
    """Takes the law's options out of `options`."""
    chosen = {name: options.pop(name) for name in _LAW_OPTIONS if name in options}
    if not chosen.keys() & {"wigner", "wachter"}:
        chosen.setdefault("ratio", parameter("r"))
        is_latent = chosen.keys() & {"factors", "n"} or options.get("limit") == "noise_sd=0"
        if is_latent and "population" not in chosen:
            chosen.setdefault("noise_sd", parameter("sigma"))
    return build_law(chosen)


def _formulas(name: str, law: Any, options: dict[str, Any]) -> list[Any]:
    from rmt import symbolic

    # The estimator, risk or quantity, which click has checked.
    stem: Any = re.sub("-(bias|risk|sd)$", "", name)
    is_bias = name.endswith("-bias")
    is_series = is_bias and "limit" in options
    if extra := [key for key in options if key not in (_SERIES if is_series else _NAMES[name][1])]:
        subject = "a series" if is_series else f"{name} without --limit" if is_bias else name
        raise click.UsageError(f"{flags(extra)} does not apply to {subject}")
    if name == "psi":
        if len(jk := options.pop("jk", ())) != 2:
            raise click.UsageError("psi needs two whole numbers, as in --jk 2,1")
        return [symbolic.psi_formula(jk[0], jk[1], law, **options)]
    if name == "transform" and not isinstance(law, GramLaw):
        if options:
            raise click.UsageError(f"{flags(options)} applies to a covariance law's transform only")
    elif name == "transform":
        return [symbolic.transform_formula(law, **options)]
    if name.endswith("-risk"):
        return [symbolic.risk_formula(stem, law, **options)]
    if name.endswith("-sd"):
        rows = options.pop("rows", None)
        return [symbolic.sd_formula(stem.replace("-", "_"), law, n=rows, **options)]
    if not is_bias:
        return [symbolic.law_formula(stem, law, **options)]
    if not is_series:
        return [symbolic.bias_formula(stem, law, **options)]
    is_open = options["limit"] == "lam=0" and "regime" not in options
    if not is_open or len(regimes := symbolic.regimes(law)) == 1:
        return [symbolic.bias_series(stem, law, **options)]
    # The last regime is the one that may be refused, so it goes first.
    each = {key: symbolic.bias_series(stem, law, regime=key, **options) for key in regimes[::-1]}
    return [replace(each[key], name=f"{each[key].name}_{key}") for key in regimes]


def _flat(record: dict[str, Any]) -> dict[str, str]:
    def cell(value: Any) -> str:
        items = [f"{k}: {v}" for k, v in value.items()] if isinstance(value, dict) else value
        return "; ".join(items) if isinstance(items, list) else items

    return {key: cell(value) for key, value in record.items()}
