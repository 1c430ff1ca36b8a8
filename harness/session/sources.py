"""The code that a function rests on: the user's own modules by their content, installed ones by their version."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from resizecheck.adapters import registry
from resizecheck.adapters.own_code import is_in_packages, is_own
from resizecheck.resizers.subject import Subject
from resizecheck.runner.callers import Modules
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task

_OURS = {"resizecheck", "cloudpickle"}  # they only carry a function to its worker


def fingerprint(pool: Pool, subject: Subject) -> bytes:
    """What decides a subject's results beyond its name and its library's version. It holds no path.

    It is taken once the function has been fitted, and so has run on the same cases in every shard. Imports that those
    did not reach are read from the source.
    """
    roots = subject.resizer.modules()
    if roots is None:
        return subject.resizer.fingerprint()
    answers = [each for each in pool.on_all(task(_modules, subject)) if each]
    files = {name: file for each in answers for name, file in each.files.items()} | dict(roots)
    search_path, standard_library = answers[0][1:] if answers else ([], "")
    libraries = {adapter.module for adapter in registry().values()}
    left = [name for name, file in files.items() if name in libraries or is_own(name, file, standard_library)]
    left += roots
    seen, contents, packages = set[str](), set[str](), set[str]()
    while left:
        if (name := left.pop()) in seen:
            continue
        seen.add(name)
        file = files.get(name) or _find(name, files, search_path)
        if file and is_own(name, file, standard_library):
            with suppress(OSError):
                source = Path(file).read_bytes().replace(b"\r", b"")
                contents.add(sha256(source).hexdigest())
                left += _imported_names(source, name if Path(file).stem == "__init__" else name.rpartition(".")[0])
        elif file and is_in_packages(file):
            packages.add(name.partition(".")[0])
    return repr((sorted(contents), _versions(packages - _OURS, search_path))).encode()


def _modules(processes: Processes, subject: Subject) -> Modules | None:
    return processes.usual(subject.resizer).modules(subject.code())


def _find(name: str, files: Mapping[str, str], search_path: Sequence[str]) -> str:
    """The file of a module that has not been imported, without importing it. Empty if it has none."""
    parts, folders, file = name.split("."), list(search_path), ""
    for count, part in enumerate(parts, 1):
        file = files.get(".".join(parts[:count]), "")
        if not file and (spec := PathFinder.find_spec(part, folders)) is None and count == 1:
            with suppress(ImportError, ValueError):
                spec = find_spec(part)  # an editable install need not be on the path
        if not file and spec and spec.has_location:
            file = spec.origin or ""
        if file:
            folders = [str(Path(file).parent)] if Path(file).stem == "__init__" else []
        else:
            folders = [str(Path(folder, part)) for folder in folders]
    return file


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    """The names that the source imports, anywhere in the file. Some are no modules, but names inside one."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):  # compiled code
        return
    for node in nodes:
        names = []
        match node:
            case ast.Import():
                names = [each.name for each in node.names]
            case ast.ImportFrom():
                start = "." * node.level + (f"{node.module}." if node.module else "")
                names = [start + each.name for each in node.names]
            case ast.Call(
                func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str() as name), *_],
            ):
                names = [name]
        for name in names:
            with suppress(ImportError):
                parts = resolve_name(name, package).split(".")
                yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def _versions(packages: set[str], search_path: Sequence[str]) -> list[tuple[str, str]]:
    if not packages:
        return []
    first_word, found = re.compile(rf"^({'|'.join(map(re.escape, packages))})(?:[/.]|$)", re.MULTILINE), set()
    for each in metadata.distributions(path=list(filter(is_in_packages, search_path))):
        listing = each.read_text("RECORD") or each.read_text("top_level.txt") or ""
        found |= {(name, each.version) for name in set(first_word.findall(listing))}
    return sorted(found)
