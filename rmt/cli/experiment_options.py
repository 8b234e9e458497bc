"""An experiment's sizes, parameters and profiles, as NAME=VALUE on the command line."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
import numpy as np

from rmt._common.profiles import Profile
from rmt.cli.files import read_list, reading_options
from rmt.cli.numbers import numbers
from rmt.cli.options import stacked
from rmt.errors import InputError
from rmt.experimenting.experiment import Experiment

MAX_LISTS = 8

Assignments = Sequence[tuple[str, Any]]


def _assignment(parse: Callable[[str], Any], text: str) -> tuple[str, Any]:
    name, sign, value = text.partition("=")
    if not (sign and name.strip().isidentifier()):
        raise ValueError("it must start with a name and =, as in P=2")
    return name.strip(), parse(value)


def _plain(text: str) -> list[float]:
    """Whole numbers stay whole, since a function may count with them."""
    values: list[Any] = numbers(text)
    is_whole = all(abs(value) < 2**53 and value % 1 == 0 for value in values)
    return [int(value) if is_whole else float(value) for value in values]


def _on_size(parse: Callable[[str], Any], text: str) -> tuple[str, Any]:
    size, colon, values = text.partition(":")
    if not size.isidentifier():
        raise ValueError("a profile names its size first, as in s=P:1,3,10")
    return size, parse(values) if colon else None


def _option(flag: str, name: str, parse: Callable[[str], Any], metavar: str, help: str) -> Any:
    def convert(text: str) -> tuple[str, Any]:
        return _assignment(parse, text)

    return click.option(flag, name, type=convert, multiple=True, metavar=metavar, help=help)


experiment_options = stacked(
    _option("--size", "sizes", _plain, "NAME=LIST", "A size's proportion, as in P=2."),
    _option("--set", "parameters", _plain, "NAME=LIST", "A parameter: lam=1,5 or lam=0.1:10:30."),
    _option(
        "--profile",
        "profiles",
        partial(_on_size, _plain),
        "NAME=SIZE:LIST",
        "A profile, as in s=P:1,3,10. For a formula, s=P is any profile.",
    ),
    _option(
        "--profile-file",
        "files",
        partial(_on_size, str),
        "NAME=SIZE:FILE",
        "A profile whose values are a file's one column.",
    ),
    _option("--weights", "weights", _plain, "NAME=LIST", "The shares of a profile's values."),
    reading_options,
)


def built(
    function: Callable[..., Any],
    usual_sizes: dict[str, float],
    sizes: Assignments,
    parameters: Assignments,
    profiles: Assignments,
    files: Assignments,
    weights: Assignments,
) -> Experiment:
    """Each list gets an axis of its own, so the points are all their combinations."""
    for group in ([*sizes, *parameters, *profiles, *files], weights):
        for name, count in Counter(name for name, _ in group).items():
            if count > 1:
                raise InputError(f"{name} is given {count} times")
    if not (sizes or usual_sizes):
        raise InputError("give each size's proportion, as in --size N=1 --size P=2")
    lists = {name: values for name, values in [*sizes, *parameters] if len(values) > 1}
    if len(lists) > MAX_LISTS:
        raise InputError(f"at most {MAX_LISTS} sizes and parameters may be lists")
    axes = dict(zip(lists, np.ix_(*lists.values()), strict=True))
    own_sizes, given = (
        {name: axes.get(name, values[0]) for name, values in group} for group in (sizes, parameters)
    )
    shares = dict(weights)
    read = [(name, (size, read_list(file) if file else None)) for name, (size, file) in files]
    for name, (size, values) in [*profiles, *read]:
        given[name] = Profile(size, values, shares.pop(name, None))
    if shares:
        raise InputError(f"--weights names {min(shares)}, which is not a profile")
    if "sizes" in given:
        raise InputError("a parameter cannot be called sizes")
    if misplaced := given.keys() & usual_sizes.keys():
        raise InputError(f"{min(misplaced)} is a size: give it with --size")
    return Experiment(function, usual_sizes | own_sizes, **given)
