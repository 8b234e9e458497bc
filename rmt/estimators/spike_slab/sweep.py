"""The linear algebra of regressions on subsets of the columns, for a batch of chains at once.

With the coefficients and the noise variance integrated out, a subset S has the posterior
Π odds_j · ridge^(|S|/2) · det(M)^(−1/2) · rss^(−degrees/2), where M = X_SᵀX_S + ridge·I and
rss = yᵀy − yᵀX_S M⁻¹ X_Sᵀy. The slab's variance is the noise variance over `ridge`.
"""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

Subsets = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Three columns follow the covariates. BLANK pads small subsets, and flipping it changes nothing.
RESPONSE, EFFECT, BLANK = -3, -2, -1
MAX_INCLUDED = 300
_WHOLE_GRAM = 3000
_UPDATES_PER_REBUILD = 48


class SubsetRegression:
    """Columns of length at most 1 and a response of length 1, free of the unpenalised columns.

    `along` holds the coordinates of X and of the response on the unit vector whose coefficient is
    the effect. As one more column of the Gram matrix, it carries that effect's mean and variance
    through every update.
    """

    def __init__(self, X: Floats, response: Floats, along: Floats, degrees: int, prior: Floats):
        n, p = X.shape
        self.degrees, self.width = degrees, p + 3
        self.forced = np.pad(prior == 1, (0, 3))
        with np.errstate(divide="ignore"):
            self.odds = np.pad(prior / (1 - prior), (0, 3))
        self._log_odds = np.log(np.where(self.forced | (self.odds == 0), 1, self.odds))
        self._columns = np.vstack([X.T, response, np.zeros((2, n))])
        self._along = np.pad(along, (0, 2))
        self.diagonal = np.einsum("ij,ij->i", self._columns, self._columns)
        self._gram = self._products(slice(None)) if p <= max(_WHOLE_GRAM, 2 * n) else None
        self.response_row = self.rows(np.array([RESPONSE]))[0]
        self._workspace = np.empty((0, 0, self.width))

    def workspace(self, chains: int, terms: int) -> Floats:
        """Room for the latest `Swept`. Fresh memory of this size is slow to touch for wide data."""
        if len(self._workspace) != chains or self._workspace.shape[1] < terms:
            self._workspace = np.empty((chains, terms, self.width))
        return self._workspace[:, :terms]

    def _products(self, columns: Indices | slice) -> Floats:
        rows = self._columns[columns] @ self._columns.T
        rows[:, EFFECT] = self._along[columns]
        return rows

    def rows(self, columns: Indices) -> Floats:
        if self._gram is not None:
            return self._gram[columns]
        distinct, places = np.unique(columns, return_inverse=True)
        return self._products(distinct)[places]

    def _blocks(self, subsets: Subsets) -> tuple[Indices, Floats]:
        """Each subset's padded columns, and their Gram matrix bordered by the response."""
        sizes = subsets.sum(axis=1)
        if (size := sizes.max()) > MAX_INCLUDED:
            raise AccuracyError(
                f"a model holds more than {MAX_INCLUDED} covariates, so it is not sparse; "
                "lower prior_inclusion, or use a ridge fit"
            )
        columns = np.full((len(subsets), size + 1), BLANK)
        columns[np.arange(size + 1) < sizes[:, None]] = subsets.nonzero()[1]
        columns[:, -1] = RESPONSE
        if self._gram is not None:
            return columns[:, :-1], self._gram[columns[:, :, None], columns[:, None]]
        return columns[:, :-1], self._columns[columns] @ self._columns[columns].mT

    def factor(self, subsets: Subsets, ridge: Floats) -> tuple[Indices, Floats]:
        """The padded columns, and the Cholesky factor of M bordered by the response."""
        columns, block = self._blocks(subsets)
        own = np.arange(columns.shape[1])
        block[:, own, own] += np.where(columns == BLANK, 1, ridge[:, None])
        return columns, np.linalg.cholesky(block).astype(float, copy=False)

    def log_likelihoods(self, subsets: Subsets, ridges: Floats) -> Floats:
        """Of every subset at every one of `ridges`. Blank columns add nothing."""
        _, block = self._blocks(subsets)
        values, vectors = np.linalg.eigh(block[:, :-1, :-1])
        shrinkage = ridges / (values[..., None] + ridges)
        explained = ((block[:, -1:, :-1] @ vectors) ** 2 @ shrinkage)[:, 0] / ridges
        return (np.log(shrinkage).sum(axis=1) - self.degrees * np.log1p(-explained)) / 2

    def log_posterior(self, subsets: Subsets, ridge: Floats) -> Floats:
        logs = np.log(self.factor(subsets, ridge)[1].diagonal(axis1=1, axis2=2))
        prior = subsets @ self._log_odds + subsets.sum(axis=1) * np.log(ridge) / 2
        return prior - logs[:, :-1].sum(axis=1) - self.degrees * logs[:, -1]


class Swept:
    """The Gram matrix with each chain's subset swept out, kept as a sum of rank-one terms.

    Only its diagonal and the response's row are formed: they give the odds of every flip. On a
    subset, that row holds the coefficients' posterior means.
    """

    def __init__(self, model: SubsetRegression, subsets: Subsets, ridge: Floats):
        self._model, self._ridge, self.subsets = model, ridge, subsets
        # A flip's rounding error, up to ε·pivot^(±2), must stay far below the ridge.
        self._max_pivot = np.sqrt(1e12 * ridge)
        self._rebuild()

    def _rebuild(self) -> None:
        model, ridge, subsets = self._model, self._ridge, self.subsets
        columns, root = model.factor(subsets, ridge)
        count, self._used = columns.shape
        self._chains = chains = np.arange(count)
        rows = model.rows(columns)
        own = chains[:, None], np.arange(self._used), columns
        rows[own] += (ridge[:, None] - 1) * (columns != BLANK)
        self._terms = model.workspace(count, self._used + _UPDATES_PER_REBUILD)
        self._weights: Floats = np.ones(self._terms.shape[:2])
        terms = np.matmul(np.linalg.inv(root[:, :-1, :-1]), rows, out=self._terms[:, : self._used])
        self.diagonal = model.diagonal - np.einsum("ckj,ckj->cj", terms, terms) - 2 * subsets
        self.diagonal[:, :RESPONSE] += ridge[:, None]
        self.diagonal[:, BLANK] = 1
        self.response = model.response_row - (terms[:, None, :, RESPONSE] @ terms)[:, 0]
        odds = model.odds[:RESPONSE] * np.sqrt(ridge[:, None])
        self._prior_against = np.full(subsets.shape, np.inf)
        self._prior_against[:, :RESPONSE] = np.where(subsets[:, :RESPONSE], odds, 1 / odds)

    def _log_rss_ratios(self) -> Floats:
        ratios = self.response * self.response
        ratios /= self.diagonal
        ratios /= -self.diagonal[:, RESPONSE, None]
        ratios += 1
        return np.log(np.fmax(ratios, 1e-300, out=ratios), out=ratios)

    @np.errstate(all="ignore")
    def flip_probabilities(self) -> Floats:
        """The chance that a Gibbs update of each indicator would change it."""
        against = self._log_rss_ratios()
        against *= self._model.degrees / 2
        # The limits keep the exponential on its fast path.
        np.exp(against.clip(-300, 300, out=against), out=against)
        against *= np.sqrt(abs(self.diagonal))
        against *= self._prior_against
        against[:, RESPONSE:] = np.inf
        against += 1
        return np.reciprocal(against, out=against)

    @np.errstate(all="ignore")
    def log_odds_of_entry(self) -> Floats:
        """For each covariate, and −∞ for those already in the subset."""
        against = self._log_rss_ratios() * (self._model.degrees / 2)
        against += np.log(np.sqrt(abs(self.diagonal)) * self._prior_against)
        return np.where(self.subsets, -np.inf, -against)[:, :RESPONSE]

    def flip(self, columns: Indices) -> None:
        """One column for each chain."""
        at, used = (self._chains, columns), self._used
        terms, pivot = self._terms[:, :used], self.diagonal[at]
        self.subsets[at] ^= columns != BLANK
        unsafe = np.maximum(abs(pivot), 1 / abs(pivot)) > self._max_pivot
        if used == self._weights.shape[1] or unsafe.any():
            self._rebuild()
            return
        shares = terms[self._chains, :, columns] * self._weights[:, :used]
        row = self._model.rows(columns) - (shares[:, None] @ terms)[:, 0]
        row[at] = pivot - np.sign(pivot)
        scaled = row / pivot[:, None]
        self.diagonal -= row * scaled
        self.response -= row * scaled[:, RESPONSE, None]
        self.diagonal[at] = -1 / pivot
        self._prior_against[at] = 1 / np.maximum(self._prior_against[at], 1e-300)
        self.diagonal[:, BLANK], self._prior_against[:, BLANK] = 1, np.inf
        self._terms[:, used], self._weights[:, used] = row, 1 / pivot
        self._used += 1
