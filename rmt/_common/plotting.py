"""One look for every figure, and the same bytes on every run."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from rmt._common.checks import one_of
from rmt._common.processes import has_other_threads, run_apart
from rmt._common.provenance import MAKER

# A density past this many times the tallest bar is cut off, as at a hard edge.
HEADROOM = 1.3

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "axes.axisbelow": True,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    # Journals refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "rmtcalc",
}
_METADATA: dict[str, dict[str, str | None]] = {
    ".png": {"Software": MAKER},
    ".pdf": {"Creator": MAKER, "CreationDate": None},
    ".svg": {"Creator": MAKER, "Date": None},
}
_style_lock = Lock()


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has started its backend."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def render(draw: Callable[[], Figure], suffixes: Sequence[str]) -> list[bytes]:
    """Call `draw` under the project's style, and give one image for each file suffix."""
    suffixes = [one_of("a plot's suffix", suffix.lower(), _METADATA) for suffix in suffixes]
    styled = partial(_styled, draw, suffixes)
    # The style is set for the whole process.
    return run_apart(styled, styled) if has_other_threads() else styled()


def _styled(draw: Callable[[], Figure], suffixes: Sequence[str]) -> list[bytes]:
    images = []
    with _style_lock, matplotlib.style.context(["default", _STYLE]):
        figure = draw()
        for suffix in suffixes:
            image = io.BytesIO()
            figure.savefig(image, format=suffix[1:], metadata=_METADATA[suffix])
            images.append(image.getvalue())
            # The first image has fixed the layout, which is half of the time of each.
            figure.set_layout_engine("none")
    return images
