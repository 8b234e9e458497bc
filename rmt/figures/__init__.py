"""Drawing: tables of numbers in, images out."""

import lazy_loader

# __init__.pyi lists the names. Each loads on first use, since matplotlib is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
