"""`list`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from resizecheck.adapters import broken_plugins, registry
from resizecheck.adapters.interface import spell
from resizecheck.base.files import PathName
from resizecheck.resizers.names import expand, listed
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Library
from resizecheck.runner.pool import Pool
from resizecheck.session.options import DEFAULT_TIMEOUT, RunSettings
from resizecheck.session.session import locate
from resizecheck.session.survey import Survey, survey


def list_libraries(names: str | Iterable[str] = (), *, python: PathName | None = None) -> list[Library]:
    """Every library, or the named ones, with what it offers on this machine."""
    given, members = listed(names), dict[str, list[Resizer]]()
    for each in expand(given or registry()):
        modes = [replace(each, mode=mode, given=()) for mode in each.adapter.modes]
        on_gpu = [replace(modes[0], given=(("device", "gpu"),))] if "device" in each.adapter.options else []
        members |= {each.library_name: modes + on_gpu} if modes else {}
    resizers = locate([resizer for group in members.values() for resizer in group], RunSettings(python))
    with Pool(1, DEFAULT_TIMEOUT) as pool:
        found = survey(pool, resizers)
    broken = {} if given else broken_plugins()
    nothing: dict[str, Any] = {"modes": [], "usual": [], "options": {}, "dtypes": [], "unavailable": {}}
    libraries = [_library(name, group, found) for name, group in members.items()]
    return libraries + [Library(name, None, available=False, reason=why, **nothing) for name, why in broken.items()]


def _library(name: str, members: list[Resizer], found: Survey) -> Library:
    adapter, reasons = members[0].adapter, {missing.name: missing.reason for missing in found.unavailable}
    titles = {each.name: f"{adapter.name},device=gpu" if each.given else each.name for each in members}
    return Library(
        name=name,
        version=found.libraries.get(name, {}).get("version"),
        available=name not in reasons,
        reason=reasons.get(name),
        modes=list(adapter.modes),
        usual=[f"{adapter.name}:{usual}" for usual in adapter.usual],
        options={option: spell(declared.default) for option, declared in adapter.options.items()},
        dtypes=list(adapter.dtypes),
        unavailable={title: reasons[member] for member, title in titles.items() if member in reasons},
    )
