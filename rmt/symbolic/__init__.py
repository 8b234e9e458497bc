"""Exact formulas, their series, and the identities between them."""

from rmt.symbolic.asymptotics import bias_series, regimes
from rmt.symbolic.closed_forms import bias_formula, law_formula, psi_formula
from rmt.symbolic.identities import check_identities
from rmt.symbolic.statement import Expansion, Formula

__all__ = [
    "Expansion",
    "Formula",
    "bias_formula",
    "bias_series",
    "check_identities",
    "law_formula",
    "psi_formula",
    "regimes",
]
