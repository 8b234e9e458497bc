"""The `rmtcalc` program: finds the subcommand, and turns each failure into one line."""

import re
import sys
from collections.abc import Sequence

import click

from rmt.cli.console import legible
from rmt.errors import RmtError

# Each is a module of `commands`. The list in --help loads none of them.
COMMANDS = {
    "aipw": "The variance of cross-fit AIPW with many covariates.",
    "audit": "The bias of an effect in your own table, and what to report.",
    "bias": "The naive and Z-prior bias across penalties.",
    "figures": "Draw the paper's figures.",
    "formula": "An exact formula as text, LaTeX or Python.",
    "law": "A spectral law: edges, density, moments, transform, spikes.",
    "limit": "The limit of your own estimator, written in numpy.",
    "prior": "The selection bias that a prior implies.",
    "reproduce": "Rerun a published study.",
    "spectrum": "The factors, noise and covariance of your own table.",
    "verify": "Check the formulas against simulation.",
}

# A command returns 1 itself if a check fails.
BAD_INPUT = 2
INTERRUPTED = 130

# Messages quote what was typed, however long.
_LONG_WORD = re.compile(r"^(.{120}).{4,}(.{120})$")


def _load(name: str) -> click.Command | None:
    match name:
        case "aipw":
            from rmt.cli.commands.aipw import command
        case "audit":
            from rmt.cli.commands.audit import command
        case "bias":
            from rmt.cli.commands.bias import command
        case "figures":
            from rmt.cli.commands.figures import command
        case "formula":
            from rmt.cli.commands.formula import command
        case "law":
            from rmt.cli.commands.law import command
        case "limit":
            from rmt.cli.commands.limit import command
        case "prior":
            from rmt.cli.commands.prior import command
        case "reproduce":
            from rmt.cli.commands.reproduce import command
        case "spectrum":
            from rmt.cli.commands.spectrum import command
        case "verify":
            from rmt.cli.commands.verify import command
        case _:
            return None
    return command


class _LegibleHelp(click.HelpFormatter):
    def getvalue(self) -> str:
        return legible(super().getvalue(), sys.stdout)


class _Context(click.Context):
    formatter_class = _LegibleHelp


class LazyGroup(click.Group):
    """Imports only the subcommand that runs."""

    context_class = _Context

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := _load(cmd_name):
            command.context_class = _Context
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="rmtcalc")
@click.pass_context
def program(ctx: click.Context) -> None:
    """A random-matrix calculator for the bias of ridge-adjusted treatment effects."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the program and return its exit code."""
    try:
        return program.main(arguments, prog_name="rmtcalc", standalone_mode=False) or 0
    except click.Abort:
        return _fail("interrupted", INTERRUPTED)
    except click.ClickException as error:
        return _fail(error.format_message(), BAD_INPUT)
    except (RmtError, OSError) as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("not enough memory for a problem of this size", BAD_INPUT)


def _fail(message: str, exit_code: int) -> int:
    line = " ".join(_LONG_WORD.sub(r"\1...\2", word) for word in message.split())
    click.echo(f"rmtcalc: {legible(line, sys.stderr)}", err=True)
    return exit_code
