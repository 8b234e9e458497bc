"""A function from the user's own file or from the gallery, and its errors as one line."""

import linecache
import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from rmt import experiments
from rmt._common.checks import shown
from rmt.cli.writing import note_input
from rmt.errors import InputError, RmtError
from rmt.theory.tracing.recorder import line_of


@contextmanager
def named_function(name: str) -> Iterator[Callable[..., Any]]:
    """`name` is FILE.py:FUNCTION, or a gallery's. What the block prints goes to standard error."""
    if name in experiments.SIZES:
        function = getattr(experiments, name)
        with _running(function.__code__.co_filename):
            yield function
        return
    file, _, inside = name.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(
            f"give FILE.py:FUNCTION or one of {', '.join(experiments.SIZES)}, not {shown(name)}"
        )
    if not Path(file).is_file():
        raise InputError(f"there is no file {file}")
    note_input(file)
    linecache.checkcache(file)
    # As under `python FILE.py`, the file may import its neighbours.
    folder = str(Path(file).resolve().parent)
    sys.path.insert(0, folder)
    try:
        with _running(file):
            function = runpy.run_path(file).get(inside)
            if not callable(function):
                raise InputError(f"{file} defines no function {shown(inside)}")
            yield function
    finally:
        sys.path.remove(folder)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Workers inherit the descriptor, and not `sys.stdout`."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def _running(file: str) -> Iterator[None]:
    try:
        with _printing_to_stderr():
            yield
    except (RmtError, click.ClickException, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [line_of(file, frame.lineno) for frame in frames if frame.filename == file]
        cause: object = error
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places, cause = [line_of(error.filename, error.lineno)], error.msg
        place = places[-1] if places else f"{Path(file).name}: "
        raise InputError(f"{place}{type(error).__name__}: {str(cause)[:400]}") from None
