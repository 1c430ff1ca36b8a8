"""The folder of a port. A file is replaced only if it still is what an earlier port wrote."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.base.files import write_files
from resizecheck.ports.writing import Files

RECORD = "port.json"


def write_port(folder: Path, files: Files) -> None:
    digests = {name: _digest(text) for name, text in files.items()}
    earlier = _earlier(folder)
    for name, digest in digests.items():
        if (file := folder / name).exists() and (
            not file.is_file() or _digest(file.read_bytes()) not in (digest, earlier.get(name))
        ):
            raise _in_the_way(file)
    record = json.dumps({"written by resizecheck port": earlier | digests}, indent=1) + "\n"
    write_files({folder / name: text for name, text in (files | {RECORD: record}).items()})


def _earlier(folder: Path) -> dict[str, str]:
    if not (file := folder / RECORD).exists():
        return {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(file.read_bytes())["written by resizecheck port"])
    raise _in_the_way(file)


def _in_the_way(file: Path) -> UsageError:
    return UsageError(f"{file} is not as resizecheck wrote it, and would be lost. Move it, or use another folder.")


def _digest(text: str | bytes) -> str:
    """A checkout may have changed the line ends."""
    return sha256((text.encode() if isinstance(text, str) else text).replace(b"\r\n", b"\n")).hexdigest()[:16]
