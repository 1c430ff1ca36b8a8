"""Holds image resize libraries to an exact reference and names the cause of every mismatch."""

import lazy_loader

# __init__.pyi lists what is exported. Each name is imported on first use, so that importing the package is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
