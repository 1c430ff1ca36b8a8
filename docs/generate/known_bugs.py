"""Writes the page of known bugs. Each entry's example is run, so the page shows only what was confirmed."""

import sys
from pathlib import Path

from resizecheck.adapters.interface import spell
from resizecheck.base.files import write_files
from resizecheck.commands.sweep import sweep
from resizecheck.ledger import LEDGER
from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.reports.summary import example
from resizecheck.reports.text import bullets, code, fenced, plain

_INTRODUCTION = """\
# Known bugs

Each section is one [ledger](verdicts.md#known-bugs) entry, written so that it can be filed upstream as it is. Sizes
are height x width, n is an input length and m an output length. A version range is the one that the ledger excuses;
only the version named under "Confirmed" was run for this page, which `nox -s bugs` writes."""


def _scope(scope: Scope) -> str:
    options = "".join(f", {name}={' or '.join(map(spell, values))}" for name, values in scope.options.items())
    return plain(f"{scope.library} {scope.versions} ({', '.join(scope.modes)}{options})")


def _section(bug: KnownBug) -> list[str]:
    results = sweep(bug.resizer, cases=bug.example, dtypes=bug.dtype, channels=bug.channels)
    shown = [(row, finding) for row, finding in results.findings() if bug.key in finding.known_bugs]
    if not shown:
        sys.exit(f"{bug.key} does not show on {bug.resizer}. Install its library, or close the entry's versions.")
    (row, finding), (library,) = shown[0], results.environment["libraries"].values()
    case = example(row, finding).removeprefix("smallest ")
    facts = [
        f"Affects: {'; '.join(map(_scope, bug.scopes))}",
        f"Confirmed: {code(bug.resizer)} {library['version']} on {row.dtype}, {plain(case)}",
        *([f"Public report: <{bug.link}>"] if bug.link else []),
    ]
    title = f"## {bug.scopes[0].library}: {plain(bug.title)}"
    return [title, f"Ledger key: `{bug.key}`. {plain(bug.hits)}", bullets(facts), fenced(finding.script)]


if __name__ == "__main__":
    blocks = [_INTRODUCTION, *(block for bug in LEDGER for block in _section(bug))]
    write_files({Path(sys.argv[1]): "\n\n".join(blocks) + "\n"})
