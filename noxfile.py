"""`nox` runs lint, layers, types, docs and tests in the current environment, which has the libraries under test."""

import shutil
import sys
from itertools import chain
from pathlib import Path

import nox
from packaging.requirements import Requirement
from packaging.version import Version

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "layers", "types", "docs", "tests"]

ROOT = Path(__file__).parent
PYTEST = ("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup")
ON_OLDEST = (
    "oldest cli image_files shared_files stored_files plugin reference judge loops planted_faults pins_lose_nothing"
)
RELEASES_OF_2021 = (
    "torch==1.9.0 torchvision==0.10.0 scikit-image==0.19.0 opencv-python-headless==4.5.4.60 scipy==1.7.2 "
    "Pillow==8.4.0 tensorflow-cpu==2.7.0 numpy==1.21.4 protobuf==3.19.6"
)
NEAREST = (
    "torch:nearest opencv:nearest opencv:nearest_exact skimage:order0,anti_aliasing=false pillow:nearest "
    "tensorflow:nearest scipy:order0,grid_mode=true,mode=nearest"
)
HISTORY = """\
# Nearest modes in 2021 and today

The table of [PyTorch PR 64501](https://github.com/pytorch/pytorch/pull/64501), measured on the libraries that it
used, under Python 3.8, and on today's. The cases are n x n to m x m for 1 to 100, as float32 with one channel.
`nox -s history` writes this page.

"""
SUPPORT = """\
# What each library takes

The output of `resizecheck support` for each library's usual modes; [Check a library](sweeps.md) explains the rows.
`nox -s tables` writes this page.

"""


def python(session, *arguments):
    session.run(sys.executable, "-m", *arguments)


@nox.session
def lint(session):
    """ruff on all code."""
    python(session, "ruff", "check", ".")
    python(session, "ruff", "format", "--check", ".")


@nox.session
def layers(session):
    """Imports point one way, as docs/architecture.md shows."""
    linter = "from importlinter.cli import lint_imports_command as main; main()"
    session.run(sys.executable, "-c", linter, "--no-cache", env={"PYTHONPATH": str(ROOT / ".typing")})


@nox.session
def types(session):
    """Strict mypy on the source."""
    python(session, "mypy")


@nox.session
def docs(session):
    """Build the manual into site/. A broken link or a page outside the menu fails."""
    python(session, "mkdocs", "build", "--strict")


@nox.session
def tests(session):
    """The unit tests and the conformance sweep. Arguments after -- go to pytest."""
    python(session, *PYTEST, "-m", "not slow", *session.posargs)


@nox.session
def slow(session):
    """The tests that are marked slow: more pipelines, seeds, sizes and old releases, and Firefox."""
    python(session, *PYTEST, "-m", "slow", *session.posargs)


@nox.session
def mutants(session):
    """The mutation benchmark of docs/passing.md. Arguments after -- choose its seed and size."""
    session.run(sys.executable, "-m", "mutation", *session.posargs, env={"PYTHONPATH": str(ROOT / "tests")})


@nox.session
def processors(session):
    """Identify the processors of transformers and timm, compare back ends, and write docs/processors.md."""
    session.run(sys.executable, "-m", "processors", *session.posargs, env={"PYTHONPATH": str(ROOT / "tests")})


def arm_python(session):
    from resizecheck.session.interpreters import cache_folder

    session.run(ROOT / ".ci/arm-python", cache_folder() / "arm")
    return cache_folder() / "arm/python"


@nox.session
def arm(session):
    """The aarch64 wheels under qemu. It needs Debian or Ubuntu, with the package qemu-user-static."""
    python(session, *PYTEST, "-m", "arm", f"--arm-python={arm_python(session)}", *session.posargs)


@nox.session
def latest(session):
    """The README's two commands in a new environment, on the newest Python here and the newest releases."""
    from resizecheck.session.interpreters import installed_pythons, python_in

    environment, pythons = session.cache_dir.absolute() / "latest", installed_pythons()
    python(
        session, "uv", "venv", "--quiet", "--no-project", "--clear", f"--python={pythons[max(pythons)]}", environment
    )
    python(session, "uv", "pip", "install", "--quiet", f"--python={environment}", "--editable", ".[all,dev]")
    session.run(python_in(environment), "-m", "resizecheck", "list")
    session.run(python_in(environment), "-m", "nox", "--", *session.posargs)


def lower_bounds(requirements):
    """numpy>=1.21 becomes numpy~=1.21.0, so that a bound which cannot be met is an error and not passed over."""
    for each in map(Requirement, requirements):
        for bound in (Version(one.version) for one in each.specifier if one.operator == ">="):
            yield f"{each.name}~={bound.major}.{bound.minor}.{bound.micro}"


@nox.session
def oldest(session):
    """Tests of each layer in a new environment, on the lowest Python and the lowest releases that are declared."""
    from resizecheck.session.interpreters import installed_pythons, python_in

    settings, environment = nox.project.load_toml(ROOT / "pyproject.toml"), session.cache_dir.absolute() / "oldest"
    project, version = settings["project"], Version(settings["project"]["requires-python"].removeprefix(">="))
    declared = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    interpreter = installed_pythons().get(version.minor, version)
    python(session, "uv", "venv", "--quiet", "--no-project", "--clear", f"--python={interpreter}", environment)
    for_building = environment / "build.txt"
    for_building.write_text("\n".join(lower_bounds(settings["build-system"]["requires"])))
    install = ("uv", "pip", "install", "--quiet", f"--python={environment}", f"--build-constraints={for_building}")
    lowest = ("--resolution=lowest-direct", *lower_bounds(declared), "--requirement=.ci/oldest.txt")
    python(session, *install, "--only-binary=:all:", "--no-binary=pyvips", *lowest, "--editable", ".")
    session.run(python_in(environment), "-m", "mkdocs", "build", "--strict", "--quiet")
    files = session.posargs or [str(next(ROOT.glob(f"tests/*/test_{name}.py"))) for name in ON_OLDEST.split()]
    session.run(python_in(environment), "-m", *PYTEST, "-m", "oldest or not slow", *files)


@nox.session
def gpu(session):
    """Every GPU path of the installed libraries. One that cannot run fails the session."""
    on_nvidia = ["torch:all", "torchvision:all", "tensorflow:all", "dali:all"]
    names = [*(f"{name},device=gpu" for name in on_nvidia), "onnxruntime,provider=cuda"]
    names = session.posargs or (["torch:all,device=mps"] if sys.platform == "darwin" else names)
    out = "--out=resizecheck-report/gpu"
    python(session, "resizecheck", "sweep", *names, "--sizes=1-14,26,47,98,real", "--jobs=1", out)
    python(
        session, "resizecheck", "sweep", *names, "--quick", "--dtype=all", "--gradients", "--jobs=1", f"{out}-dtypes"
    )


@nox.session
def workflows(session):
    """actionlint on the GitHub workflows. conda-forge has it."""
    session.run("actionlint", *ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/*/.github/workflows/*.yml"))


@nox.session
def installs(session):
    """In a fresh clone: mypy and pyright resolve every import, and each kind of install runs a quick sweep."""
    work = Path(session.create_tmp()).absolute()
    shutil.rmtree(work)
    session.run("git", "clone", "--quiet", ROOT, work / "clone")
    session.run("git", "clone", "--quiet", "--config=core.symlinks=false", ROOT, work / "no-links")
    with session.chdir(work / "clone"):
        python(session, "mypy")
        python(session, "pyright", "--pythonpath", sys.executable)
    python(session, "build", "--outdir", work, work / "clone")
    sources = [[next(work.glob("*.whl"))], [next(work.glob("*.tar.gz"))], [f"git+{(work / 'clone').as_uri()}"]]
    sources += [["--editable", work / "clone"], [work / "no-links"], ["--editable", work / "no-links"]]
    for number, source in enumerate(sources):
        environment = work / f"environment-{number}"
        python(session, "uv", "venv", "--quiet", "--no-project", f"--python={sys.executable}", environment)
        python(session, "uv", "pip", "install", "--quiet", f"--python={environment}", *source, "pillow", "scipy")
        with session.chdir(environment):
            session.run(environment / "bin/resizecheck", "sweep", "--quick", silent=True)


@nox.session
def reference(session):
    """Write the manual's reference pages and figures from the code."""
    for script in ("reference", "figures"):
        session.run(sys.executable, f"docs/generate/{script}.py", ROOT / "docs")


@nox.session
def report(session):
    """Write docs/report.md from the default sweep."""
    python(session, "resizecheck", "sweep", "--out=resizecheck-report", *session.posargs)
    shutil.copy("resizecheck-report/report.md", ROOT / "docs" / "report.md")


@nox.session
def bugs(session):
    """Write docs/known-bugs.md from the ledger, running each entry's example."""
    session.run(sys.executable, "docs/generate/known_bugs.py", ROOT / "docs" / "known-bugs.md", arm_python(session))


@nox.session
def tables(session):
    """Write support.md, onnx-attributes.md, translation.md and decoders.md from the installed libraries."""
    python(session, "resizecheck", "support", "--out=resizecheck-report/support")
    text = Path("resizecheck-report/support/report.md").read_text()
    (ROOT / "docs" / "support.md").write_text(SUPPORT + text[text.index("| input") : text.index("\n## Terms")])
    session.run(sys.executable, "docs/generate/equivalents.py", ROOT / "docs")
    session.run(sys.executable, "docs/generate/decoders.py", ROOT / "docs")


@nox.session
def history(session):
    """Write docs/nearest-history.md: the nearest table on the libraries of 2021, beside today's."""
    from resizecheck.session.interpreters import cache_folder, installed_pythons

    environment, out = cache_folder() / "2021", ROOT / "resizecheck-report"
    python(
        session,
        "uv",
        "venv",
        "--no-project",
        "--allow-existing",
        f"--python={installed_pythons().get(8, '3.8')}",
        environment,
    )
    python(session, "uv", "pip", "install", "--quiet", f"--python={environment}", *RELEASES_OF_2021.split())
    options = ("--square", "--dtype=float32", "--channels=1")
    python(
        session, "resizecheck", "sweep", *NEAREST.split(), *options, f"--python={environment}", f"--out={out / '2021'}"
    )
    python(session, "resizecheck", "sweep", *NEAREST.split(), "torch:nearest-exact", *options, f"--out={out / 'today'}")
    python(session, "resizecheck", "report", out / "2021", out / "today", f"--out={out}")
    (ROOT / "docs" / "nearest-history.md").write_text(HISTORY + (out / "nearest.md").read_text())
