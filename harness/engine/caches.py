"""The engine's caches. They count entries, and the entries of a long axis are large, so those have to be let go."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def remembered(entries: int) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        cached = lru_cache(entries)(function)
        _clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def forget_all() -> None:
    for clear in _clearers:
        clear()
