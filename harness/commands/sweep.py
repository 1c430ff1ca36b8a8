"""`sweep`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries, registry
from resizecheck.base.errors import UsageError, fold
from resizecheck.base.files import PathName
from resizecheck.cases import Case
from resizecheck.cases.profiles import ProfileStage, overall, stages_of
from resizecheck.cases.selection import Selection, as_scale_factors
from resizecheck.commands.merge import parse_shard, part_of
from resizecheck.commands.reporting import reported
from resizecheck.commands.support import measured
from resizecheck.reports.folder import delivery, prepare_page
from resizecheck.reports.nearest_table import COLUMNS, RESCALE_ROWS
from resizecheck.resizers.names import Name, Names, expand, given_or, listed, parse
from resizecheck.resizers.subject import USUAL, Subject
from resizecheck.results import Command, Results
from resizecheck.runner.checkpoint import Checkpoint
from resizecheck.runner.chunks import chunks
from resizecheck.runner.job import Comparison, Job
from resizecheck.runner.processes import starts_processes
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.runner.tally_json import TALLY_FORMAT
from resizecheck.session import sources
from resizecheck.session.options import CASE_OPTIONS, Options, split_options, with_everyday_cases, with_own_cases
from resizecheck.session.session import Pass, Session, start, with_idle_resizers


@reported(Command.SWEEP)
def sweep(
    names: Names = (),
    *,
    ledger: bool = True,
    gradients: bool = False,
    profile: str | None = None,
    shard: str | tuple[int, int] | None = None,
    resume: bool = False,
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold each resizer to its promise, and like modes to each other.

    Without names it takes the usual modes of every installed library that is in the default sweep. If it has one of
    torch's nearest modes and one of OpenCV's, scikit-image's or SciPy's, it runs those once more with each size given
    as the factor output / input, for the report's nearest table.

    `gradients` holds each backward pass on floats to the transpose of its own forward pass, right or wrong.

    The `profile` named `wide` runs every mode of the default libraries, `tf1` and `onnxruntime` through each kind of
    input in turn, and adds the table of `support`. Names, dtypes and channels narrow it.

    `shard`, as in "2/4", runs one part for `merge`. Progress is saved as `unfinished-sweep.json` in `out`: on Ctrl-C
    and SIGTERM, and as often as costs 0.2% of the time. `resume` goes on from there to the same results.
    """
    given, part = listed(names), (1, 1) if shard is None else parse_shard(shard)
    libraries = (
        default_libraries() if profile is None else [name for name, each in registry().items() if each.in_searches]
    )
    usual = resizers = given_or(given, libraries)
    chosen = with_own_cases(resizers, options)
    if profile is None and any(each.is_own_code for each in resizers):
        chosen = with_everyday_cases(resizers, chosen)
    selection, running = split_options(chosen)
    if resume and out is None:
        raise UsageError("only a sweep that has a report folder can be resumed. Give the same one as before.")
    stages = [] if profile is None else _stages(profile, selection, options)
    if stages:  # a bare library then stands for all its modes
        resizers = expand([*usual, *given_or(_all_modes(given), [] if given else _all_modes(libraries))])
        selection = overall(stages)
    deliver = delivery(out)
    with start(resizers, selection, running, in_teams=not (stages or gradients)) as session:
        staged = sorted(((each, each.selection.expand()) for each in stages), key=lambda stage: _by_memory(stage[1]))
        session = (
            session.with_cases_from_code()
            .with_conventions()
            .with_own_entries()
            .with_size_maps([case for _, cases in staged for case in cases])
        )
        identities = {each.identity for each in usual}
        paired = [subject for subject in session.subjects if subject.resizer.identity in identities]
        forward = _like_modes(session, paired)
        # A resizer without a backward pass gets a row, of `unsupported`, only if the user named it.
        backward = session.backward_passes()
        if stages or not given:
            backward = tuple(c for c in backward if not session.subjects[c[0]].no_such_call(USUAL.for_gradient))
        job = replace(session.job(forward + (backward if gradients or stages else ())), ledger=ledger)
        passes: list[Pass] = [] if stages else [(job, session.cases), rescale_pass(session, job)]
        for (of, is_gradient), cases in staged:
            comparisons = backward if is_gradient else forward
            passes.append((replace(job, comparisons=comparisons, dtypes=of.dtypes, channels=of.channels), cases))
        fingerprint = "" if out is None and shard is None else _fingerprint(session, passes)
        checkpoint = Checkpoint(len(passes), None if out is None else Path(out), f"{part} {fingerprint}")
        if resume:
            checkpoint.resume()
        support = measured(session, paired) if stages and part[0] == 1 else []
        tallies = session.tallies(passes, checkpoint, part, meanwhile=partial(prepare_page, out))
        jobs, tallies = ([job], [Tally.of(tallies)]) if stages else ([each for each, _ in passes], tallies)
        results = session.with_ledger_checked(session.results(Command.SWEEP, *map(build_rows, jobs, tallies)), job)
        if profile is not None:
            settings = results.settings | {"sizes": None, "profile": fold(profile)}
            results = replace(results, settings=settings, support=support)
        if shard is not None:
            state = {"fingerprint": fingerprint, "parts": list(map(part_of, jobs, tallies))}
            results = replace(results, shard={"index": part[0], "count": part[1], **state})
        else:
            results = with_idle_resizers(results)
    deliver(results)
    if results.resizers:
        checkpoint.remove()
    return results


def _by_memory(cases: Sequence[Case]) -> tuple[bool, int]:
    """Work that starts processes of its own comes first, and then the largest images, while the workers are small."""
    return not starts_processes(cases), -max((case.pixels for case in cases), default=0)


def _all_modes(names: Iterable[Name]) -> list[str]:
    """`LIBRARY:all` for each bare library."""
    return [re.sub("(?=[,@]|$)", ":all", name, count=1) for name in names if isinstance(name, str) and ":" not in name]


def _fingerprint(session: Session, passes: Sequence[Pass]) -> str:
    """Equal for two sweeps that do the same work: the same calls and code, on the same chunks and versions."""
    subjects = [
        (s.resizer.name, str(s.version), s.fitted, *s.own_entries, sources.fingerprint(session.pool, s))
        for s in session.subjects
    ]
    work = [
        (job.comparisons, job.dtypes, job.channels, job.ledger, cases[:1], list(map(len, chunks(cases))))
        for job, cases in passes
    ]
    whole = version("resizecheck"), TALLY_FORMAT, subjects, work, session.selection
    return sha256(repr(whole).encode()).hexdigest()[:16]


def _stages(profile: str, selection: Selection, options: Options) -> list[ProfileStage]:
    if other := [name for name in CASE_OPTIONS if options.get(name) and name not in ("dtypes", "channels")]:
        raise UsageError(f"a profile chooses its own cases, so {other[0]} cannot be given. Leave one of them out.")
    dtypes, channels = selection.dtypes, selection.channels
    return stages_of(profile, dtypes if options.get("dtypes") else None, channels if options.get("channels") else None)


def _like_modes(session: Session, paired: list[Subject]) -> tuple[Comparison, ...]:
    """Every subject against its promise, and every two of `paired` that are of one family."""
    numbered = enumerate(session.subjects)
    families = {number: subject.family(session.typical_format) for number, subject in numbered if subject in paired}
    comparisons: list[Comparison] = [(number, None) for number in range(len(session.subjects))]
    for family in dict.fromkeys(families.values()):
        comparisons += combinations([number for number, each in families.items() if each == family], 2)
    return tuple(comparisons)


def rescale_pass(session: Session, main: Job) -> Pass:
    """The comparisons behind the "Rescale option" rows of the nearest table, if the sweep has their resizers."""
    wanted = {parse(name).identity for name in (*COLUMNS, *RESCALE_ROWS.values())}
    subjects = tuple(each for each in session.subjects if replace(each.resizer, at=None).identity in wanted)
    is_column = [subject.resizer.library == "torch" for subject in subjects]
    numbers = range(len(subjects))
    pairs = [(a, b) for a in numbers for b in numbers if is_column[a] and not is_column[b]]
    selection = session.selection
    if not pairs or selection.scales or not selection.sizes:
        return Job((), (), (), ()), []
    comparisons = (*((number, None) for number in numbers), *pairs)
    job = Job(subjects, comparisons, selection.dtypes[-1:], selection.channels[:1], ledger=main.ledger)
    return job, as_scale_factors(session.cases)
