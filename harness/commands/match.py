"""`match`."""

from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.checkers.resizers.matching import against_each
from resizecheck.commands.reporting import reported
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Name, expand, parse
from resizecheck.resizers.resizer import Requested
from resizecheck.resizers.screening import Screen
from resizecheck.results import Command, Results
from resizecheck.session.options import Options, quick_and_everyday, split_options
from resizecheck.session.session import start


@reported(Command.MATCH)
def match(name: Name, library: str, *, out: PathName | None = None, **options: Unpack[Options]) -> Results:
    """Search a library's modes and options for the call that reproduces a resizer.

    It compares their promises, and measures the best few. `Results.matches` has the best first, each with its
    verdicts and its code. Equivalent means that no case is worse than `rounding` or `tie`, so a known bug on a few
    sizes counts against a call.
    """
    if not isinstance(library, str) or ":" in library.partition("@")[0]:
        raise UsageError(f"cannot search {library!r}. Give a library without a mode, such as opencv.")
    target = replace(expand([library])[0], requested=Requested.MODE)
    resizer = parse(name)
    selection, running = split_options(quick_and_everyday([resizer], options))
    deliver = delivery(out)
    with start([resizer, target], selection, running) as session:
        settings = selection.to_dict() | {"ledger": True, "library": target.library_name}
        if len(session.subjects) < 2:
            return replace(session.with_subjects(()).results(Command.MATCH), settings=settings)
        subject, example = session.subjects
        session = session.with_subjects([subject]).with_conventions()
        screen = Screen(session.subjects[0], selection, session.cases)
        shortlist = screen.same_or_closest(target.adapter, example.version)
        candidates = [replace(each, at=example.resizer.at, python=example.resizer.python) for each in shortlist]
        return deliver(replace(against_each(session, candidates, Command.MATCH), settings=settings))
