import signal
import subprocess
import sys

import psutil
import pytest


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

    def start(*arguments, **options):
        command = [sys.executable, "-m", "resizecheck", *map(str, arguments)]
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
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
