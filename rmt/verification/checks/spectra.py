"""A law's atoms, edges, cdf, moments and transform against sampled eigenvalues."""

from collections.abc import Iterator

import numpy as np

from rmt._common.checks import Floats
from rmt.theory import Law
from rmt.verification.ensembles import Ensemble
from rmt.verification.limits import Statistic, TwoSizes, cdf_statistic
from rmt.verification.report import Check, Comparison

PLACES_IN_A_BULK = (0.2, 0.5, 0.8)
MOMENTS = (1, 2, 3)


def spectrum_check(ensemble: Ensemble, name: str, reps: int) -> Check:
    sizes = TwoSizes(name, ensemble.draw, ensemble.size, reps, size_name=ensemble.size_name)
    law = ensemble.law

    def check(seed: int) -> list[Comparison]:
        samples = sizes.sample(seed)
        statistics = [*_atoms(law, samples[-1]), *_bulks(law), *_moments(law), *_transform(law)]
        return sizes.compare(statistics, samples)

    return check


def _atoms(law: Law, draws: Floats) -> Iterator[Statistic]:
    """Those of the law, and any eigenvalue that every replicate has: the law may have lost it."""
    masses = {float(x): mass for x, mass in law.atoms().items()}
    shared = draws[0, (draws == draws[0]).all(axis=0)]
    for x in sorted({*masses, *shared.tolist()}):
        yield _atom(x, masses.get(x, 0))


def _atom(x: float, mass: float) -> Statistic:
    return Statistic("atom", f"mass at {x:g}", mass, lambda draws: (draws == x).mean(axis=1))


def _bulks(law: Law) -> Iterator[Statistic]:
    bulks, atoms = np.array(law.bulks(), dtype=float), law.atoms().items()
    # Not the cdf at the edges: any point of a bulk would then pass, as its own quantile.
    levels = [
        sum(mass for x, mass in atoms if x <= bulks[0, 0]),
        *(law.cdf(middle) for middle in (bulks[:-1, 1] + bulks[1:, 0]) / 2),
        1 - sum(mass for x, mass in atoms if x >= bulks[-1, 1]),
    ]
    for number, (low, high) in enumerate(bulks, 1):
        yield _edge(f"lower edge of bulk {number}", low, float(levels[number - 1]), 0)
        yield _edge(f"upper edge of bulk {number}", high, float(levels[number]), -1)
        for place in PLACES_IN_A_BULK:
            x = low + place * (high - low)
            yield cdf_statistic("cdf", x, law.cdf(x))


def _edge(where: str, edge: float, mass_below: float, offset: int) -> Statistic:
    """The bulks split the eigenvalues exactly by their masses, so an edge is an order statistic."""

    def measure(draws: Floats) -> Floats:
        return draws.take(round(mass_below * draws.shape[1]) + offset, axis=1, mode="clip")

    return Statistic("edge", where, edge, measure)


def _moments(law: Law) -> list[Statistic]:
    def moment(k: int) -> Statistic:
        return Statistic("moment", f"order {k}", law.moment(k), lambda x: (x**k).mean(axis=1))

    return [moment(k) for k in MOMENTS]


def _transform(law: Law) -> list[Statistic]:
    z = complex(float(law.mean()) + float(law.var()) ** 0.5 * (0.5 + 1j))
    m = complex(law.stieltjes(z))

    def sampled(draws: Floats) -> np.ndarray:
        return (1 / (draws - z)).mean(axis=1)

    return [
        Statistic("transform", f"real part at {z:.3g}", m.real, lambda x: sampled(x).real),
        Statistic("transform", f"imaginary part at {z:.3g}", m.imag, lambda x: sampled(x).imag),
    ]
