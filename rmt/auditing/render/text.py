"""The report for a terminal."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from rmt._common.output import as_aligned
from rmt.auditing.render.sections import sections
from rmt.auditing.render.spelling import printable
from rmt.auditing.render.summary import Section

if TYPE_CHECKING:
    from rmt.auditing.report import Report

WIDTH = 80


def as_text(report: Report) -> str:
    return "\n\n".join(map(_section, sections(report)))


def _section(section: Section) -> str:
    blocks = [_wrapped(paragraph) for paragraph in section.paragraphs]
    if section.table:
        blocks.append(
            textwrap.indent(as_aligned(section.table, left=list(section.table[0])[:1]), "  ")
        )
    if section.items:
        blocks.append("\n".join(_wrapped(item, "- ") for item in section.items))
    heading = _wrapped(section.title)
    return f"{heading}\n{'-' * min(len(heading), WIDTH)}\n" + "\n\n".join(blocks)


def _wrapped(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
