"""The whole fix of a pipeline: what is said of it, and its file."""

import re
from hashlib import sha256
from pathlib import Path

from resizecheck.base.files import write_files
from resizecheck.base.verdicts import Verdict
from resizecheck.reports.text import counted, error
from resizecheck.results import Fix

NAME = "fixed.py"
_HEADER = "# Written by resizecheck compare, which replaces this file only while it is unchanged: {}\n"


def fix_line(fix: Fix) -> str:
    if not fix.code:
        return f"There is no {NAME}, since {fix.obstacle}."
    written = "as a port in NumPy" if fix.library == "numpy" else f"with {fix.library}"
    result = f"only rounding is left (up to {error(fix.largest_error)} of 255 levels)"
    sizes = f", with {counted(len(fix.sizes), 'size')} that this run did not have" if fix.are_sizes_fresh else ""
    return (
        f"{NAME} is the whole fix, written {written}. It was run against the first on {counted(fix.cases, 'case')}"
        f"{sizes}: {'no difference is left' if fix.verdict == Verdict.EXACT else result}."
    )


def is_replaceable(file: Path) -> bool:
    """Whether there is no such file, or one of ours that nobody has changed."""
    try:
        header, _, code = file.read_text("utf-8").partition("\n")
    except (OSError, UnicodeError):
        return not file.exists()
    return re.fullmatch(".*: " + _digest(code), header) is not None


def file_text(fix: Fix) -> str:
    return _HEADER.format(_digest(fix.code)) + fix.code


def write_fix(fix: Fix | None, folder: Path) -> None:
    """An earlier fix is left where there is none, since it may be what this run has checked."""
    if fix and fix.code and is_replaceable(folder / NAME):
        write_files({folder / NAME: file_text(fix)})


def _digest(code: str) -> str:
    return sha256(code.encode()).hexdigest()[:12]
