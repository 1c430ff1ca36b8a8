import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/serving"


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """The working folder is a copy of the examples, without what was built in them."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules", "port"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def npm_install(examples):
    """Installs there what its package.json names. No package needs its scripts, and one would download a runtime."""
    quietly = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    yield lambda: subprocess.run([shutil.which("npm"), "install", *quietly], check=True)
    shutil.rmtree(examples / "node_modules", ignore_errors=True)
