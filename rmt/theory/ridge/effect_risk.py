"""The bias, error and coverage of the ridge variants with n rows. theory/risk.md derives them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rmt._common.domains import PENALTY, SAMPLE_SIZE
from rmt._common.types import (
    Value,
)
from rmt._common.variants import NAIVE, ZPRIOR, Variant, variant_named
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number, symbols_in
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.covariance.base import GramLaw
from rmt.theory.ridge.bias import regression_arithmetic, zprior_formula
from rmt.theory.ridge.coverage import coverage
from rmt.theory.ridge.delta_method import divided, error_moments
from rmt.theory.ridge.finite_sample import finite_naive_share
from rmt.theory.ridge.outcome_model import OutcomeModel
from rmt.theory.spectra.base import Spectrum


@dataclass(frozen=True, eq=False)
class Risk:
    """How an estimator behaves with n rows, as `rmt.risk` predicts it.

    Attributes
    ----------
    bias : number or array
        The mean error. For "naive" it is the finite-sample value, whose limit is `naive_bias`.
    sd, rmse : number or array
        The sampling standard deviation, and the root mean squared error.
    posterior_sd : number or array
        What the fitted model claims, at the true noise variance. Infinite if the fit interpolates.
    coverage : number or array
        How often the estimate ± 1.96 `posterior_sd` holds the truth.
    directions : number or array
        The effective degrees of freedom: how many eigenvectors carry the estimate.
    simulated : bool or array
        True where they are too few for the formulas, and simulation stood in.

    Examples
    --------
    >>> import rmt
    >>> found = rmt.risk(rmt.MarchenkoPastur(2), "naive", n=500, lam=0.4, eta=0.4)
    >>> round(found.rmse, 2), found.simulated
    (0.76, False)
    """

    bias: Value
    sd: Value
    rmse: Value
    posterior_sd: Value
    coverage: Value
    directions: Value
    simulated: Value = False


def risk_formulas(
    law: GramLaw, estimator: str, n: Number, lam: Number, *numbers: Number, **named: Number
) -> Risk:
    """`rmt.risk` from the formulas alone. The last arguments are those of an `OutcomeModel`."""
    variant, model = variant_named(estimator), OutcomeModel(*numbers, **named)
    law = with_rows(law, n)
    ops = regression_arithmetic(law, n, lam, *model)
    rows, lam = ops.argument("n", n, SAMPLE_SIZE), ops.argument("lam", lam, PENALTY)
    checked = model.checked(ops, variant)
    if law.n != np.inf and np.any(np.asarray(n) != law.n):
        raise InputError(f"n is {n}, but this law was built for n = {law.n}")
    spectrum = law._regression_spectrum(ops)
    penalties = lam, OutcomeModel(*checked).lam_treatment
    if spectrum.has_hard_edge in (True,) and any(np.any(penalty == 0) for penalty in penalties):
        raise InputError(
            "with as many independent columns as rows, the variance grows without bound as the "
            "penalty falls to 0; use a positive one"
        )
    if variant is ZPRIOR:
        spectrum.require_identified()
    moments, arguments = partial(_moments, spectrum, variant), (rows, lam, *checked)
    if ops.kind == Kind.SYMPY:
        # Roots and error functions go on last, around the compact rational expressions.
        finish: Any = np.frompyfunc(partial(_finished, ops), 5, 6)
        return Risk(*finish(*ops.run_all(moments, 5, *arguments)))
    return Risk(*ops.run_all(lambda *values: _finished(ops, *moments(*values)), 6, *arguments))


def with_rows(law: Any, n: Number) -> GramLaw:
    """The law at this one n, if it takes its n from the call."""
    if not (isinstance(law, GramLaw) and law.n is None):
        return law
    rows = arithmetic_for(n).argument("n", n, SAMPLE_SIZE)
    return law._with_rows(int(rows) if not symbols_in(rows) and rows % 1 == 0 else rows)


def _moments(
    spectrum: Spectrum, variant: Variant, n: Number, lam: Number, *numbers: Number
) -> tuple[Number, ...]:
    """The bias, the sampling and posterior variances, and the two effective degrees of freedom."""
    ops, model = spectrum.ops, OutcomeModel(*numbers)
    if ops.kind != Kind.FLOAT and model.lam_treatment == lam:
        # One penalty needs no quadrature, which only floats have.
        model = model._replace(lam_treatment=None)
    eta, omega, scale = model.eta, model.omega, model.outcome_noise / model.treatment_noise
    unit = ops.as_dummy(ops.sqrt(scale))
    error = error_moments(spectrum, variant, lam, model.in_units(unit))
    if variant is NAIVE:
        bias = ops.where(
            omega == 0, lambda: 0, lambda: omega * finite_naive_share(spectrum, n, lam, eta)
        )
    elif variant is ZPRIOR:
        bias = zprior_formula(spectrum, lam, eta, omega, model.lam_treatment)
    else:
        bias = error.bias * unit
    variances = error.variance * (scale / n), divided(ops, scale / n, error.posterior_precision)
    return bias, *variances, n * error.participation, n * error.noise_participation


def _finished(
    ops: Arithmetic, bias: Number, variance: Number, posterior: Number, *degrees: Number
) -> tuple[Number, ...]:
    sd, posterior_sd = ops.sqrt(variance), ops.sqrt(posterior)
    covered = ops.where(
        posterior == ops.inf, lambda: 1, lambda: coverage(ops, bias, sd, posterior_sd)
    )
    return bias, sd, ops.sqrt(bias * bias + variance), posterior_sd, covered, _lesser(ops, *degrees)


def _lesser(ops: Any, a: Number, b: Number) -> Number:
    # Comparing long expressions is slow, and rarely settles anything.
    return ops.sympy.Min(a, b, evaluate=False) if ops.kind == Kind.SYMPY else np.minimum(a, b)
