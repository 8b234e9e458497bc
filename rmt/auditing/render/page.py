"""The report as one HTML page that loads nothing and runs nothing."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from rmt._common.plotting import render
from rmt._common.provenance import MAKER
from rmt.auditing.render.markup import escaped, section_body
from rmt.auditing.render.plots import plots
from rmt.auditing.render.sections import sections
from rmt.auditing.render.summary import Section, headline, title

if TYPE_CHECKING:
    from rmt.auditing.report import Report

_STYLE = """
body { font: 1rem/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; line-height: 1.25; margin-bottom: .5rem }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; break-after: avoid }
.verdict p { background: #eef6fb; border-left: 4px solid #0072b2; padding: .75rem 1rem }
.conditional .verdict p { background: #fdf5e6; border-color: #e69f00 }
.none .verdict p { background: #fbefe6; border-color: #d55e00 }
.estimates tr:nth-child(2) { font-weight: 600 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .75rem; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
th { vertical-align: bottom }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.plots { display: flex; flex-wrap: wrap; gap: 1rem; margin-top: 1rem; align-items: start }
img { width: 25.5rem; max-width: 100% }
ul { padding-left: 1.25rem }
li + li { margin-top: .4rem }
.specification li { margin-top: 0 }
@media (max-width: 36rem) {
  table { font-size: .8rem }
  th, td { padding: .25rem .3rem }
  td { white-space: normal; overflow-wrap: normal }
}
"""


def page(report: Report) -> str:
    heading = escaped(f"{headline(report)}. {title(report)}")
    body = "\n".join(_section(report, section) for section in sections(report, in_full=True))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="{MAKER}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading}</title>
<style>{_STYLE}</style>
</head>
<body>
<main class="{report.verdict}">
{body}
</main>
</body>
</html>
"""


def _section(report: Report, section: Section) -> str:
    tag = "h1" if section.topic == "verdict" else "h2"
    parts = [f"<{tag}>{escaped(section.title)}</{tag}>", section_body(section)]
    if images := [_image(*plot) for plot in plots(report, section.topic).items()]:
        parts += ['<div class="plots">', *images, "</div>"]
    return "\n".join([f'<section class="{section.topic}">', *parts, "</section>"])


def _image(description: str, draw: Callable[[], Figure]) -> str:
    # As an image, each SVG keeps its ids and styles to itself.
    encoded = base64.b64encode(render(draw, [".svg"])[0]).decode()
    return f'<img alt="{escaped(description)}" src="data:image/svg+xml;base64,{encoded}">'
