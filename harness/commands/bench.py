"""`bench`."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries, registry
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.commands.bench_tasks import SAMPLES, time_decoders, time_resizers
from resizecheck.reports.folder import delivery
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.names import Name, Names, expand, given_or, listed, parse
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Results, Timing
from resizecheck.runner.processes import Isolation
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import task
from resizecheck.session.options import Options, RunSettings, split_options
from resizecheck.session.session import locate, start
from resizecheck.session.survey import survey

_CASES = ("375x500:224x224", "1080x1920:640x640")
_MOST_REPEATS, _MOST_TIMINGS, _MOST_FILE_BYTES = 10_000, 20_000, 200_000_000


def bench(
    names: Names = (),
    *,
    against: Name | None = None,
    repeats: int = 21,
    decode: PathName | Iterable[PathName] = (),
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Time resizers, each beside its verdict against `against`, or else against the first. See `Results.timings`.

    By default the cases are a photo and a video frame in uint8 RGB. `decode` adds the libraries' decoders on these
    files; "jpeg" and "png" stand for generated ones. Nothing runs at the same time as a timed call.
    """
    given, files = listed(names), _files(decode)
    if not 1 <= repeats <= _MOST_REPEATS:
        raise UsageError(f"cannot repeat {repeats} times. Give --repeats a number from 1 to {_MOST_REPEATS:,}.")
    resizers = expand([*([] if against is None else [parse(against)]), *given_or(given, default_libraries())])
    defaults = Options(dtypes="uint8", channels=3)
    if not any(options.get(name) for name in ("sizes", "cases", "quick", "square")):
        defaults["cases"] = _CASES
    selection, running = split_options(defaults | options)
    count = len(selection.expand()) * len(resizers) * len(selection.dtypes) * len(selection.channels)
    if count > _MOST_TIMINGS:
        raise UsageError(f"that makes {count:,} timings. Choose cases that make at most {_MOST_TIMINGS:,}.")
    running = replace(running, jobs=1)
    deliver = delivery(out)
    with start(resizers, selection, running, Isolation.ALL) as session:
        if against is not None and (not session.subjects or session.subjects[0].resizer.name != resizers[0].name):
            session = session.with_subjects(())
        session = session.with_conventions(session.first_with_promise())
        job = session.job((number, 0) for number in range(len(session.subjects)))
        timings, total, advance = list[Timing](), Tally(), session.counter(len(session.cases))
        for some, tally in session.pool.map(
            task(time_resizers, job, c, repeats) for c in session.cases if job.subjects
        ):
            timings += some
            total.absorb(tally)
            advance(1)
        if files:
            found = survey(session.pool, _decoders(resizers, running))
            session = replace(session, libraries={**session.libraries, **found.libraries})
            libraries = [subject.resizer for subject in found.subjects]
            for some in session.pool.map(task(time_decoders, libraries, file, repeats) for file in files):
                timings += some
        return deliver(replace(session.results(Command.BENCH, build_rows(job, total)), timings=timings))


def _files(decode: PathName | Iterable[PathName]) -> list[str]:
    given = [decode] if isinstance(decode, str | PathLike) else decode
    files = [each for item in given for each in ([str(item)] if Path(item).exists() else str(item).lower().split(","))]
    files = ["jpeg" if file == "jpg" else file for file in files]
    for file in files:
        if file == "jpeg" and not find_spec("PIL"):
            raise UsageError("making a sample JPEG needs Pillow. Install it, or give --decode a file of your own.")
        if file not in SAMPLES and not (Path(file).is_file() and Path(file).stat().st_size <= _MOST_FILE_BYTES):
            raise UsageError(
                f"cannot decode {file!r}. Give jpeg, png, or such a file of up to {_MOST_FILE_BYTES:,} bytes."
            )
    return files


def _decoders(resizers: list[Resizer], running: RunSettings) -> list[Resizer]:
    """One resizer for each build that has a decoder: those that are named, or if none is, all that are installed."""
    places = [(each.library, each.at) for each in resizers if each.adapter.decoder]
    places = places or [(name, None) for name, adapter in registry().items() if adapter.decoder]
    builds = [LibraryCall(name, next(iter(registry()[name].modes)), at=at) for name, at in dict.fromkeys(places)]
    return list(locate(builds, running))
