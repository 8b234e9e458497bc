"""How well a population explains a sample spectrum. See theory/population.md."""

import math

import numpy as np

from rmt._common.checks import Floats

_MAX_POINTS, _MIN_FREEDOM = 48, 16
# The points' angle above the real axis, in standard deviations of a lone eigenvalue's logarithm.
_CLEARANCE = 3.0
_SECOND_ORDER = 2.0


class SpectralLikelihood:
    """The Gaussian limit of Σ x/(x − z) − Σ c·s/(s − w) at many complex z, for real data.

    `x` holds the positive sample eigenvalues, rising, of a table of full rank.
    """

    def __init__(self, x: Floats, rows: int, columns: int) -> None:
        z, roughness = _points(x, rows, columns)
        poles = 1 / (x - z[:, None])
        observed = poles @ x
        # w = z/rest and its first two derivatives.
        rest, first, second = 1 - observed / rows, poles**2 @ x / rows, 2 * poles**3 @ x / rows
        w = z / rest
        slope = (1 + w * first) / rest
        bend = (2 * slope * first + w * second) / rest
        observed -= w * bend / (2 * slope**2)

        gain = w / slope
        pairs = np.outer(slope, slope.conj()) / (w[:, None] - w.conj()) ** 2
        pairs -= 1 / (z[:, None] - z.conj()) ** 2
        hermitian = np.outer(gain, gain.conj()) * pairs
        with np.errstate(divide="ignore", invalid="ignore"):
            pairs = np.outer(slope, slope) / (w[:, None] - w) ** 2 - 1 / (z[:, None] - z) ** 2
        # Where two points meet, the limit is a sixth of the Schwarzian derivative.
        third = (3 * bend * first + 3 * slope * second + 6 * w * (poles**4 @ x) / rows) / rest
        np.fill_diagonal(pairs, third / slope / 6 - (bend / slope) ** 2 / 4)
        symmetric = np.outer(gain, gain) * pairs
        plus, minus = symmetric + hermitian, symmetric - hermitian
        covariance = np.block([[plus.real, minus.imag], [plus.imag, -minus.real]])

        scale = np.tile(np.sqrt(abs(hermitian.diagonal())) + 1e-7, 2)
        # What the limit leaves out hides the combinations in which it sees almost no noise.
        floor = np.tile(_SECOND_ORDER * roughness, 2)
        variances, axes = np.linalg.eigh(covariance / np.outer(scale * floor, scale * floor))
        self._whiten = axes / np.sqrt(abs(variances) + 1) / (scale * floor)[:, None]
        self._w = w
        self.observed = self._whitened(observed)

    def _whitened(self, values: np.ndarray) -> Floats:
        return np.concatenate([values.real, values.imag], axis=-1) @ self._whiten

    def terms(self, logs: Floats) -> tuple[Floats, Floats]:
        """What one eigenvalue exp(logs) adds to `observed`, and its derivative, a row each."""
        s = np.exp(logs)[:, None]
        term = s / (s - self._w)
        return self._whitened(term), self._whitened(term * (1 - term))


def _points(x: Floats, rows: int, columns: int) -> tuple[np.ndarray, Floats]:
    """Points above the spectrum, as near as its noise allows, and that noise over their height."""
    # A wide table's eigenvalues are all lifted by a common amount, which does not fluctuate.
    lift = x[0] * max(1 - math.sqrt(rows / columns), 0)
    freedom = np.minimum(abs(rows - columns) + 1 + np.arange(len(x)), rows)
    # A nearly square table's least eigenvalues are far from Gaussian, and can be almost zero.
    kept = freedom >= min(_MIN_FREEDOM, freedom[len(x) // 2])
    logs, noise = np.log(x - lift)[kept], np.sqrt(2 / freedom[kept])
    steps = np.diff(logs)
    angles = np.clip(_CLEARANCE * noise, np.minimum(steps, 1).sum() / _MAX_POINTS + 0.02, 2)
    # A long gap holds no eigenvalue, so it is not worth many points.
    path = np.append(0, np.cumsum(np.minimum(steps / angles[1:], 3) + 1e-9))
    at = np.linspace(0, path[-1], min(int(1.5 * path[-1]) + 1, _MAX_POINTS))
    log, angle, noise = (np.interp(at, path, values) for values in (logs, angles, noise))
    # Every third point is doubled higher up, and one lies far off, to see the trace.
    log = np.concatenate([log, log[::3], [logs[-1] + 1]])
    angle = np.concatenate([angle, np.minimum(3 * angle[::3], 2.6), [1]])
    noise = np.concatenate([noise, noise[::3], noise[-1:]])
    return lift + np.exp(log + 1j * angle), np.maximum(noise / angle, 0.02)
