"""Entries of users and of adapters from other packages. They predict nothing, so they name their cases and a limit."""

import re
from functools import cache
from zlib import crc32

from resizecheck.adapters import Known
from resizecheck.base.errors import UsageError
from resizecheck.cases import Case
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Tolerated
from resizecheck.oracles.oracle import Fault
from resizecheck.oracles.prediction import Prediction


def key_of(entry: Known) -> str:
    return f"own-{crc32(repr((entry.cases, entry.dtypes, entry.largest_error, entry.reason)).encode()):08x}"


def hits_of(entry: Known) -> str:
    return f"{', '.join((*entry.cases, *entry.dtypes))}: off by at most {entry.largest_error:g}."


@cache
def pattern_of(text: str) -> re.Pattern[str]:
    """A pattern for the names of the cases that the text stands for."""
    try:
        case = Case.parse(text.replace("*", "1"))
    except UsageError as error:
        raise UsageError(f"{text!r} is no case. Write it as in 8x1:4x1, with * for any length.") from error
    if "*" not in text:
        return re.compile(re.escape(str(case)))
    spelled = re.sub(r"\s", "", text).lower().replace("\N{MULTIPLICATION SIGN}", "x")
    return re.compile(re.escape(spelled).replace(r"\*", "[0-9]+"))


def covers(entry: Known, case: Case, dtype: str) -> bool:
    """Whether the entry holds for this case and dtype. One that names no layout holds for all."""
    names = str(case), str(case).partition("/")[0]
    is_named = any(pattern_of(each).fullmatch(name) for each in entry.cases for name in names)
    return is_named and dtype in (entry.dtypes or [dtype])


@cache
def fault_of(entry: Known) -> Fault:
    def misbehaves(right: Prediction, image: InputImage) -> Prediction | None:
        return Tolerated(right, entry.largest_error) if covers(entry, image.case, image.dtype) else None

    return Fault(key_of(entry), entry.reason, misbehaves=misbehaves)
