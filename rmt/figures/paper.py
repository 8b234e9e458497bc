"""Linero's Figures 1 and 5 as Python calls, each with its table."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from rmt._common.types import Real, RealArray, Reals
from rmt.errors import InputError
from rmt.figures.identity_bias import draw_estimated_penalties
from rmt.figures.latent_factor import draw_latent_factor
from rmt.theory import GramLaw
from rmt.verification.studies import identity_bias, latent_factor


def figure1(
    law: GramLaw | Mapping[str, GramLaw] | None = None,
    *,
    etas: Reals = identity_bias.ETAS,
    ratios: Reals | None = None,
    lam: RealArray | None = None,
    omega: Real = 1,
    n: int | None = None,
    seed: int = 0,
) -> tuple[Figure, pd.DataFrame]:
    """Linero's Figure 1, the biases of naive ridge and the Z-prior across penalties, and its table.

    The curves are `rmt.naive_bias` and `rmt.zprior_bias`. On each, a point marks the penalty that
    marginal likelihood picks in one simulated data set. The default grids are our own choice.

    Parameters
    ----------
    law : GramLaw or dict of str to GramLaw, optional
        The spectrum of XᵀX/N, or up to 8 of them by title, a column of panels each.
        By default Σ = I, as in the paper.
    etas : float or array_like
        η, the penalty that best predicts the treatment. Up to 8, a row of panels each.
    ratios : float or array_like, optional
        In place of `law`, up to 8 values of P/N for Σ = I. By default 0.25, 0.5, 1 and 2.
    lam : array_like, optional
        From 2 to 2,000 positive penalties λ; the fit adds Nλ‖β‖² to the squared error.
        By default 150, from 0.01 to 5.
    omega : float
        ω, the multiple of the treatment's coefficients that is in the outcome's.
    n : int, optional
        Rows of the simulated data set. By default the law's own, or 500 if it has none.
    seed : int
        Seed of the simulated data sets.

    Returns
    -------
    figure : matplotlib.figure.Figure
        In your current matplotlib style. A notebook shows it, and `figure.savefig` writes it.
    table : pandas.DataFrame
        The columns of the command's CSV: `eta`, `ratio`, `kind` ("curve" or "point"),
        `estimator`, `lam`, `bias` and an empty `standard_error`. A dict of laws adds `law`.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.SampleCovariance(ratio=2, population=[1, 3, 10])
    >>> figure, table = rmt.figures.figure1(law, etas=0.4, lam=[0.1, 1], n=60)
    >>> table.query("kind == 'curve' and lam == 1")[["estimator", "bias"]]
      estimator      bias
    1     naive  0.910048
    3    zprior  0.423572
    """
    if law is not None and ratios is not None:
        raise InputError("give law or ratios, not both: a law has its own ratio")
    table = identity_bias.estimated_penalties(
        etas,
        identity_bias.RATIOS if ratios is None else ratios,
        identity_bias.PENALTIES if lam is None else lam,
        omega,
        n,
        seed,
        law,
    )
    return draw_estimated_penalties(table), pd.DataFrame(table).astype({"standard_error": float})


def figure5(
    *,
    ratios: Reals = latent_factor.RATIOS,
    noise_sds: Reals = latent_factor.NOISE_SDS,
    lam: RealArray | None = None,
    eta: Real = 1,
    omega: Real = 1,
    factors: int = 5,
    n: int = 200,
) -> tuple[Figure, pd.DataFrame]:
    """Linero's Figure 5, v(−λ) and naive ridge's bias under latent factors, and its table.

    Σ = ΛΛᵀ + σ²I with standard normal loadings, as in `rmt.LatentFactor`. The nearer v(−λ) is to
    1/λ, the smaller the bias. Three rows under it give the bias: Theorem 1 with the factors'
    eigenvalues at their mean size for `n`, the finite-sample bias that real fits follow, and the
    limit N → ∞, which forgets the factors. The defaults but `factors` are our own choice.

    Parameters
    ----------
    ratios : float or array_like
        P/N. Up to 8, a column of panels each.
    noise_sds : float or array_like
        σ, the standard deviation of the covariates' noise. Up to 8, a colour each.
    lam : array_like, optional
        From 2 to 2,000 positive penalties λ; the fit adds Nλ‖β‖² to the squared error.
        By default 61, from 0.01 to 1000.
    eta : float
        η, the penalty that best predicts the treatment.
    omega : float
        ω, the multiple of the treatment's coefficients that is in the outcome's.
    factors : int
        L, the number of latent factors.
    n : int
        N, the number of rows.

    Returns
    -------
    figure : matplotlib.figure.Figure
        In your current matplotlib style. A notebook shows it, and `figure.savefig` writes it.
    table : pandas.DataFrame
        The columns of the command's CSV: `ratio`, `noise_sd`, `factors`, `n`, `eta` and `lam`;
        `v`, `bias` and `bias_finite` at `n`; `v_limit` and `bias_limit`.

    Examples
    --------
    >>> import rmt
    >>> figure, table = rmt.figures.figure5(ratios=0.5, noise_sds=0.05, lam=[1, 100], eta=0.5)
    >>> table[["lam", "bias", "bias_limit"]].round(3)
         lam   bias  bias_limit
    0    1.0  0.050       0.002
    1  100.0  0.716       0.002
    """
    penalties = latent_factor.PENALTIES if lam is None else lam
    table = latent_factor.latent_factor_curves(ratios, noise_sds, penalties, eta, omega, factors, n)
    return draw_latent_factor(table), pd.DataFrame(table)
