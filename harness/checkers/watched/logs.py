"""The folder through which a watched program is hooked, and in which it logs its calls."""

import os
from array import array
from ast import literal_eval
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from resizecheck.adapters import registry, watching
from resizecheck.adapters.shipping import hook_sources, loading
from resizecheck.adapters.watching import COUNTS, FIRST_SIZES, KINDS, MOST_SIZES, STARTED, sort_of
from resizecheck.cases import Case
from resizecheck.runner.child import UNWATCHED

# Python runs the first sitecustomize on its path. This one steps aside for the one that it hides, if there is one.
_SITE = """\
import os, sys
def _watch():
    folder = os.path.dirname(__file__)
    sys.path[:] = [each for each in sys.path if each != folder]
    if sys.version_info >= (3, 8) and {unwatched!r} not in os.environ:
        try:
            exec({starting!r}, {{'folder': folder}})
        except Exception:
            pass
_watch()
del sys.modules['sitecustomize']
import sitecustomize
"""
_SEEN_THROUGH_OTHERS = ("torchvision",)


class Site(NamedTuple):
    """One line's calls of one function, with the same options, on one dtype and channel count."""

    file: str
    """A whole path for the user's own code, and else one inside the folder of the installed packages."""
    line: int
    library: str
    function: str
    mode: str
    obstacle: str
    meant_mode: str
    compiler: str
    dtype: str
    channels: int
    python: str
    version: str


@dataclass
class Seen:
    """How often a site was called, and on which sizes."""

    counts: Counter[Case] = field(default_factory=Counter)
    others: int = 0
    """The calls on sizes that were not kept, or that were not known."""
    through: set[str] = field(default_factory=set)
    _sorts: set[object] = field(default_factory=set)

    def add(self, case: Case | None, count: int) -> None:
        """Keeps sizes as one process does, however many processes there were."""
        sort, kept = case and sort_of(case.shape, case.rough_size), len(self.counts)
        if case and (case in self.counts or kept < FIRST_SIZES or (kept < MOST_SIZES and sort not in self._sorts)):
            self.counts[case] += count
            self._sorts.add(sort)
        else:
            self.others += count


class Logged(NamedTuple):
    sites: dict[Site, Seen]
    imports: dict[str, tuple[str, int]]
    """The libraries without hooks that the user's code imports, each with the first file and line that does."""
    lost: int
    """The calls beyond all that a process has room for."""
    has_started: bool
    """Some Python process has set the hooks."""


def starting() -> str:
    """Lines that set the hooks, given the `folder`. They leave the `watcher`."""
    adapters = registry().values()
    unhooked = {each.module: each.name for each in adapters if not each.hooks and each.name not in _SEEN_THROUGH_OTHERS}
    return f"{loading(watching)}\nwatcher = names['Watcher'](folder, {hook_sources(adapters)!r}, {unhooked!r})"


def prepared_environment(folder: Path) -> dict[str, str]:
    """Fills the folder, and gives the variables under which every new Python process logs into it."""
    (folder / "sitecustomize.py").write_text(_SITE.format(unwatched=UNWATCHED, starting=starting()), encoding="utf-8")
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))}


def read_logs(folder: Path) -> Logged:
    sites, imports, lost = dict[Site, Seen](), dict[str, tuple[str, int]](), 0
    for file in sorted(folder.glob(f"*{KINDS}")):
        counts = array("I", file.with_suffix(COUNTS).read_bytes())
        lost += counts[0]
        for slot, facts in _kinds_in(file):
            if facts.get("imported"):
                imports.setdefault(facts["library"], (facts["file"], facts["line"]))
            elif counts[slot] and not facts["is_ours"]:
                seen = sites.setdefault(Site(**{name: facts[name] for name in Site._fields}), Seen())
                seen.add(_case_of(*facts["sizes"]) if "sizes" in facts else None, counts[slot])
                seen.through.update(facts["through"])
    return Logged(dict(sorted(sites.items())), imports, lost, (folder / STARTED).exists())


def _kinds_in(file: Path) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for line in file.read_text("ascii").splitlines():
        with suppress(SyntaxError, ValueError):  # a line that a full disk has cut short
            yield literal_eval(line)


def _case_of(shape: tuple[int, ...], size: tuple[int, ...], scale: tuple[float, ...] | None, layout: str) -> Case:
    return Case(shape, None if scale else size, scale, layout)
