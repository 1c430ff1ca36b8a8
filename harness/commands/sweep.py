"""The Python function behind `sweep`."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries, registry
from resizecheck.base.errors import UsageError, fold
from resizecheck.cases.profiles import Stage, overall, stages
from resizecheck.cases.selection import Selection, as_scale_factors
from resizecheck.commands.compare import Folder, delivering
from resizecheck.commands.merge import parse_shard, part_of
from resizecheck.reports.nearest_table import COLUMNS, RESCALE_ROWS
from resizecheck.resizers.names import Names, expand, listed, parse
from resizecheck.results import Results
from resizecheck.runner import checkpoint
from resizecheck.runner.job import Comparison, Job, Subject
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.session.options import CASE_OPTIONS, Options, exported_cases, split_options
from resizecheck.session.session import Pass, Run, start


def sweep(
    names: Names = (),
    *,
    ledger: bool = True,
    gradients: bool = False,
    profile: str | None = None,
    shard: str | tuple[int, int] | None = None,
    resume: bool = False,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold each resizer to its promise, and like modes to each other.

    Without names it takes the usual modes of every library that is installed. `gradients` also holds each
    backward pass to its own forward pass. The profile `wide` chooses the cases itself, and covers every kind.
    `shard`, as in "2/4", runs one part for `merge`. `resume` goes on where a sweep into `out` was interrupted.
    """
    given, part = listed(names), (1, 1) if shard is None else parse_shard(shard)
    wanted = given or list(default_libraries() if profile is None else registry())
    usual = resizers = expand(wanted)
    selection, running = split_options(exported_cases(resizers, options))
    if resume and out is None:
        raise UsageError("only a sweep that has a report folder can be resumed. Give the same one as before.")
    if profile is not None:  # a bare library then stands for all its modes
        parts, bare = _stages(profile, selection, options), [n for n in wanted if isinstance(n, str) and ":" not in n]
        resizers = expand([*usual, *(re.sub("(?=[,@]|$)", ":all", name, count=1) for name in bare)])
        selection = overall(parts)
    with delivering(out) as deliver, start(resizers, selection, running, asked=bool(given)) as run:
        run.fit_functions()
        identities = {each.identity for each in usual}
        paired = [subject for subject in run.subjects if subject.resizer.identity in identities]
        forward, backward = _like_modes(run, paired), run.backward_passes(named=bool(given) and profile is None)
        job = Job(tuple(run.subjects), forward, selection.dtypes, selection.channels, ledger)
        if gradients or profile is not None:
            job = replace(job, comparisons=forward + backward)
        if profile is None:
            passes = [(run.mapped(job), run.cases), rescale_pass(run, ledger=ledger)]
        else:
            passes = _profile_passes(run, job, parts, forward, backward)
        tallies = run.tallies(passes, part, None if out is None else Path(out), resume)
        jobs = [each for each, _ in passes]
        if profile is not None:
            jobs, tallies = [job], [Tally.of(tallies)]
        results = run.results("sweep", *map(build_rows, jobs, tallies), ledger=ledger, stale=ledger)
        if profile is not None:
            settings = results.settings | {"sizes": None, "profile": fold(profile)}
            results = replace(results, settings=settings, support=run.support(paired) if part[0] == 1 else [])
        if shard is not None:
            state = {"fingerprint": run.fingerprint(passes), "parts": list(map(part_of, jobs, tallies))}
            results = replace(results, shard={"index": part[0], "count": part[1], **state})
        deliver(results)
    if out is not None and results.resizers:
        Path(out, checkpoint.NAME).unlink(missing_ok=True)
    return results


def _stages(profile: str, selection: Selection, options: Options) -> list[Stage]:
    if other := [name for name in CASE_OPTIONS if options.get(name) and name not in ("dtypes", "channels")]:
        raise UsageError(f"a profile chooses its own cases, so {other[0]} cannot be given. Leave one of them out.")
    dtypes, channels = selection.dtypes, selection.channels
    return stages(profile, dtypes if options.get("dtypes") else None, channels if options.get("channels") else None)


def _profile_passes(
    run: Run, job: Job, parts: list[Stage], forward: tuple[Comparison, ...], backward: tuple[Comparison, ...]
) -> list[Pass]:
    expanded = [cases.expand() for cases, _ in parts]
    job = run.mapped(job, [case for cases in expanded for case in cases])
    return [
        (
            replace(job, comparisons=backward if gradients else forward, dtypes=each.dtypes, channels=each.channels),
            cases,
        )
        for (each, gradients), cases in zip(parts, expanded, strict=True)
    ]


def _like_modes(run: Run, paired: list[Subject]) -> tuple[Comparison, ...]:
    """Every subject against its promise, and every two of `paired` that are of one family."""
    families = {number: run.family(subject) for number, subject in enumerate(run.subjects) if subject in paired}
    comparisons: list[Comparison] = [(number, None) for number in range(len(run.subjects))]
    for family in dict.fromkeys(families.values()):
        comparisons += combinations([number for number, each in families.items() if each == family], 2)
    return tuple(comparisons)


def rescale_pass(run: Run, *, ledger: bool = True) -> Pass:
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
