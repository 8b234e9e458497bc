"""Spectral laws and the formulas built on them: no randomness but `rvs`, and no I/O."""

import lazy_loader

# __init__.pyi lists the names. Each loads on first use, so one formula pays for no other.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
