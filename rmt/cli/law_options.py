"""The options that pick a law, for any command that needs one."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import click

from rmt.cli.arrays import read_list, read_matrix
from rmt.cli.numbers import number, numbers
from rmt.cli.options import Command, flags, given
from rmt.theory import Empirical, GramLaw, LatentFactor, MarchenkoPastur, SampleCovariance

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "ratio": (number, "NUMBER", "Covariates per observation, P/N. Alone, it means Σ = I."),
    "scale": (number, "NUMBER", "Σ = scale · I."),
    "population": (numbers, "NUMBERS", "The eigenvalues of Σ."),
    "population_file": (read_list, "FILE", "The eigenvalues of Σ, one a line."),
    "weights": (numbers, "NUMBERS", "The share of each eigenvalue of Σ; equal unless given."),
    "noise_sd": (number, "NUMBER", "σ in the latent-factor model Σ = ΛΛᵀ + σ²I."),
    "factors": (int, "INTEGER", "Columns of Λ, which is standard normal; 5 unless given."),
    "loadings": (read_matrix, "FILE", "A given Λ, one row a covariate."),
    "n": (int, "INTEGER", "Observations N. A latent-factor model without it is the limit."),
    "eigenvalues": (read_list, "FILE", "All P eigenvalues of XᵀX/N, one a line."),
    "data": (read_matrix, "FILE", "The matrix X, one row an observation, used as given."),
}

# The first of these options that is present picks the law. The builder's parameters are the
# options that the law takes.
_BUILDERS: dict[str, Callable[..., GramLaw]] = {
    "data": lambda data: Empirical.from_data(data),
    "eigenvalues": Empirical,
    "loadings": LatentFactor,
    "factors": LatentFactor,
    "noise_sd": LatentFactor,
    "population_file": lambda ratio, population_file, weights=None: SampleCovariance(
        ratio, population_file, weights
    ),
    "population": SampleCovariance,
    "ratio": MarchenkoPastur,
}


def law_options(required: bool) -> Callable[[Command], Command]:
    """Add the options to a command, which receives them as one argument, `law`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_law(**options: Any) -> Any:
            chosen = given({name: options.pop(name) for name in _OPTIONS})
            return command(law=_build(chosen) if chosen or required else None, **options)

        decorated: Command = with_law
        for name, (parse, metavar, text) in reversed(_OPTIONS.items()):
            option = click.option(flags([name]), type=parse, metavar=metavar, help=text)
            decorated = option(decorated)
        return decorated

    return decorate


def _build(chosen: dict[str, Any]) -> GramLaw:
    picker = next((name for name in _BUILDERS if name in chosen), None)
    if picker is None:
        raise click.UsageError("choose a law with --ratio, --eigenvalues or --data")
    parameters = inspect.signature(_BUILDERS[picker]).parameters
    if extra := [name for name in chosen if name not in parameters]:
        raise click.UsageError(
            f"{flags(extra)} does not apply to the law chosen by {flags([picker])}, "
            f"which takes {flags(name for name in parameters if name in _OPTIONS)}"
        )
    needed = [name for name, value in parameters.items() if value.default is value.empty]
    if missing := [name for name in needed if name not in chosen]:
        raise click.UsageError(f"{flags([picker])} also needs {flags(missing)}")
    return _BUILDERS[picker](**chosen)
