"""Tables as text, and files that appear whole or not at all."""

import csv
import html
import io
import json
import math
import os
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rmt.errors import InputError

# One mapping a row, all with the same keys. None is an empty cell.
Table = Sequence[Mapping[str, Any]]


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A table of Python's own numbers, from named arrays of one length."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def readable(value: Any) -> str:
    """A cell as people read it: floats to six significant digits."""
    if value is None:
        return ""
    return f"{value + 0.0:.6g}" if isinstance(value, float) else str(value)


def as_aligned(table: Table, left: Collection[str]) -> str:
    """Columns for a terminal, flush right but for those named in `left`."""
    columns = []
    for name in table[0]:
        cells = [name, *(readable(row[name]) for row in table)]
        justify, width = str.ljust if name in left else str.rjust, max(map(len, cells))
        columns.append([justify(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(table[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def inert(cell: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def as_markdown(table: Table) -> str:
    lines = [list(table[0]), ["---"] * len(table[0])]
    lines += [[readable(cell).replace("|", r"\|") for cell in row.values()] for row in table]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_html(table: Table, caption: str) -> str:
    def row(tag: str, cells: Iterable[Any]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(readable(c))}</{tag}>' for c in cells)}</tr>"

    rows = [row("th", line) for line in table[:1]] + [row("td", line.values()) for line in table]
    return f"<table><caption>{html.escape(caption)}</caption>{''.join(rows)}</table>"


def as_json(document: Any) -> str:
    return json.dumps(_quote_infinities(document), indent=2, allow_nan=False) + "\n"


def _quote_infinities(value: Any) -> Any:
    """JSON has no infinity. Python's `float` and JavaScript's `Number` both read "Infinity"."""
    if isinstance(value, Mapping):
        return {key: _quote_infinities(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_quote_infinities(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value


def require_writable(folder: Path) -> Path:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write to {folder}: {nearest} is not a writable folder")
    return folder


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file under a temporary name, and rename them only once all are written.

    A link is followed, and a file keeps its mode. A device or a pipe is written to directly.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise InputError(f"cannot write {path}: it is a folder")
            if path.exists() and not path.is_file():
                path.write_bytes(content)
                continue
            draft = Path(os.path.realpath(path)).with_name(f".rmtcalc-{os.urandom(8).hex()}.part")
            with draft.open("xb") as file:
                drafts[path] = draft
                _copy_access(path, draft)
                file.write(content)
        for path, draft in drafts.items():
            draft.replace(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _copy_access(path: Path, draft: Path) -> None:
    try:
        old = path.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member may keep its group.
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    draft.chmod(stat.S_IMODE(old.st_mode))
