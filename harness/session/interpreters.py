"""Finding and checking Python interpreters, and running uv."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from resizecheck.base.errors import UsageError

OLDEST_MINOR = 8
_PROBE = """\
import sys
print('python', *sys.version_info[:2])
import numpy
print('numpy', *numpy.__version__.split('.')[:2])"""


def cache_folder() -> Path:
    return Path(os.environ.get("RESIZECHECK_CACHE") or user_cache_path("resizecheck")).absolute()


def uv(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs uv in the cache folder, so that it neither reads nor changes the user's project."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "--color=never", *map(str, arguments)]
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=cache_folder(), check=False)
    except OSError as error:
        advice = "Set RESIZECHECK_CACHE to a folder that can be written."
        raise UsageError(f"cannot work in {cache_folder()}: {error.strerror}. {advice}") from error


def python_in(environment: Path) -> Path:
    places = [environment / "bin/python", environment / "Scripts/python.exe", environment / "python.exe"]
    return next((place for place in places if place.exists()), places[0])


@cache
def checked_python(given: str) -> str:
    """The interpreter at this path, in this environment folder, or of this name, if it can run resizers."""
    path = Path(given).expanduser()
    # Not resolved: an environment's python is a link, and is that environment's only under its own name.
    found = shutil.which(str(python_in(path) if path.is_dir() else path))
    if found is None:
        raise UsageError(f"there is no Python at {given!r}. Give an interpreter or an environment's folder.")
    try:
        said = subprocess.run([found, "-c", _PROBE], input=b"", capture_output=True, timeout=120, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    lines = re.findall(rb"^(python|numpy) (\d+) (\d+)", said, re.MULTILINE)
    versions = {name: (int(major), int(minor)) for name, major, minor in lines}
    if versions.get(b"python", (0, 0)) < (3, OLDEST_MINOR):
        raise UsageError(f"{given} does not run as Python 3.{OLDEST_MINOR} or later. Give an interpreter that does.")
    if versions.get(b"numpy", (0, 0)) < (1, 17):
        raise UsageError(f"{given} has no usable NumPy. Install it with: {given} -m pip install 'numpy>=1.21'")
    return str(Path(found).absolute())


@cache
def installed_pythons() -> dict[int, str]:
    """An interpreter for each minor version on this machine: this one, then older ones, then newer ones."""
    found: dict[int, str] = {}
    listing = uv("python", "list", "--only-installed", "--output-format=json").stdout
    for each in json.loads(listing or "[]"):
        if each["implementation"] == "cpython" and each["variant"] == "default":
            found.setdefault(each["version_parts"]["minor"], str(Path(each["path"]).expanduser()))
    # uv sees only the pyenv versions that are switched on.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for folder in sorted(pyenv.glob("versions/3.*")):
        if (name := re.fullmatch(r"3\.(\d+)\.\d+", folder.name)) and python_in(folder).exists():
            found[int(name[1])] = str(python_in(folder))
    found[sys.version_info.minor] = sys.executable
    return {minor: found[minor] for minor in by_preference(found)}


def by_preference(minors: Iterable[int]) -> list[int]:
    own = sys.version_info.minor
    usable = [minor for minor in minors if minor >= OLDEST_MINOR]
    return sorted(usable, key=lambda minor: (minor > own, abs(minor - own)))
