"""Smooth, clustered and spiked models of Σ's spectrum, each with its evidence.

See theory/population.md.
"""

import math
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.covariance.spectral_likelihood import SpectralLikelihood

_EVEN_BLOCKS, _END_BLOCKS, _GAPS, _TOP = 24, 10, 12, 12
# Blocks are also cut at this step in the logarithm, up to a number of times.
_WIDTH, _MAX_LEVELS = 0.5, 40
_MAX_CLUSTERS, _MAX_STEPS = 6, 25
_APART = 1e-5
_WIGGLES = (0.05, 0.4)
# In units of log evidence.
_SPIKE_COST, _LADDER_COST, _NEGLIGIBLE = 2.0, 1.0, 5.0
# Prior standard deviations, of logarithms.
_LEVEL, _CLUSTER, _SHARE, _SPIKE = 3.0, 1.2, 1.0, 1.5
# Spikes on a ladder scatter about it by these shares of a rung.
_SCATTERS, _MIN_RUNGS = (0.1, 0.6), 3
# The least scale of an irregular step between spikes, in their mean step.
_SPIKE_STEP = 3
# Below spikes, and between groups, in standard deviations of a lone eigenvalue.
_CLEAR_GAP, _GROUP_GAP = 2, 4
_GROUP_WIDTH, _MIN_REPEATS = 1.5, 4


class Fit(NamedTuple):
    """One model's most probable eigenvalues exp(logs), with their whole counts.

    If it is `graded`, each stands for a block of a spectrum that rises through it. The largest
    `free_spikes` eigenvalues were fitted with no pattern among them.
    """

    logs: Floats
    counts: Floats
    log_evidence: float
    misfit: float
    graded: bool = True
    free_spikes: int = 0


def weighted_fits(x: Floats, rows: int, columns: int) -> list[tuple[float, Fit]]:
    """The models that matter, with their posterior probabilities. `x` is positive and rising."""
    likelihood = SpectralLikelihood(x, rows, columns)
    fits = _Models(likelihood, x, rows, columns).fits()
    # If no model fits within the noise, the noise is larger than the limit says.
    excess = max(1, min(fit.misfit for fit in fits) / len(likelihood.observed))
    evidence = np.array([fit.log_evidence + fit.misfit * (1 - 1 / excess) / 2 for fit in fits])
    weights = np.exp(evidence - evidence.max())
    weights[weights < 0.01] = 0
    return [(w, fit) for w, fit in zip(weights / weights.sum(), fits, strict=True) if w]


def is_repeated(x: Floats, rows: int) -> np.ndarray:
    """Which of the rising `x` lie in a group that is no wider than one repeated value's."""
    logs = np.log(x)
    groups = np.append(0, np.cumsum(np.diff(logs) > _GROUP_GAP * math.sqrt(2 / rows)))
    sizes = np.bincount(groups)
    logs -= (np.bincount(groups, logs) / sizes)[groups]
    # The logarithms of m eigenvalues from one value have a variance of (m + 1)/N.
    widths = np.bincount(groups, logs**2) * rows / (sizes * (sizes + 1))
    return ((sizes >= _MIN_REPEATS) & (widths < _GROUP_WIDTH))[groups]


class _Models:
    """The sorted eigenvalues are cut into blocks, which are single at the top."""

    def __init__(self, likelihood: SpectralLikelihood, x: Floats, rows: int, columns: int) -> None:
        self.likelihood, self.columns = likelihood, columns
        logs = np.log(np.append(np.full(columns - len(x), x[0]), x))
        gaps = np.diff(logs)
        ends = np.geomspace(1, max(columns / 8, 1), _END_BLOCKS)
        cuts: list[np.ndarray] = [
            np.linspace(0, columns, _EVEN_BLOCKS + 1),
            ends[::2],
            columns - ends,
        ]
        cuts += [columns - np.arange(_TOP), np.argsort(-gaps)[:_GAPS] + 1]
        reach = np.append(0, np.cumsum(np.minimum(gaps, _WIDTH)))
        levels = np.arange(0, reach[-1], max(_WIDTH, reach[-1] / _MAX_LEVELS))
        cuts.append(np.searchsorted(reach, levels))
        self.cuts = np.unique(np.concatenate(cuts).round().clip(0)).astype(int)
        self.counts = np.diff(self.cuts).astype(float)
        self.ranks = (self.cuts[1:] + self.cuts[:-1]) / (2 * columns)
        self.is_loose = ~np.pad(is_repeated(x, rows), (columns - len(x), 0))[self.cuts[:-1]]
        self.sample = np.add.reduceat(logs, self.cuts[:-1]) / self.counts

        # The start is Ledoit and Péché's shrinkage, with the sample's own transform.
        at = np.exp(self.sample)
        z = at * (1 + 1j / np.cbrt(rows))
        start = at / abs(1 - (1 / (x - z[:, None])) @ x / rows) ** 2
        if null := columns - len(x):
            start[self.cuts[:-1] < null] = rows / null * min(rows / (1 / x).sum(), x.sum() / rows)
        self.start = np.sort(np.log(start))

        # A gap is a candidate for the end of the spikes if it is wide for the gaps below it.
        widths = gaps[::-1][: len(x) // 2 + 3]
        below = np.array([widths[k : k + 4].mean() for k in range(1, min(len(widths), 200))])
        prominence = widths[: len(below)] / (below + 0.5 / rows)
        allowed = np.isin(columns - 1 - np.arange(len(below)), self.cuts[2:])
        best = np.argsort(-prominence * allowed)[:2]
        self.spike_blocks = [
            int((self.cuts[:-1] >= columns - 1 - k).sum())
            for k in best
            if allowed[k] and prominence[k] > 2
        ]
        # Above any other gap, the smooth models already serve as ladders.
        least = _CLEAR_GAP * math.sqrt(2 / rows)
        self.clear_blocks = [k for k in self.spike_blocks if gaps[self.cuts[-1 - k] - 1] > least]

    def fits(self) -> list[Fit]:
        fits = [self._irregular()]
        for spikes in [*self.spike_blocks, 0]:
            has_ladders = spikes >= _MIN_RUNGS and spikes in self.clear_blocks
            own = [self._smooth(spikes, wiggle) for wiggle in _WIGGLES]
            fits += own
            smooth, last = fits[-1], -math.inf
            for clusters in range(1, min(_MAX_CLUSTERS, len(self.counts) - spikes) + 1):
                rival = max(fit.log_evidence for fit in (own if has_ladders else fits))
                fit = self._clustered(spikes, clusters, np.sort(smooth.logs), rival)
                if fit.log_evidence > rival - _NEGLIGIBLE:
                    fits.append(fit)
                own.append(fit)
                hopeless = clusters > 2 and fit.log_evidence < smooth.log_evidence - 10
                if fit.log_evidence < last or hopeless:
                    break
                last = fit.log_evidence
            if has_ladders:
                fits += self._ladders(max(own, key=lambda fit: fit.log_evidence), spikes)
        return fits

    def _ladders(self, free: Fit, spikes: int) -> list[Fit]:
        """The same bulk, below spikes whose logarithms are about evenly spaced, or equal."""
        counts = self.counts[-spikes:]
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
        bulk, top = free.logs[:-spikes], self.start[-spikes:]
        rung = np.ptp(top) / (counts.sum() - 1)

        def refit(centre: Floats, basis: Floats) -> Fit:
            held = np.pad(basis, ((len(bulk), 0), (0, 0)))
            return self._fit(np.append(bulk, centre), held, free.logs, free.counts, 0, 0)

        # With the bulk held, only the ratio of two evidences has a meaning.
        each = np.eye(spikes)
        offset = free.log_evidence - refit(top, _SPIKE * each).log_evidence - _LADDER_COST
        centre, line = np.full(spikes, top.mean()), _SPIKE * np.vander(ranks, 2)
        fits = [refit(centre, np.hstack([line, share * rung * each])) for share in _SCATTERS]
        return [f._replace(log_evidence=f.log_evidence + offset, graded=free.graded) for f in fits]

    def _irregular(self) -> Fit:
        """Each step between blocks is free, on the scale of the sample's step."""
        size = len(self.counts)
        steps = np.hypot(np.diff(self.sample), 2 * np.diff(self.ranks))
        if spikes := max(self.spike_blocks, default=0):
            # Two spikes that lie close by chance must not be tied together.
            least = _SPIKE_STEP * steps[-spikes:].mean() * self.is_loose[-spikes:]
            steps[-spikes:] = np.hypot(steps[-spikes:], least)
        basis = (np.tri(size, size - 1, -1) - (self.ranks[1:] < 0.5)) * steps
        basis = np.column_stack([np.full(size, _LEVEL), basis])
        centre = np.full(size, np.median(self.start))
        fit = self._fit(centre, basis, self.start, self.counts, 0, log_prior=-1)
        return fit._replace(free_spikes=self.columns - self.cuts[-1 - spikes])

    def _smooth(self, spikes: int, wiggle: float) -> Fit:
        """The logarithm is linear in the rank and in its logarithms from either end, plus waves."""
        bulk = len(self.counts) - spikes
        u = self.ranks[:bulk] * self.columns / self.cuts[bulk]
        top, orders = -np.log(1 - u), np.arange(1, 9)
        along = (u + top / top[-1]) / 2
        waves = wiggle * np.sin(np.pi * np.outer(along, orders)) / orders**1.5
        trends = [np.full(bulk, _LEVEL), 1.5 * (u - 0.5), 0.5 * (top - 1), 0.4 * np.log(u + 0.05)]
        basis = np.column_stack([*trends, waves])
        return self._with_spikes(spikes, basis, self.start[:bulk], self.counts[:bulk], 0, 0)

    def _clustered(self, spikes: int, clusters: int, guide: Floats, rival: float) -> Fit:
        """A few values with free shares. One value is white noise."""
        bulk = len(self.counts) - spikes
        guide, counts = guide[:bulk], self.counts[:bulk]
        centres = np.interp((np.arange(clusters) + 0.5) / clusters, self.ranks[:bulk], guide)
        centres += 0.02 * np.arange(clusters)
        for _ in range(4):
            members = (abs(guide - centres[:, None]).argmin(0) == np.c_[:clusters]) * counts + 1e-3
            shares = members.sum(1)
            # An empty cluster lands on the mean, as a full one does. Rounding must not rank them.
            centres = np.log(members @ np.exp(guide) / shares) + _APART * np.arange(clusters)
        shares = (shares + 1) * counts.sum() / (shares + 1).sum()
        basis = np.column_stack([np.full(clusters, _LEVEL), _CLUSTER * np.eye(clusters)])
        # The clusters can be named in any order.
        log_prior = math.lgamma(clusters + 1) - clusters + 1 if clusters > 1 else 1
        fit = self._with_spikes(spikes, basis, centres, shares, clusters, log_prior)
        if clusters > 1 and fit.log_evidence > rival - _NEGLIGIBLE:
            # Part of an eigenvalue would land in the gap between two clusters.
            order = np.argsort(fit.logs[:clusters])
            whole = np.diff(np.cumsum(fit.counts[order]).round(), prepend=0)
            refit = self._with_spikes(spikes, basis, fit.logs[order], whole, 0, 0)
            cost = max(refit.misfit - fit.misfit, 0) / 2
            fit = refit._replace(log_evidence=fit.log_evidence - cost)
        return fit._replace(graded=False)

    def _with_spikes(
        self, spikes: int, bulk: Floats, start: Floats, counts: Floats, free: int, log_prior: float
    ) -> Fit:
        size, width = bulk.shape
        basis = np.zeros((size + spikes, width + spikes))
        basis[:size, :width], basis[size:, width:] = bulk, _SPIKE * np.eye(spikes)
        first = len(self.counts) - spikes
        centre = np.append(np.full(size, np.median(self.start)), self.start[first:])
        start, counts = np.append(start, self.start[first:]), np.append(counts, self.counts[first:])
        log_prior += -_SPIKE_COST * math.sqrt(spikes)
        fit = self._fit(centre, basis, start, counts, free, log_prior)
        return fit._replace(free_spikes=self.columns - self.cuts[first])

    def _fit(
        self,
        centre: Floats,
        basis: Floats,
        start: Floats,
        counts: Floats,
        free: int,
        log_prior: float,
    ) -> Fit:
        """Gauss–Newton and Laplace's evidence for logs = centre + basis·θ, θ standard normal.

        The first `free` counts keep only their sum: their logarithms are parameters too.
        """
        width, total = basis.shape[1], counts[:free].sum()
        identity = np.eye(width + free)
        theta = np.linalg.solve(basis.T @ basis + 1e-3 * np.eye(width), basis.T @ (start - centre))
        shares = np.log(counts[:free] * free / (total or 1)) / _SHARE
        theta, step = np.append(theta, shares), np.zeros(width + free)
        least = math.inf
        for _ in range(_MAX_STEPS):
            trial = theta + step
            logs, counts = centre + basis @ trial[:width], counts.copy()
            if free:
                shares = np.exp(_SHARE * trial[width:])
                counts[:free] = shares * (total / shares.sum())
            terms, slopes = self.likelihood.terms(logs)
            residual = self.likelihood.observed - counts @ terms
            misfit = residual @ residual
            if misfit + trial @ trial > least:
                step = step / 3
                continue
            theta, least = trial, misfit + trial @ trial
            jacobian = (basis.T * counts) @ slopes
            if free:
                moved = terms[:free] - counts[:free] @ terms[:free] / total
                jacobian = np.vstack([jacobian, _SHARE * counts[:free, None] * moved])
            curvature, gradient = jacobian @ jacobian.T + identity, jacobian @ residual - theta
            # Where the data are nearly exact, rounding would lose the prior's part.
            curvature += 1e-11 * identity * curvature
            kept = logs, counts, misfit
            step = np.linalg.solve(curvature, gradient)
            if step @ gradient < 0.02 + 0.002 * least:
                break
            step /= max(1, abs(basis @ step[:width]).max(), abs(step[width:]).max(initial=0))
        log_evidence = log_prior - (least + np.linalg.slogdet(curvature)[1]) / 2
        return Fit(kept[0], kept[1], log_evidence, float(kept[2]))
