import os
import subprocess
import sys
import tracemalloc

import psutil
import pytest
from releases import is_locked

from resizecheck.base import loops
from resizecheck.bulk import compiled

HEARING_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
MAIN = "import runpy; runpy.run_module('resizecheck', run_name='__main__')"


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "resizecheck", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False, **options)

    return run


@pytest.fixture
def start_cli(tmp_path):
    """Starts it so that Ctrl-C reaches it, even if the tests run as a background job, which ignores that."""
    if sys.platform == "win32":
        pytest.skip("Windows cannot send one process a signal")

    def start(*arguments, before="", **options):
        command = [sys.executable, "-c", f"{HEARING_CTRL_C}\n{before}\n{MAIN}", *map(str, arguments)]
        return psutil.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path, **options)

    return start


@pytest.fixture
def run_script(tmp_path):
    """Runs a finding's script where resizecheck cannot be imported."""

    def run(script):
        program = f"import sys; sys.modules['resizecheck'] = None\n{script}"
        return subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path, check=False
        )

    return run


@pytest.fixture(scope="session")
def compiled_code():
    if not (loops.IS_COMPILED and compiled.IS_COMPILED):
        stop = pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip
        stop("the C code is not compiled: install again, with GCC or Clang on the PATH")


@pytest.fixture
def assert_keeps_nothing():
    """Whether many calls leave the memory as it was, and the references to these arrays."""

    def check(call, *arrays):
        call()
        references = list(map(sys.getrefcount, arrays))
        tracemalloc.start()
        for _ in range(2000):
            call()
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert kept < 2000 * 16
        assert list(map(sys.getrefcount, arrays)) == references

    return check


@pytest.fixture(autouse=True)
def on_locked_releases(request):
    for library in (name for mark in request.node.iter_markers("locked") for name in mark.args):
        if not is_locked(library):
            pytest.skip(f"it expects a bug that another release of {library} may have fixed")


@pytest.fixture(autouse=True)
def whole_lines(monkeypatch):
    """readline exports the terminal's width behind Python's back, and commands would wrap their output to it."""
    monkeypatch.setenv("COLUMNS", "")
    monkeypatch.delenv("COLUMNS")
