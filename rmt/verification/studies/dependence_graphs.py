"""The edges of Linero's Figure 3, read off the three factorisations of his Section 3."""

from rmt._common.output import Table

# f_φ(A | X) f_β(Y | A, X)
LIKELIHOOD = [("X", "A"), ("φ", "A"), ("X", "Y"), ("A", "Y"), ("β", "Y")]
# What the prior of β is conditioned on.
PRIORS = {"a": [], "b": ["φ"], "c": ["A", "X"]}


def dependence_edges() -> Table:
    return [
        {"panel": panel, "parent": parent, "child": child, "part": part}
        for panel, parents in PRIORS.items()
        for part, edges in (("likelihood", LIKELIHOOD), ("prior", [(one, "β") for one in parents]))
        for parent, child in edges
    ]
