"""A linear model plus a Gaussian process: its marginal likelihood and its posterior.

y ~ N(0, PRIOR_VARIANCE · HHᵀ + noise · M), with
M = I + background + ratio · exp(−rate · distances).
Only M is factorised. The wide prior on H's coefficients then costs no digits, and the noise
variance can be maximised out without another factorisation.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

PRIOR_VARIANCE = 100.0
# The distances of a model that has no process.
NO_PROCESS = np.zeros((1, 1))
# Smaller correlations change no digit, and their products would be slow subnormal numbers.
_MIN_EXPONENT = -60.0
_NOISE_GRID = np.linspace(0, 1, 24)[:, None]


class GPData(NamedTuple):
    """`basis` is H, with fewer columns than rows. `distances` are squared."""

    distances: Floats
    basis: Floats
    y: Floats
    background: Floats | None = None


def squared_distances(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    distances = centred @ centred.T
    lengths = np.add.outer(distances.diagonal(), distances.diagonal())
    distances *= -2
    distances += lengths
    # Equal rows must be at no distance, whatever the rounding.
    lengths *= 1e-14
    distances[distances < lengths] = 0
    return distances


def gaussian_kernel(distances: Floats, rate: float = 1.0) -> Floats:
    kernel = distances * -rate
    return np.exp(np.maximum(kernel, _MIN_EXPONENT, out=kernel), out=kernel)


def process_covariance(distances: Floats, ratio: float, rate: float) -> Floats:
    kernel = gaussian_kernel(distances, rate)
    kernel *= ratio
    return kernel


def process_derivatives(distances: Floats, ratio: float, rate: float) -> Iterator[Floats]:
    """Of that covariance, in log ratio and then, in the same memory, in log rate."""
    yield (derivative := process_covariance(distances, ratio, rate))
    derivative *= distances
    derivative *= -rate
    yield derivative


class GPPosterior:
    """At one signal-to-noise ratio and rate. Without `noise`, it takes its MLE."""

    def __init__(self, data: GPData, ratio: float, rate: float, noise: float | None = None):
        self.data, self.ratio, self.rate = data, ratio, rate
        n, self._log_determinant = len(data.y), 0.0
        self._is_white = not ratio and data.background is None
        if not self._is_white:
            matrix = process_covariance(data.distances, ratio, rate) if ratio else np.zeros((n, n))
            if data.background is not None:
                matrix += data.background
            matrix.flat[:: n + 1] += 1
            self._factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
            if failed:
                raise AccuracyError("the kernel matrix is singular; raise the noise variance")
            self._log_determinant = 2 * np.log(self._factor.diagonal()).sum()
        self._regress(noise)

    def with_basis(self, basis: Floats) -> "GPPosterior":
        """The same process and noise beside other linear terms, without another factorisation."""
        other = copy(self)
        other.data = self.data._replace(basis=basis)
        other._regress(self.noise)
        return other

    def _regress(self, noise: float | None) -> None:
        data, (n, k) = self.data, self.data.basis.shape
        self._white = self._solve(np.column_stack([data.basis, data.y]))
        triangle = np.triu(lapack.dgeqrf(self._white)[0][: k + 1])
        left, self._singular, self._axes = np.linalg.svd(triangle[:k, :k])
        self._projections = triangle[:k, k] @ left
        profile = _NoiseProfile(
            PRIOR_VARIANCE * self._singular**2, self._projections**2, triangle[k, k] ** 2, n - k
        )
        self.noise = profile.mle() if noise is None else noise
        deviance = profile.deviance(self.noise).item() + self._log_determinant
        self.log_likelihood = -float(deviance + n * np.log(2 * np.pi)) / 2
        # The coefficients' posterior precisions along `_axes`, in units of 1 / noise.
        self._precisions = self._singular**2 + self.noise / PRIOR_VARIANCE

    def coefficients(self) -> Floats:
        return (self._singular * self._projections / self._precisions) @ self._axes

    def residuals(self) -> Floats:
        """y less its posterior mean."""
        return self._solve(self._white_residuals()[:, None], transposed=True)[:, 0]

    def functional(
        self, contrast: Floats, covariances: Floats | None = None, variance: float = 0.0
    ) -> tuple[float, float]:
        """The mean and standard deviation of `contrast` · coefficients + Lf, for a linear L.

        At unit amplitude, Lf has this prior `variance`, and these `covariances` with f at the rows.
        """
        mean, spread = contrast @ self.coefficients(), 0.0
        if covariances is not None:
            white = self._solve(self.ratio * covariances[:, None])[:, 0]
            mean += white @ self._white_residuals()
            spread = max(self.ratio * variance - float(white @ white), 0.0)
            contrast = contrast - white @ self._white[:, :-1]
        spread += (self._axes @ contrast) ** 2 @ (1 / self._precisions)
        return float(mean), float(np.sqrt(self.noise * spread))

    def excess_variance(self, contrast: Floats, covariances: Floats | None = None) -> float:
        """What unequal noise variances add to `functional`'s, by leverage-corrected residuals."""
        n, directions = len(self.data.y), self._directions()
        white = np.zeros(n)
        if covariances is not None:
            white = self._solve(self.ratio * covariances[:, None])[:, 0]
        contrast = contrast - white @ self._white[:, :-1]
        white = white + directions @ (self._axes @ contrast / np.sqrt(self._precisions))
        solved = self._solve(np.column_stack([directions, white]), transposed=True)
        diagonal = 1 if self._is_white else lapack.dpotri(self._factor, lower=True)[0].diagonal()
        # A residual's variance is the noise times this.
        shares = np.maximum(diagonal - (solved[:, :-1] ** 2).sum(axis=1), 1e-12)
        return float(solved[:, -1] ** 2 @ (self.residuals() ** 2 / shares - self.noise))

    def score_and_information(
        self, derivatives: Iterable[Floats] | None = None
    ) -> tuple[Floats, Floats]:
        """The gradient and average information, with the noise maximised out.

        `derivatives` are M's in each parameter, by default in (log ratio, log rate).
        """
        # The precision of y, times the noise, is M⁻¹ − correction · correctionᵀ.
        directions = self._directions()
        solved = self._solve(np.column_stack([directions, self._white_residuals()]), True)
        correction, residuals = solved[:, :-1], solved[:, -1]
        inverse = lapack.dpotri(self._factor, lower=True)[0].T  # One triangle, and zeros.
        if derivatives is None:
            derivatives = process_derivatives(self.data.distances, self.ratio, self.rate)
        gradient, pulls = [], []
        for derivative in derivatives:
            moved = derivative @ solved
            trace = 2 * np.vdot(inverse, derivative) - inverse.diagonal() @ derivative.diagonal()
            trace -= np.vdot(correction, moved[:, :-1])
            gradient.append(residuals @ moved[:, -1] / self.noise - trace)
            pulls.append(moved[:, -1])

        white = self._solve(np.column_stack([*pulls, self.data.y]))
        along = directions.T @ white
        forms = white.T @ white - along.T @ along
        information = forms[:-1, :-1] - np.outer(forms[-1, :-1], forms[-1, :-1]) / forms[-1, -1]
        return np.array(gradient) / 2, information / (2 * self.noise)

    def _directions(self) -> Floats:
        return self._white[:, :-1] @ (self._axes.T / np.sqrt(self._precisions))

    def _white_residuals(self) -> Floats:
        return self._white @ np.append(-self.coefficients(), 1)

    def _solve(self, columns: Floats, transposed: bool = False) -> Floats:
        """With M's Cholesky factor."""
        if self._is_white:
            return columns
        return blas.dtrsm(1, self._factor, columns, lower=True, trans_a=transposed)


def likelihood_of(fit: GPPosterior) -> float:
    return fit.log_likelihood


class _NoiseProfile(NamedTuple):
    """Whitened, y has `squares` on axes whose variances are `priors` + noise, and the sum of
    squares `rest` on `degrees` more, whose variance is the noise.
    """

    priors: Floats
    squares: Floats
    rest: float
    degrees: int

    def deviance(self, noise: Floats | float) -> Floats:
        totals = self.priors + noise
        axes = (np.log(totals) + self.squares / totals).sum(axis=-1, keepdims=True)
        return axes + self.degrees * np.log(noise) + self.rest / noise

    def mle(self) -> float:
        # Every stationary point is in this range. There can be two maxima if y strains the prior.
        low = self.rest / (self.degrees + len(self.priors))
        high = (self.rest + self.squares.sum()) / self.degrees
        grid = low * (high / low) ** _NOISE_GRID
        noise = grid[self.deviance(grid).argmin(), 0]
        for _ in range(200):
            shares, previous = noise / (noise + self.priors), noise
            noise = (self.rest + self.squares @ shares**2) / (self.degrees + shares.sum())
            if abs(noise - previous) < 1e-11 * noise:
                break
        return float(noise)
