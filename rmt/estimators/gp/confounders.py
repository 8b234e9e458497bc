"""A few terms, linear or not, that the treatment or the outcome depends on strongly."""

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.scaling import standardised
from rmt.estimators.terms import forward_selection, nonlinear_terms


def confounding_terms(Z: Floats, treatment: Floats, outcome: Floats) -> Floats:
    """Double selection from the columns of Z, their products and their hinges.

    A confounder may barely show in a binary treatment and yet be plain in the outcome.
    """
    if not Z.size:
        return Z
    a, y = standardised(np.column_stack([treatment, outcome])).columns.T
    terms = standardised(np.column_stack([Z, nonlinear_terms(Z)])).columns
    chosen = forward_selection(terms, y, [a])[0] + forward_selection(terms, a, [])[0]
    return terms[:, sorted(set(chosen))]
