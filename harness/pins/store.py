"""The pins file: JSON, sorted by name, and replaced only as a whole."""

import json
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from resizecheck.base.errors import UsageError
from resizecheck.base.files import write_files
from resizecheck.migrations.pins import in_todays_format
from resizecheck.pins.lines import PinnedLine
from resizecheck.pins.photos import PinnedPhotos
from resizecheck.pins.pin import Pin
from resizecheck.pins.sweeps import PinnedSweep

FORMAT = 4
Pins = Mapping[str, Pin[Any]]
_MOST_BYTES = 200_000_000
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_START_AGAIN = "Restore it from version control, or start again with: resizecheck pin --force NAME... --quick"


class DamagedPinsError(UsageError):
    """The file is there, and this release cannot use it."""


class _File(NamedTuple):
    pins: Pins
    unpinned: Sequence[PinnedLine] = ()


def read_pins(path: Path) -> Pins:
    """No pins if there is no file."""
    return _read(path).pins


def read_unpinned(path: Path) -> Sequence[PinnedLine]:
    """The lines at which `watch` has seen a resize that it cannot pin."""
    return _read(path).unpinned


def _read(path: Path) -> _File:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise DamagedPinsError(f"{path} is over {_MOST_BYTES:,} bytes, so it is no pins file. Check the path.")
        raw = path.read_bytes()
    except FileNotFoundError:
        return _File({})
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Give --pins the path of a file.") from error
    try:
        text = raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n")
        if _CONFLICT.search(text):
            raise DamagedPinsError(
                f"{path} has an unresolved merge conflict. Take one side whole (git checkout --ours or --theirs), "
                "then pin again what the other side changed."
            )
        data = json.loads(text)
        if data["format"] > FORMAT:
            problem = f"{path} has format {data['format']}, and this release reads up to {FORMAT}."
            raise DamagedPinsError(f"{problem} Upgrade resizecheck.")
        entries = data["pins"]
        if data["format"] < FORMAT:
            entries = {name: in_todays_format(name, entry) for name, entry in entries.items()}
        pins = {
            name: Pin.read(name, entry, PinnedPhotos if "recipe" in entry else PinnedSweep)
            for name, entry in entries.items()
        }
        return _File(pins, list(map(PinnedLine.read, data.get("unpinned", ()))))
    except DamagedPinsError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DamagedPinsError(f"{path} is damaged, or is no pins file ({detail}). {_START_AGAIN}") from error


def pins_text(pins: Pins, unpinned: Sequence[PinnedLine] = ()) -> str:
    entries = {name: pins[name].entry() for name in sorted(pins)}
    about = "Written by resizecheck pin, checked by resizecheck verify. Sizes are height x width. Do not edit."
    lines = {"unpinned": [each.entry() for each in unpinned]} if unpinned else {}
    return json.dumps({"format": FORMAT, "about": about, **lines, "pins": entries}, indent=1) + "\n"


def existing_pins(path: Path) -> Pins:
    if not (pins := read_pins(path)):
        advice = "Record some with resizecheck pin, or give --pins the right file."
        raise UsageError(f"there are no pins in {path}. {advice}")
    return pins


def update_pins(
    path: Path,
    recorded: Pins,
    removed: Collection[str] = (),
    *,
    force: bool = False,
    unpinned: Sequence[PinnedLine] | None = None,
) -> None:
    """With `force` a file that cannot be read is replaced, and a copy of it is kept."""
    from filelock import FileLock

    # One writer at a time, as under pytest-xdist. The lock file stays out of the user's project.
    lock = Path(tempfile.gettempdir(), f"resizecheck-{sha256(bytes(path.resolve())).hexdigest()[:24]}.lock")
    with FileLock(lock, mode=0o666):
        try:
            before, lines = _read(path)  # again, since another process may have written it meanwhile
        except DamagedPinsError:
            if not force:
                raise
            before, lines, copies = {}, (), (path.with_name(f"{path.name}.damaged{number or ''}") for number in count())
            shutil.copyfile(path, next(copy for copy in copies if not copy.exists()))
        kept = {name: each for name, each in before.items() if name not in removed}
        write_files({path: pins_text({**kept, **recorded}, lines if unpinned is None else unpinned)})
