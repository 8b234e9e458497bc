"""The fixed point of one inverse: the responses among the products inside Mx = b.

Product j is wⱼ = Zⱼxⱼ. At each position wⱼ = fⱼ + Σₗ ρⱼₗ xₗ, where fⱼ is a field and l runs over
the products with Zⱼᵀ. Solving for the x gives a Green function Gⱼₗ = ∂xⱼ/∂fₗ, and ρⱼₗ = ∫ Gⱼₗ.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any, Protocol

from rmt._common.checks import require_size
from rmt.theory.cavity.elimination import Form, eliminate, mixed
from rmt.theory.cavity.entrywise import call
from rmt.theory.cavity.expression import ONE, ZERO, Expression, Substitution, total
from rmt.theory.cavity.limits import Entries, Root, Shift, System, Unknown, integral
from rmt.theory.cavity.program import Diagonal, Gaussian, Inverse, Matrix
from rmt.theory.cavity.spaces import Axis, Segment

MAX_UNKNOWNS = 200
# Beside the products' numbers, a Green function has the row x and the column b.
SOLUTION = RIGHT_SIDE = -1

Pair = tuple[int, int]
Green = dict[int, Form]


class Positions(Protocol):
    def segments(self, axis: Axis) -> list[Segment]: ...

    def limit(self, expression: Expression, segment: Segment | None = None) -> Expression: ...


class Resolvent:
    """`gaussians[j]` is Zⱼ, and `green[segment][j][l]` is Gⱼₗ at the physical responses."""

    def __init__(self, inverse: Inverse, positions: Positions, solved: dict[Any, Any]) -> None:
        """`solved` remembers eliminations, which folds and repeated fits share."""
        self._graph, self._positions, self._solved = inverse.graph, positions, solved
        # Unknown vectors are ("w", j), and ("x", i) for the solution of the i-th inverse.
        self._products: dict[tuple[Gaussian, Any], int] = {}
        self._constraints: list[tuple[Inverse, Form, Form]] = []
        self._invert(inverse, {RIGHT_SIDE: ONE})
        self.gaussians = [gaussian for gaussian, _ in self._products]
        self.inner_inverses = [inner for inner, _, _ in self._constraints[:-1]]
        axes = [inverse.space.axis, *(axis for g in self.gaussians for axis in (g.rows, g.columns))]
        segments = dict.fromkeys(part for axis in axes for part in positions.segments(axis))
        self._local = {segment: self._local_forms(segment) for segment in segments}

        pairs, shifted = self._nonzero_responses()
        self.system = self._system(pairs, shifted)
        self.responses = self._numbered(pairs, lambda i: self._graph.node(Root, self.system, i))
        physical = self._solutions(self.responses, is_shifted=False)
        self.green = {segment: green for segment, (green, _) in physical.items()}
        self.pivots = {segment: pivots for segment, (_, pivots) in physical.items()}

    @cached_property
    def log_determinant(self) -> Expression:
        """Over N, of M times its inner inverses' matrices. It is stationary in the responses."""
        logs = [
            (segment, call(self._graph, "log_abs", pivot))
            for segment, pivots in self.pivots.items()
            for pivot in pivots
        ]
        return integral(logs) + self.coupling

    @property
    def coupling(self) -> Expression:
        """What the log-determinant has beside the logarithms of the pivots."""
        rho = self.responses
        return total(rho[j, k] * rho.get((k, j), ZERO) for j, k in rho if j < k)

    def _invert(self, inverse: Inverse, right_side: Form) -> Form:
        solution = {("x", inverse.serial, *right_side.items()): ONE}
        if not any(known == solution for _, known, _ in self._constraints):
            left_side = self._times(inverse.matrix, solution)
            constraint = mixed([(ONE, left_side), (-ONE, right_side)])
            self._constraints.append((inverse, solution, constraint))
        return solution

    def _times(self, matrix: Matrix, given: Form) -> Form:
        terms = []
        for word, number in matrix:
            form = given
            for factor in reversed(word.factors):
                if isinstance(factor, Diagonal):
                    form = mixed([(factor.entries, form)])
                elif isinstance(factor, Gaussian):
                    j = self._products.setdefault(
                        (factor, tuple(form.items())), len(self._products)
                    )
                    form = {("w", j): ONE}
                elif isinstance(factor, Inverse):
                    form = self._invert(factor, form)
                else:
                    form = self._times(factor.matrix, form)
            terms.append((number, form))
        return mixed(terms)

    def _local_forms(self, segment: Segment) -> tuple[Any, ...]:
        """At one segment: the products that end there, the inputs, and the constraints."""
        segments, limit = self._positions.segments, self._positions.limit
        names = {next(iter(x)): ("x", i) for i, (_, x, _) in enumerate(self._constraints)}
        inside = [
            i for i, (part, _, _) in enumerate(self._constraints) if part.space in segment.inside
        ]
        absent = {("x", i) for i in range(len(names)) if i not in inside}

        def local(pairs: Any) -> tuple[Any, ...]:
            named = ((names.get(key, key), value) for key, value in pairs)
            limits = ((key, limit(value, segment)) for key, value in named if key not in absent)
            return tuple(pair for pair in limits if pair[1])

        outputs = tuple(j for j, g in enumerate(self.gaussians) if segment in segments(g.rows))
        inputs = [
            (j, local(form))
            for (g, form), j in self._products.items()
            if segment in segments(g.columns)
        ]
        if len(names) - 1 in inside:
            inputs.append((SOLUTION, ((("x", len(names) - 1), ONE),)))
        return (
            outputs,
            tuple(inputs),
            tuple((i, local(self._constraints[i][2].items())) for i in inside),
        )

    def _solutions(self, responses: dict[Pair, Expression], is_shifted: bool) -> dict[Segment, Any]:
        """The Green function and the pivots on each segment."""
        found = {}
        for segment, local in self._local.items():
            felt = tuple(item for item in responses.items() if item[0][0] in local[0])
            key = (local, felt, is_shifted)
            if key not in self._solved:
                self._solved[key] = self._solve(*key)
            found[segment] = self._solved[key]
        return found

    def _solve(
        self, local: Any, responses: Any, is_shifted: bool
    ) -> tuple[Green, list[Expression]]:
        outputs, inputs, constraints = local
        x = {j: dict(form) for j, form in inputs}
        equations: dict[Any, Form] = {}
        for j in outputs:
            reactions = [(-rho, x[k]) for (row, k), rho in responses if row == j]
            equations["w", j] = mixed([(ONE, {("w", j): ONE, j: -ONE}), *reactions])
        for i, form in constraints:
            shift = self._graph.node(Shift, i).expression if is_shifted else ZERO
            equations["x", i] = mixed([(ONE, dict(form)), (shift, {("x", i): ONE})])
        solved, pivots = eliminate(equations)
        green = {j: mixed((c, solved[key]) for key, c in form.items()) for j, form in x.items()}
        return green, pivots

    def _nonzero_responses(self) -> tuple[list[Pair], dict[Segment, Green]]:
        """Starts from none, and adds each response that the others give rise to."""
        pairs: list[Pair] = []
        while True:
            unknowns = self._numbered(pairs, lambda i: self._graph.node(Unknown, i))
            solutions = self._solutions(unknowns, is_shifted=True)
            greens = {segment: green for segment, (green, _) in solutions.items()}
            found = {
                (j, k)
                for green in greens.values()
                for j, form in green.items()
                for k in form
                if min(j, k) >= 0 and self.gaussians[k] is self.gaussians[j].transpose
            }
            if found <= set(pairs):
                return pairs, greens
            pairs = sorted(found.union(pairs))
            require_size("the number of unknowns in one inverse", len(pairs), MAX_UNKNOWNS)

    @staticmethod
    def _numbered(pairs: list[Pair], atom: Callable[[int], Any]) -> dict[Pair, Expression]:
        return {pair: atom(index).expression for index, pair in enumerate(pairs)}

    def _system(self, pairs: list[Pair], greens: dict[Segment, Green]) -> System:
        def entry(j: int, k: int) -> dict[Segment, Expression]:
            return {s: green[j][k] for s, green in greens.items() if k in green.get(j, ())}

        count = range(len(self.gaussians))
        G = {(j, k): entry(j, k) for j, k in product(count, count)}
        conjugate = {
            pair: {s: call(self._graph, "conjugate", value) for s, value in values.items()}
            for pair, values in G.items()
        }

        def matrix(index: list[Pair], factors: Callable[..., Any]) -> Entries:
            entries = []
            for (row, first), (column, second) in product(enumerate(index), repeat=2):
                left, right = factors(*first, *second)
                if value := integral((s, left[s] * right[s]) for s in left if s in right):
                    entries.append((row, column, value))
            return tuple(entries)

        twins = [(j, k) for j, k in G if self.gaussians[j] is self.gaussians[k]]
        require_size("the number of unknowns in one inverse", len(twins), MAX_UNKNOWNS)
        return self._graph.node(
            System,
            tuple(integral(G[pair].items()) for pair in pairs),
            matrix(pairs, lambda j, k, a, b: (G[j, a], G[b, k])),
            matrix(twins, lambda j, k, a, b: (G[j, a], conjugate[k, b])),
            len(self._constraints),
        )


def without_shifts(system: System) -> list[Expression]:
    """The right sides of a system's equations, with its roots for the unknowns."""
    return list(map(at_roots(system), system.equations))


def at_roots(system: System) -> Substitution:
    def replace(atom: Any) -> Expression | None:
        if isinstance(atom, Unknown):
            return system.graph.node(Root, system, atom.index).expression
        return ZERO if isinstance(atom, Shift) else None if atom.is_open else atom.expression

    return Substitution(replace)
