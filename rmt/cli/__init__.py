"""The `rmtcalc` program: finds the subcommand, and turns each failure into one line."""

from collections.abc import Sequence
from importlib import import_module

import click

from rmt.errors import RmtError

# Each is a module of this package that defines `command`.
COMMANDS = ("aipw", "audit", "bias", "figures", "formula", "law", "prior", "reproduce", "verify")

CHECK_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


class LazyGroup(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rmt.cli.{cmd_name}").command if cmd_name in COMMANDS else None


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
    click.echo(f"rmtcalc: {' '.join(message.split())}", err=True)
    return exit_code
