"""Turns whatever a pipeline returns into named arrays. Its source is run in the pipeline's process, on Python 3.8."""

import enum
import pickle
import re
from typing import Any, Dict, Optional

import numpy as np


def outputs_of(result: Any, given: Any, name: str = "") -> Dict[str, Any]:
    """A lone array has the empty name. What is nested, and makes no array together, has dots in its name."""
    if isinstance(result, list) and len(result) == 1:  # a batch of one
        return {key: array[None] for key, array in outputs_of(result[0], given, name).items()}
    array = as_array(result, is_nested=bool(name))
    if array is not None:
        return {name: array}
    if hasattr(result, "keys"):
        parts = [(key, result[key]) for key in list(result.keys())]
    elif isinstance(result, (tuple, list)):
        parts = list(enumerate(result))
    elif getattr(result, "__dict__", None) and not (callable(result) or isinstance(result, enum.Enum)):
        parts = list(vars(result).items())
    else:  # It is compared as text, without what differs in every call.
        text = re.sub(" at 0x[0-9a-fA-F]+", "", repr(result.tolist() if isinstance(result, np.ndarray) else result))
        return {name: np.array(text.replace(repr(given)[1:-1], "INPUT") if isinstance(given, str) else text)}
    found = {}
    for key, part in parts:
        found.update(outputs_of(part, given, f"{name}.{key}" if name else str(key)))
    return found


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
    if name is None and not any(array.ndim and array.dtype.kind != "U" for array in found.values()):
        raise TypeError("it returns no array")
    return found


def packed(outputs: Dict[str, Any]) -> Any:
    """As one array of bytes, which is what a call may answer with."""
    dtypes = [array.dtype.name if array.dtype.kind == "V" else array.dtype.str for array in outputs.values()]
    arrays = {name: (dtypes[n], array.shape, array.tobytes()) for n, (name, array) in enumerate(outputs.items())}
    return np.frombuffer(pickle.dumps(arrays, 4), np.uint8)
