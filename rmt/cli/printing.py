"""Results on standard output, progress on standard error."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import click

from rmt._common.output import Table, as_aligned, as_csv, as_json, readable
from rmt.cli.console import legible

Step = TypeVar("Step")

MAX_TABLE_ROWS = 5000


def show(table: Table, style: str, footer: str = "", **summary: Any) -> None:
    """Print a table. People get `footer` under it, and JSON gets `summary` beside its rows."""
    if style == "json":
        _emit(as_json({**summary, "rows": table}))
    elif style == "csv":
        _emit(as_csv(table))
    elif len(table) > MAX_TABLE_ROWS:
        raise click.UsageError(f"for more than {MAX_TABLE_ROWS:,} rows, pass --format csv or json")
    else:
        # Spelling out a letter widens its cell, so it comes before the alignment.
        spelled = partial(legible, stream=sys.stdout)
        words = [spelled(name) for name, cell in table[0].items() if isinstance(cell, str)]
        cells = [{spelled(k): spelled(readable(v)) for k, v in row.items()} for row in table]
        show_text(as_aligned(cells, left=words) + (f"\n\n{footer}" if footer else ""))


def show_text(text: str) -> None:
    """For people, in the encoding of standard output."""
    _emit(f"{legible(text, sys.stdout)}\n", sys.stdout.encoding or "utf-8")


def show_source(text: str) -> None:
    """For programs, in UTF-8."""
    _emit(f"{text}\n")


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], object]]:
    """A function of (done, total), which draws on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def with_progress(steps: Sequence[Step]) -> Iterator[Step]:
    with progress_bar() as progress:
        for done, step in enumerate(steps):
            progress(done, len(steps))
            yield step


def _emit(text: str, encoding: str = "utf-8") -> None:
    try:
        click.echo(text.encode(encoding, "surrogateescape"), nl=False)
    except OSError as error:
        # Python flushes once more at exit, so give that a sink.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has closed its pipe has all it wants.
        if not isinstance(error, BrokenPipeError):
            raise
