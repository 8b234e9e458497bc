"""From comparisons of any kind to verdicts, with one false-alarm rate for them all."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from scipy.special import stdtrit

from rmt._common.checks import one_float
from rmt._common.output import Table, as_html, as_markdown
from rmt.errors import InputError

VERDICTS = ("agrees", "differs", "inconclusive", "information")
AGREES, DIFFERS, INCONCLUSIVE, INFORMATION = VERDICTS
# A row that could not see an error of this share never agrees.
RESOLUTION = 0.05
# An error this many standard errors past the tolerance is rejected 19 times in 20.
POWER_MARGIN = 1.645
# A value under this share of its natural unit is near zero.
NEAR_ZERO = 0.1


@dataclass(frozen=True)
class Comparison:
    """A formula's value beside an independent one.

    `allowance` bounds the error of `simulated` that is not random. An exact identity has an
    allowance and no standard error. A comparison that is not `judged` cannot fail.

    An error is a share of |theory|, or of a tenth of `unit` if that is more. Give a value that
    can be near zero its natural unit: 1 for a probability, |ω| for a bias, a law's width for an
    eigenvalue.
    """

    formula: str
    setting: str
    theory: float
    simulated: float
    standard_error: float = 0.0
    degrees_of_freedom: float = math.inf
    allowance: float = 0.0
    judged: bool = True
    unit: float = 0.0

    def share(self, error: float) -> float:
        """An absolute error, relative to the value."""
        size = max(abs(self.theory), NEAR_ZERO * self.unit)
        return error / size if size else math.inf if error else 0.0


# A check takes a seed and runs.
Check = Callable[[int], list[Comparison]]
# A check takes its formula as an argument, so that a wrong one can be planted.
Formula = Callable[..., Any]


@dataclass(frozen=True)
class Row:
    """One comparison of a formula with simulation, and its verdict.

    Attributes
    ----------
    formula, setting : str
        The estimator or quantity; and the law, sample sizes and parameters.
    theory : float
        The formula's value.
    simulated, standard_error : float
        The simulated value, and its Monte Carlo error.
    tolerance : float or None
        The largest difference that does not count as differing. None where the row is not judged.
    verdict : {"agrees", "differs", "inconclusive", "information"}
        The last is not judged.
    detectable_error : float or None
        The least error in the formula that the row rejects 19 times in 20, as a share of the value
        (0.01 is 1%). Above 5%, a row that does not differ is inconclusive. None where the row is
        not judged, or no share can be stated.

    Examples
    --------
    >>> import rmt
    >>> row = rmt.verify(rmt.MarchenkoPastur(2), lam=1, eta=0.4).rows[0]
    >>> row.formula, round(row.theory, 4), row.verdict
    ('naive', 0.7795, 'agrees')
    """

    formula: str
    setting: str
    theory: float
    simulated: float
    standard_error: float
    tolerance: float | None
    verdict: str
    detectable_error: float | None = None


@dataclass(frozen=True)
class Report:
    """What `verify` found. In Jupyter it shows as a table.

    Attributes
    ----------
    rows : tuple of Row
        Every comparison.
    false_alarm_rate : float
        Bounds the chance that any row differs though every formula is right.

    Examples
    --------
    >>> from rmt.verification import Report, Row
    >>> report = Report((Row("naive", "r = 2", 0.78, 0.779, 0.001, 0.004, "agrees"),), 0.001)
    >>> report.passed, report.conclusive
    (True, True)
    """

    rows: tuple[Row, ...] = field(repr=False)
    false_alarm_rate: float

    @property
    def passed(self) -> bool:
        """No row differs, and inconclusive rows are not all that there is."""
        verdicts = {row.verdict for row in self.rows}
        return DIFFERS not in verdicts and (AGREES in verdicts or INCONCLUSIVE not in verdicts)

    @property
    def conclusive(self) -> bool:
        """No row is inconclusive."""
        return all(row.verdict != INCONCLUSIVE for row in self.rows)

    def table(self) -> Table:
        """The rows, as a list of dictionaries.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> from rmt.verification import Report, Row
        >>> report = Report((Row("naive", "r = 2", 0.78, 0.779, 0.001, 0.004, "agrees"),), 0.001)
        >>> report.table()[0]["verdict"]
        'agrees'
        """
        return [asdict(row) for row in self.rows]

    def tally(self) -> Table:
        """The number of each verdict, by formula.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> from rmt.verification import Report, Row
        >>> report = Report((Row("naive", "r = 2", 0.78, 0.779, 0.001, 0.004, "agrees"),), 0.001)
        >>> report.tally()
        [{'formula': 'naive', 'agrees': 1, 'differs': 0, 'inconclusive': 0, 'information': 0}]
        """
        counts = Counter((row.formula, row.verdict) for row in self.rows)
        return [
            {"formula": formula} | {verdict: counts[formula, verdict] for verdict in VERDICTS}
            for formula in dict.fromkeys(row.formula for row in self.rows)
        ]

    def summary(self) -> str:
        """The outcome, the counts and the false-alarm rate, in two sentences.

        Returns
        -------
        str

        Examples
        --------
        >>> from rmt.verification import Report, Row
        >>> report = Report((Row("naive", "r = 2", 0.78, 0.779, 0.001, 0.004, "agrees"),), 0.001)
        >>> report.summary().split(".")[0]
        'Passed: 1 of 1 comparisons agree'
        """
        counts = Counter(row.verdict for row in self.rows)
        outcome = "Passed" if self.passed else "FAILED" if counts[DIFFERS] else "INCONCLUSIVE"
        unseen = f", and {counts[INCONCLUSIVE]} could not see an error of {RESOLUTION:.0%}"
        return (
            f"{outcome}: {counts[AGREES]} of {len(self.rows) - counts[INFORMATION]} comparisons "
            f"agree{'' if self.conclusive else unseen}. The chance of a false alarm "
            f"anywhere among them is at most {self.false_alarm_rate:g}."
        )

    def markdown(self) -> str:
        """The summary, the tally and every row, as a Markdown page.

        Returns
        -------
        str

        Examples
        --------
        >>> from rmt.verification import Report, Row
        >>> report = Report((Row("naive", "r = 2", 0.78, 0.779, 0.001, 0.004, "agrees"),), 0.001)
        >>> report.markdown().splitlines()[0]
        '# Formulas against simulation'
        """
        return (
            f"# Formulas against simulation\n\n{self.summary()}\n\n{as_markdown(self.tally())}\n"
            "Written by `rmtcalc verify`. A formula agrees if it is within the tolerance of the "
            "simulated value, and the row could have seen an error of 5%. The detectable error is "
            "the share of the value that the row rejects 19 times in 20. "
            "Rows marked as information show how far a sample of the stated size "
            "is from the formula, and are not judged. An identity is checked by exact algebra: its "
            "row counts the terms left when one side is taken from the other.\n\n"
            f"{as_markdown(self.table())}"
        )

    def __repr__(self) -> str:
        return f"<Report: {self.summary()}>"

    def _repr_html_(self) -> str:
        rows = as_html(self.table(), "Every comparison")
        details = f"<details><summary>Rows</summary>{rows}</details>"
        return as_html(self.tally(), self.summary()) + details


def checked_rate(false_alarm_rate: Any) -> float:
    if not 0 < one_float("false_alarm_rate", false_alarm_rate) < 1:
        raise InputError(f"false_alarm_rate must be between 0 and 1, not {false_alarm_rate}")
    return float(false_alarm_rate)


def judge(
    comparisons: Sequence[Comparison], false_alarm_rate: float, resolution: float = RESOLUTION
) -> Report:
    """Two-sided t tests with Bonferroni's correction, which holds however the rows correlate.

    A row agrees only if it could have seen an error of the share `resolution`.
    """
    random_tests = sum(item.judged and item.standard_error > 0 for item in comparisons)
    tail = false_alarm_rate / (2 * max(random_tests, 1))
    return Report(tuple(_verdict(item, tail, resolution) for item in comparisons), false_alarm_rate)


def _verdict(item: Comparison, tail: float, resolution: float) -> Row:
    measured = (item.formula, item.setting, item.theory, item.simulated, item.standard_error)
    if not item.judged:
        return Row(*measured, None, INFORMATION)
    critical_value = -float(stdtrit(item.degrees_of_freedom, tail))
    tolerance = critical_value * item.standard_error + item.allowance
    # Written so that a NaN or an infinity anywhere differs.
    within = abs(item.theory - item.simulated) <= tolerance < math.inf
    detectable = item.share(tolerance + POWER_MARGIN * item.standard_error)
    verdict = DIFFERS if not within else AGREES if detectable <= resolution else INCONCLUSIVE
    return Row(*measured, tolerance, verdict, detectable if math.isfinite(detectable) else None)
