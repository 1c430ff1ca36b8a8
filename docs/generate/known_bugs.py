"""Writes the page of known bugs. Each entry's example is run, so the page shows only what was confirmed."""

import sys
from pathlib import Path

from resizecheck.adapters.interface import spell
from resizecheck.base.files import write_files
from resizecheck.commands.sweep import sweep
from resizecheck.ledger import LEDGER
from resizecheck.ledger.entry import ON_ARM, KnownBug, Scope
from resizecheck.reports.markdown import code, fenced, plain
from resizecheck.reports.summary import example

_INTRODUCTION = """\
# Known bugs

Each section is one [ledger](verdicts.md#known-bugs) entry, written so that it can be filed upstream as it is. Sizes
are height x width, n is an input length and m an output length. A version range is the one that the ledger excuses;
only the version named under "Confirmed" was run for this page, which `nox -s bugs` writes."""


def _scope(scope: Scope) -> str:
    options = "".join(f", {name}={' or '.join(map(spell, values))}" for name, values in scope.options.items())
    builds = f", {scope.builds.words}" if scope.builds else ""
    return plain(f"{scope.library} {scope.versions} ({', '.join(scope.modes)}{options}){builds}")


def _confirmation(bug: KnownBug, arm_python: str) -> tuple[str, str]:
    """The fact, and a block of code that shows it."""
    if bug.from_source:
        command = f"resizecheck sweep {bug.resizer} --case {bug.example}" + (" --gradients" if bug.is_backward else "")
        return "From source: it has not been seen on a GPU. This would show it", f"```sh\n{command}\n```"
    on_arm = bug.scopes[0].builds == ON_ARM
    python = arm_python if on_arm else None
    for case in (bug.example, *bug.other_examples):
        results = sweep(bug.resizer, cases=case, dtypes=bug.dtype, channels=bug.channels, python=python, jobs=1)
        if shown := [(row, finding) for row, finding in results.findings() if bug.key in finding.known_bugs]:
            break
    else:
        sys.exit(f"{bug.key} does not show on {bug.resizer}. Install its library, or close the entry's versions.")
    (row, finding), (library,) = shown[0], results.environment["libraries"].values()
    case = plain(example(row, finding).removeprefix("smallest "))
    where = " for aarch64, under qemu," if on_arm else ""
    return f"Confirmed: {code(bug.resizer)} {library['version']}{where} on {row.dtype}, {case}", fenced(finding.script)


def _section(bug: KnownBug, arm_python: str) -> list[str]:
    confirmed, script = _confirmation(bug, arm_python)
    facts = [f"Affects: {'; '.join(map(_scope, bug.scopes))}", confirmed]
    facts += [f"Public report: <{bug.link}>"] if bug.link else []
    title = f"## {bug.scopes[0].library}: {plain(bug.title)}"
    return [title, f"Ledger key: `{bug.key}`. {plain(bug.hits)}", "\n".join(f"- {fact}" for fact in facts), script]


if __name__ == "__main__":
    page, arm_python = sys.argv[1:]
    blocks = [_INTRODUCTION, *(block for bug in LEDGER for block in _section(bug, arm_python))]
    write_files({Path(page): "\n\n".join(blocks) + "\n"})
