"""Each function of the gallery on real arrays, with every parameter off its default."""

import inspect

import numpy as np
import pytest

import rmt
from rmt import experiments as gallery

SETTINGS = {"lam": 2, "eta": 0.5, "omega": 2, "gamma": 0.5, "folds": 3, "strength": 0.5, "rho": 0.8}
SETTINGS |= {"noise": rmt.Profile("N", [0.1, 1.5])}
SETTINGS |= {
    name: rmt.Profile("P", values)
    for name, values in {"s": [1, 4], "signal": [2, 0.5], "t": [3, 1], "d": [0.5, 2]}.items()
}
N, REPS = 72, 300


def off_default(name):
    function = getattr(gallery, name)
    taken = inspect.signature(function).parameters.keys() & SETTINGS.keys()
    return rmt.Experiment(function, gallery.SIZES[name], **{key: SETTINGS[key] for key in taken})


@pytest.mark.parametrize("name", [name for name in gallery.SIZES if name != "separable_covariance"])
def test_simulated_fits_have_the_derived_mean_and_sd(name):
    experiment = off_default(name)
    results = experiment.limit(), experiment.sd(N), experiment.simulate(N, REPS, seed=0)
    cases = [[r[key] for r in results] for key in results[0]] if name == "gcv" else [results]
    for limit, sd, draws in cases:
        # A mean at finite N is off by O(1/N).
        tolerance = 4 * sd / REPS**0.5 + 2 * abs(limit) / N
        assert abs(draws.mean() - limit) < tolerance < abs(draws.mean() - 1.3 * limit)
        assert draws.std() == pytest.approx(sd, rel=0.2)


def test_the_separable_covariance_has_its_moments_and_its_law():
    s, t = np.array([1, 4]), np.array([0.5, 3])
    profiles = {"s": rmt.Profile("P", s), "t": rmt.Profile("N", t)}
    experiment = rmt.Experiment(gallery.separable_covariance, {"N": 1, "P": 0.5}, **profiles)
    first = s.mean() * t.mean()
    second = (s**2).mean() * t.mean() ** 2 + 0.5 * s.mean() ** 2 * (t**2).mean()
    eigenvalues = experiment.simulate(200, 20, seed=0)
    assert [eigenvalues.mean(), (eigenvalues**2).mean()] == pytest.approx([first, second], rel=0.02)
    law = experiment.law()
    assert [law.moment(1), law.moment(2)] == pytest.approx([first, second], rel=1e-9)
    quartiles = np.quantile(eigenvalues, [0.25, 0.5, 0.75])
    assert law.cdf(quartiles) == pytest.approx([0.25, 0.5, 0.75], abs=0.01)
