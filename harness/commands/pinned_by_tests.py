"""`verify` for the pins of the `resize_pin` fixture. Only their tests have the functions, so pytest runs those."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from resizecheck.base.result_parts import Unavailable
from resizecheck.checkers.gate import Gate
from resizecheck.reports.folder import load_results
from resizecheck.results import Results
from resizecheck.session.options import RunSettings
from resizecheck.session.settings import FOR_VERIFY, REQUEST


def verify_by_tests(
    path: Path, names: Collection[str], running: RunSettings, gate: Gate
) -> tuple[list[Results], list[Unavailable]]:
    """The results of each of these pins that a test checks, and why the others have none."""
    if FOR_VERIFY in os.environ:  # a test that calls verify itself starts no further pytest
        return [], []
    python = running.python
    request = {
        "pins": str(path.resolve()),
        "gate": gate._asdict(),
        "python": python and str(Path(python).absolute() if Path(python).exists() else python),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, REQUEST).write_text(json.dumps(request))
        command = [sys.executable, "-m", "pytest", "-q"]
        ran = subprocess.run(
            command,
            cwd=path.absolute().parent,
            env=os.environ | {FOR_VERIFY: folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        parts = [load_results(file) for file in sorted(Path(folder).glob("*.json"))]
    parts.sort(key=lambda part: [each.name for each in part.resizers])
    checked = {each.name for part in parts for each in part.resizers}
    checked |= {each.name for part in parts for each in part.unavailable}
    last_words = (ran.stderr.strip() or ran.stdout.strip()).rpartition("\n")[2]
    reason = (
        f"it pins a function that only its test has, and pytest ran no test that checks it ({last_words}). "
        "Run pytest to see why. If the test is gone for good: resizecheck pin --remove NAME"
    )
    return parts, [Unavailable(name, reason, asked=True) for name in names if name not in checked]
