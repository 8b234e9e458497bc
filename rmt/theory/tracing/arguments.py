"""An experiment's sizes and parameters: checked, and sorted by how its function receives them."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import floats_in, require_size, shown
from rmt._common.domains import FINITE, POSITIVE
from rmt._common.profiles import Profile
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind, is_number, kind_of
from rmt.theory.cavity.setting import Setting
from rmt.theory.tracing.trace import Trace, traces

MAX_POINTS = 10**6


@dataclass(frozen=True, eq=False)
class Arguments:
    """`numbers` holds the sizes' proportions too. `others`, such as text, pass unchanged."""

    function: Callable[..., Any]
    sizes: list[str]
    numbers: dict[str, Any]
    profiles: dict[str, Profile]
    others: dict[str, Any]

    @classmethod
    def checked(cls, function: Any, sizes: Any, parameters: Mapping[str, Any]) -> "Arguments":
        if not callable(function):
            raise InputError(f"function must take (xp, rng, sizes, ...), not be {shown(function)}")
        if not (isinstance(sizes, Mapping) and sizes and all(isinstance(k, str) for k in sizes)):
            raise InputError(f'sizes must be like {{"N": 1, "P": 2}}, not {shown(sizes)}')
        if twice := sizes.keys() & parameters.keys():
            raise InputError(f"{min(twice)} is given both as a size and as a parameter")
        numbers = {name: _numbers(f"the size {name}", sizes[name], POSITIVE) for name in sizes}
        profiles, others = {}, {}
        for name, value in (
            _defaults(function, {**sizes, **parameters}) | dict(parameters)
        ).items():
            if isinstance(value, Profile):
                if value.size not in sizes:
                    raise InputError(f"the profile {name} is on {value.size}, which is not a size")
                profiles[name] = value
            elif _is_numerical(value):
                numbers[name] = _numbers(name, value, FINITE)
            else:
                others[name] = value
        arguments = cls(function, list(sizes), numbers, profiles, others)
        require_size("the number of points", math.prod(arguments.shape), MAX_POINTS)
        return arguments

    @cached_property
    def shape(self) -> tuple[int, ...]:
        shapes = {name: np.shape(value) for name, value in self.numbers.items() if np.ndim(value)}
        try:
            return np.broadcast_shapes(*shapes.values())
        except ValueError:
            listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise InputError(f"the shapes do not broadcast together: {listed}") from None

    @cached_property
    def kind(self) -> Kind:
        lists = [part for p in self.profiles.values() for part in (p.values, p.weights)]
        return kind_of([*self.numbers.values(), *lists])

    @cached_property
    def setting(self) -> Setting:
        """The points, in a row."""
        values = {
            name: np.broadcast_to(value, self.shape).ravel() if np.ndim(value) else value
            for name, value in self.numbers.items()
        }
        return Setting(values, self.profiles)

    @cached_property
    def traces(self) -> list[tuple[Any, Trace]]:
        """Each with the points of `setting` that take its branches."""
        if not math.prod(self.shape):
            raise InputError("a size or a parameter is an empty array")
        return list(traces(self.function, self.sizes, self.setting, self.others))

    @cached_property
    def names(self) -> list[Any]:
        """The keys of the function's results."""
        names = list(self.traces[0][1].results)
        for _, trace in self.traces:
            if list(trace.results) != names:
                raise InputError(f"{trace.line}the function's branches return different keys")
        return names

    def points(self) -> Iterator[dict[str, Any]]:
        for index in range(math.prod(self.shape)):
            yield self.setting.at(index).values


def _defaults(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """They are parameters like any other, so a formula has their names."""
    try:
        call = inspect.signature(function).bind(None, None, **given)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the function must take (xp, rng) and then these names: {error}"
        ) from None
    return {
        name: parameter.default
        for name, parameter in call.signature.parameters.items()
        if name not in call.arguments
        and parameter.default is not parameter.empty
        and not isinstance(parameter.default, list | tuple)
    }


def _is_numerical(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_numerical, value))
    is_array = hasattr(value, "__array__") or isinstance(value, range)
    return (is_array or is_number(value)) and not isinstance(value, bool | np.bool_ | str)


def _numbers(name: str, value: Any, domain: Any) -> Any:
    """A read-only copy. Whole numbers stay whole, since a function may count with them."""
    if kind_of(value) == Kind.FLOAT:
        array = floats_in(name, value, domain)
        array = np.array(value) if np.asarray(value).dtype.kind in "iu" else array.copy()
    else:
        array = np.array(value, dtype=object)
        floats_in(name, [x for x in array.flat if not getattr(x, "free_symbols", None)], domain)
    array.flags.writeable = False
    return array if array.ndim else array.item()
