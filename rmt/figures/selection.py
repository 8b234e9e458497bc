"""Picking from a table the numbers that one line or panel needs."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.output import Table


def where(table: Table, **wanted: Any) -> Table:
    return [row for row in table if all(row[key] == value for key, value in wanted.items())]


def column(table: Table, name: str) -> Floats:
    return np.array([row[name] for row in table], dtype=float)


def distinct(table: Table, name: str) -> list[Any]:
    return list(dict.fromkeys(row[name] for row in table))
