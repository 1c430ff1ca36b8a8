"""`nox` runs lint, types and tests in the current environment, which has the libraries under test."""

import shutil
import sys
import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]

ROOT = Path(__file__).parent


def python(session, *arguments):
    session.run(sys.executable, "-m", *arguments)


@nox.session
def lint(session):
    """ruff on all code."""
    python(session, "ruff", "check", ".")
    python(session, "ruff", "format", "--check", ".")


@nox.session
def types(session):
    """Strict mypy on the source, laid out as it is installed."""
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "harness", Path(folder, "resizecheck"))
        for name in ("adapters", "cases", "reports"):
            shutil.copytree(ROOT / name, package / name)
        with session.chdir(folder):
            python(
                session,
                "mypy",
                f"--config-file={ROOT / 'pyproject.toml'}",
                f"--cache-dir={ROOT / '.mypy_cache'}",
                "resizecheck",
            )


@nox.session
def tests(session):
    """The unit tests and the conformance sweep. Arguments after -- go to pytest."""
    python(session, "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *session.posargs)


@nox.session
def report(session):
    """Write docs/report.md from the default sweep."""
    python(session, "resizecheck", "sweep", "--out=resizecheck-report", *session.posargs)
    shutil.copy("resizecheck-report/report.md", ROOT / "docs" / "report.md")
