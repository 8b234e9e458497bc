"""Sur's model of a binary treatment, and the exact variance of cross-fit AIPW given its design."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats, one_float, one_of, whole_number
from rmt._common.domains import Domain
from rmt.estimators.aipw.cross_fitting import SPLITS, aipw_weights_path
from rmt.simulation.ensembles.designs import ENTRIES
from rmt.simulation.limits import NON_NEGATIVE, require_room
from rmt.simulation.models.logistic_controls import logistic_controls
from rmt.simulation.parallel.replication import replicate_each


def _genotypes(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    """Standardised allele counts in Hardy–Weinberg proportions, at frequencies 0.25 to 0.75."""
    frequencies = np.linspace(0.25, 0.75, shape[1])
    counts = (rng.random((2, *shape)) < frequencies).sum(axis=0)
    return (counts - 2 * frequencies) / np.sqrt(2 * frequencies * (1 - frequencies))


COVARIATES = ENTRIES | {"genotype": _genotypes}


class AipwData(NamedTuple):
    """One data set of an `AipwModel`. The average effect is 0.

    Attributes
    ----------
    X : array of shape (n, p)
        The covariates.
    treatment, outcome : arrays of length n
        The treatment is 0 or 1.
    expected : array of length n
        The outcome's mean given X and the treatment.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.simulation.models.aipw import AipwModel
    >>> model = AipwModel(kappa=0.05, gamma=1, n=200)
    >>> np.unique(model.draw(np.random.default_rng(0)).treatment)
    array([0., 1.])
    """

    X: Floats
    treatment: Floats
    outcome: Floats
    expected: Floats


@dataclass(frozen=True)
class AipwModel:
    """κn covariates of variance 1/n, and logistic coefficients of mean square γ².

    Both arms have unit noise, and uncorrelated coefficients of mean square 1.

    Parameters
    ----------
    kappa : float
        Covariates over rows.
    gamma : float
        The root mean square of the propensity's coefficients.
    n : int
        The number of rows.
    covariates : {"gaussian", "uniform", "genotype"}
        The law of X's entries.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.simulation.models.aipw import AipwModel
    >>> model = AipwModel(kappa=0.05, gamma=1, n=200)
    >>> model.p
    10
    """

    kappa: float
    gamma: float
    n: int
    covariates: str = "gaussian"

    def __post_init__(self) -> None:
        whole_number("n", self.n, least=30)
        one_of("covariates", self.covariates, COVARIATES)
        one_float("kappa", self.kappa, Domain("between 0 and 1/6", lambda x: 0 < x < 1 / 6))
        one_float("gamma", self.gamma, NON_NEGATIVE)
        require_room("drawing X", self.n * whole_number("kappa × n", self.p, least=3))

    @property
    def p(self) -> int:
        """The number of covariates."""
        return round(self.kappa * self.n)

    def draw(self, rng: np.random.Generator) -> AipwData:
        """One data set, with new coefficients.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of all randomness.

        Returns
        -------
        AipwData

        Examples
        --------
        >>> import numpy as np
        >>> from rmt.simulation.models.aipw import AipwModel
        >>> model = AipwModel(kappa=0.05, gamma=1, n=200)
        >>> model.draw(np.random.default_rng(0)).X.shape
        (200, 10)
        """
        return self._draw(rng)[0]

    def _draw(self, rng: np.random.Generator) -> tuple[AipwData, Floats]:
        """Also the unit vector along the propensity's coefficients."""
        X = COVARIATES[self.covariates](rng, (self.n, self.p))
        X /= np.sqrt(self.n)
        directions = np.linalg.qr(rng.standard_normal((self.p, 3))).Q * np.sqrt(self.p)
        logit, control, treated = (X @ directions).T
        treatment = rng.random(self.n) < expit(float(self.gamma) * logit)
        expected = np.where(treatment, treated, control)
        data = AipwData(X, treatment * 1.0, expected + rng.standard_normal(self.n), expected)
        return data, directions[:, 0] / np.sqrt(self.p)


def split_covariances(model: AipwModel, lam: Sequence[float], reps: int, seed: int = 0) -> Floats:
    """n × the six splits' covariances from one arm's unit noise, given X and the treatment.

    The axes are (replicate, penalty, split, split), and the mean of the last two estimates f.
    """

    def draw(rng: np.random.Generator) -> Floats:
        return _covariances(model.draw(rng), lam)

    return replicate_each(draw, reps, seed, block=4, entries=model.n * model.p)


def controlled_factors(
    model: AipwModel, lam: float, reps: int, seed: int
) -> tuple[dict[str, Floats], Floats]:
    """Each replicate's `noise_factors`, and a row of control variates for it."""
    logit_sd = model.gamma * np.sqrt(model.p / model.n)

    def draw(rng: np.random.Generator) -> Floats:
        data, direction = model._draw(rng)
        x = np.sqrt(model.n) * data.X
        folds = zip(np.array_split(x, 3), np.array_split(data.treatment, 3), strict=True)
        by_fold = [logistic_controls(*fold, direction, logit_sd, 3 * lam) for fold in folds]
        controls = np.sum(by_fold, axis=0)
        if model.covariates == "gaussian":
            controls = np.append(controls, np.mean(np.cos(x @ direction)) - np.exp(-1 / 2))
        return np.append(_covariances(data, [lam]), controls)

    draws = replicate_each(draw, reps, seed, block=4, entries=model.n * model.p)
    splits = len(SPLITS[3])
    covariances, controls = np.hsplit(draws, [splits**2])
    return noise_factors(covariances.reshape(-1, splits, splits)), controls


def _covariances(data: AipwData, lam: Sequence[float]) -> Floats:
    path = aipw_weights_path(data.X, data.treatment, lam, intercept=False, seed=None)
    weights = np.array([fit.split_weights for fit in path])
    return len(data.X) * weights @ weights.mT / 2


def noise_factors(covariances: Floats) -> dict[str, Floats]:
    """f, and the mean covariance of each kind of pair of splits."""
    splits = np.array(SPLITS[3])
    propensity, outcome, evaluation = np.moveaxis(splits[:, None] == splits, -1, 0)
    kinds = {
        "f": np.ones((6, 6), bool),
        "single": propensity & outcome,
        "within_pair": evaluation & ~outcome,
        "same_outcome": outcome & ~propensity,
        "same_propensity": propensity & ~outcome,
        "cyclic": ~(propensity | outcome | evaluation),
    }
    return {name: covariances[..., pairs].mean(axis=-1) for name, pairs in kinds.items()}
