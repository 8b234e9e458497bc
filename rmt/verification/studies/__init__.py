"""The paper's studies: its tables, which `reproduce` runs, and the numbers behind its figures."""

from rmt.verification.studies.reproduction import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]
