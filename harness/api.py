"""The Python functions behind `sweep`, `compare` and `report`.

Like all commands' functions, they raise `UsageError` for bad input and return `Results` whatever the
resizers do. With `out` they write results.json and report.md into that folder.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries
from resizecheck.cases import Case
from resizecheck.cases.selection import as_scale_factors
from resizecheck.checking import Run, start
from resizecheck.files import check_writable, write_files
from resizecheck.names import Name, Names, expand, listed, parse
from resizecheck.options import Options, split_options
from resizecheck.reports.nearest_table import COLUMNS, RESCALE_ROWS
from resizecheck.reports.terminal import mismatch_message
from resizecheck.results import Results
from resizecheck.runner.job import Comparison, Job
from resizecheck.verdicts import allowed_verdicts

Folder = str | PathLike[str]


def sweep(names: Names = (), *, ledger: bool = True, out: Folder | None = None, **options: Unpack[Options]) -> Results:
    """Hold each resizer to its promise, and like modes to each other.

    Without names it takes the usual modes of every library that is installed.
    """
    given = listed(names)
    resizers = expand(given or default_libraries())
    selection, running = split_options(options)
    with delivering(out) as deliver, start(resizers, selection, running, asked=bool(given)) as run:
        run.fit_functions()
        families = [run.family(subject) for subject in run.subjects]
        comparisons: list[Comparison] = [(number, None) for number in range(len(families))]
        for family in dict.fromkeys(families):
            comparisons += combinations([number for number, each in enumerate(families) if each == family], 2)
        job = Job(tuple(run.subjects), tuple(comparisons), selection.dtypes, selection.channels, ledger)
        rows, scale_rows = run.rows([(job, run.cases), _rescale_pass(run, ledger)])
        return deliver(run.results("sweep", rows, scale_rows, ledger=ledger, stale=ledger))


def compare(
    first: Name, second: Name, *, ledger: bool = True, out: Folder | None = None, **options: Unpack[Options]
) -> Results:
    """Hold two resizers to each other, with one row for each dtype.

    A function is presumed to mean what the other resizer means. If it does not fit that, it is judged
    by the one convention that fits it best over the whole run.
    """
    resizers = [parse(first), parse(second)]
    selection, running = split_options(options)
    with delivering(out) as deliver, start(resizers, selection, running, asked=True) as run:
        if len(run.subjects) < 2:
            run.subjects = []
        run.fit_functions(next((each for each in run.subjects if not each.resizer.is_function), None))
        job = Job(tuple(run.subjects), ((0, 1),) if run.subjects else (), selection.dtypes, selection.channels, ledger)
        (rows,) = run.rows([(job, run.cases)])
        return deliver(run.results("compare", rows, ledger=ledger, stale=ledger))


def assert_same_resize(
    first: Name, second: Name, *, allow: str | Iterable[str] = "rounding", **options: Unpack[Options]
) -> Results:
    """Raise AssertionError unless the two differ by nothing worse than `allow`, on the quick sizes by default.

    `allow` is the worst verdict that passes, or a list of just those that do. A known bug fails, and so does
    input that either does not take.
    """
    __tracebackhide__ = True
    allowed = allowed_verdicts(allow)
    if not (options.get("sizes") or options.get("cases")):
        options["quick"] = True
    results = compare(first, second, **options)
    if not results.results or any(verdict not in allowed for row in results.results for verdict in row.verdicts):
        raise AssertionError(mismatch_message(results, allowed))
    return results


def report(results: Results, out: Folder) -> Path:
    """Write results.json and report.md into a folder, and return the path of the report."""
    from resizecheck.reports.markdown import render

    folder = Path(out)
    write_files({folder / "results.json": results.to_json(), folder / "report.md": render(results)})
    return folder / "report.md"


@contextmanager
def delivering(out: Folder | None) -> Iterator[Callable[[Results], Results]]:
    """Checks the folder before a run, and gives the function that writes the run's results into it."""

    def deliver(results: Results) -> Results:
        # A sweep that could run nothing leaves the earlier report alone; a failed check has to say so.
        if out is not None and (results.results or results.is_drift):
            report(results, out)
        return results

    if out is not None:
        check_writable(Path(out))
    yield deliver


def _rescale_pass(run: Run, ledger: bool) -> tuple[Job, list[Case]]:
    """The comparisons behind the "Rescale option" rows of the nearest table, if the sweep has their resizers."""
    wanted = {parse(name).identity for name in (*COLUMNS, *RESCALE_ROWS.values())}
    subjects = tuple(each for each in run.subjects if replace(each.resizer, at=None).identity in wanted)
    is_column = [subject.resizer.library == "torch" for subject in subjects]
    numbers = range(len(subjects))
    pairs = [(a, b) for a in numbers for b in numbers if is_column[a] and not is_column[b]]
    selection = run.selection
    if not pairs or selection.scales or not selection.sizes:
        return Job((), (), (), ()), []
    comparisons = (*((number, None) for number in numbers), *pairs)
    job = Job(subjects, comparisons, selection.dtypes[-1:], selection.channels[:1], ledger)
    return job, as_scale_factors(run.cases)
