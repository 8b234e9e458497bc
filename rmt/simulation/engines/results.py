"""What a simulation returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats, shown
from rmt._common.output import as_html
from rmt._common.variants import NORMAL_QUANTILE, VARIANTS, Variant
from rmt.errors import InputError


@dataclass(frozen=True, eq=False)
class Replicates:
    """One estimator's fits in a simulation.

    Attributes
    ----------
    error : array of shape (reps, len(lam))
        The estimate minus γ.
    conditional_bias : array of shape (reps, len(lam))
        The error's mean given X, φ and A, which has the same expectation and less variance.
    posterior_sd : array of shape (reps, len(lam))
        At unit noise variance.

    Examples
    --------
    >>> import rmt
    >>> fits = rmt.simulate(rmt.MarchenkoPastur(2), n=100, lam=[0.4, 1], eta=0.4, reps=20)
    >>> fits["naive"].error.shape, fits["naive"].bias.shape
    ((20, 2), (2,))
    """

    error: Floats
    conditional_bias: Floats
    posterior_sd: Floats

    @property
    def bias(self) -> Floats:
        """The mean of `error` at each penalty."""
        return self.error.mean(axis=0)

    @property
    def bias_se(self) -> Floats:
        """The Monte Carlo standard error of `bias`; infinite for a single replicate."""
        if len(self.error) == 1:
            return np.full(self.error.shape[1], np.inf)
        return self.error.std(axis=0, ddof=1) / np.sqrt(len(self.error))

    @property
    def covers(self) -> np.ndarray:
        """Whether each fit's 95% interval holds γ."""
        return abs(self.error) <= NORMAL_QUANTILE * self.posterior_sd

    @property
    def coverage(self) -> Floats:
        """The share of 95% intervals that hold γ, at each penalty."""
        return self.covers.mean(axis=0)

    def _rows(self) -> list[dict[str, float]]:
        columns = zip(self.bias, self.bias_se, self.posterior_sd.mean(axis=0), strict=True)
        return [
            {"lam index": index, "bias": bias, "bias_se": se, "mean posterior_sd": sd}
            for index, (bias, se, sd) in enumerate(columns)
        ]

    def __repr__(self) -> str:
        return f"<Replicates of shape {self.error.shape}>"

    def _repr_html_(self) -> str:
        return as_html(self._rows(), f"{len(self.error)} replicates")


class Simulation(dict[str, Replicates]):
    """The replicates of each estimator, by name.

    An estimator that does not exist in this setting is left out, so that the others stay usable;
    asking for it raises an InputError that says why.

    Examples
    --------
    >>> import rmt
    >>> fits = rmt.simulate(rmt.MarchenkoPastur(2), n=100, lam=[0.4, 1], eta=0.4, reps=20)
    >>> sorted(fits)
    ['debiased', 'debiased_oracle', 'naive', 'oracle', 'zprior']
    """

    def __init__(self) -> None:
        super().__init__()
        self._reasons: dict[str, str] = {}

    def __missing__(self, name: str) -> Replicates:
        if name in self._reasons:
            raise InputError(self._reasons[name])
        raise KeyError(f"{shown(name)} is not one of {', '.join(VARIANTS)}")

    def _repr_html_(self) -> str:
        rows = [{"estimator": name} | row for name, fits in self.items() for row in fits._rows()]
        reps = max((len(fits.error) for fits in self.values()), default=0)
        absent = (f"No {name}: {reason}" for name, reason in self._reasons.items())
        return as_html(rows, ". ".join([f"{reps} replicates", *absent]))

    @classmethod
    def of(cls, fit: Callable[[Variant], Replicates]) -> "Simulation":
        """The replicates of every estimator that exists.

        Parameters
        ----------
        fit : callable
            Gives one estimator's `Replicates`, or raises `InputError` with the reason.

        Returns
        -------
        Simulation

        Examples
        --------
        >>> import rmt
        >>> found = rmt.simulate(rmt.MarchenkoPastur(2), n=20, lam=1, eta=1, reps=10)
        >>> again = rmt.simulation.Simulation.of(lambda variant: found[variant.name])
        >>> again["naive"] is found["naive"]
        True
        """
        simulation = cls()
        for name, variant in VARIANTS.items():
            try:
                simulation[name] = fit(variant)
            except InputError as error:
                simulation._reasons[name] = str(error)
        if not simulation:
            raise InputError(next(iter(simulation._reasons.values())))
        return simulation

    @classmethod
    def joined(cls, parts: Sequence["Simulation"]) -> "Simulation":
        """Several runs of one setting as one.

        Parameters
        ----------
        parts : list of Simulation
            With the same penalties.

        Returns
        -------
        Simulation

        Examples
        --------
        >>> import rmt
        >>> fits = rmt.simulate(rmt.MarchenkoPastur(2), n=100, lam=[0.4, 1], eta=0.4, reps=20)
        >>> fits.joined([fits, fits])["naive"].error.shape
        (40, 2)
        """

        def stacked(variant: Variant) -> Replicates:
            arrays = (vars(part[variant.name]).values() for part in parts)
            return Replicates(*map(np.vstack, zip(*arrays, strict=True)))

        return cls.of(stacked)
