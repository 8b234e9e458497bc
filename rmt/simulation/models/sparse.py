"""Sparse confounding, as in Linero's section 4.2."""

from typing import NamedTuple

import numpy as np

from rmt.simulation.models.random_effects import Data, responses


class SparseModel(NamedTuple):
    """A = Xφ + ν and Y = γA + Xβ + ε, with standard normal X, ν, ε and non-zero coefficients.

    φ and b have each entry non-zero with probability `inclusion`, and β = b + ωφ. With `shared`,
    b is also non-zero wherever φ is.
    """

    shared: bool
    omega: float
    n: int = 200
    p: int = 200
    inclusion: float = 5 / 200
    gamma: float = 1

    def draw(self, rng: np.random.Generator) -> Data:
        X = rng.standard_normal((self.n, self.p))
        present = rng.random((2, self.p)) < self.inclusion
        present[1] |= present[0] & self.shared
        phi, b = present * rng.standard_normal((2, self.p))
        return responses(rng, X, phi, b + self.omega * phi, self.gamma)
