"""Resizers against each other, or against another release of themselves."""

from collections.abc import Sequence
from dataclasses import replace

from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.checkers.requests import Comparing
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.results import Command, Results
from resizecheck.session.options import (
    Options,
    split_options,
    with_everyday_cases,
    with_own_cases,
)
from resizecheck.session.session import start

_NO_IMAGE = "neither release gives an image on these cases. Choose other cases or dtypes."


def compare(subjects: Sequence[Resizer], options: Options, asked: Comparing) -> Results:
    if asked.gate and asked.gate.ignore:
        raise UsageError("--ignore names a stage of pipelines, and a resizer has none. Use --max-error or --allow.")
    options = with_own_cases(subjects, options)
    if asked.gate or any(each.is_own_code for each in subjects):
        options = with_everyday_cases(subjects, options)
    with start(subjects, *split_options(options)) as session:
        if len(session.subjects) < 2:
            return session.with_subjects(()).results(Command.COMPARE)
        session = session.with_size_maps().with_cases_from_code().with_conventions_presumed_alike().with_own_entries()
        job = replace(
            session.job([(0, 1), *(session.backward_passes() if asked.gradients else ())]), ledger=asked.ledger
        )
        return session.with_ledger_checked(session.results(Command.COMPARE, session.rows(job)), job)


def compare_releases(old: Sequence[Resizer], new: Sequence[Resizer], options: Options) -> Results:
    with start([*old, *new], *split_options(with_everyday_cases(old, options))) as session:
        numbers = {subject.resizer.name: number for number, subject in enumerate(session.subjects)}
        both = [(b.name, a.name) for a, b in zip(old, new, strict=True) if a.name in numbers and b.name in numbers]
        comparisons = tuple((numbers[now], numbers[before]) for now, before in both)
        session = session.with_size_maps()
        alone = [(number, None) for pair in comparisons for number in pair]
        rows = session.rows(replace(session.job([*comparisons, *alone]), drift=True))
        # Two releases that both give no image are equal in nothing that matters.
        answered = {row.subject for row in rows if not row.is_pair and (row.gave_an_image or row.tried_empty_input)}
        rows = [row for row in rows if row.is_pair and {row.subject, row.against} & answered]
        session = session.with_unavailable(
            *(
                Unavailable(now, _NO_IMAGE, asked=old[0].requested is Requested.MODE)
                for now, before in both
                if not {now, before} & answered
            )
        )
        results = session.results(Command.UPGRADE, rows)
    gone = {b.name for a, b in zip(old, new, strict=True) if a.name in numbers and b.name not in numbers}
    return replace(results, unavailable=[replace(m, asked=m.asked or m.name in gone) for m in results.unavailable])
