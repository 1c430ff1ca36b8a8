"""Writing that leaves the earlier file whole if anything goes wrong."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from resizecheck.base.errors import UsageError

PathName = str | os.PathLike[str]


class Move(NamedTuple):
    file: Path
    to: Path | None
    """Where the file goes. None removes it."""


def check_writable(folder: Path) -> None:
    """Refuse before a long run what would fail after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        message = f"cannot write into {folder}: {error.strerror}. Choose a folder that can be written."
        raise UsageError(message) from error


def write_files(texts: Mapping[Path, str | bytes], moves: Iterable[Move] = ()) -> None:
    """Writes all the files or none: nothing is moved or replaced until all of the new ones are on the disk."""
    targets = {path: Path(os.path.realpath(path)) for path in texts}
    drafts = {path: target.with_name(f".{target.name}.{os.getpid()}.tmp") for path, target in targets.items()}
    try:
        for path, text in texts.items():
            drafts[path].parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                file.write(text if isinstance(text, bytes) else text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
        for path, to in moves:
            if to is None:
                path.resolve().unlink()
            else:
                to.parent.mkdir(exist_ok=True)
                shutil.move(path.resolve(), to)
        for path in texts:
            drafts[path].replace(targets[path])
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}. Free some space or choose another place.") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def not_ours(file: Path) -> UsageError:
    return UsageError(
        f"{file} is not a file that resizecheck wrote, and would be lost. Move it, or use another folder."
    )


def without_home(path: str) -> str:
    """The path with `~` for the home folder. Results and pins are shared, and should name nobody."""
    home = str(Path.home()).rstrip(os.sep) + os.sep
    return "~" + os.sep + path.removeprefix(home) if path.startswith(home) and len(home) > 1 else path
