"""From a watched program's logs to results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from resizecheck.adapters import registry
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.selection import select
from resizecheck.checkers.watched.claims import Claims
from resizecheck.checkers.watched.logs import Logged
from resizecheck.checkers.watched.trials import Outcome, Trials
from resizecheck.checkers.watched.uses import Use, records_of, spread, use_of
from resizecheck.ledger import LEDGER
from resizecheck.pins.lines import Line
from resizecheck.resizers.subject import Subject
from resizecheck.results import Command, Results
from resizecheck.session.ledger_records import bug_record
from resizecheck.session.options import RunSettings
from resizecheck.session.session import environment_with, start

_MOST_CASES, _MOST_PIXELS = 160, 40_000_000  # for each line
_SETTINGS = select(quick=True).to_dict() | {"sizes": None, "ledger": True}
_NO_PYTHON = (
    "no Python process took the hooks. They are set through PYTHONPATH, which a script that overwrites it, the options "
    "-I, -E and -S, sudo and containers shut out. Start Python 3.8 or later without those."
)


def examine(logged: Logged, pinned: Sequence[Use], running: RunSettings) -> tuple[Results, list[Use]]:
    """The results, and their calls. `pinned` has those that earlier runs saw."""
    python = None if running.python is None else str(running.python)
    uses = [use_of(site, seen, python) for site, seen in logged.sites.items()]
    wanted = {use: spread(use.cases, _MOST_CASES, _MOST_PIXELS) for use in uses if use.resizer}
    selection = select(cases=[str(case) for cases in wanted.values() for case in cases], quick=True)
    outcomes, missing = dict[Use, dict[Case, Outcome]](), list[Unavailable]()
    with start([], selection, replace(running, python=None)) as session:
        trials = Trials(session)
        for use, cases in wanted.items():
            assert use.resizer is not None
            subject = trials.subject(use.resizer)
            if reason := _why_not_checked(use, subject, trials):
                missing.append(Unavailable(use.name, reason, asked=False))
            elif subject and cases:
                found = trials.outcomes(subject, use.selection(cases))
                outcomes[use] = {case: each for case, each in found.items() if each.verdict != Verdict.UNSUPPORTED}
        outcomes = {use: found for use, found in outcomes.items() if found}
        seen = {(use.line, use.name) for use in uses}
        claims = Claims(trials, outcomes, [use for use in pinned if (use.line, use.name) not in seen]).found()
        results = trials.session_of(use.resizer for use in wanted if use.resizer).results(Command.WATCH)
    unchecked = [use for use in wanted if use not in outcomes and use.name not in {each.name for each in missing}]
    keys = {use: {key for each in found.values() for key in each.known_bugs} for use, found in outcomes.items()}
    uses = [replace(use, known_bugs=tuple(keys.get(use, ())), checked=len(outcomes.get(use, ()))) for use in uses]
    hit = set().union(*keys.values())
    results = replace(
        results,
        settings=_SETTINGS,
        calls=records_of(uses),
        claims=claims,
        unavailable=list(dict.fromkeys(missing)),
        known_bugs=[bug_record(bug) for bug in LEDGER if bug.key in hit],
        warnings=[*results.warnings, *dict.fromkeys(_warnings(logged, unchecked))],
    )
    return results, uses


def unexamined(logged: Logged, missing: Unavailable) -> Results:
    """The results if the checks themselves have failed. What was seen is kept."""
    calls = records_of(use_of(site, seen, None) for site, seen in logged.sites.items())
    return Results(Command.WATCH.value, environment_with({}), _SETTINGS, [], [], unavailable=[missing], calls=calls)


def _why_not_checked(use: Use, subject: Subject | None, trials: Trials) -> str:
    assert use.resizer is not None
    if subject is None:
        return trials.reasons[use.resizer]
    seen = Subject.of(use.resizer, {"version": use.version or "0"}).version
    if use.version and subject.version.release[: len(seen.release)] != seen.release:
        return (
            f"the program had release {use.version}, and its interpreter alone has {subject.version}. "
            "Set the same PYTHONPATH for resizecheck as for the program, or give --python."
        )
    return ""


def _warnings(logged: Logged, unchecked: Sequence[Use]) -> Iterator[str]:
    if not logged.has_started:
        yield _NO_PYTHON
    for library, place in logged.imports.items():
        yield f"{Line(*place)} imports {registry()[library].title}, whose resizes cannot be seen."
    for use in unchecked:
        why = "its sizes were not known when it was recorded" if use.compiler else "resizecheck takes no such input"
        yield f"{use.line} was not checked: {why}."
    if logged.lost:
        yield f"{logged.lost:,} calls were left out, since a process had too many kinds of call."
