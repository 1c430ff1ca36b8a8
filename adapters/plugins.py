"""Keeps the mistakes of an adapter from another package to that adapter, and names them."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from resizecheck.adapters.interface import Adapter, Code
from resizecheck.adapters.settings import options_of, parse_mode
from resizecheck.base.errors import UsageError, fold
from resizecheck.convention import Convention

_SCHEMES = ("py", "files", "pipeline", "hf", "timm", "onnx")
_CHECKS = ("conflict", "lacks", "refuses", "refuses_case", "integer_model")
_RETURNS = {"promise": Convention, "code": Code, **dict.fromkeys(_CHECKS, object)}


class AdapterError(UsageError):
    """One of an adapter's own functions failed."""


def check_declaration(adapter: object) -> None:
    """Raises UsageError for what can be seen to be wrong without the library."""
    if not isinstance(adapter, Adapter):
        raise UsageError(f"it is a {type(adapter).__name__}, and has to be an Adapter")
    if fold(adapter.name) in _SCHEMES or not re.fullmatch(r"[^:,@\s]+", adapter.name):
        raise UsageError(f"an adapter cannot be called {adapter.name!r}")
    for name in ("distributions", "modes", "usual", "dtypes"):
        if not getattr(adapter, name) or isinstance(getattr(adapter, name), str):
            raise UsageError(f"its {name} has to be a tuple of at least one, and no bare string, as in ('one',)")
    first = next(iter(adapter.modes))
    for text in (*adapter.usual, *adapter.modes, *(f"{first},{variant}" for variant in adapter.variants)):
        mode, given = parse_mode(adapter, text)
        adapter.conflict(mode, options_of(adapter, given))


def guarded(adapter: Adapter) -> Adapter:
    """The same adapter, with functions that raise nothing but AdapterError."""

    def guard(name: str, kind: type) -> Callable[..., Any]:
        def function(*arguments: object) -> Any:
            try:
                answer = getattr(adapter, name)(*arguments)
                if not isinstance(answer, kind):
                    raise TypeError(f"it returns {type(answer).__name__} in place of {kind.__name__}")
            except Exception as error:
                problem = error if isinstance(error, UsageError) else f"{type(error).__name__}: {error}."
                message = f"{name}() of the adapter {adapter.name} fails: {problem} Repair it, or tell its author."
                raise AdapterError(message) from error
            return answer

        return function

    functions: dict[str, Any] = {name: guard(name, kind) for name, kind in _RETURNS.items()}
    return replace(adapter, **functions)
