"""The sizes that a sweep runs and the images that it runs them on."""

from resizecheck.cases.case import Case, Size

__all__ = ["Case", "Size"]
