"""What tracing records: vectors and matrices that are linear in Gaussian draws.

All are scaled to order one: a vector's entries, and a Gaussian matrix to variance 1/N. Each is a
sum of nodes with coefficients, which for a vector may vary along its axis.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from rmt._common.checks import require_size
from rmt.theory.cavity.expression import ONE, ZERO, Atom, Expression, atoms_in, total
from rmt.theory.cavity.graph import Graph, Node
from rmt.theory.cavity.spaces import Axis, Space, mask_of

MAX_PRODUCTS = 300

Vector = tuple[tuple[Node, Expression], ...]
Matrix = tuple[tuple["Word", Expression], ...]


def parts_of(*combinations: Vector) -> list[Node]:
    pairs = [pair for combination in combinations for pair in combination]
    return [*(node for node, _ in pairs), *atoms_in(coefficient for _, coefficient in pairs)]


class Origin(Enum):
    DRAWN = "a standard normal vector of the experiment's"
    PROBE = "the standard normal u of tr M = uᵀMu, whose own noise does not count"
    ONES = "the vector of ones"


@dataclass(eq=False)
class Source(Node):
    axis: Axis
    origin: Origin
    index: int

    def resolved(self) -> "Source":
        """Aliases of one axis share their vector of ones."""
        if self.origin is not Origin.ONES:
            return self
        return self.graph.node(Source, Space(self.axis).resolved().axis, Origin.ONES, 0)


@dataclass(eq=False)
class Product(Node):
    """A Gaussian matrix or an inverse, times a vector."""

    factor: "Gaussian | Inverse"
    vector: Vector

    def parts(self) -> Iterable[Node]:
        return [self.factor, *parts_of(self.vector)]


@dataclass(eq=False)
class Gaussian(Node):
    index: int
    rows: Axis
    columns: Axis
    is_transposed: bool = False

    @cached_property
    def transpose(self) -> "Gaussian":
        return self.graph.node(
            Gaussian, self.index, self.columns, self.rows, not self.is_transposed
        )


@dataclass(eq=False)
class Diagonal(Node):
    entries: Expression

    def parts(self) -> Iterable[Node]:
        return atoms_in([self.entries])

    @property
    def transpose(self) -> "Diagonal":
        return self


@dataclass(eq=False)
class Bracket(Node):
    """A sum of matrices, as one factor of a product."""

    matrix: Matrix

    def __post_init__(self) -> None:
        self.products = products_in(self.matrix)

    def parts(self) -> Iterable[Node]:
        return parts_of(self.matrix)

    @cached_property
    def transpose(self) -> "Bracket":
        return self.graph.node(Bracket, transposed(self.matrix))


@dataclass(eq=False)
class Inverse(Bracket):
    space: Space

    @cached_property
    def transpose(self) -> "Inverse":
        return self.graph.node(Inverse, transposed(self.matrix), self.space)


Factor = Gaussian | Diagonal | Bracket


@dataclass(eq=False)
class Word(Node):
    """A product of matrices. The empty one is the identity."""

    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        inner = (
            f.products if isinstance(f, Bracket) else type(f) is Gaussian for f in self.factors
        )
        self.products = sum(inner)
        require_size("the number of random factors in one matrix", self.products, MAX_PRODUCTS)

    def parts(self) -> Iterable[Node]:
        return self.factors

    @cached_property
    def transpose(self) -> "Word":
        return self.graph.node(Word, tuple(factor.transpose for factor in reversed(self.factors)))


class Measure(Atom):
    """A number read off the random arrays. The rules replace it by its limit."""


@dataclass(eq=False)
class Inner(Measure):
    """aᵀb/N."""

    a: Vector
    b: Vector

    def parts(self) -> Iterable[Node]:
        return parts_of(self.a, self.b)


@dataclass(eq=False)
class LogDeterminant(Measure):
    """log |det M|/N, for the M that is inverted."""

    inverse: Inverse

    def parts(self) -> Iterable[Node]:
        return [self.inverse]


@dataclass(eq=False)
class Slope(Measure):
    """∂vᵢ/∂uᵢ at each position, for a vector v and a source u. If v = Mu it is M's diagonal."""

    vector: Vector
    source: Source
    varies = True

    def parts(self) -> Iterable[Node]:
        return [self.source, *parts_of(self.vector)]


@dataclass(eq=False)
class ProfileSymbol(Atom):
    name: str
    varies = True


def combined(pairs: Iterable[tuple[Node, Expression]]) -> tuple:
    """The sum of vectors or of matrices, from all their pairs."""
    like: dict[Node, list[Expression]] = {}
    for node, coefficient in pairs:
        like.setdefault(node, []).append(coefficient)
    summed = [(node, total(coefficients)) for node, coefficients in like.items()]
    return tuple(sorted((pair for pair in summed if pair[1]), key=lambda pair: pair[0].serial))


def scaled(combination: Vector, factor: Expression) -> tuple:
    """For a matrix, the factor must be one number."""
    return tuple((node, coefficient * factor) for node, coefficient in combination if factor)


def source(graph: Graph, space: Space, origin: Origin, index: int = 0) -> Vector:
    return scaled(((graph.node(Source, space.axis, origin, index), ONE),), mask_of(graph, space))


def products_in(matrix: Matrix) -> int:
    return sum(word.products for word, _ in matrix)


def as_matrix(factor: Factor) -> Matrix:
    return ((factor.graph.node(Word, (factor,)), ONE),)


def diagonal(graph: Graph, entries: Expression) -> Matrix:
    number, varying = entries.split()
    factors = () if varying == ONE else (graph.node(Diagonal, varying),)
    return scaled(((graph.node(Word, factors), ONE),), number)


def transposed(matrix: Matrix) -> Matrix:
    return combined((word.transpose, coefficient) for word, coefficient in matrix)


def matrix_product(*matrices: Matrix) -> Matrix:
    if not all(matrices):
        return ()
    graph, number = matrices[0][0][0].graph, ONE
    wide = [matrix for matrix in matrices if len(matrix) > 1 or matrix[0][0].factors]
    if len(wide) == 1:
        for matrix in matrices:
            number *= ONE if matrix is wide[0] else matrix[0][1]
        return scaled(wide[0], number)
    factors: list[Factor] = []
    for matrix in matrices:
        word, coefficient = (
            matrix[0] if len(matrix) == 1 else as_matrix(graph.node(Bracket, matrix))[0]
        )
        number *= coefficient
        for factor in word.factors:
            if type(factor) is Diagonal and factors and type(last := factors[-1]) is Diagonal:
                outside, varying = (last.entries * factor.entries).split()
                number *= outside
                factors[-1:] = [] if varying == ONE else [graph.node(Diagonal, varying)]
            else:
                factors.append(factor)
    return ((graph.node(Word, tuple(factors)), number),)


def applied(matrix: Matrix, vector: Vector) -> Vector:
    return combined(
        pair for word, number in matrix for pair in scaled(_through(word, vector), number)
    )


def _through(word: Word, vector: Vector) -> Vector:
    for factor in reversed(word.factors):
        if isinstance(factor, Diagonal):
            vector = scaled(vector, factor.entries)
        elif not isinstance(factor, Gaussian | Inverse):
            vector = applied(factor.matrix, vector)
        elif vector:
            number, vector = _direction(vector)
            vector = ((word.graph.node(Product, factor, vector), number),)
    return vector


def _direction(vector: Vector) -> tuple[Expression, Vector]:
    """Multiples of one node share their products."""
    if len(vector) > 1:
        return ONE, vector
    number, varying = vector[0][1].split()
    return number, ((vector[0][0], varying),)


def inner(a: Vector, b: Vector) -> Expression:
    if not (a and b):
        return ZERO
    (first, a), (second, b) = _direction(a), _direction(b)
    a, b = sorted((a, b), key=lambda vector: [node.serial for node, _ in vector])
    return first * second * a[0][0].graph.node(Inner, a, b).expression


def trace_of(graph: Graph, matrix: Matrix, space: Space) -> Expression:
    """tr M/N."""
    probe = source(graph, space, Origin.PROBE)
    return inner(probe, applied(matrix, probe))
