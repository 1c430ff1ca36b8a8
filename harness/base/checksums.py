"""The checksum of a pin."""

import json
import zlib
from collections.abc import Mapping
from typing import Any


def checksum(*parts: object) -> str:
    """Notices a hand edit, or a merge that mixed two recordings of one pin."""
    return f"{zlib.crc32(json.dumps(parts, sort_keys=True).encode()):08x}"


def check_sum(name: str, entry: Mapping[str, Any], *parts: object) -> None:
    if entry["check"] != checksum(*parts):
        raise ValueError(f"the pin of {name} does not match its checksum")
