"""Formulas against simulation."""

from rmt.verification.report import Report, Row
from rmt.verification.run import verify

__all__ = ["Report", "Row", "verify"]
