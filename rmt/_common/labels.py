"""The check that labelled arguments are in one order."""

import sys
from collections.abc import Mapping
from typing import Any

from rmt.errors import InputError


def require_aligned(axis: int = 0, /, **given: Any) -> None:
    """Entries are matched by position, which pandas objects with other labels do not mean."""
    if pandas := sys.modules.get("pandas"):
        kinds = pandas.Series, pandas.DataFrame
        for name, value in list(given.items()):
            if isinstance(value, Mapping):
                given |= {f"{name}[{key!r}]": part for key, part in value.items()}
            elif isinstance(value, list | tuple) and value and isinstance(value[-1], kinds):
                given |= {f"{name}[{k}]": part for k, part in enumerate(value)}
        names = [name for name, value in given.items() if isinstance(value, kinds)]
        for name in names[1:]:
            if not given[name].axes[axis].equals(given[names[0]].axes[axis]):
                raise InputError(
                    f"{name} and {names[0]} have different indexes; align them, or pass an array"
                )
