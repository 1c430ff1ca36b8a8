"""The dtypes that images can have, by name. NumPy knows bfloat16 only through the ml_dtypes package."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from resizecheck.base.errors import UsageError, choose
from resizecheck.convention import FloatType

INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "int64")
FLOATS: tuple[FloatType, ...] = ("float16", "bfloat16", "float32", "float64")
DTYPES = (*INTEGERS, "bool", *FLOATS)
DEFAULT_DTYPES = ("uint8", "float32")

ValueRange = tuple[float, float]


def is_available(dtype: str) -> bool:
    return dtype != "bfloat16" or find_spec("ml_dtypes") is not None


def choose_dtype(word: str) -> str:
    name = choose(word, DTYPES, "dtype")
    if not is_available(name):
        raise UsageError("NumPy has no bfloat16 of its own. Add it with: pip install ml_dtypes")
    return name


@cache
def numpy_dtype(name: str) -> "np.dtype[np.generic]":
    if name == "bfloat16":
        import_module("ml_dtypes")  # which registers the name
    return np.dtype(name)


@cache
def dtype_name(dtype: "np.dtype[np.generic]") -> str:
    """`dtype.name`, cached, since NumPy works it out anew each time."""
    return dtype.name


@cache
def integer_limits(dtype: str) -> ValueRange | None:
    """The least and the greatest value, or None for a float type."""
    if "float" in dtype:
        return None
    return (0.0, 1.0) if dtype == "bool" else (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max))


@cache
def unit_roundoff(dtype: str) -> float:
    return 2.0**-8 if dtype == "bfloat16" else float(np.finfo(dtype).eps) / 2
