"""`port`."""

from importlib.util import find_spec
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError, choose, fold
from resizecheck.base.files import PathName, check_writable
from resizecheck.checkers.checker import checker_of
from resizecheck.ports.plan import Language
from resizecheck.resizers.names import Name, parse
from resizecheck.results import Results
from resizecheck.session.options import Options

_OTHER_NAMES = {"js": "javascript", "mjs": "javascript", "python": "numpy", "py": "numpy", "c++": "c", "cpp": "c"}


def port(name: Name, *, to: str, out: PathName, **options: Unpack[Options]) -> Results:
    """Write a resizer or a pipeline as code that needs no library, then build it and check it against the original.

    `to` is numpy, c, javascript or onnx. The code takes uint8 images, and goes into the folder `out` with test vectors
    and their runner. It is checked on the quick and the real sizes or on yours, and a function always on the everyday
    cases too. An ONNX model takes any size and is run in ONNX Runtime. With exactly one of `cases` it is for that size,
    and is also run in OpenVINO if that is installed. `Results.port` has the count of equal cases.

    Of a pipeline with several outputs, the main picture is ported.
    """
    language, resizer = choose(_OTHER_NAMES.get(fold(to), to), Language, "language"), parse(name)
    if language is Language.ONNX and not find_spec("onnx"):
        raise UsageError("writing a model needs the package onnx. Install it with: pip install onnx onnxruntime")
    check_writable(Path(out))
    return checker_of(resizer).port(resizer, language, Path(out), options)
