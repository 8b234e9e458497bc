"""The report for a terminal."""

import textwrap

from rmt._common.output import Table
from rmt.auditing.render.sections import Section, printable, sections, shape, title
from rmt.auditing.report import Report

WIDTH = 80


def as_text(report: Report) -> str:
    heading = f"{_wrapped(title(report))}\n{shape(report)}"
    return "\n\n".join([heading, *map(_section, sections(report))])


def _section(section: Section) -> str:
    blocks = [_wrapped(paragraph) for paragraph in section.paragraphs]
    if section.table:
        blocks.append(_aligned(section.table))
    if section.items:
        blocks.append("\n".join(_wrapped(item, "- ") for item in section.items))
    return f"{section.title}\n{'-' * len(section.title)}\n" + "\n\n".join(blocks)


def _wrapped(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _aligned(table: Table) -> str:
    lines = [list(table[0]), *(list(row.values()) for row in table)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )
