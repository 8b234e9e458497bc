"""`rmtcalc verify`."""

from pathlib import Path
from typing import Any

import click

from rmt._common.output import as_csv
from rmt.cli.law_options import law_options
from rmt.cli.numbers import number, numbers
from rmt.cli.options import (
    flags,
    format_option,
    given,
    lam_treatment_option,
    omega_option,
    seed_option,
    worker_options,
)
from rmt.cli.printing import progress_bar, show
from rmt.cli.writing import out_option, write_outputs
from rmt.theory import GramLaw
from rmt.verification import verify


@click.command("verify")
@law_options(required=False, any_matrix=True)
@click.option("--lam", type=numbers, help="Penalties λ; 0.1,1,5 unless given.")
@click.option("--eta", type=number, help="η = ratio/τ², for signal strength τ²; 1 unless given.")
@omega_option
@lam_treatment_option
@click.option("--reps", type=int, help="Replicates at each size; 200 unless given.")
@click.option(
    "--max-reps",
    type=int,
    help="The most replicates for a check that could not see 5%; 16 × reps, up to 3200.",
)
@seed_option
@worker_options
@out_option(
    "Write report.md and report.csv to this folder, and print only a summary table.",
    lambda options: ["report.md", "report.csv"],
)
@format_option
def command(out: Path | None, style: str, **options: Any) -> int:
    """Check the formulas against simulated ridge fits and sampled matrices.

    Without a law, this runs the standard grid. It exits with 1 if any formula differs, or if
    every row is inconclusive.
    """
    options = given(options)
    regression = [name for name in ("lam", "eta", "omega", "lam_treatment") if name in options]
    if regression and "law" in options and not isinstance(options["law"], GramLaw):
        raise click.UsageError(f"{flags(regression)} applies only to a law of covariates")
    with progress_bar() as progress:
        report = verify(**options, progress=progress)
    table, footer = report.table(), report.summary()
    if out is not None:
        texts = {out / "report.md": report.markdown(), out / "report.csv": as_csv(table)}
        is_written = write_outputs({path: text.encode() for path, text in texts.items()})
        if is_written and style == "table":
            table, footer = report.tally(), f"{footer}\nEvery row is in {out / 'report.md'}."
    show(
        table,
        style,
        footer,
        passed=report.passed,
        conclusive=report.conclusive,
        false_alarm_rate=report.false_alarm_rate,
    )
    return 0 if report.passed else 1
