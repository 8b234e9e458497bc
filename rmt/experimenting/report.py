"""The verdicts on an experiment, with what is needed to draw them."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

from rmt.experimenting.curves import Curves, Spectra
from rmt.verification.report import AGREES, INCONCLUSIVE, Comparison, Report, Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# The rows that judge how a result fluctuates, and not where.
SD, VARIANCE, COVERAGE = "√n·sd", "n·variance", "normal law's 95%"


def is_of_limit(row: Row | Comparison) -> bool:
    return not row.formula.endswith((SD, VARIANCE, COVERAGE))


@dataclass(frozen=True)
class ExperimentReport(Report):
    """A `Report` from `Experiment.verify`.

    Attributes
    ----------
    notes : tuple of str
        What was left unchecked, and why.

    Examples
    --------
    >>> import rmt
    >>> def mean_square(xp, rng, N):
    ...     return xp.mean(rng.standard_normal(N) ** 2)
    >>> rmt.Experiment(mean_square, {"N": 1}).verify().passed
    True
    """

    notes: tuple[str, ...]
    _subject: Curves | Spectra = field(repr=False, compare=False)

    @property
    def passed(self) -> bool:
        """No row differs, and a row of the limit, the formula or the law agrees."""
        return super().passed and any(r.verdict == AGREES for r in filter(is_of_limit, self.rows))

    def summary(self) -> str:
        blunt = [row for row in self.rows if row.verdict == INCONCLUSIVE and row.detectable_error]
        worst = {row.formula: row for row in sorted(blunt, key=attrgetter("detectable_error"))}
        seen = ", ".join(f"{name} {row.detectable_error:.1%}" for name, row in worst.items())
        advice = f"Errors that could hide: {seen}; a larger n or more reps would see smaller ones."
        return " ".join([super().summary(), *[advice] * bool(seen), *self.notes])

    def plot(self, title: str = "") -> "Figure":
        """The limit's curve with its simulated points, or a law's density over a histogram.

        A point's bar is its tolerance: the formula differs where the curve misses the bar.

        Parameters
        ----------
        title : str
            Shown above the plot.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import rmt
        >>> def mean_square(xp, rng, N, sd):
        ...     return xp.mean(rng.normal(0, sd, N) ** 2)
        >>> report = rmt.Experiment(mean_square, {"N": 1}, sd=[1, 2, 3]).verify(reps=200)
        >>> report.plot().axes[0].get_xlabel()
        'sd'
        """
        from rmt.experimenting.plots import draw_curves, draw_spectra

        if isinstance(self._subject, Spectra):
            return draw_spectra(self._subject, title)
        return draw_curves(self._subject, self.rows, title)
