"""The Python functions behind `sweep`, `compare`, `support` and `report`.

Like all commands' functions, they raise `UsageError` for bad input and return `Results` whatever the
resizers do. With `out` they write results.json and the reports into that folder.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries, registry
from resizecheck.cases import Case
from resizecheck.cases.profiles import Stage, overall, stages
from resizecheck.cases.selection import Selection, as_scale_factors
from resizecheck.checking import Run, start
from resizecheck.errors import UsageError, fold
from resizecheck.files import check_writable, write_files
from resizecheck.names import Name, Names, expand, listed, parse
from resizecheck.options import (
    CASE_OPTIONS,
    Options,
    Running,
    RunOptions,
    chooses_cases,
    exported_cases,
    quick_by_default,
    split_options,
)
from resizecheck.reports.nearest_table import COLUMNS, RESCALE_ROWS
from resizecheck.reports.terminal import mismatch_message
from resizecheck.results import Results
from resizecheck.runner.job import BACKWARD, USUAL, Comparison, Job, Subject
from resizecheck.verdicts import allowed_verdicts

Folder = str | PathLike[str]


def sweep(
    names: Names = (),
    *,
    ledger: bool = True,
    gradients: bool = False,
    profile: str | None = None,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold each resizer to its promise, and like modes to each other.

    Without names it takes the usual modes of every library that is installed. `gradients` also holds each
    backward pass to its own forward pass. The profile `wide` chooses the cases itself, and covers every kind.
    """
    given = listed(names)
    resizers = expand(given or default_libraries())
    selection, running = split_options(exported_cases(resizers, options))
    if profile is not None:
        return _sweep_profile(given, _stages(profile, selection, options), profile, running, ledger, out)
    with (
        delivering(out) as deliver,
        start(resizers, selection, running, asked=bool(given)) as run,
    ):
        run.fit_functions()
        comparisons = _like_modes(run, run.subjects) + (_backward_passes(run, bool(given)) if gradients else ())
        job = Job(tuple(run.subjects), comparisons, selection.dtypes, selection.channels, ledger)
        rows, scale_rows = run.rows([(run.mapped(job), run.cases), _rescale_pass(run, ledger)])
        return deliver(run.results("sweep", rows, scale_rows, ledger=ledger, stale=ledger))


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
        run.fit_functions(next((each for each in run.subjects if not each.resizer.is_function), None))
        comparisons = ((0, 1), *(_backward_passes(run, True) if gradients else ())) if run.subjects else ()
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
    results = compare(first, second, **quick_by_default(exported_cases([parse(first), parse(second)], options)))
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
        if out is not None and (results.results or results.support or results.is_drift):
            report(results, out)
        return results

    if out is not None:
        check_writable(Path(out))
    yield deliver


def _stages(profile: str, selection: Selection, options: Options) -> list[Stage]:
    if other := [name for name in CASE_OPTIONS if options.get(name) and name not in ("dtypes", "channels")]:
        raise UsageError(f"a profile chooses its own cases, so {other[0]} cannot be given. Leave one of them out.")
    dtypes, channels = selection.dtypes, selection.channels
    return stages(profile, dtypes if options.get("dtypes") else None, channels if options.get("channels") else None)


def _sweep_profile(
    given: list[Name], parts: list[Stage], profile: str, running: Running, ledger: bool, out: Folder | None
) -> Results:
    """A bare library stands for all its modes here. Only the usual and the named ones are held to each other."""
    usual = expand(given or registry())
    bare = [name for name in given or registry() if isinstance(name, str) and ":" not in name]
    resizers = expand([*usual, *(re.sub("(?=[,@]|$)", ":all", name, count=1) for name in bare)])
    with delivering(out) as deliver, start(resizers, overall(parts), running, asked=bool(given)) as run:
        run.fit_functions()
        main = [subject for subject in run.subjects if subject.resizer.identity in {each.identity for each in usual}]
        forward, backward = _like_modes(run, main), _backward_passes(run, False)
        passes = [
            (Job(tuple(run.subjects), comparisons, cases.dtypes, cases.channels, ledger), cases.expand())
            for cases, gradients in parts
            if (comparisons := backward if gradients else forward)
        ]
        results = run.results("sweep", run.joint_rows(passes) if passes else [], ledger=ledger, stale=ledger)
        settings = results.settings | {"sizes": None, "profile": fold(profile)}
        return deliver(replace(results, settings=settings, support=run.support(main)))


def _like_modes(run: Run, paired: list[Subject]) -> tuple[Comparison, ...]:
    """Every subject against its promise, and every two of `paired` that are of one family."""
    families = {number: run.family(subject) for number, subject in enumerate(run.subjects) if subject in paired}
    comparisons: list[Comparison] = [(number, None) for number in range(len(run.subjects))]
    for family in dict.fromkeys(families.values()):
        comparisons += combinations([number for number, each in families.items() if each == family], 2)
    return tuple(comparisons)


def _backward_passes(run: Run, named: bool) -> tuple[Comparison, ...]:
    """Resizers that have none get a row, of `unsupported`, only if the user named them."""
    return tuple(
        (number, BACKWARD)
        for number, subject in enumerate(run.subjects)
        if named or not subject.no_such_call(USUAL, backward=True)
    )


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
