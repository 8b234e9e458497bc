"""Figure 3: what the prior of β may depend on."""

from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from rmt._common.output import Table
from rmt.figures.bias_curve import COLOURS
from rmt.figures.selection import where

_TITLES = {
    "a": r"(a) Ignorable: $\pi(\beta)$",
    "b": r"(b) Dependent prior: $\pi(\beta \mid \phi)$",
    "c": r"(c) Z-prior: $\pi(\beta \mid A, X)$",
}
# No two edges cross with X inside the triangle of A, β and Y.
_PLACES = {"φ": (0, 2), "β": (2.4, 2), "A": (0, 0), "Y": (2.4, 0), "X": (1.65, 0.62)}
_PARAMETERS = {"φ": r"\phi", "β": r"\beta"}
_COLOURS = {"likelihood": "0.25", "prior": COLOURS["zprior"]}


def draw_dependence_graphs(table: Table) -> Figure:
    figure = Figure(figsize=(7.5, 2.7))
    for axes, (panel, title) in zip(figure.subplots(1, 3), _TITLES.items(), strict=True):
        axes.set(xlim=(-0.5, 2.9), ylim=(-0.3, 2.35), aspect="equal", title=title)
        axes.set_axis_off()
        nodes = {}
        for name, place in _PLACES.items():
            fill = "white" if name in _PARAMETERS else "0.88"
            nodes[name] = axes.add_patch(Circle(place, 0.22, facecolor=fill, edgecolor="0.25"))
            axes.text(*place, f"${_PARAMETERS.get(name, name)}$", ha="center", va="center", size=11)
        for edge in where(table, panel=panel):
            parent, child = edge["parent"], edge["child"]
            arrow = FancyArrowPatch(
                _PLACES[parent],
                _PLACES[child],
                patchA=nodes[parent],
                patchB=nodes[child],
                arrowstyle="-|>",
                mutation_scale=10,
                color=_COLOURS[edge["part"]],
            )
            axes.add_patch(arrow)
    for label, part in (("Likelihood", "likelihood"), (r"Prior of $\beta$", "prior")):
        axes.plot([], [], color=_COLOURS[part], label=label)
    axes.plot([], [], "o", color="0.88", markeredgecolor="0.25", ms=8, label="Observed")
    figure.legend(loc="outside lower center", ncols=3)
    return figure
