"""What the theory predicts at other settings. Each part is computed when it is first read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.output import Table, rows_of
from rmt._common.variants import NAIVE, ZPRIOR
from rmt.auditing.spectrum import SpectrumFit, fit_spectrum
from rmt.estimators.ridge.effects import Parameters
from rmt.hybrid_risk import risks
from rmt.multivariate.matrix import DataMatrix
from rmt.theory import Empirical
from rmt.theory.ridge.outcome_model import OutcomeModel


@dataclass(eq=False)
class Predictions:
    """The `covariates` and their Gram root are held until the spectrum is read, and not pickled."""

    eigenvalues: Floats
    rows: int
    covariates: tuple[DataMatrix, Floats | None] | None
    model: Parameters
    lam: float
    largest_omega: float
    seed: int

    @cached_property
    def spectrum(self) -> SpectrumFit:
        assert self.covariates is not None
        matrix, root = self.covariates
        fit = fit_spectrum(matrix, self.eigenvalues, self.rows, root)
        self.covariates = None
        return fit

    def __getstate__(self) -> dict[str, Any]:
        return {"spectrum": self.spectrum} | vars(self)

    @cached_property
    def by_penalty(self) -> Table:
        return self._curves("lam", np.geomspace(self.model.eta / 100, self.model.eta * 100, 25))

    @cached_property
    def by_omega(self) -> Table:
        return self._curves("omega", np.linspace(-self.largest_omega, self.largest_omega, 21))

    def _curves(self, name: str, values: Floats) -> Table:
        law, model = Empirical(self.eigenvalues, self.rows), self.model
        # In units of the noises, which keeps extreme units of measurement out of the formulas.
        unit = (model.outcome_noise / model.treatment_noise) ** 0.5
        setting: dict[str, Any] = {"lam": self.lam, "omega": model.omega} | {name: values}
        lam, omega = setting["lam"], setting["omega"] / unit
        numbers = OutcomeModel(model.eta, omega, eta_outcome=model.eta_outcome)._asdict()
        table = []
        x, is_full = law.eigenvalues, len(law.eigenvalues) == law.n
        # The Z-prior needs two distinct eigenvalues, and a penalty if X fits the treatment exactly.
        has_zprior = not is_full or (np.ptp(x) > 1e-9 * x.max() and np.all(lam))
        estimators = (NAIVE.name, ZPRIOR.name)[: 1 + bool(has_zprior)]
        every = risks(law, estimators, law.n, lam, numbers, "auto", reps=1000, seed=self.seed)
        for estimator, found in every.items():
            columns = {
                name: values,
                "bias": found.bias * unit,
                "sd": found.sd * unit,
                "rmse": found.rmse * unit,
                "coverage": found.coverage,
                "simulated": found.simulated,
            }
            table += [{"estimator": estimator} | row for row in rows_of(columns)]
        return table
