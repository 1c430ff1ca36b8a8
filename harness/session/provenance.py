"""What differs between the builds and machines of two runs."""

from collections.abc import Mapping
from typing import Any

_TITLES = {"python": "Python", "numpy": "NumPy", "cpu_features": "CPU features", "distribution": "package"}


def differences(library: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Lines such as `pillow 12.3.0 -> 13.0.0`, from two of the records under `libraries`."""
    before, now = _flat(library, old), _flat(library, new)
    return [
        f"{title} {before.get(title, 'none')} -> {now.get(title, 'none')}"
        for title in {**before, **now}
        if before.get(title) != now.get(title)
    ]


def _flat(library: str, record: Mapping[str, Any]) -> dict[str, Any]:
    entries = {library: record.get("version"), **record.get("build", {})}
    entries |= {_TITLES.get(key, key): value for key, value in record.items() if key not in ("version", "build")}
    return {title: value for title, value in entries.items() if value not in (None, "")}
