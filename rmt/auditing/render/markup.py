"""Sections as HTML, and the report as a notebook shows it."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from rmt._common.output import as_html
from rmt.auditing.render.spelling import printable
from rmt.auditing.render.summary import Section, caveats, summary

if TYPE_CHECKING:
    from rmt.auditing.report import Report


def escaped(text: str) -> str:
    return html.escape(printable(text))


def section_body(section: Section) -> str:
    parts = [f"<p>{escaped(paragraph)}</p>" for paragraph in section.paragraphs]
    if section.table:
        table = as_html(section.table, printable(section.title))
        # The heading says it already, so only screen readers get the caption.
        table = table.replace("<caption>", '<caption style="font-size: 0; padding: 0">', 1)
        parts.append(f'<div style="overflow-x: auto">{table}</div>')
    if section.items:
        parts += ["<ul>", *(f"<li>{escaped(item)}</li>" for item in section.items), "</ul>"]
    return "\n".join(parts)


def notebook(report: Report) -> str:
    """The summary, with the caveats folded. It has no plots and no style sheet."""
    parts = [f"<h4>{escaped(part.title)}</h4>\n{section_body(part)}" for part in summary(report)]
    parts += [
        f"<details><summary>{part.title}</summary>\n{section_body(part)}</details>"
        for part in caveats(report)
    ]
    # Or MathJax, in version 2 or 3, would typeset whatever lies between two dollar signs.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])
