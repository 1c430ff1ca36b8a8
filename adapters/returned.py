"""Turns whatever a pipeline returns into named arrays. Its source is run in the pipeline's process, on Python 3.8."""

import enum
import os
import pickle
import re
from typing import Any, Dict, List, Optional, Tuple

import numpy as np


def outputs_of(result: Any, given: Any, name: str = "") -> Dict[str, Any]:
    """A lone array has the empty name. What is nested, and makes no array together, has dots in its name."""
    if isinstance(result, list) and len(result) == 1:  # a batch of one
        return {
            key: array if array is None else array[None] for key, array in outputs_of(result[0], given, name).items()
        }
    array = as_array(result, is_nested=bool(name))
    if array is not None:
        return {name: array}
    found: Dict[str, Any] = {}
    for key, part in parts_of(result):
        for inner, array in outputs_of(part, given, f"{name}.{key}" if name else str(key)).items():
            while inner in found:  # as the keys 1 and "1" would be
                inner += "'"
            found[inner] = array
    return found or {name: as_text(result, given)}


def parts_of(result: Any) -> List[Tuple[Any, Any]]:
    """The items of a mapping or a sequence, or the attributes of an object."""
    if hasattr(result, "keys"):
        return [(key, result[key]) for key in list(result.keys())]
    if isinstance(result, (tuple, list, np.ndarray)):
        return list(enumerate(result)) if getattr(result, "ndim", 1) else []
    if callable(result) or isinstance(result, (enum.Enum, os.PathLike)):
        return []
    slots = [slot for kind in type(result).__mro__ for slot in vars(kind).get("__slots__", ())]
    names = dict.fromkeys([*getattr(result, "__dict__", ()), *slots])
    return [(name, getattr(result, name)) for name in names if hasattr(result, name) and not name.startswith("__")]


def as_text(result: Any, given: Any) -> Optional[Any]:
    """None if its text does not show what it holds. The path of the input differs in each call, and is left out."""
    text = repr(result.item() if isinstance(result, (np.ndarray, np.generic)) and result.size == 1 else result)
    if not isinstance(result, str) and re.search(" at 0x[0-9a-fA-F]+", text):
        return None
    return np.array(text.replace(repr(given)[1:-1], "INPUT") if isinstance(given, str) else text)


def as_array(result: Any, *, is_nested: bool) -> Optional[Any]:
    """None unless it is one array of numbers. Of the lists that a pipeline returns, only one of numbers is."""
    is_of_numbers = isinstance(result, list) and all(isinstance(each, (int, float, list)) for each in result)
    if hasattr(result, "keys") or (isinstance(result, (tuple, list)) and not (is_nested or is_of_numbers)):
        return None
    if hasattr(result, "detach"):
        result = result.detach().cpu()
        if str(result.dtype) == "torch.bfloat16":
            import ml_dtypes

            return result.float().numpy().astype(ml_dtypes.bfloat16)
    try:
        array = np.asarray(result)
    except (ValueError, TypeError, RuntimeError):  # its items have several shapes, or are tensors that NumPy refuses
        return None
    return array if array.dtype.kind in "biuf" or array.dtype.name == "bfloat16" else None


def chosen(outputs: Dict[str, Any], name: Optional[str]) -> Dict[str, Any]:
    """The output of that name, with all that is nested in it; or without a name all of them."""
    found = {key: array for key, array in outputs.items() if name is None or f"{key}.".startswith(f"{name}.")}
    if name is not None and not found:
        raise LookupError("it has no output {}, only {}".format(name, ", ".join(outputs) or "one without a name"))
    for key in (key for key, array in found.items() if array is None and key):
        raise LookupError(f"its output {key} is an object whose content cannot be compared")
    if name is None and not any(np.ndim(array) and array.dtype.kind != "U" for array in found.values()):
        raise TypeError("it returns no array")
    return found


def packed(outputs: Dict[str, Any]) -> Any:
    """As one array of bytes, which is what a call may answer with."""
    dtypes = [array.dtype.name if array.dtype.kind == "V" else array.dtype.str for array in outputs.values()]
    arrays = {name: (dtypes[n], array.shape, array.tobytes()) for n, (name, array) in enumerate(outputs.items())}
    return np.frombuffer(pickle.dumps(arrays, 4), np.uint8)
