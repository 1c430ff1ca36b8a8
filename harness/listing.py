"""The Python function behind `list`."""

from collections.abc import Iterable

from resizecheck.adapters import registry
from resizecheck.checking import DEFAULT_TIMEOUT
from resizecheck.names import Resizer, expand, spell
from resizecheck.results import Library
from resizecheck.runner.pool import Pool
from resizecheck.runner.survey import survey


def list_libraries(names: Iterable[str] = ()) -> list[Library]:
    """Every library, or the named ones, with what it offers on this machine."""
    chosen = {resizer.library for resizer in expand(names) if not resizer.is_function}
    adapters = [adapter for adapter in registry().values() if adapter.name in chosen or not chosen]
    resizers = []
    for adapter in adapters:
        resizers += [Resizer(adapter.name, mode) for mode in adapter.modes]
        if "device" in adapter.options:
            resizers.append(Resizer(adapter.name, next(iter(adapter.modes)), (("device", "gpu"),)))
    with Pool(1, DEFAULT_TIMEOUT) as pool:
        found = survey(pool, resizers, asked=False)
    reasons = {missing.name: missing.reason for missing in found.unavailable}
    return [
        Library(
            name=adapter.name,
            version=found.libraries.get(adapter.name, {}).get("version"),
            available=adapter.name not in reasons,
            reason=reasons.get(adapter.name),
            modes=list(adapter.modes),
            usual=[f"{adapter.name}:{usual}" for usual in adapter.usual],
            options={name: spell(option.default) for name, option in adapter.options.items()},
            dtypes=list(adapter.dtypes),
            unavailable={
                f"{adapter.name},device=gpu" if name.endswith("device=gpu") else name: reason
                for name, reason in reasons.items()
                if name.startswith(f"{adapter.name}:")
            },
        )
        for adapter in adapters
    ]
