"""Writes the two tables of equivalent calls. Every cell is measured as `match` does it."""

import sys
from dataclasses import replace
from pathlib import Path

from resizecheck.adapters import registry
from resizecheck.adapters.interface import spell
from resizecheck.base.files import write_files
from resizecheck.cases.selection import select
from resizecheck.checkers.resizers.matching import best_first
from resizecheck.reports.equivalents import differs_rarely, is_close, residual
from resizecheck.reports.markdown import code, plain, table
from resizecheck.resizers.names import expand, parse
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.screening import Screen
from resizecheck.resizers.subject import Subject
from resizecheck.results import Equivalent
from resizecheck.session.options import RunSettings
from resizecheck.session.session import Session, start

_METHOD = (
    "measured on float32 and uint8, with 3 channels, on the `--quick` sizes (162 cases a dtype), "
    "by `nox -s tables`. Equal means nothing worse than `rounding` or `tie`. Versions: {}."
)
_ONNX = """\
# ONNX attributes for each library call

The attributes under which ONNX Runtime's Resize gives what a call gives. Those left out are at their defaults.
Each row is {}"""
_TRANSLATION = """\
# Translation between libraries

For each call, the call that gives the same in each other library; a library that is not named has none. Without a
mark the two are equal. `f` marks those equal on float32 only, and `*` those that differ on under a tenth of the
cases, as where one has a [known bug](known-bugs.md). `resizecheck match NAME --in LIBRARY` gives the details and
the code. Each entry is {}"""


def _shortlist(session: Session, subject: Subject) -> list[Resizer]:
    screen = Screen(subject, session.selection, session.cases)
    examples = {each.resizer.library: each for each in session.subjects}
    others = [each for library, each in examples.items() if library != subject.resizer.library]
    return [found for each in others for found in screen.same(each.resizer.adapter, each.version)]


def _best(session: Session) -> dict[str, dict[str, Equivalent]]:
    """By subject and library. It is all one job, so that a slow library is called once for each image."""
    subjects, shortlists = session.subjects, [_shortlist(session, each) for each in session.subjects]
    present = {each.resizer.identity for each in subjects}
    more = {each.identity: each for found in shortlists for each in found if each.identity not in present}
    session = session.with_resizers(list(more.values()))
    numbers = {each.resizer.identity: number for number, each in enumerate(session.subjects)}
    others = [[numbers[each.identity] for each in found if each.identity in numbers] for found in shortlists]
    rows = session.rows(session.job((one, other) for one, found in enumerate(others) for other in (None, *found)))
    best = {}
    for subject, found in zip(subjects, others, strict=True):
        own = [row for row in rows if row.subject == subject.resizer.name]
        taken = {row.dtype for row in own if row.gave_an_image and not row.is_pair}
        candidates = [session.subjects[number] for number in found]
        ranked = best_first(session, candidates, [row for row in own if row.dtype in taken])
        best[subject.resizer.name] = {each.name.partition(":")[0]: each for each in reversed(ranked)}
    return best


def _mark(found: Equivalent) -> str | None:
    if found.equivalent:
        return ""
    if differs_rarely(found):
        return "*"
    return "f" if is_close(found, "float32") else "f*" if differs_rarely(found, "float32") else None


def _attributes(resizer: Resizer) -> str:
    return ", ".join(code(f"{name}={spell(value)}") for name, value in (("mode", resizer.mode), *resizer.given))


def _onnx_row(name: str, found: Equivalent | None) -> list[str]:
    if found is None or _mark(found) is None:
        return [code(name), "none", ""]
    causes = (cause.removeprefix(f"{name}: ").removeprefix(f"{found.name}: ") for cause in found.causes[:1])
    return [code(name), _attributes(parse(found.name)), plain(". Cause: ".join([residual(found), *causes]))]


def _translation_row(name: str, best: dict[str, Equivalent]) -> list[str]:
    marked = [(each.name, _mark(each)) for library in registry() if (each := best.get(library))]
    return [
        code(name),
        "<br>".join(f"{code(n)} {plain(mark)}".strip() for n, mark in marked if mark is not None) or "none",
    ]


def main(docs: Path) -> None:
    usual = expand(registry())
    resizers = expand([*(f"{library}:all" for library in ("opencv", "torch", "tensorflow", "tf1")), *usual])
    resizers.sort(key=lambda each: list(registry()).index(each.library))
    named = [replace(each, requested=Requested.MODE) for each in resizers]
    with start(named, select(quick=True, channels=3), RunSettings()) as session:
        if session.unavailable:
            sys.exit(f"{session.unavailable[0].name}: {session.unavailable[0].reason}")
        best = _best(session)
        method = _METHOD.format(", ".join(f"{name} {each['version']}" for name, each in session.libraries.items()))
    onnx = [_onnx_row(name, found.get("onnxruntime")) for name, found in best.items() if "onnx" not in name]
    pages = {
        "onnx-attributes.md": [_ONNX.format(method), table(["call", "attributes", "measured"], onnx)],
        "translation.md": [
            _TRANSLATION.format(method),
            table(["call", "equal calls"], [_translation_row(name, found) for name, found in best.items()]),
        ],
    }
    write_files({docs / name: "\n\n".join(blocks) + "\n" for name, blocks in pages.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
