"""The source that sets the hooks in a process which has nothing of ours."""

import re
from collections.abc import Iterable
from functools import cache, partial
from inspect import getsource
from types import ModuleType

from resizecheck.adapters import hooks
from resizecheck.adapters.interface import Adapter

HookSources = dict[str, tuple[str, str]]
"""For each hooked function, its library and the source of its reader."""

_FROM_HOOKS = re.compile(rf"^from (__future__|{hooks.__name__}) import (\([^)]*\)|.*)$", re.MULTILINE)


def hook_sources(adapters: Iterable[Adapter], *, with_warps: bool = False) -> HookSources:
    return {
        place: (each.name, _reader_source(reader))
        for each in adapters
        for place, reader in {**each.hooks, **(each.warp_hooks if with_warps else {})}.items()
    }


def loading(module: ModuleType) -> str:
    """Lines that run a module which imports from `hooks`. They leave what it defines in the dictionary `names`."""
    source = _source_of(hooks) + _FROM_HOOKS.sub("", _source_of(module))
    return f"names = {{'__name__': 'resizecheck_hooks'}}\nexec(compile({source!r}, {hooks.FILE_NAME!r}, 'exec'), names)"


def _reader_source(reader: hooks.Reader) -> str:
    if isinstance(reader, partial):
        return f"{_source_of(reader.func)}\nbound = functools.partial({reader.func.__name__}, **{reader.keywords!r})"
    return _source_of(reader)


_source_of = cache(getsource)
