import subprocess
import sys

import pytest


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "resizecheck", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False, **options)

    return run


@pytest.fixture
def run_script(tmp_path):
    """Runs a finding's script where resizecheck cannot be imported."""

    def run(script):
        program = f"import sys; sys.modules['resizecheck'] = None\n{script}"
        return subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path, check=False
        )

    return run
