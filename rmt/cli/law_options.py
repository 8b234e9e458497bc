"""The options that pick a law, for any command that needs one."""

import functools
import inspect
import math
from collections.abc import Callable, Collection
from typing import Any

import click

from rmt import theory
from rmt.cli.distributions import distribution
from rmt.cli.files import read_list, read_matrix, reading_options
from rmt.cli.numbers import number, numbers, pair
from rmt.cli.options import Command, flags, given, stacked
from rmt.theory import (
    Empirical,
    LatentFactor,
    Law,
    MarchenkoPastur,
    SampleCovariance,
    Wachter,
    Wigner,
)


def _rows(text: str) -> float:
    return math.inf if text == "inf" else click.INT(text)


_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "ratio": (number, "NUMBER", "Covariates per observation, P/N. Alone, it means Σ = I."),
    "scale": (number, "NUMBER", "Σ = scale · I."),
    "population": (numbers, "NUMBERS", "The eigenvalues of Σ."),
    "population_file": (read_list, "FILE", "The eigenvalues of Σ, one a line."),
    "weights": (numbers, "NUMBERS", "The share of each eigenvalue of Σ; equal unless given."),
    "covariance": (read_matrix, "FILE", "The matrix Σ."),
    "distribution": (distribution, "NAME:ARGS", "The law of Σ's eigenvalues, from scipy.stats."),
    "ar1": (number, "RHO", "Σ has the entries ρ^|i − j|."),
    "equicorrelated": (number, "RHO", "Σ has 1 on its diagonal and ρ elsewhere."),
    "power_law": (number, "EXPONENT", "The k-th eigenvalue of Σ falls as k^−exponent."),
    "p": (int, "INTEGER", "The order of Σ, for --ar1, --equicorrelated and --power-law."),
    "noise_sd": (number, "NUMBER", "σ in the latent-factor model Σ = ΛΛᵀ + σ²I."),
    "factors": (int, "INTEGER", "Columns of Λ, which is standard normal; 5 unless given."),
    "loadings": (read_matrix, "FILE", "A given Λ, one row a covariate."),
    "n": (_rows, "INTEGER", "Observations N. For latent factors, inf is the limit without them."),
    "eigenvalues": (read_list, "FILE", "All P eigenvalues of XᵀX/N, one a line."),
    "data": (read_matrix, "FILE", "The matrix X, one row an observation, used as given."),
}
# Laws that are not those of covariates, and so have no bias.
_OTHER_MATRICES: dict[str, tuple[Any, str, str]] = {
    "wigner": (number, "VARIANCE", "The semicircle law with this variance."),
    "wachter": (pair, "A,B", "The law of (S₁ + S₂)⁻¹S₁, for A = P/N₁ and B = P/N₂."),
    "tracy_widom": (int, "BETA", "The Tracy–Widom law for β = 1, 2 or 4."),
}

_ALL = _OPTIONS | _OTHER_MATRICES

# The first of these options that is present picks the law. The builder's parameters are the
# options that the law takes.
_BUILDERS: dict[str, Callable[..., Law]] = {
    "wigner": lambda wigner: Wigner(wigner),
    "wachter": lambda wachter: Wachter(*wachter),
    "tracy_widom": lambda tracy_widom: theory.TracyWidom(tracy_widom),  # loads scipy on use
    "data": lambda data: Empirical.from_data(data),
    "eigenvalues": Empirical,
    "loadings": LatentFactor,
    "factors": LatentFactor,
    "noise_sd": LatentFactor,
    "population_file": lambda ratio, population_file, weights=None: SampleCovariance(
        ratio, population_file, weights
    ),
    "population": SampleCovariance,
    "covariance": lambda ratio, covariance: SampleCovariance(ratio, covariance),
    "distribution": lambda ratio, distribution: SampleCovariance(ratio, distribution),
    "ar1": lambda ratio, ar1, p: SampleCovariance(ratio, theory.ar1(ar1, p)),
    "equicorrelated": lambda ratio, equicorrelated, p: SampleCovariance(
        ratio, theory.equicorrelated(equicorrelated, p)
    ),
    "power_law": lambda ratio, power_law, p: SampleCovariance(
        ratio, theory.power_law(power_law, p)
    ),
    "ratio": MarchenkoPastur,
}


def law_options(
    required: bool, any_matrix: bool = False, with_n: bool = False
) -> Callable[[Command], Command]:
    """Add the options to a command, which receives them as one argument, `law`.

    `with_n` passes `n` on too, and then allows it with any law.
    """
    offered = _ALL if any_matrix else _OPTIONS

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_law(**options: Any) -> Any:
            chosen = given({name: options.pop(name) for name in offered})
            if with_n:
                options["n"] = chosen.get("n")
            law = build_law(chosen, {"n"} if with_n else set()) if chosen or required else None
            return command(law=law, **options)

        return declared({name: _ALL[name][0] for name in offered})(reading_options(with_law))

    return decorate


def declared(parsers: dict[str, Any]) -> Callable[[Command], Command]:
    """Add these options of a law to a command, each read by its parser."""
    options = []
    for name, parse in parsers.items():
        _, metavar, text = _ALL[name]
        options.append(click.option(flags([name]), type=parse, metavar=metavar, help=text))
    return stacked(*options)


def build_law(chosen: dict[str, Any], shared: Collection[str] = ()) -> Law:
    picker = next((name for name in _BUILDERS if name in chosen), None)
    if picker is None:
        raise click.UsageError(
            "choose a law with --ratio, --eigenvalues or --data; --help lists more"
        )
    parameters = inspect.signature(_BUILDERS[picker]).parameters
    chosen = {k: v for k, v in chosen.items() if k in parameters or k not in shared}
    if extra := [name for name in chosen if name not in parameters]:
        raise click.UsageError(
            f"{flags(extra)} does not apply to the law chosen by {flags([picker])}, "
            f"which takes {flags(name for name in parameters if name in _ALL)}"
        )
    needed = [name for name, value in parameters.items() if value.default is value.empty]
    if missing := [name for name in needed if name not in chosen]:
        raise click.UsageError(f"{flags([picker])} also needs {flags(missing)}")
    return _BUILDERS[picker](**chosen)
