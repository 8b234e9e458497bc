"""The estimators' biases with little noise, from very large fits that are cheap to run.

theory/simulation.md says why each has the limit of the plain fits.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import VARIANTS, Target
from rmt.estimators.ridge.forms import regress
from rmt.estimators.ridge.kernel import Kernel
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.reduced import forms_by_target, reduced_replicates
from rmt.simulation.engines.results import Simulation
from rmt.simulation.ensembles.band_models import IsotropicBands
from rmt.simulation.ensembles.lanczos_spectra import LanczosSpectrum
from rmt.simulation.ensembles.pooled_spectra import Blocks
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import replicate, replicate_each

BLOCK = 32
# Controls that repeat the others to within this share are left out.
REDUNDANT = 1e-6


def isotropic_fits(
    model: Model, bands: IsotropicBands, penalties: Penalties, reps: int, seed: int
) -> Simulation:
    """Plain fits at the size of `bands`, which can be far more rows than a design can list."""
    study = partial(reduced_replicates, model, bands, penalties, rows=bands.n)
    return Simulation.joined(replicate(study, reps, block=BLOCK, seed=seed, entries=bands.entries))


def balanced_bias(
    model: Model, eigenvalues: Floats, n: int, penalties: Penalties, names: Sequence[str]
) -> dict[str, Floats]:
    """Each estimator's bias, where XXᵀ/n has these positive eigenvalues. Nothing is random."""
    nullity = n - len(eigenvalues)
    near = penalties.near(eigenvalues.max(initial=0) or 1.0)
    masses = np.append(np.ones(len(eigenvalues)), nullity)
    forms = _balanced_forms(model, np.append(eigenvalues, 0)[None], masses[None], near)
    return {
        name: _bias(name, forms[VARIANTS[name].target], penalties, not nullity)[0] for name in names
    }


def lanczos_biases(
    model: Model,
    spectrum: LanczosSpectrum,
    penalties: Penalties,
    names: Sequence[str],
    reps: int,
    seed: int,
) -> dict[str, Floats]:
    """Each estimator's bias in a balanced fit to each of `reps` enormous matrices."""
    eigenvalues, masses = np.moveaxis(replicate_each(spectrum.draw, reps, seed, block=BLOCK), 1, 0)
    forms = _balanced_forms(model, eigenvalues, masses, penalties.near(eigenvalues.max()))
    interpolates = bool(spectrum.columns_per_row.sum() >= 1)
    return {
        name: _bias(name, forms[VARIANTS[name].target], penalties, interpolates) for name in names
    }


def pooled_bias(
    model: Model, blocks: Blocks, penalties: Penalties, names: Sequence[str], reps: int, seed: int
) -> dict[str, tuple[Floats, Floats]]:
    """Each estimator's bias in one fit to `reps` draws of the blocks, and its standard error."""
    near = penalties.near(blocks.variances[0])

    def study(rng: np.random.Generator, count: int) -> tuple[dict[Target, Floats], Floats]:
        draws = (blocks.draw(rng) for _ in range(count))
        eigenvalues, masses, controls = map(np.array, zip(*draws, strict=True))
        return _balanced_forms(model, eigenvalues, masses, near), controls

    parts = replicate(study, reps, block=BLOCK, seed=seed)
    controls = np.concatenate([controls for _, controls in parts])
    found = {}
    for name in names:
        # The forms of a block-diagonal fit are the sums of its blocks' forms.
        forms = np.concatenate([part[VARIANTS[name].target] for part, _ in parts], axis=1)
        pooled = _controlled_means(forms, controls)
        whole, *without_one = _bias(name, pooled, penalties, blocks.ends[-1] >= blocks.n)
        found[name] = whole, np.sqrt((reps - 1) * np.var(without_one, axis=0))
    return found


def _balanced_forms(
    model: Model, eigenvalues: Floats, masses: Floats, penalties: Penalties
) -> dict[Target, Floats]:
    """Each eigen-direction appears twice: with e = 1, and Xφ at plus and minus its deviation."""
    noise = np.sqrt(masses)
    signal = noise * np.sqrt(eigenvalues / model.eta)
    parts = np.stack([np.hstack([noise, noise]), np.hstack([signal, -signal])])
    kernel = Kernel(np.tile(eigenvalues, 2)[None])
    return forms_by_target(kernel, penalties, parts, model.omega * parts[1:])


def _bias(name: str, forms: Floats, penalties: Penalties, interpolates: bool) -> Floats:
    return regress(VARIANTS[name], forms, penalties, interpolates)[0][..., 0]


def _controlled_means(forms: Floats, controls: Floats) -> Floats:
    """The mean of all the replicates' forms, then the mean without each replicate in turn.

    A mean is the intercept of a regression on the controls, whose own means are zero.
    """
    sizes = np.linalg.norm(controls, axis=0)
    directions, strengths, _ = np.linalg.svd(controls / sizes, full_matrices=False)
    design = np.column_stack([np.ones(len(controls)), directions[:, strengths > REDUNDANT]])
    inverse, values = np.linalg.pinv(design), np.moveaxis(forms, 1, -1)
    coefficients = values @ inverse.T
    leverage = np.vecdot(design, inverse.T)
    influence = (values - coefficients @ design.T) * (inverse[0] / (1 - leverage))
    mean = coefficients[..., :1]
    return np.moveaxis(np.concatenate([mean, mean - influence], axis=-1), -1, 1)
