"""Ridge fits whose penalty and noise variance maximise the restricted likelihood (REML).

The model is response ~ N(Uγ, σ²(I + K/λ)), in a basis where K = XXᵀ/N is diagonal. The deviance
is Σ log(1 + x/λ) + log det(UᵀWU) + RSS/σ² + (N − k) log σ², for the weights W = λ/(x + λ) and the
k columns of U. Slopes are its derivatives in log λ.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize.elementwise import find_root

from rmt._common.checks import Floats
from rmt.errors import InputError

# This far beyond the spectrum the likelihood has reached its limit, and a maximum is at the end.
MARGIN = 1e9
STEPS_A_DECADE = 8
LOG_PENALTY_TOLERANCE = 1e-10
# A column with less than this share of its length beside the earlier ones is rounding error.
DEPENDENT = 1e-13


class RemlFit(NamedTuple):
    """One entry or row for each problem. `posterior_sd` is at the penalty and noise found."""

    lam: Floats
    noise: Floats
    coefficients: Floats
    posterior_sd: Floats


def fit_reml(
    eigenvalues: Floats,
    columns: Floats,
    dimension: int | None = None,
    noise_variance: float | None = None,
    multiplicity: float = 1,
) -> RemlFit:
    """Fit the last of `columns` on the others, which are unpenalised, beside the ridge term.

    `eigenvalues` has the axes (problem, coordinate), and `columns` (problem, column, coordinate).
    Coordinates of K's null space where every column is zero may be left out; `dimension` then
    counts them too. Each other coordinate stands for `multiplicity` dimensions.

    The noise variance is estimated unless given. A maximum at either end gives a penalty of 0 or
    infinity, and the limits of the coefficients.
    """
    count, width, size = columns.shape
    degrees = (dimension or size) - (width - 1)
    if degrees < 1:
        raise InputError("the unpenalised columns fit every row, which leaves nothing to fit")
    if not (eigenvalues.max(axis=1) > 0).all():
        raise InputError("the penalty is not identified: X is zero beside the unpenalised columns")
    problems = _Problems(eigenvalues, columns, degrees, noise_variance, multiplicity)
    residuals = problems.independent_columns()
    grid = problems.log_penalty_grid(residuals[:, -1] ** 2)
    rising = problems.scanned_slopes(residuals, grid) > 0

    inner, step = np.nonzero(~rising[:, :-1] & rising[:, 1:])
    zeros = find_root(
        lambda log_lam, chosen: problems[chosen].slope(log_lam),
        (grid[inner, step], grid[inner, step + 1]),
        args=(inner,),
        tolerances={"xatol": LOG_PENALTY_TOLERANCE},
    )
    # The scan's rounding can make up a bracket where the deviance is flat.
    minima = np.where(zeros.success, zeros.x, grid[inner, step + 1])
    lowest, highest = np.flatnonzero(rising[:, 0]), np.flatnonzero(~rising[:, -1])
    owners = np.concatenate([inner, lowest, highest])
    points = np.concatenate([minima, grid[lowest, 0], grid[highest, -1]])
    lam = np.concatenate([np.exp(minima), np.zeros(len(lowest)), np.full(len(highest), np.inf)])

    order = np.lexsort([problems[owners].deviance(points), owners])
    best = order[np.searchsorted(owners[order], np.arange(count))]
    return RemlFit(lam[best], *problems.posterior(points[best]))


@dataclass(frozen=True, eq=False)
class _Problems:
    x: Floats
    columns: Floats
    degrees: int
    noise_variance: float | None
    multiplicity: float

    def __getitem__(self, chosen: np.ndarray) -> "_Problems":
        return replace(self, x=self.x[chosen], columns=self.columns[chosen])

    def independent_columns(self) -> Floats:
        residuals, squares, _ = _gram_schmidt(self.columns.copy())
        is_lost = ~(squares > DEPENDENT**2 * np.vecdot(self.columns, self.columns))
        if is_lost[:, :-1].any():
            raise InputError("the unpenalised columns are collinear, so they are not identified")
        if self.noise_variance is None and is_lost.any():
            raise InputError("response is zero beside the unpenalised columns, so it has no noise")
        return residuals

    def log_penalty_grid(self, squares: Floats) -> Floats:
        """A grid that reaches further down when the noise is a small part of the response."""
        total, null = squares.sum(axis=1), np.vecdot(squares, self.x == 0)
        noise = self.noise_variance or np.where(null > 0, null / self.degrees, total)
        signal = np.log(np.maximum(noise, total)) - np.log(noise)
        low = np.log(self.x.min(axis=1, where=self.x > 0, initial=np.inf) / MARGIN) - signal
        high = np.log(self.x.max(axis=1) * MARGIN)
        span = (high - low).max()
        if span > np.log(np.finfo(float).max) / 2:
            raise InputError("noise_variance is too small beside the response; rescale one of them")
        return np.linspace(low, high, int(span / np.log(10) * STEPS_A_DECADE) + 2, axis=1)

    def scanned_slopes(self, residuals: Floats, grid: Floats) -> Floats:
        """`slope` on a whole grid from two matrix products: fewer digits, but enough for signs."""
        count, width, _ = residuals.shape
        forms, changes = np.empty((2, width, width, *grid.shape))
        slopes, lam = np.empty(grid.shape), np.exp(grid)
        for i in range(count):
            products = residuals[i, :, None] * residuals[i]
            products = products.reshape(width * width, -1)
            inverse = np.add.outer(self.x[i], lam[i])
            np.reciprocal(inverse, out=inverse)
            slopes[i] = -self.multiplicity * self.x[i] @ inverse
            forms[:, :, i] = (products @ inverse).reshape(width, width, -1)
            inverse *= inverse
            changes[:, :, i] = (products * self.x[i] @ inverse).reshape(width, width, -1)
        with np.errstate(all="ignore"):
            for _ in range(width - 1):
                slopes += changes[0, 0] / forms[0, 0]
                ratios = forms[0, 1:] / forms[0, 0]
                cross = ratios[:, None] * (changes[0, 1:] - ratios * changes[0, 0] / 2)
                changes = changes[1:, 1:] - cross - cross.swapaxes(0, 1)
                forms = forms[1:, 1:] - ratios[:, None] * forms[0, 1:]
            return slopes + lam * changes[0, 0] / self._noise(lam * forms[0, 0])

    def slope(self, log_lam: Floats) -> Floats:
        residuals, squares, _ = self._weighted(log_lam)
        fitted_share = self.x / (self.x + np.exp(log_lam)[:, None])
        squares[:, -1] = self._noise(squares[:, -1])
        changes = np.vecdot(residuals * fitted_share[:, None], residuals)
        return (changes / squares).sum(axis=1) - self.multiplicity * fitted_share.sum(axis=1)

    def deviance(self, log_lam: Floats) -> Floats:
        _, squares, _ = self._weighted(log_lam)
        noise = self._noise(squares[:, -1])
        volume = self.multiplicity * np.log1p(self.x / np.exp(log_lam)[:, None]).sum(axis=1)
        volume += np.log(squares[:, :-1]).sum(axis=1)
        return volume + squares[:, -1] / noise + self.degrees * np.log(noise)

    def posterior(self, log_lam: Floats) -> tuple[Floats, Floats, Floats]:
        """The noise variance, the coefficients and their posterior standard deviations."""
        _, squares, recipes = self._weighted(log_lam)
        noise = self._noise(squares[:, -1])
        variances = (recipes[:, :-1, :-1] ** 2 / squares[:, :-1, None]).sum(axis=1)
        return noise, -recipes[:, -1, :-1], np.sqrt(noise[:, None] * variances)

    def _weighted(self, log_lam: Floats) -> tuple[Floats, Floats, Floats]:
        lam = np.exp(log_lam)[:, None]
        return _gram_schmidt(self.columns * np.sqrt(lam / (self.x + lam))[:, None])

    def _noise(self, squares: Floats) -> Floats:
        if self.noise_variance is None:
            return squares / self.degrees
        return np.full_like(squares, self.noise_variance)


def _gram_schmidt(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's residual from the earlier ones, in place; their squared lengths; and the
    combinations of the columns that give them.
    """
    count, width, _ = columns.shape
    squares, recipes = np.empty((count, width)), np.tile(np.eye(width), (count, 1, 1))
    for j in range(width):
        squares[:, j] = np.vecdot(columns[:, j], columns[:, j])
        length = np.where(squares[:, j] > 0, squares[:, j], 1)
        for k in range(j + 1, width):
            share = (np.vecdot(columns[:, k], columns[:, j]) / length)[:, None]
            columns[:, k] -= share * columns[:, j]
            recipes[:, k] -= share * recipes[:, j]
    return columns, squares, recipes
