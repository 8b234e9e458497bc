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
from rmt.simulation.engines.controls import controlled_means, jackknife
from rmt.simulation.engines.reduced import forms_by_target, reduced_replicates
from rmt.simulation.engines.results import Simulation
from rmt.simulation.engines.study import BLOCK_ENTRIES
from rmt.simulation.ensembles.band_models import IsotropicBands, RepeatedBands
from rmt.simulation.ensembles.pooled_spectra import Blocks
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import replicate

BLOCK = 32


def plain_fits(
    model: Model, bands: IsotropicBands | RepeatedBands, penalties: Penalties, reps: int, seed: int
) -> Simulation:
    """Plain fits at the size of `bands`, which can be far more rows than a design can list."""
    study = partial(reduced_replicates, model, bands, penalties, rows=bands.n)
    block = max(BLOCK, BLOCK_ENTRIES // bands.entries)
    return Simulation.joined(replicate(study, reps, block=block, seed=seed, entries=bands.entries))


def balanced_bias(
    model: Model,
    spectrum: tuple[Floats, Floats],
    penalties: Penalties,
    names: Sequence[str],
    interpolates: bool,
) -> dict[str, Floats]:
    """Each estimator's bias, where XXᵀ/N has these eigenvalues and masses. Nothing is random."""
    eigenvalues, masses = spectrum
    near = penalties.near(eigenvalues.max() or 1.0)
    forms = _balanced_forms(model, eigenvalues[None], masses[None], near)
    return {
        name: _bias(name, forms[VARIANTS[name].target], penalties, interpolates)[0]
        for name in names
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
        pooled = controlled_means(forms.swapaxes(0, 1), controls).swapaxes(0, 1)
        found[name] = jackknife(_bias(name, pooled, penalties, blocks.ends[-1] >= blocks.n))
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
