"""The options that name files to write, and the one way in which commands write them.

An input is never replaced, and a file that rmtcalc did not write only with --force. That is checked
before the work and again before the write. A new kind of file needs a mark in `provenance`.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from rmt._common.output import require_writable, write_files
from rmt._common.provenance import is_own_file
from rmt.errors import InputError

Command = Callable[..., Any]
Options = Mapping[str, Any]

_INPUTS, _FORCE, _FAILURE = (f"{__name__}.{name}" for name in ("inputs", "force", "failure"))


def file_option(flag: str, help: str) -> Callable[[Command], Command]:
    """A file to write."""
    kind = click.Path(dir_okay=False, readable=False, path_type=Path)
    return _output_option(flag, lambda path, options: [path], type=kind, help=help)


def out_option(
    help: str, names: Callable[[Options], Iterable[str]], default: str | None = None
) -> Callable[[Command], Command]:
    """A folder to write to. `names` gives its files from the command's options."""
    return _output_option(
        "--out",
        lambda folder, options: [folder / name for name in names(options)],
        type=click.Path(file_okay=False, path_type=Path),
        default=default,
        help=help,
    )


def _output_option(
    flag: str, paths: Callable[[Path, Options], list[Path]], **settings: Any
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def checked(**options: Any) -> Any:
            context = click.get_current_context()
            if (target := context.params[flag.removeprefix("--")]) is None:
                return command(**options)
            for parameter in context.command.params:
                value = context.params.get(str(parameter.name))
                if isinstance(parameter, click.Argument) and isinstance(value, Path):
                    note_input(value)
            _require_replaceable(paths(target, context.params))
            result = command(**options)
            raise_failed_write()
            return result

        if not any(each.name == "force" for each in getattr(command, "__click_params__", ())):
            _force_option(checked)
        return click.option(flag, **settings)(checked)

    return decorate


_force_option = click.option(
    "--force",
    is_flag=True,
    expose_value=False,
    callback=lambda context, option, value: context.meta.update({_FORCE: value}),
    help="Replace a file that rmtcalc did not write, unless it is an input.",
)


def note_input(path: str | Path) -> None:
    click.get_current_context().meta.setdefault(_INPUTS, []).append(Path(path))


def _require_replaceable(paths: Iterable[Path]) -> None:
    meta = click.get_current_context().meta
    inputs = [source for source in meta.get(_INPUTS, ()) if source.exists()]
    files = []
    for path in paths:
        if ".." in path.parts and not path.exists():
            # new/../data.csv is the data, once the folder new has been made.
            path = Path(os.path.realpath(path))
        if not path.exists():
            require_writable(path.parent)
        elif path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        elif path.is_file():
            files.append(path)
    for path in files:
        if any(map(path.samefile, inputs)):
            raise InputError(f"writing {path} would overwrite the data that this command reads")
    for path in files:
        if not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        require_writable(path.resolve().parent)
        if not (meta.get(_FORCE) or path.stat().st_size == 0 or is_own_file(path)):
            raise InputError(
                f"{path} exists, and is not marked as written by rmtcalc; "
                "write elsewhere, or pass --force to replace it"
            )


def write_outputs(contents: Mapping[Path, bytes]) -> bool:
    """Whether the files were written. If not, the command prints its result before it fails."""
    try:
        _require_replaceable(contents)
        write_files(contents)
    except InputError as error:
        click.get_current_context().meta[_FAILURE] = error
        return False
    return True


def raise_failed_write() -> None:
    if error := click.get_current_context().meta.get(_FAILURE):
        raise error


def save_plot(draw: Callable[[], Any], path: Path) -> None:
    from rmt._common.plotting import render

    write_outputs({path: render(draw, [path.suffix])[0]})
