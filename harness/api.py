"""The Python functions behind `sweep`, `compare` and `report`.

All of them raise `UsageError` for bad input, and return `Results` whatever the resizers do.
"""

from collections.abc import Iterable
from itertools import combinations
from os import PathLike
from pathlib import Path

from resizecheck.adapters import registry
from resizecheck.cases import Case
from resizecheck.cases.selection import Listed, as_scale_factors, select
from resizecheck.checking import DEFAULT_TIMEOUT, Run, start
from resizecheck.files import check_writable, write_files
from resizecheck.names import Name, expand, parse
from resizecheck.reports.nearest_table import COLUMNS, RESCALE_ROWS
from resizecheck.results import Results
from resizecheck.runner.job import Comparison, Job
from resizecheck.runner.run import Progress


def sweep(
    names: Name | Iterable[Name] = (),
    *,
    sizes: Listed | None = None,
    square: bool = False,
    cases: str | Iterable[str] = (),
    scales: Listed = (),
    dtypes: Listed = (),
    channels: Listed = (),
    quick: bool = False,
    ledger: bool = True,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Results:
    """Hold each resizer to its promise, and like modes to each other.

    Without names it takes the usual modes of every library that is installed. With `out` it writes
    results.json and report.md into that folder.
    """
    given = [names] if isinstance(names, str) or callable(names) else list(names)
    resizers = expand(given or registry())
    selection = select(
        sizes=sizes, square=square, cases=cases, scales=scales, dtypes=dtypes, channels=channels, quick=quick
    )
    if out is not None:
        check_writable(Path(out))
    with start(resizers, selection, asked=bool(given), jobs=jobs, timeout=timeout) as run:
        run.fit_functions()
        families = [run.family(subject) for subject in run.subjects]
        comparisons: list[Comparison] = [(number, None) for number in range(len(families))]
        for family in dict.fromkeys(families):
            comparisons += combinations([number for number, each in enumerate(families) if each == family], 2)
        job = Job(tuple(run.subjects), tuple(comparisons), selection.dtypes, selection.channels, ledger)
        rows, scale_rows = run.rows([(job, run.cases), _rescale_pass(run, ledger)], progress)
        results = run.results("sweep", rows, scale_rows, ledger)
    if out is not None and results.results:
        report(results, out)
    return results


def compare(
    first: Name,
    second: Name,
    *,
    sizes: Listed | None = None,
    square: bool = False,
    cases: str | Iterable[str] = (),
    scales: Listed = (),
    dtypes: Listed = (),
    channels: Listed = (),
    quick: bool = False,
    ledger: bool = True,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Results:
    """Hold two resizers to each other, with one row for each dtype.

    A function is presumed to mean what the other resizer means. If it does not fit that, it is judged
    by the one convention that fits it best over the whole run.
    """
    resizers = [parse(first), parse(second)]
    selection = select(
        sizes=sizes, square=square, cases=cases, scales=scales, dtypes=dtypes, channels=channels, quick=quick
    )
    if out is not None:
        check_writable(Path(out))
    with start(resizers, selection, asked=True, jobs=jobs, timeout=timeout) as run:
        if len(run.subjects) < 2:
            run.subjects = []
        run.fit_functions(next((each for each in run.subjects if not each.resizer.is_function), None))
        job = Job(
            tuple(run.subjects),
            ((0, 1),) if run.subjects else (),
            selection.dtypes,
            selection.channels,
            ledger,
        )
        (rows,) = run.rows([(job, run.cases)], progress)
        results = run.results("compare", rows, [], ledger)
    if out is not None and results.results:
        report(results, out)
    return results


def report(results: Results, out: str | PathLike[str]) -> Path:
    """Write results.json and report.md into a folder, and return the path of the report."""
    from resizecheck.reports.markdown import render

    folder = Path(out)
    write_files({folder / "results.json": results.to_json(), folder / "report.md": render(results)})
    return folder / "report.md"


def _rescale_pass(run: Run, ledger: bool) -> tuple[Job, list[Case]]:
    """The comparisons that the "Rescale option" rows of the nearest table need, if the sweep has their resizers."""
    wanted = {parse(name).identity for name in (*COLUMNS, *RESCALE_ROWS.values())}
    subjects = tuple(subject for subject in run.subjects if subject.resizer.identity in wanted)
    is_column = [subject.resizer.library == "torch" for subject in subjects]
    numbers = range(len(subjects))
    pairs = [(a, b) for a in numbers for b in numbers if is_column[a] and not is_column[b]]
    selection = run.selection
    if not pairs or selection.scales or not selection.sizes:
        return Job((), (), (), ()), []
    comparisons = (*((number, None) for number in numbers), *pairs)
    job = Job(subjects, comparisons, selection.dtypes[-1:], selection.channels[:1], ledger)
    return job, as_scale_factors(run.cases)
