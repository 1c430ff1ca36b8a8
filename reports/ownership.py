"""Tells the files that this or an earlier release wrote from everyone else's, by their content."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from resizecheck.base.arrays import Image
from resizecheck.base.files import not_ours
from resizecheck.base.tables import COLUMNS
from resizecheck.base.verdicts import Verdict, up_to
from resizecheck.reports.colours import COLOURS

PREVIOUS = ".previous"
FAILED = "# resizecheck report\n\n<!-- failed: {} -->\n\n"
"""How the report.md of a run that gave no results starts. It is filled with the command."""

_FAILED = rb"# resizecheck report\s+<!-- failed: ([a-z]+) -->"
_RESULTS = rb'\s*\{\s*"format":\s*\d+,\s*"command":\s*"([a-z]+)",\s*"environment":\s*\{\s*"resizecheck"'
_STARTS = {
    "results.json": _RESULTS,
    "report.md": _FAILED + rb"|# resizecheck report\s(?s:.*)\n## Terms\s",
    "report.html": rb"<!doctype html>(?s:.{,400})(<title>resizecheck report</title>"
    rb'|<meta name="generator" content="resizecheck">)',
    "nearest.md": rb"\|.*\n\|.*\n\| \*\*Resize option\*\* \|",
    **{f"{name}.csv": rb"\xef\xbb\xbf" + ",".join(columns.split()[:6]).encode() for name, columns in COLUMNS.items()},
    "manifest.txt": rb"(inputs/(\d+x\d+_to_\S+) outputs/\2 (\d+ ){3}\w+ \d+ \d+\s+)+\Z"
    rb"|(inputs/(\d+x\d+_[0-9a-f]{12})\.\w+ outputs/\5\.npy \d+ \d+\s+)+\Z",
}
MOST_BYTES = 500_000_000
"""A larger file is none of ours, and is not read."""


class Owner(NamedTuple):
    """The run whose files a folder holds."""

    command: str
    failed: bool = False
    is_shard: bool = False


def owner_of(folder: Path) -> Owner | None:
    if failed := re.match(_FAILED, _content(folder / "report.md")):
        return Owner(failed[1].decode(), failed=True)
    for name in ("results.json", "results.json" + PREVIOUS):
        if found := re.match(_RESULTS, content := _content(folder / name)):
            return Owner(found[1].decode(), is_shard=b'"shard": {' in content)
    return None


def holds_shard(folder: Path) -> bool:
    owner = owner_of(folder)
    return owner is not None and owner.is_shard


def is_ours(file: Path) -> bool:
    return bool(re.match(_STARTS[file.name.removesuffix(PREVIOUS)], _content(file)))


def check_replaceable(files: Iterable[Path]) -> None:
    """Refuses a file that is someone else's. An empty one has nothing to lose, and `> results.json` makes one."""
    for file in files:
        try:
            is_free = not file.exists() or (file.is_file() and not file.stat().st_size)
        except OSError:  # so it cannot be written either, which has its own message
            continue
        if not (is_free or is_ours(file)):
            raise not_ours(file)


def is_explained_picture(image: Image) -> bool:
    """Whether it has the legend that `picture.draw` puts along the bottom."""
    if image.shape[0] < 19 or image.shape[2] != 3:
        return False
    found = [f"#{pixel.tobytes().hex()}" for pixel in image[-19, 25::130][:4]]
    return found == [COLOURS[verdict].lower() for verdict in up_to(Verdict.BORDER)]


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() and file.stat().st_size <= MOST_BYTES else b""
    except OSError:
        return b""
