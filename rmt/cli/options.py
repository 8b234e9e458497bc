"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from rmt.cli.numbers import number
from rmt.cli.writing import file_option

Command = Callable[..., Any]


def stacked(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator. --help lists them in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="How to print the result.",
)
seed_option = click.option("--seed", type=int, help="Seed of the simulations; 0 unless given.")
omega_option = click.option(
    "--omega", type=number, help="Strength of the confounding, ω; 1 unless given."
)
lam_treatment_option = click.option(
    "--lam-treatment",
    type=number,
    help="Penalty of the Z-prior's treatment stage; λ unless given.",
)
worker_options = stacked(
    click.option(
        "--jobs", type=int, help="Worker processes; a long run takes every core unless given."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def _title(text: str) -> str:
    # No font draws these, and an SVG file may not hold them.
    if re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", text):
        raise ValueError("it must be UTF-8 text without control characters")
    return text


def plot_options(subject: str) -> Callable[[Command], Command]:
    return stacked(
        file_option("--plot", f"Also draw {subject}, as .png, .pdf or .svg."),
        click.option("--title", type=_title, default="", metavar="TEXT", help="Title of the plot."),
    )


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user typed. The library keeps the defaults of the others."""
    return {name: value for name, value in options.items() if value is not None}


def flags(names: Iterable[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
