"""The `Checker` of whole pipelines."""

import lazy_loader

RUNS_ALONE = True
# __init__.pyi lists its functions. Each is imported on first use, since importing all would slow a short run.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
