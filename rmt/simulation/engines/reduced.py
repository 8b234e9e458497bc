"""The fast engine: the model in a basis where K is banded, with the literal fits' exact law."""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import Target, Variant
from rmt.estimators.ridge.forms import given_forms, plug_in_forms, regress
from rmt.estimators.ridge.kernel import Kernel
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.results import Replicates, Simulation
from rmt.simulation.ensembles.band_models import BandModel, correlated_normal, kernel_of
from rmt.simulation.models.random_effects import Model

# Numbers in each working array: enough to hide Python's overhead, few enough to stay in cache.
TILE = 250_000


def reduced_replicates(
    model: Model,
    band_model: BandModel,
    penalties: Penalties,
    rng: np.random.Generator,
    count: int,
    rows: int | None = None,
) -> Simulation:
    """`rows` is the number of rows of X, where that is not the number in the model's design."""
    bands, treatment_noise, signal = band_model.draw(rng, count)
    kernel = kernel_of(bands)
    nullity = (rows or model.design.n) - band_model.rank
    # A = e + Xφ and Y − γA = ωXφ + (Xb + ε). The last coordinate stands for K's null space.
    vectors = np.zeros((3, *kernel.bands.shape[1:]))
    vectors[:, :, :-1] = treatment_noise, signal, correlated_normal(bands, rng)
    vectors[1] /= np.sqrt(model.eta)
    vectors[2] /= np.sqrt(model.eta_outcome)
    vectors[2] += rng.standard_normal(vectors[2].shape)
    if nullity:
        vectors[0, :, -1] = np.sqrt(rng.chisquare(nullity, count))

    responses = np.stack([model.omega * vectors[1], vectors[2]])
    by_target = forms_by_target(kernel, penalties.near(kernel.scale), vectors[:2], responses)

    def fit(variant: Variant) -> Replicates:
        forms = by_target[variant.target]
        coefficients, posterior_sd = regress(variant, forms, penalties, interpolates=not nullity)
        bias, noise = np.moveaxis(coefficients, -1, 0)
        if variant.target is not Target.TREATMENT and not variant.has_control:
            # Its target is A − Â, so γÂ is left in the response.
            bias = bias + model.gamma * forms[0, ..., 1] / forms[0, ..., 0]
        return Replicates(bias + noise, bias.copy(), posterior_sd)

    return Simulation.of(fit)


def forms_by_target(
    kernel: Kernel, penalties: Penalties, parts: Floats, responses: Floats
) -> dict[Target, Floats]:
    """Each estimator's forms, from the treatment's two parts (e, Xφ)."""
    _, count, size = parts.shape
    forms = np.empty((2, 2, count, len(penalties), 2 + len(responses)))
    treatment = parts.sum(axis=0)
    fits = max(1, TILE // size)
    rows, columns = max(1, fits // len(penalties)), min(fits, len(penalties))
    for row in range(0, count, rows):
        for column in range(0, len(penalties), columns):
            i, j = slice(row, row + rows), slice(column, column + columns)
            weigh = kernel[i].residual_maker(penalties.outcome[j])
            weighted = weigh(parts[:, i, None])
            forms[0, :, i, j] = given_forms(weighted, parts[:, i], responses[:, i])
            forms[1, :, i, j] = plug_in_forms(
                kernel[i],
                penalties[j],
                weigh,
                treatment[i],
                weighted[0] + weighted[1],
                responses[:, i],
            )
    oracle, plug_in = forms
    return {
        Target.TREATMENT: _summed(oracle),
        Target.TRUE_RESIDUAL: oracle,
        Target.FITTED_RESIDUAL: plug_in,
    }


def _summed(forms: Floats) -> Floats:
    """The forms after the control is added to the target."""
    summed = forms.copy()
    summed[0] += summed[1]
    summed[..., 0] += summed[..., 1]
    return summed
