"""The `rng` that a traced function receives."""

from typing import Any

from rmt.theory.cavity import program
from rmt.theory.cavity.program import Gaussian, Origin
from rmt.theory.tracing.arrays import Traced
from rmt.theory.tracing.blocks import assembled, sizes_at
from rmt.theory.tracing.composites import axes_of
from rmt.theory.tracing.namespace import Namespace
from rmt.theory.tracing.recorder import refusal
from rmt.theory.tracing.values import HALF, UNIT, Matrix, Vector, diagonal, space_of


class Generator:
    """The draws of `numpy.random.Generator` that have a limit."""

    def __init__(self, xp: Namespace) -> None:
        self._xp = xp

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Traced:
        axes = axes_of(self._xp, () if size is None else size)
        return assembled(self._xp, axes, lambda *i: self._draw(sizes_at(self._xp, axes, i)))

    def _draw(self, sizes: list[Traced]) -> Traced:
        recorder = self._xp.recorder
        if not sizes:
            raise refusal("a single random number has no limit; draw a vector, or use a parameter")
        spaces = [space_of(recorder, size.value.value) for size in sizes]
        graph, index = recorder.graph, recorder.next_index()
        if len(spaces) == 1:
            vector = program.source(graph, spaces[0], Origin.DRAWN, index)
            return self._xp.traced(Vector(vector, 0, spaces[0]))
        whole = program.as_matrix(
            graph.node(Gaussian, index, spaces[0].axis, spaces[1].axis, False)
        )
        rows, columns = (diagonal(recorder, UNIT, space).value for space in spaces)
        return self._xp.traced(Matrix(program.matrix_product(rows, whole, columns), HALF, *spaces))

    def normal(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Traced:
        xp = self._xp
        if size is None:
            size = (xp.zeros_like(loc) + xp.zeros_like(scale)).shape
        xp.sqrt(scale)  # numpy refuses a negative scale.
        return loc + scale * self.standard_normal(size)

    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None, **_: Any) -> Traced:
        root = self._xp.cholesky(cov)
        rows = () if size is None else size if isinstance(size, tuple) else (size,)
        return mean + self.standard_normal((*rows, root.shape[0])) @ root.T

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise refusal(
            f"rng.{name} has no rule here; the draws are standard_normal, normal and "
            "multivariate_normal, and rows need no shuffling before a split"
        )
