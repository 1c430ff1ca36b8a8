"""The Python function behind `list`."""

from collections.abc import Iterable
from os import PathLike

from resizecheck.adapters import registry
from resizecheck.resizers.names import Resizer, expand, listed, spell
from resizecheck.results import Library
from resizecheck.runner.pool import Pool
from resizecheck.runner.survey import Survey, survey
from resizecheck.session.options import DEFAULT_TIMEOUT, Running
from resizecheck.session.session import locate


def list_libraries(names: str | Iterable[str] = (), *, python: str | PathLike[str] | None = None) -> list[Library]:
    """Every library, or the named ones, with what it offers on this machine."""
    named = [resizer for resizer in expand(listed(names) or registry()) if not resizer.is_function]
    members: dict[str, list[Resizer]] = {}
    for each in named:
        modes = [Resizer(each.library, mode, at=each.at) for mode in each.adapter.modes]
        on_gpu = [Resizer(each.library, modes[0].mode, (("device", "gpu"),), at=each.at)]
        members[each.library_name] = modes + on_gpu * ("device" in each.adapter.options)
    resizers = locate([resizer for group in members.values() for resizer in group], Running(python))
    with Pool(1, DEFAULT_TIMEOUT) as pool:
        found = survey(pool, resizers, asked=False)
    return [_library(name, group, found) for name, group in members.items()]


def _library(name: str, members: list[Resizer], found: Survey) -> Library:
    adapter, reasons = members[0].adapter, {missing.name: missing.reason for missing in found.unavailable}
    return Library(
        name=name,
        version=found.libraries.get(name, {}).get("version"),
        available=name not in reasons,
        reason=reasons.get(name),
        modes=list(adapter.modes),
        usual=[f"{adapter.name}:{usual}" for usual in adapter.usual],
        options={option: spell(declared.default) for option, declared in adapter.options.items()},
        dtypes=list(adapter.dtypes),
        unavailable={
            f"{adapter.name},device=gpu" if each.given else each.name: reasons[each.name]
            for each in members
            if each.name in reasons
        },
    )
