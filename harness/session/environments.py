"""Side environments, each with one release of a library.

A version is that of the package on the index, which for OpenCV is `opencv-python-headless`. It gets the nearest Python
for which it has a wheel: the running one, then others that uv or pyenv has installed, then one that uv downloads. If it
then fails to resize an image, it is tried with NumPy 1, and with NumPy 1.23. If nothing works, the message says what it
needs.
"""

import json
import logging
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from hashlib import sha256
from os import PathLike
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from packaging.utils import canonicalize_name
from packaging.version import Version

from resizecheck.adapters import Adapter
from resizecheck.base.errors import NotInstallableError, UsageError
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.judge.judgement import Failure
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Resizer, is_version
from resizecheck.resizers.subject import USUAL, Subject
from resizecheck.runner.callers import Unusable
from resizecheck.runner.isolation import IsolatedCaller
from resizecheck.runner.limits import IMPORT_SECONDS
from resizecheck.session import interpreters
from resizecheck.session.interpreters import OLDEST_MINOR, checked_python, installed_pythons, python_in, uv

log = logging.getLogger("resizecheck")

# Old wheels state no upper limits, and then fail to import beside these packages' later releases.
_ERAS = ((), ("numpy<2",), ("numpy<1.24", "protobuf<3.21"))
FROM_ADDRESS = "a file or an address"
"""What `resolved` gives in place of a version, for a package that is not to come from an index."""
_READY = "resizecheck-ready"
# Under an overlay these stay as they are, whatever its release asks for, so that it is the only thing that changes.
_KEPT = ("numpy", "pillow", "scipy", "torch", "torchvision")


def with_interpreters(resizers: Iterable[Resizer], python: str | PathLike[str] | None) -> list[Resizer]:
    """Each resizer with the interpreter that runs it: the one of its `@`, or else `python`."""
    default = None if python is None else checked_python(str(python))

    def located(resizer: Resizer) -> Resizer:
        if (at := resizer.at) is None:
            return resizer.by_default_in(default)
        if requirement := resizer.overlaid_package():
            return replace(resizer, python=overlay([requirement]))
        return replace(resizer, python=side_environment(resizer.adapter, at) if is_version(at) else checked_python(at))

    return list(map(located, resizers))


def side_environment(adapter: Adapter, version: str) -> str:
    """The interpreter of an environment that has this release, built now if it is not in the cache."""
    requirement = f"{adapter.distributions[0]}=={version}"
    return _environment(requirement.replace("==", "-"), partial(_build, adapter, requirement))


def overlay(requirements: Sequence[str], base: str = sys.executable) -> str:
    """The interpreter of an environment like the base, but for these releases. A pipeline needs all other packages."""
    for requirement in requirements:
        if not (found := re.fullmatch(r"[A-Za-z0-9][\w.-]*==(.*)", requirement)) or not is_version(found[1]):
            raise UsageError(f"cannot read the release {requirement!r}. Write one package, as in pillow==12.3.0.")
    if not requirements:
        return base
    digest = sha256(repr((Path(base).parent, sorted(requirements))).encode()).hexdigest()[:12]
    return _environment(
        f"{min(requirements).replace('==', '-')}-over-{digest}", partial(_build_overlay, requirements, base)
    )


def installed_in(python: str) -> dict[str, str]:
    """The version of each package, under its canonical name. Of two, the one that is imported."""
    found = _asked(python, "[(each.name, each.version) for each in metadata.distributions()]")
    return {canonicalize_name(name): version for name, version in reversed(found) if name}


def resolved(requirements: Path, present: Mapping[str, str], python: str) -> tuple[dict[str, str], dict[str, str]]:
    """The releases that a requirements file or a pyproject.toml leads to over those present, and in a new environment.

    A package that it names gets the newest release that it allows. One that is only needed stays as it is, if it can.
    """
    if not requirements.is_file():
        raise UsageError(f"there is no file {requirements}. Give --to a requirements file or a pyproject.toml.")
    with TemporaryDirectory() as folder:
        file = Path(folder, "requirements.txt")

        def compiled(*options: str) -> dict[str, str]:
            places = (requirements.absolute(), f"--directory={Path.cwd()}", f"--output-file={file}")
            ran = uv("pip", "compile", *places, f"--python={python}", "--no-header", "--no-annotate", *options)
            _check_access(ran, requirements.name)
            if ran.returncode:
                raise NotInstallableError(f"cannot resolve {requirements}: {_gist(ran.stderr)} Correct that file.")
            lines = (re.match(r"([\w.-]+)(?:==(\S+)| @ )", line) for line in file.read_text("utf-8").splitlines())
            return {canonicalize_name(line[1]): line[2] or FROM_ADDRESS for line in lines if line}

        afresh, named = compiled(), compiled("--no-deps")
        preferred = {name: version for name, version in {**present, **named}.items() if is_version(version)}
        file.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items()), encoding="utf-8")
        return compiled(), afresh


def _asked(python: str, expression: str) -> Any:
    """The value of an expression in another interpreter."""
    source = f"import json, site, sysconfig; from importlib import metadata; print(json.dumps({expression}))"
    ran = subprocess.run(
        [python, "-c", source], capture_output=True, cwd=interpreters.cache_folder().anchor, check=True
    )
    return json.loads(ran.stdout.splitlines()[-1])


def releases_between(adapter: Adapter, old: Version, new: Version) -> list[Version]:
    """The releases strictly between, that have a wheel for some Python on this machine."""

    def for_python(minor: int) -> Iterator[Version]:
        below = new
        while found := _resolve(f"{adapter.distributions[0]}>{old},<{below}", minor):
            below = Version(found)
            yield below

    with ThreadPoolExecutor() as threads:
        lists = threads.map(lambda minor: list(for_python(minor)), installed_pythons())
        return sorted({version for versions in lists for version in versions})


def _environment(name: str, build: Callable[[Path], None]) -> str:
    """The interpreter of the environment with this name in the cache. One process builds it if it is not there."""
    folder = interpreters.cache_folder() / "environments" / name
    if not _is_ready(folder):
        installed_pythons()  # refuses a cache folder that cannot be written
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_ready(folder):
                try:
                    build(folder)
                    (folder / _READY).touch()
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
    return str(python_in(folder))


def _is_ready(folder: Path) -> bool:
    return (folder / _READY).exists() and python_in(folder).exists()


def _resolve(requirement: str, minor: int) -> str | None:
    """The newest release that meets the requirement and has a wheel for this Python."""
    options = ("--no-deps", "--no-header", "--no-annotate", "--only-binary=:all:", f"--python-version=3.{minor}")
    ran = uv("pip", "compile", "-", f"--python={sys.executable}", *options, stdin=requirement)
    _check_access(ran, requirement)
    if ran.returncode and "No solution found" not in ran.stderr:
        advice = "Check the network and uv's index settings."
        raise UsageError(f"cannot look up {requirement}: {_gist(ran.stderr)} {advice}")
    found = re.search(r"==(\S+)", ran.stdout)
    return found[1] if found and not ran.returncode else None


def _build_overlay(requirements: Sequence[str], base: str, folder: Path) -> None:
    log.info("Building an environment with %s", names := ", ".join(requirements))
    shutil.rmtree(folder, ignore_errors=True)
    ran = uv("venv", "--no-project", f"--python={base}", folder)
    options = (f"--python={python_in(folder)}", "--only-binary=:all:", "--overrides=-")
    named = {each.partition("==")[0].lower() for each in requirements}
    kept = "\n".join(f"{name}; python_version < '0'" for name in _KEPT if name not in named)
    if ran.returncode or (ran := uv("pip", "install", *options, *requirements, stdin=kept)).returncode:
        _check_access(ran, names)
        raise NotInstallableError(f"cannot install {names}: {_gist(ran.stderr)} Check the version number.")
    packages = Path(_asked(str(python_in(folder)), "sysconfig.get_path('purelib')"))
    lines = (f"import site; site.addsitedir({each!r})\n" for each in _asked(base, "site.getsitepackages()"))
    (packages / "resizecheck-base.pth").write_text("".join(lines))


def _build(adapter: Adapter, requirement: str, folder: Path) -> None:
    installed = installed_pythons()
    others = interpreters.by_preference(set(range(OLDEST_MINOR, sys.version_info.minor + 4)) - set(installed))
    problem = f"the package index has no wheel of it for this platform and Python 3.{OLDEST_MINOR} or later"
    fix = "Check the version number."
    tried = False
    for minor in (*installed, *others):
        if not _resolve(requirement, minor):
            continue
        shutil.rmtree(folder, ignore_errors=True)
        # For a version that is not installed, uv downloads one if it can.
        if uv("venv", "--no-project", f"--python={installed.get(minor, f'3.{minor}')}", folder).returncode:
            if not tried:
                problem, fix = f"it needs Python 3.{minor}, which is not here", f"Install Python 3.{minor}."
            continue
        log.info("Building an environment with %s on Python 3.%d", requirement, minor)
        for constraints in _ERAS:
            if (failure := _install(adapter, requirement, folder, constraints)) is None:
                return
            if not tried:
                problem = f"on Python 3.{minor}, {failure}"
                fix = "Build an environment for it and name that with @PATH."
            tried = True
    may_be_cut_short = not tried and re.search(r"==[0-9.]+$", requirement)
    if may_be_cut_short and (longer := _resolve(f"{requirement}.*", sys.version_info.minor)):
        fix = f"Did you mean {longer}?"
    raise NotInstallableError(f"cannot install {requirement}: {problem.rstrip('.')}. {fix}")


def _install(adapter: Adapter, requirement: str, folder: Path, constraints: Sequence[str]) -> str | None:
    """What went wrong, if the release cannot then resize an image."""
    python = str(python_in(folder))
    options = (f"--python={python}", "--only-binary=:all:", "--constraints=-")
    companions = adapter.companions + (("ml_dtypes",) if "bfloat16" in adapter.dtypes else ())
    ran = uv("pip", "install", *options, requirement, "numpy", *companions, stdin="\n".join(constraints))
    _check_access(ran, requirement)
    if ran.returncode:
        return _gist(ran.stderr)
    caller, case = IsolatedCaller(IMPORT_SECONDS, python), Case((2, 2), (3, 3))
    try:
        if isinstance(build := caller.describe(adapter), Unusable):
            return f"it fails to import ({sentence(build.cause)})"
        subject = Subject.of(LibraryCall(adapter.name, next(iter(adapter.modes))), build)
        dtype = "uint8" if subject.program(USUAL).refusal else USUAL.dtype
        output = caller.call(subject.code(USUAL._replace(dtype=dtype)), image_for(case, dtype, 1), case)
        return f"it fails on a first image ({sentence(output.cause)})" if isinstance(output, Failure) else None
    finally:
        caller.close()


def _check_access(ran: CompletedProcess[str], requirement: str) -> None:
    """Raises if the index refused to answer. uv takes that for a missing package, and only hints at it."""
    if ran.returncode and (refusal := re.search("401 Unauthorized|403 Forbidden", " ".join(ran.stderr.split()))):
        advice = "Check its credentials in uv's index settings."
        raise UsageError(f"cannot look up {requirement}: the package index answered {refusal[0]}. {advice}")


def _gist(complaint: str) -> str:
    """uv's message on one line, without any credentials in an index's address."""
    return re.sub(r"//[^/\s]*@", "//", " ".join(complaint.split()))[:400]
