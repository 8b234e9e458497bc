"""Many largest eigenvalues, each to 1/1000 of their spread, with control variates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh_tridiagonal

from rmt._common.checks import Floats
from rmt.simulation.parallel.replication import generator, replicate

# The rows kept, in cube roots of the size. The top eigenvector is under 1e-4 past them.
AIRY_LENGTHS = 10
# Around the mean, in standard deviations of the linear part; and how often that range is halved.
BELOW, ABOVE, HALVINGS = 7, 11, 13
FREQUENCIES = np.arange(1, 5) * 0.7
CONTROLS = 2 * len(FREQUENCIES)
BLOCK, PILOT = 4096, 64


@dataclass(frozen=True, eq=False)
class EdgeModel:
    """A tridiagonal matrix of independent entries.

    Its diagonal is normal with this `sd`, and the squares beside it are `scale` · χ²(`degrees`).
    """

    sd: float
    scale: float
    degrees: Floats

    @classmethod
    def wigner(cls, n: int, beta: int) -> "EdgeModel":
        """With the largest eigenvalue of a self-adjoint matrix whose entries have variance 1/n."""
        return cls(math.sqrt(2 / beta / n), 1 / beta / n, beta * (n - np.arange(1.0, _depth(n))))

    @classmethod
    def singular(cls, n: int, p: int, beta: int) -> "EdgeModel":
        """With the largest singular value of an n × p Gaussian matrix, divided by √n."""
        steps = np.arange(float(_depth(min(n, p))))
        degrees = np.column_stack([max(n, p) - steps, min(n, p) - 1 - steps]).ravel()
        return cls(0, 1 / beta / n, beta * degrees[:-1])

    def draws(self, reps: int, seed: int) -> Floats:
        """A row a replicate: the largest eigenvalue, then `CONTROLS` numbers of mean zero."""
        return np.concatenate(replicate(self._block, reps, block=BLOCK, seed=seed))

    def _entries(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        shape = len(self.degrees) + 1, count
        normals = rng.standard_normal(shape) if self.sd else np.zeros(shape)
        return normals, np.array([rng.chisquare(degrees, count) for degrees in self.degrees])

    @cached_property
    def _expansion(self) -> tuple[float, float, Floats, Floats]:
        """From a pilot: the eigenvalue's mean, and its linear part's sd and standardised slopes."""
        normals, squares = self._entries(generator(0), PILOT)
        last = len(self.degrees)
        pairs = [
            eigh_tridiagonal(*entries, select="i", select_range=(last, last))
            for entries in zip(self.sd * normals.T, np.sqrt(self.scale * squares.T), strict=True)
        ]
        tops = np.hstack([vector for _, vector in pairs])
        by_normal = self.sd * np.mean(tops**2, axis=1)
        by_square = np.mean(tops[:-1] * tops[1:], axis=1) * np.sqrt(self.scale / self.degrees)
        spread = math.sqrt(by_normal @ by_normal + 2 * self.degrees @ by_square**2)
        centre = float(np.mean([value for value, _ in pairs]))
        return centre, spread, by_normal / spread, by_square / spread

    def _block(self, rng: np.random.Generator, count: int) -> Floats:
        centre, spread, by_normal, by_square = self._expansion
        normals, squares = self._entries(rng, count)
        largest = _bisected(self.sd * normals, self.scale * squares, centre, spread)
        # The linear part is a sum of independent terms, so its Fourier transform is known.
        change = by_normal @ normals + by_square @ squares
        logs = -np.log(1 - 2j * np.outer(FREQUENCIES, by_square)) @ self.degrees / 2
        means = np.exp(logs - FREQUENCIES**2 * (by_normal @ by_normal) / 2)
        waves = np.exp(1j * np.outer(change, FREQUENCIES)) - means
        return np.column_stack([largest, waves.real, waves.imag])


def _depth(size: int) -> int:
    return min(size, math.ceil(AIRY_LENGTHS * size ** (1 / 3)))


def _bisected(diagonal: Floats, squares: Floats, centre: float, spread: float) -> Floats:
    """x is above every eigenvalue of T just where all the pivots of x − T are positive."""
    diagonal, squares = diagonal.astype(np.float32), squares.astype(np.float32)
    step = (ABOVE + BELOW) / 2 * spread
    x = np.full(diagonal.shape[1], centre + (ABOVE - BELOW) / 2 * spread, np.float32)
    for _ in range(HALVINGS):
        pivots = x - diagonal
        with np.errstate(divide="ignore", over="ignore"):
            for row, square in enumerate(squares):
                pivots[row + 1] -= square / pivots[row]
        step /= 2
        x += np.where(pivots.min(axis=0) > 0, -step, step).astype(np.float32)
    return x.astype(float)
