"""N times a traced value's variance, from its gradient in the drawn vectors.

To first order the value is a quadratic form in those vectors, whose variance is half its gradient's
squared norm. A fixed vector counts as a drawn one whose length at each position is held fixed.
"""

from collections import defaultdict
from typing import Any

from rmt.errors import InputError
from rmt.theory.cavity.expression import ONE, Atom, Derivative, Expression, atoms_in, total
from rmt.theory.cavity.graph import Node, reachable, serial_of
from rmt.theory.cavity.program import (
    Bracket,
    Diagonal,
    Factor,
    Inner,
    Inverse,
    LogDeterminant,
    Matrix,
    Measure,
    Origin,
    Product,
    Slope,
    Source,
    Vector,
    Word,
    applied,
    as_matrix,
    combined,
    diagonal,
    inner,
    matrix_product,
    scaled,
    trace_of,
)


def scaled_variance(value: Expression) -> Expression:
    """The limit of N · Var(value), as one more traced value."""
    return _Gradient(value).variance()


class _Gradient:
    """A vector's adjoint ā changes the value by āᵀδa/N, and a measure's by m̄ δm."""

    def __init__(self, value: Expression) -> None:
        self._nodes = reachable(atoms_in([value]))
        # The noisy measures that each node depends on directly.
        self._measures: dict[Node, set[Any]] = {}
        self._noisy: set[Node] = set()
        for node in self._nodes:
            parts = list(node.parts())
            is_source = isinstance(node, Source) and node.origin is not Origin.PROBE
            if is_source or self._noisy.intersection(parts):
                self._noisy.add(node)
            if isinstance(node, Measure):
                self._measures[node] = {node} & self._noisy
            else:
                self._measures[node] = set().union(*map(self._measures.__getitem__, parts))
        self._derivatives = {m: Derivative(m) for m in self._nodes if isinstance(m, Measure)}
        self._adjoints: defaultdict[Node, list[Any]] = defaultdict(list)
        for measure in self._measures_in(atoms_in([value])):
            self._adjoints[measure].append(self._derivatives[measure](value))

    def variance(self) -> Expression:
        gradients: defaultdict[Any, list[Any]] = defaultdict(list)
        for node in reversed(self._nodes):
            if node not in self._adjoints:
                continue
            if isinstance(node, Source):
                gradients[node.resolved()] += self._adjoints[node]
            elif isinstance(node, Product):
                self._pull_product(node, combined(self._adjoints[node]))
            else:
                self._pull_measure(node, total(self._adjoints[node]))
        return total(_squared_norm(node, combined(pairs)) for node, pairs in gradients.items()) / 2

    def _measures_in(self, nodes: Any) -> list[Any]:
        found = sorted(set().union(*map(self._measures.__getitem__, nodes)), key=serial_of)
        if any(isinstance(measure, Slope) for measure in found):
            raise InputError(
                "there is no standard deviation here for a matrix's diagonal that depends on drawn "
                "vectors, as it does with an estimated penalty; use simulate()"
            )
        return found

    def _pull(self, vector: Vector, adjoint: Vector) -> None:
        for node, coefficient in vector:
            if node in self._noisy:
                self._adjoints[node] += scaled(adjoint, coefficient)
            for measure in self._measures_in(atoms_in([coefficient])):
                slope = self._derivatives[measure](coefficient)
                self._adjoints[measure].append(inner(adjoint, scaled(((node, ONE),), slope)))

    def _pull_product(self, node: Product, adjoint: Vector) -> None:
        adjoint = applied(as_matrix(node.factor.transpose), adjoint)
        self._pull(node.vector, adjoint)
        if isinstance(node.factor, Inverse):
            for measure in self._measures_in([node.factor]):
                change = applied(self._change(node.factor.matrix, measure), ((node, ONE),))
                self._adjoints[measure].append(-inner(adjoint, change))

    def _pull_measure(self, node: Atom, adjoint: Expression) -> None:
        if isinstance(node, Inner):
            self._pull(node.a, scaled(node.b, adjoint))
            self._pull(node.b, scaled(node.a, adjoint))
        elif isinstance(node, LogDeterminant):
            inverse = node.inverse
            for measure in self._measures_in([inverse]):
                change = matrix_product(as_matrix(inverse), self._change(inverse.matrix, measure))
                self._adjoints[measure].append(
                    adjoint * trace_of(node.graph, change, inverse.space)
                )

    def _change(self, matrix: Matrix, measure: Measure) -> Matrix:
        """∂M/∂measure, by the product rule."""
        terms: list[Any] = []
        for word, number in matrix:
            terms.append((word, self._derivatives[measure](number)))
            for i, factor in enumerate(word.factors):
                if measure in self._measures[factor]:
                    before = ((word.graph.node(Word, word.factors[:i]), number),)
                    after = ((word.graph.node(Word, word.factors[i + 1 :]), ONE),)
                    terms += matrix_product(before, self._factor_change(factor, measure), after)
        return combined(terms)

    def _factor_change(self, factor: Factor, measure: Measure) -> Matrix:
        if isinstance(factor, Diagonal):
            return diagonal(factor.graph, self._derivatives[measure](factor.entries))
        assert isinstance(factor, Bracket)
        change = self._change(factor.matrix, measure)
        if isinstance(factor, Inverse):
            return scaled(matrix_product(as_matrix(factor), change, as_matrix(factor)), -ONE)
        return change


def _squared_norm(node: Source, gradient: Vector) -> Expression:
    if node.origin is Origin.ONES and gradient:
        along = node.graph.node(Slope, gradient, node).expression
        gradient = combined([*gradient, (node, -along)])
    return inner(gradient, gradient)
