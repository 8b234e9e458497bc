"""Variances of an estimate Σ wᵢyᵢ that hold under unequal noise, and dependence within clusters.

Without clusters, each row is its own. A cluster's leverage is taken along its part of w and along
its mean, which needs no matrix for the cluster.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.direct.controls import Codes

_NEGLIGIBLE_SHARE, _FULL_LEVERAGE = 1e-16, 1 - 1e-7
_MIN_ROOM = 1e-4
# A robust variance below this share of the classical one is believed as far as its degrees of
# freedom outweigh these.
_CLEARLY_LESS, _CLASSICAL_DEGREES = 0.8, 10
# The squared skewness of an estimate that symmetric noise often shows in a few hundred rows.
_CHANCE_SKEWNESS = 0.02


class Variance(NamedTuple):
    """`of_interval` is at least `robust`, and sets the t interval."""

    robust: float
    of_interval: float
    degrees: float


def rests_on_one(unit: str, treatment: str) -> InputError:
    return InputError(
        f"the effect of {treatment} rests on a single {unit}, whose noise cannot be "
        f"estimated; each side of the comparison needs at least two {unit}s"
    )


class Groups:
    """The clusters that bear on the estimate. `directions` holds their parts of w, of length 1."""

    def __init__(self, w: Floats, cluster: Codes | None) -> None:
        self.w, self.cluster, self.total = w, cluster, float(w @ w)
        self._codes = codes = np.arange(len(w)) if cluster is None else cluster
        shares = np.bincount(codes, w * w) / self.total
        self._kept = np.flatnonzero(shares > _NEGLIGIBLE_SHARE)
        entries = w / np.sqrt(np.maximum(shares, _NEGLIGIBLE_SHARE) * self.total)[codes]
        by_row = sparse.csc_array((entries, codes, np.arange(len(w) + 1)))
        self.shares, self.directions = shares[self._kept], by_row.tocsr()[self._kept]

    def room(self, leverages: Floats, treatment: str) -> Floats:
        """One less the leverages, given those of everything but the treatment."""
        leverages = leverages + self.shares
        if (leverages > _FULL_LEVERAGE).any():
            raise rests_on_one("row" if self.cluster is None else "cluster", treatment)
        return 1 - leverages

    def left_out(
        self, room: Floats, residual: Floats, leverages: Callable[[Any], Floats]
    ) -> tuple[Floats, Floats]:
        """Each cluster's residual along w and its room, once its mean is left out of the fit too.

        Covariates that differ between clusters absorb the noise that a cluster shares, far more
        than its leverage along w shows.
        """
        along = self.directions @ residual
        if self.cluster is None:
            return along, room
        members = sparse.csr_array((abs(self.directions) > _NEGLIGIBLE_SHARE**0.5).astype(float))
        means = sparse.diags_array(members.sum(axis=1) ** -0.5) @ members
        across = means - sparse.diags_array((means * self.directions).sum(axis=1)) @ self.directions
        lengths, of_across = (across * across).sum(axis=1), leverages(across)
        shared = (leverages(self.directions + across) - of_across - (1 - room - self.shares)) / 2
        free = lengths - of_across
        # A mean that a fixed effect absorbs, alone or beside w, has no residual to correct by.
        is_free = (free > _MIN_ROOM) & (room * free - shared**2 > _MIN_ROOM * room * free)
        slope = np.divide(shared, free, out=np.zeros_like(free), where=is_free)
        return along + slope * (across @ residual), room - slope * shared

    def degrees(self, room: Floats, residual: Floats, roots: Floats) -> float:
        """A lower bound on Bell and McCaffrey's, at the worst of three models of the noise.

        It is equal in the weighted rows, or in the rows as given, or partly shared in a cluster.
        """
        w = self.w * roots
        models: list[Any] = [self.shares, np.bincount(self._codes, w * w)[self._kept]]
        if self.cluster is not None:
            noise, sizes = residual / roots, np.bincount(self.cluster)
            sums, squares = np.bincount(self.cluster, noise), noise @ noise
            pairs = max(int(sizes @ (sizes - 1)), 1) * squares / len(w)
            shared = float(np.clip((sums @ sums - squares) / (pairs or 1), 0, 0.99))
            totals = np.bincount(self.cluster, w)[self._kept]
            models.append((1 - shared) * models[1] + shared * totals**2)
        return max(min(1 / float((v / v.sum()) ** 2 @ (1 / room)) for v in models), 1)

    def skewness_cost(self, scores: Floats) -> float:
        """What to add to 1/degrees for the estimate's skewness, by its Edgeworth expansion."""
        if self.cluster is not None or not scores.any():
            return 0
        unit = scores / np.linalg.norm(scores)
        return max(float((unit * unit) @ unit) ** 2 - _CHANCE_SKEWNESS, 0)


def least_squares_variance(
    groups: Groups,
    leverages: Callable[[Any], Floats],
    treatment: str,
    residual: Floats,
    noise: float,
    roots: Floats,
) -> Variance:
    """HC2, or where it is larger, HC3 less its bias under equal variances `noise`."""
    sizes, classical = groups.shares * groups.total, groups.total * noise
    room = groups.room(leverages(groups.directions), treatment)
    left, left_room = groups.left_out(room, residual, leverages)
    jackknife = sizes @ ((left**2 / left_room - noise) / left_room) + classical
    robust = float(max(sizes @ ((groups.directions @ residual) ** 2 / room), jackknife))
    degrees = groups.degrees(room, residual, roots)
    # A few rows of a skewed or binary outcome often look quieter than they are.
    doubt = (
        _CLASSICAL_DEGREES
        / (_CLASSICAL_DEGREES + degrees)
        * max(_CLEARLY_LESS * classical - robust, 0)
    )
    return Variance(
        robust, robust + doubt, 1 / (1 / degrees + groups.skewness_cost(groups.w * residual))
    )


def excess_variance(groups: Groups, R: Floats, residual: Floats) -> tuple[float, float]:
    """What the leave-out sandwich shows beyond a model, and half the variance of that figure.

    R is the model's residual maker, which is also the covariance of `residual` = Ry. The sandwich
    is rᵀDr, less the multiple of rᵀr that the model's own fit has used.
    """
    T: Any = groups.directions
    mapped = T @ R
    between, lengths = T @ mapped.T, np.vecdot(mapped, mapped)
    d = groups.shares * groups.total / (between.diagonal() + 1e-9 * R.trace() / len(R)) ** 2
    used = d @ lengths / np.vdot(R, R)
    excess = d @ ((T @ residual) ** 2 - between.diagonal())
    excess -= used * (residual @ residual - R.trace())
    spread = d @ np.square(between, out=between) @ d - used * (d @ lengths)
    return max(float(excess), 0), max(float(spread), 0)
