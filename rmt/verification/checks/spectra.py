"""A law's atoms, edges, cdf, moments and transform against sampled eigenvalues."""

from collections.abc import Iterator

import numpy as np

from rmt._common.checks import Floats
from rmt.theory import Law
from rmt.verification.ensembles import Ensemble
from rmt.verification.limits import ROUNDING, Statistic, TwoSizes, cdf_statistic
from rmt.verification.report import Check, Comparison

PLACES_IN_A_BULK = (0.3, 0.5, 0.8)
MOMENTS = (1, 2, 3)
# At a soft edge of a real matrix the outermost and third eigenvalues lie on average 1.21 and 4.82
# Tracy–Widom units inside. Reaching past the outermost removes the gap of order N^(−2/3).
EDGE_REACH = 1 / 3


def spectrum_check(ensemble: Ensemble, name: str, reps: int) -> Check:
    sizes = TwoSizes(name, ensemble.draw, ensemble.size, reps, size_name=ensemble.size_name)
    law = ensemble.law

    def check(seed: int) -> list[Comparison]:
        samples = [_on_atoms(law, draws) for draws in sizes.sample(seed)]
        statistics = [*_atoms(law, samples[-1]), *_bulks(law), *_moments(law), *_transform(law)]
        return sizes.compare(statistics, samples)

    return check


def _on_atoms(law: Law, draws: Floats) -> Floats:
    """A rotation leaves rounding error in an eigenvalue that belongs to an atom."""
    for x in map(float, law.atoms()):
        draws = np.where(abs(draws - x) <= ROUNDING * abs(draws).max(), x, draws)
    return draws


def _atoms(law: Law, draws: Floats) -> Iterator[Statistic]:
    """Those of the law, and any eigenvalue that every replicate has: the law may have lost it."""
    masses = {float(x): mass for x, mass in law.atoms().items()}
    shared = draws[0, (draws == draws[0]).all(axis=0)]
    for x in sorted({*masses, *shared.tolist()}):
        yield _atom(x, masses.get(x, 0))


def _atom(x: float, mass: float) -> Statistic:
    return Statistic("atom", f"mass at {x:g}", mass, lambda draws: (draws == x).mean(axis=1), 1)


def _bulks(law: Law) -> Iterator[Statistic]:
    bulks, atoms = np.array(law.bulks(), dtype=float), law.atoms().items()
    if not len(bulks):
        return
    width = float(np.ptp(np.array(law.support(), dtype=float)))
    # Not the cdf at the edges: any point of a bulk would then pass, as its own quantile.
    cuts = [-np.inf, *(bulks[:-1, 1] + bulks[1:, 0]) / 2, np.inf]
    levels = [0, *map(law.cdf, cuts[1:-1]), 1]
    for number, (low, high) in enumerate(bulks, 1):
        below = levels[number - 1] + sum(m for x, m in atoms if cuts[number - 1] < x <= low)
        above = levels[number] - sum(m for x, m in atoms if high <= x <= cuts[number])
        yield _edge(f"lower edge of bulk {number}", low, float(below), float(above), width)
        yield _edge(f"upper edge of bulk {number}", high, float(above), float(below), width)
        for place in PLACES_IN_A_BULK:
            x = low + place * (high - low)
            yield cdf_statistic("cdf", x, law.cdf(x))


def _edge(where: str, edge: float, level: float, far_level: float, width: float) -> Statistic:
    """The bulks split the eigenvalues exactly by their masses, so an edge is an order statistic."""

    def measure(draws: Floats) -> Floats:
        first, last = (round(mass * draws.shape[1]) for mass in (level, far_level))
        ranks = [first, first + 2] if level < far_level else [first - 1, first - 3]
        outer, third = draws.take(ranks, axis=1, mode="clip").T
        return outer + (EDGE_REACH if abs(last - first) >= 3 else 0) * (outer - third)

    return Statistic("edge", where, edge, measure, width)


def _moments(law: Law) -> list[Statistic]:
    def moment(k: int) -> Statistic:
        # An odd moment of a signed law can vanish, so its unit is the k-th power of the width.
        unit = (4 * float(law.var()) ** 0.5) ** k if k % 2 and law.support()[0] < 0 else 0
        return Statistic("moment", f"order {k}", law.moment(k), lambda x: (x**k).mean(axis=1), unit)

    return [moment(k) for k in MOMENTS]


def _transform(law: Law) -> list[Statistic]:
    z = complex(float(law.mean()) + (float(law.var()) ** 0.5 or 1) * (1 + 1j))
    m = complex(law.stieltjes(z))

    def sampled(draws: Floats) -> np.ndarray:
        return (1 / (draws - z)).mean(axis=1)

    return [
        Statistic("transform", f"real part at {z:.3g}", m.real, lambda x: sampled(x).real),
        Statistic("transform", f"imaginary part at {z:.3g}", m.imag, lambda x: sampled(x).imag),
    ]
