"""Where a run's files go in a report folder, and what becomes of the files that are there already."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.base.files import Move, write_files
from resizecheck.reports.ownership import PREVIOUS, Owner, check_replaceable, is_ours, owner_of
from resizecheck.results import Command

log = logging.getLogger("resizecheck")

NAMES = ("report.md", "report.html", "results.json")


def folder_for(command: str, out: Path) -> Path:
    """`explain` is a side question, so it leaves another command's results where they are."""
    owner = owner_of(out)
    return out / command if command == Command.EXPLAIN and owner and owner.command != command else out


def check_place(folder: Path, run: Owner, names: Iterable[str]) -> None:
    """Refuse now what `place` would refuse after the run."""
    _checked_moves(folder, run, names, keep=True)


def place(folder: Path, run: Owner, texts: Mapping[str, str], *, keep: bool) -> None:
    """Write a run's files. With `keep`, those of the command's last run stay beside them under a suffix."""
    moves, other = _checked_moves(folder, run, texts, keep=keep), _displaced(folder, run)
    write_files({folder / name: text for name, text in texts.items()}, moves)
    if other:
        log.info("The results of %s that were in %s are now in %s.", other, folder, folder / other)


def _displaced(folder: Path, run: Owner) -> str | None:
    """The command whose files have to make room. A merged sweep must not cost one of its own shards."""
    owner = owner_of(folder)
    if owner and (owner.command != run.command or (owner.is_shard and not (run.is_shard or run.failed))):
        return owner.command
    return None


def _checked_moves(folder: Path, run: Owner, names: Iterable[str], *, keep: bool) -> list[Move]:
    ours = _ours(folder) + _ours(folder, PREVIOUS)
    if other := _displaced(folder, run):
        if third := _displaced(folder / other, Owner(other, is_shard=True)):
            problem = f"the results of {other} in {folder} cannot make room: {folder / other} holds those of {third}."
            raise UsageError(f"{problem} Move them, or use another folder.")
        moves = _set_aside(folder / other) + [Move(file, folder / other / file.name) for file in ours]
    else:
        moves = _set_aside(folder) if keep else [Move(file, None) for file in ours if file.name not in names]
    check_replaceable([*(folder / name for name in names), *(move.to for move in moves if move.to)])
    return moves


def _set_aside(folder: Path) -> list[Move]:
    """What a failed run left is not worth the results that were kept before it."""
    owner, files = owner_of(folder), _ours(folder)
    if not files or (owner and owner.failed):
        return [Move(file, None) for file in files]
    older = [Move(file, None) for file in _ours(folder, PREVIOUS)]
    return older + [Move(file, file.with_name(file.name + PREVIOUS)) for file in files]


def _ours(folder: Path, suffix: str = "") -> list[Path]:
    return [file for name in NAMES if is_ours(file := folder / (name + suffix))]
