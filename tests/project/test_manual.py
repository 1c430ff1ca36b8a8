"""The commands that the manual shows are run, and what it quotes of their output has to be there."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import resizecheck
from resizecheck.cli.commands import app

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run(line, folder):
    words = [sys.executable if word == "python" else word for word in shlex.split(line, comments=True)]
    command = [sys.executable, "-m", *words]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)


def follow(console, folder, status=0):
    for command, shown in re.findall(r"^\$ ((?:resizecheck|pytest).*)\n((?:[^$].*\n)*)", console, re.MULTILINE):
        ran = run(command, folder)
        assert ran.returncode == status, ran.stdout + ran.stderr
        printed = " ".join(ran.stdout.split())
        assert [line for line in shown.splitlines() if line != "..." and line.strip() not in printed] == []


@pytest.fixture
def examples(tmp_path):
    for file in (ROOT / "examples").glob("*.py"):
        shutil.copy(file, tmp_path)
    return tmp_path


@pytest.mark.needs("torchvision", "opencv")
def test_the_tutorial_finds_fixes_and_pins(examples):
    for language, text in blocks("docs/tutorial.md"):
        if language == "console":
            follow(text, examples)
        else:
            (examples / {"python": "serve.py", "toml": "pyproject.toml"}[language]).write_text(text)
    (examples / "serve.py").write_text((examples / "serve.py").read_text().replace("BILINEAR", "BICUBIC"))
    ran = run("pytest", examples)
    assert (ran.returncode, "in the stage resize" in ran.stdout) == (1, True), ran.stdout


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.locked("pillow", "opencv")
def test_the_output_in_the_readme_is_real_and_whole(examples):
    consoles = [text for language, text in blocks("README.md") if language == "console"]
    assert len(consoles) == 2
    for command, _, shown in (text.partition("\n") for text in consoles):
        ran = run(command.removeprefix("$ "), examples)
        assert (ran.returncode, ran.stdout + ran.stderr) == (0, shown)


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv")
@pytest.mark.programs("cc")
def test_the_other_commands_of_the_readme(examples):
    (examples / "requirements-new.txt").write_text(f"pillow=={version('pillow')}\n")
    _, *others = (text for language, text in blocks("README.md") if language == "sh")
    follow("".join(f"$ {line}\n" for text in others for line in text.splitlines()), examples)
    assert (examples / "port/resize.c").exists()


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.parametrize(("page", "status"), [("inputs", 0), ("detectors", 1)])
def test_the_example_of_a_page_prints_what_is_shown(page, status, examples):
    (text,) = (text for language, text in blocks(f"docs/{page}.md") if language == "console")
    follow(text, examples, status)


EXAMPLES = re.findall(
    r"^\| `(\w+)` \|.*\| `(.*--case.*)` \| (.*) \|", (ROOT / "docs/verdicts.md").read_text(), re.MULTILINE
)


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv", "scipy", "torch")
def test_each_verdict_has_a_true_example():
    assert [verdict for verdict, *_ in EXAMPLES] == list(resizecheck.Verdict)
    for verdict, arguments, said in EXAMPLES:
        first, second, _, case = arguments.split()
        (row,) = resizecheck.compare(first, second, cases=case, dtypes="uint8", channels=1, jobs=1).results
        assert row.verdicts == {verdict: 1}
        if values := re.match(r"(\d+) against (\d+)", said):
            assert (row.findings[0].actual, row.findings[0].expected) == tuple(map(int, values.groups()))


def test_every_command_in_the_manual_has_real_options():
    pages = ["README.md", *(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
    lines = [line for page in pages for kind, text in blocks(page) if kind == "sh" for line in text.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("resizecheck ")]
    assert len(commands) > 50
    for name, *words in commands:
        offered = {flag for each in app.commands[name].params for flag in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= {*offered, "--"}


@pytest.mark.parametrize("script", ["reference", "figures"])
def test_what_is_generated_from_the_code_is_current(script, tmp_path):
    """If not, run `nox -s reference`."""
    subprocess.run([sys.executable, ROOT / f"docs/generate/{script}.py", tmp_path], check=True)
    written = {file.name: file.read_text(encoding="utf-8") for file in tmp_path.iterdir()}
    assert len(written) >= 3
    assert written == {name: (ROOT / "docs" / name).read_text(encoding="utf-8") for name in written}
