"""`compare`, and the same as an assertion."""

from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.base.files import PathName
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.commands.reporting import reported
from resizecheck.reports.folder import delivery
from resizecheck.reports.terminal import mismatch_message
from resizecheck.resizers.names import Name, parse
from resizecheck.results import Command, Results
from resizecheck.session.options import Allowed, Options, quick_and_everyday, split_options, with_own_cases
from resizecheck.session.session import start


@reported(Command.COMPARE)
def compare(
    first: Name,
    second: Name,
    *,
    ledger: bool = True,
    gradients: bool = False,
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold two resizers to each other, with one row for each dtype.

    A function is presumed to mean what the other resizer means. If it does not fit that, it is judged
    by the one convention that fits it best over the whole run.
    """
    resizers = [parse(first), parse(second)]
    selection, running = split_options(with_own_cases(resizers, options))
    deliver = delivery(out)
    with start(resizers, selection, running) as session:
        if len(session.subjects) < 2:
            return session.with_subjects(()).results(Command.COMPARE)
        session = session.with_conventions(session.first_with_promise()).with_size_maps()
        job = replace(session.job([(0, 1), *(session.backward_passes() if gradients else ())]), ledger=ledger)
        return deliver(session.with_ledger_checked(session.results(Command.COMPARE, session.rows(job)), job))


def assert_same_resize(
    first: Name, second: Name, *, allow: Allowed = "rounding", **options: Unpack[Options]
) -> Results:
    """Raise AssertionError unless the two differ by nothing worse than `allow`.

    By default the cases are the quick sizes and a few real ones.
    `allow` is the worst verdict that passes, or a list of just those that do. A known bug fails, and so does
    input that either does not take.
    """
    __tracebackhide__ = True
    allowed = allowed_verdicts(allow)
    resizers = parse(first).as_imported_here(), parse(second).as_imported_here()
    results = compare(*resizers, **quick_and_everyday(resizers, options))
    if not results.results or any(verdict not in allowed for row in results.results for verdict in row.verdicts):
        raise AssertionError(mismatch_message(results, allowed))
    return results
