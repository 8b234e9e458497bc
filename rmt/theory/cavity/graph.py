"""Nodes that are stored once, so that equal parts of a derivation are one object."""

from collections.abc import Callable, Iterable
from itertools import count
from operator import attrgetter
from typing import Any, TypeVar

from rmt.errors import InputError

MAX_NODES = 300_000

_serials = count()
serial_of = attrgetter("serial")


class Node:
    """A node is made after its parts, so `serial` orders every computation."""

    graph: "Graph"
    serial: int

    def parts(self) -> Iterable["Node"]:
        return ()


N = TypeVar("N", bound=Node)


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Any] = {}

    def node(self, kind: type[N], *fields: Any) -> N:
        key = (kind, *fields)
        if (node := self._nodes.get(key)) is None:
            if len(self._nodes) >= MAX_NODES:
                raise InputError(f"the experiment's limit has more than {MAX_NODES:,} steps")
            node = self._nodes[key] = kind(*fields)
            node.graph, node.serial = self, next(_serials)
        return node


def reachable(nodes: Iterable[Node], follows: Callable[[Any], bool] = bool) -> list[Any]:
    """These nodes and the parts that they are made of, each after its own."""
    found = set(nodes)
    pending = list(found)
    while pending:
        for part in pending.pop().parts():
            if part not in found and follows(part):
                found.add(part)
                pending.append(part)
    return sorted(found, key=serial_of)
