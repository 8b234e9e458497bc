"""Exact formulas, their series, and the identities between them."""

from rmt.symbolic.asymptotics import bias_series, regimes
from rmt.symbolic.closed_forms import (
    bias_formula,
    law_formula,
    psi_formula,
    risk_formula,
    sd_formula,
    transform_formula,
)
from rmt.symbolic.identities import check_identities
from rmt.symbolic.named_terms import Family, NamedLaw
from rmt.symbolic.statement import Expansion, Formula

__all__ = [
    "Expansion",
    "Family",
    "Formula",
    "NamedLaw",
    "bias_formula",
    "bias_series",
    "check_identities",
    "law_formula",
    "psi_formula",
    "regimes",
    "risk_formula",
    "sd_formula",
    "transform_formula",
]
