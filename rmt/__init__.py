"""A random-matrix calculator for the bias of ridge-adjusted treatment effects."""

import lazy_loader

# __init__.pyi lists the names. Each loads on first use, so `import rmt` costs almost nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
