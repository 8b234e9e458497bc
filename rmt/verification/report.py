"""From comparisons of any kind to verdicts, with one false-alarm rate for them all."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from scipy.special import stdtrit

from rmt._common.output import Table, as_html, as_markdown

AGREES, DIFFERS, INFORMATION = VERDICTS = ("agrees", "differs", "information")


@dataclass(frozen=True)
class Comparison:
    """A formula's value beside an independent one.

    `allowance` bounds the error of `simulated` that is not random. An exact identity has an
    allowance and no standard error. A comparison that is not `judged` cannot fail.
    """

    formula: str
    setting: str
    theory: float
    simulated: float
    standard_error: float = 0.0
    degrees_of_freedom: float = math.inf
    allowance: float = 0.0
    judged: bool = True


# A check takes a seed and runs.
Check = Callable[[int], list[Comparison]]
# A check takes its formula as an argument, so that a wrong one can be planted.
Formula = Callable[..., Any]


@dataclass(frozen=True)
class Row:
    """A verdict: the formula agrees if it is within `tolerance` of the simulated value."""

    formula: str
    setting: str
    theory: float
    simulated: float
    standard_error: float
    tolerance: float | None
    verdict: str


@dataclass(frozen=True)
class Report:
    """`false_alarm_rate` bounds the chance that any row differs though every formula is right."""

    rows: tuple[Row, ...] = field(repr=False)
    false_alarm_rate: float

    @property
    def passed(self) -> bool:
        return all(row.verdict != DIFFERS for row in self.rows)

    def table(self) -> Table:
        return [asdict(row) for row in self.rows]

    def tally(self) -> Table:
        """The number of each verdict, by formula."""
        counts = Counter((row.formula, row.verdict) for row in self.rows)
        return [
            {"formula": formula} | {verdict: counts[formula, verdict] for verdict in VERDICTS}
            for formula in dict.fromkeys(row.formula for row in self.rows)
        ]

    def summary(self) -> str:
        counts = Counter(row.verdict for row in self.rows)
        return (
            f"{'Passed' if self.passed else 'FAILED'}: {counts[AGREES]} of "
            f"{counts[AGREES] + counts[DIFFERS]} comparisons agree. The chance of a false alarm "
            f"anywhere among them is at most {self.false_alarm_rate:g}."
        )

    def markdown(self) -> str:
        return (
            f"# Formulas against simulation\n\n{self.summary()}\n\n{as_markdown(self.tally())}\n"
            "Written by `rmtcalc verify`. A formula agrees if it is within the tolerance of the "
            "simulated value. Rows marked as information show how far a sample of the stated size "
            "is from the formula, and are not judged. An identity is checked by exact algebra: its "
            "row counts the terms left when one side is taken from the other.\n\n"
            f"{as_markdown(self.table())}"
        )

    def _repr_html_(self) -> str:
        rows = as_html(self.table(), "Every comparison")
        details = f"<details><summary>Rows</summary>{rows}</details>"
        return as_html(self.tally(), self.summary()) + details


def judge(comparisons: Sequence[Comparison], false_alarm_rate: float) -> Report:
    """Two-sided t tests with Bonferroni's correction, which holds however the rows correlate."""
    random_tests = sum(item.judged and item.standard_error > 0 for item in comparisons)
    tail = false_alarm_rate / (2 * max(random_tests, 1))
    return Report(tuple(_verdict(item, tail) for item in comparisons), false_alarm_rate)


def _verdict(item: Comparison, tail: float) -> Row:
    measured = (item.formula, item.setting, item.theory, item.simulated, item.standard_error)
    if not item.judged:
        return Row(*measured, None, INFORMATION)
    critical_value = -float(stdtrit(item.degrees_of_freedom, tail))
    tolerance = critical_value * item.standard_error + item.allowance
    # Written so that a NaN or an infinity anywhere differs.
    agrees = abs(item.theory - item.simulated) <= tolerance < math.inf
    return Row(*measured, tolerance, AGREES if agrees else DIFFERS)
