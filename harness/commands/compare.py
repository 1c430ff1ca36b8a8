"""The Python functions behind `compare`, `support` and `report`.

Like all commands' functions, they raise `UsageError` for bad input and return `Results` whatever the
resizers do. With `out` they write results.json and the reports into that folder.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import registry
from resizecheck.base.errors import UsageError
from resizecheck.base.files import check_writable, write_files
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.reports.terminal import mismatch_message
from resizecheck.resizers.names import Name, Names, expand, listed, parse
from resizecheck.results import Results
from resizecheck.runner.job import Job
from resizecheck.session.options import (
    Options,
    RunOptions,
    chooses_cases,
    exported_cases,
    quick_by_default,
    split_options,
)
from resizecheck.session.session import start

Folder = str | PathLike[str]


def compare(
    first: Name,
    second: Name,
    *,
    ledger: bool = True,
    gradients: bool = False,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold two resizers to each other, with one row for each dtype.

    A function is presumed to mean what the other resizer means. If it does not fit that, it is judged
    by the one convention that fits it best over the whole run.
    """
    resizers = [parse(first), parse(second)]
    selection, running = split_options(exported_cases(resizers, options))
    with delivering(out) as deliver, start(resizers, selection, running, asked=True) as run:
        if len(run.subjects) < 2:
            run.subjects = []
        run.fit_functions(run.first_library())
        comparisons = ((0, 1), *(run.backward_passes(named=True) if gradients else ())) if run.subjects else ()
        job = Job(tuple(run.subjects), comparisons, selection.dtypes, selection.channels, ledger)
        (rows,) = run.rows([(run.mapped(job), run.cases)])
        return deliver(run.results("compare", rows, ledger=ledger, stale=ledger))


def support(names: Names = (), *, out: Folder | None = None, **options: Unpack[RunOptions]) -> Results:
    """Give each resizer every dtype, channel count, layout, rank and kind of empty input, and record what it does.

    Unlike a sweep, this also tries what a library is declared not to take. `Results.support` has the outcomes.
    """
    given = listed(names)
    if chooses_cases(options):
        raise UsageError("support chooses its own inputs. Leave out the options about cases.")
    selection, running = split_options({**options, "dtypes": "all"})  # type: ignore[typeddict-unknown-key]
    with delivering(out) as deliver, start(expand(given or registry()), selection, running, asked=bool(given)) as run:
        run.fit_functions()
        return deliver(replace(run.results("support", [], stale=False), support=run.support(run.subjects)))


def assert_same_resize(
    first: Name, second: Name, *, allow: str | Iterable[str] = "rounding", **options: Unpack[Options]
) -> Results:
    """Raise AssertionError unless the two differ by nothing worse than `allow`, on the quick sizes by default.

    `allow` is the worst verdict that passes, or a list of just those that do. A known bug fails, and so does
    input that either does not take.
    """
    __tracebackhide__ = True
    allowed = allowed_verdicts(allow)
    resizers = parse(first), parse(second)
    results = compare(*resizers, **quick_by_default(exported_cases(resizers, options)))
    if not results.results or any(verdict not in allowed for row in results.results for verdict in row.verdicts):
        raise AssertionError(mismatch_message(results, allowed))
    return results


def report(results: Results, out: Folder) -> Path:
    """Write results.json, report.md and for a check report.html into a folder, and return the path of report.md."""
    from resizecheck.reports import html, markdown

    folder = Path(out)
    texts = {"results.json": results.to_json(), "report.md": markdown.render(results)}
    if results.results and results.command in ("sweep", "compare", "verify", "upgrade", "bisect"):
        texts["report.html"] = html.render(results)
    write_files({folder / name: text for name, text in texts.items()})
    return folder / "report.md"


@contextmanager
def delivering(out: Folder | None) -> Iterator[Callable[[Results], Results]]:
    """Checks the folder before a run, and gives the function that writes the run's results into it."""

    def deliver(results: Results) -> Results:
        # A sweep that could run nothing leaves the earlier report alone; a failed check has to say so.
        if out is not None and (results.has_content or results.is_drift):
            report(results, out)
        return results

    if out is not None:
        check_writable(Path(out))
    yield deliver
