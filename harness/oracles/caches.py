"""The oracles' caches. They count entries, and the entries of a long axis are large, so those have to be let go.

Most have room for only a few cases. A larger one would be slower, since its memory is no longer in the processor's.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

from resizecheck.base.loops import Function

Computed = TypeVar("Computed")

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


class lazy(Generic[Computed]):
    """`functools.cached_property` without the lock that it takes before Python 3.12, a twentieth of a sweep's time."""

    def __init__(self, compute: Callable[[Any], Computed]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Computed:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value
