"""The methods of laws, one law for each code path. Every job builds its law."""

from functools import partial

import numpy as np
import scipy.stats

import rmt
from cases import Case, afresh, at_points, uniform

FREEALG = "freealg", "from freealg.distributions import *"
SCIKIT = "scikit-rmt", "from skrmt.ensemble.spectral_law import *"
TABLES = "TracyWidom", "from TracyWidom import TracyWidom"
RMTOOL = "rmtool", "from rmtool import *; from sympy import Rational as R"
MANY, SOME, FEW = {"float": 10**5}, {"float": 1000}, {"float": 100}
HANDFUL, PRECISE, EXACT = {"float": 5}, {"mpmath": 3}, {"sympy": 2}

white, wachter = partial(rmt.MarchenkoPastur, 0.5), partial(rmt.Wachter, 0.2, 0.3)
general = partial(rmt.SampleCovariance, 0.5)
three = partial(general, [1, 3, 10])
SPREAD = np.random.default_rng().lognormal(size=1000)
thousand = partial(general, SPREAD)


def summed():
    return rmt.free_sum(rmt.Wigner(), white())


def many_terms(count):
    return rmt.free_sum(*(rmt.Discrete([-1, 0, 1 + i / 10]) for i in range(count)))


def mixed_terms(count):
    kinds = rmt.MarchenkoPastur, rmt.Wigner, lambda value: rmt.Discrete([0, value])
    return rmt.free_sum(*(kinds[i % 3](0.2 + i / 7) for i in range(count)))


def wisharts(count, operation=rmt.free_product):
    return operation(*(rmt.MarchenkoPastur(0.2 + i / 7) for i in range(count)))


def multiplied():
    return rmt.free_product(wachter(), rmt.Wigner())


def compressed():
    return rmt.compress(rmt.Discrete([1, 3, 10]), 0.5)


def noisy(signal=(1, 3, 10)):
    return rmt.information_plus_noise(rmt.Discrete(signal), 0.5)


def mapped():
    law = rmt.mixture([rmt.square(rmt.shift(rmt.Wigner(), 1)), rmt.inverse(white())])
    return rmt.mobius(rmt.scale(rmt.companion(law, 0.5), 2), 1, 0, 1, 1)


def continuous():
    return rmt.SampleCovariance(0.5, scipy.stats.uniform(1, 2))


def spikes(x):
    law = three()
    return law.spike(law.outlier(x)), law.overlap(x), law.spike_threshold(), law.edge_scale()


def transforms(w):
    return three().r_transform(w), three().s_transform(w)


def sample(eigenvalues):
    law = rmt.Empirical(eigenvalues, 10**5)
    return law.psi(2, 1, 1), law.ppf(0.5)


def prior(eigenvalues):
    law = rmt.SelectionBiasPrior(eigenvalues)
    return law.ppf(0.9), law.std(), law.rvs(100), law.normal_limit()


def summaries(law):
    return law.atoms(), law.bulks(), law.support(), law.mean(), law.var(), law.moment(4)


# Name, work, the range of x, the usual sizes, and the peer.
AT_POINTS = [
    ("MarchenkoPastur.pdf", lambda x: white().pdf(x), 0.1, 2.9, MANY | PRECISE | EXACT,
     (*FREEALG, "MarchenkoPastur(0.5).density(x)")),
    ("MarchenkoPastur.cdf", lambda x: white().cdf(x), 0.1, 2.9, MANY | PRECISE | EXACT,
     (*SCIKIT, "MarchenkoPasturDistribution(0.5).cdf(x)")),
    ("MarchenkoPastur.ppf", lambda q: white().ppf(q), 0, 1, FEW | PRECISE,
     (*SCIKIT, "MarchenkoPasturDistribution(0.5).ppf(x)")),
    ("MarchenkoPastur.stieltjes", lambda z: white().stieltjes(z), -9, -1, MANY | PRECISE | EXACT,
     (*FREEALG, "MarchenkoPastur(0.5).stieltjes(x, alt_branch=False)")),
    ("Wigner.pdf", lambda x: rmt.Wigner().pdf(x), -2, 2, MANY,
     (*FREEALG, "Wigner(2).density(x)")),
    ("Wigner.cdf", lambda x: rmt.Wigner().cdf(x), -2, 2, MANY,
     (*SCIKIT, "WignerSemicircleDistribution().cdf(x)")),
    ("Wachter.pdf", lambda x: wachter().pdf(x), 0.3, 0.9, MANY,
     (*FREEALG, "Wachter(5, 10 / 3).density(x)")),
    ("Wachter.sf, stieltjes", lambda x: (wachter().sf(x), wachter().stieltjes(-x)), 0.3, 0.9, MANY),
    ("TracyWidom.cdf", lambda x: rmt.TracyWidom().cdf(x), -6, 4, MANY,
     (*TABLES, "TracyWidom(beta=1).cdf(x)")),
    ("TracyWidom.pdf", lambda x: rmt.TracyWidom().pdf(x), -6, 4, MANY,
     (*TABLES, "TracyWidom(beta=1).pdf(x)")),
    ("TracyWidom.ppf", lambda q: rmt.TracyWidom().ppf(q), 0, 1, MANY,
     (*TABLES, "TracyWidom(beta=1).cdfinv(x)")),
    ("largest_eigenvalue, isf", lambda q: rmt.largest_eigenvalue(three(), 99).isf(q), 0, 1, SOME),
    ("SampleCovariance.pdf, 3 eigenvalues", lambda x: three().pdf(x), 0.1, 25, SOME | PRECISE,
     (*RMTOOL, "Lmz2pdf(AtimesWish(atomLmz([1, 3, 10], [R(1, 3)] * 3), R(1, 2)), x)")),
    ("SampleCovariance.psi", lambda x: three().psi(2, 1, x), 0.1, 9, SOME | PRECISE | EXACT),
    ("SampleCovariance.cdf, 1000 eigenvalues", lambda x: thousand().cdf(x), 0, 9, SOME),
    ("SampleCovariance.ppf, 1000 eigenvalues", lambda q: thousand().ppf(q), 0, 1, {"float": 10**4}),
    ("SampleCovariance.pdf, scipy's law", lambda x: continuous().pdf(x), 0.1, 6, FEW),
    ("outlier, overlap, spike, threshold, edge_scale", spikes, 30, 90, SOME | PRECISE),
    ("r_transform, s_transform", transforms, -0.02, -0.01, {"float": 3, "mpmath": 2}),
    ("free_sum, pdf", lambda x: summed().pdf(x), -2, 4, SOME | PRECISE,
     (*RMTOOL, "Lmz2pdf(AplusB(wignerpol(), wishartpol(R(1, 2))), x)")),
    ("free_sum of two, pdf", lambda x: many_terms(2).pdf(x), -2, 4, SOME),
    ("free_sum of ten, pdf", lambda x: many_terms(10).pdf(x), -2, 4, SOME),
    ("free_sum of two Wisharts, pdf", lambda x: wisharts(2, rmt.free_sum).pdf(x), 1, 4, SOME),
    ("free_sum of ten Wisharts, pdf", lambda x: wisharts(10, rmt.free_sum).pdf(x), 5, 15, SOME),
    ("free_sum of two kinds, pdf", lambda x: mixed_terms(2).pdf(x), 0, 2, SOME),
    ("free_sum of ten of three kinds, pdf", lambda x: mixed_terms(10).pdf(x), 2, 9, SOME),
    ("free_product of two Wisharts, pdf", lambda x: wisharts(2).pdf(x), 0.1, 3, SOME),
    ("free_product of ten Wisharts, pdf", lambda x: wisharts(10).pdf(x), 0.1, 3, SOME),
    ("free_product of two Wisharts, ppf", lambda q: wisharts(2).ppf(q), 0, 1, FEW),
    ("free_product of ten Wisharts, ppf", lambda q: wisharts(10).ppf(q), 0, 1, FEW),
    ("free_sum, ppf", lambda q: summed().ppf(q), 0, 1, SOME),
    ("free_product, cdf", lambda x: multiplied().cdf(x), -1, 1, SOME),
    ("compress, stieltjes", lambda x: compressed().stieltjes(x + 1j), 1, 9, SOME),
    ("information_plus_noise, pdf", lambda x: noisy().pdf(x), 1, 9, SOME),
    ("mixture, square, companion, the maps, cdf", lambda x: mapped().cdf(x), 0, 1, MANY),
    ("SelectionBiasPrior.cdf", lambda x: rmt.SelectionBiasPrior(SPREAD).cdf(x), 0, 0.2, HANDFUL),
]  # fmt: skip

# Name, work on a list of eigenvalues, and the usual sizes.
ON_EIGENVALUES = [
    ("SampleCovariance summaries", lambda s: summaries(general(s)), SOME | PRECISE),
    ("SampleCovariance.expect", lambda s: general(s).expect(np.log), FEW),
    ("SampleCovariance.design", lambda s: general(s).design(2 * len(s)), SOME),
    ("Discrete summaries", lambda s: summaries(rmt.Discrete(s)), SOME | PRECISE | EXACT),
    ("Empirical.psi, ppf", sample, SOME),
    ("free_sum, bulks", lambda s: rmt.free_sum(rmt.Discrete(s), rmt.Wigner()).bulks(), FEW),
    ("information_plus_noise, bulks", lambda s: noisy(s).bulks(), FEW),
    ("estimate_population", lambda s: rmt.estimate_population(rmt.Empirical(s, 2 * len(s))), FEW),
    ("SelectionBiasPrior.ppf, std, rvs", prior, FEW),
]  # fmt: skip


def on_eigenvalues(work, arithmetic, rng, size):
    return afresh(partial(work, uniform(rng, size, 1, 9, arithmetic)), arithmetic)


def draws(law):
    return lambda rng, size: lambda: law().rvs(size, rng)


def peer_draws(peer, expression):
    return peer[0], lambda rng, size: (*peer, expression.format(size))


def from_data(rng, size):
    X = rng.normal(size=(size, 100))
    return lambda: (rmt.Empirical.from_data(X), rmt.LatentFactor(2, 1, loadings=X[:, :2]).mean())


def families(rng, size):
    return lambda: [f(rng.random(), size) for f in (rmt.ar1, rmt.equicorrelated, rmt.power_law)]


CASES = [
    *(case for row in AT_POINTS for case in at_points(*row)),
    *(
        Case(name, kind, partial(on_eigenvalues, work, kind), "eigenvalues", usual, least=2)
        for name, work, sizes in ON_EIGENVALUES
        for kind, usual in sizes.items()
    ),
    Case("MarchenkoPastur.rvs", "float", draws(white), "draws", 10**5,
         peer=peer_draws(SCIKIT, "MarchenkoPasturDistribution(0.5).rvs(size={})")),
    Case("Wigner.rvs", "float", draws(rmt.Wigner), "draws", 10**5,
         peer=peer_draws(SCIKIT, "WignerSemicircleDistribution().rvs(size={})")),
    Case("SampleCovariance.rvs, 1000 eigenvalues", "float", draws(thousand), "draws", 10**4),
    Case("Empirical.from_data, LatentFactor", "float", from_data, "rows", 1000, least=2),
    Case("ar1, equicorrelated, power_law", "float", families, "eigenvalues", 10**4),
]  # fmt: skip
