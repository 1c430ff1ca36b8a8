"""The commands. Each is a thin call of one Python function, which is imported only when it runs."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer import Argument, Option

import resizecheck
from resizecheck.base.errors import UsageError
from resizecheck.cli.shared import (
    Allow,
    AsJson,
    Jobs,
    Ledger,
    MaybeOut,
    Out,
    Pins,
    Python,
    Timeout,
    given,
    with_shared_options,
)
from resizecheck.session.settings import Settings, find_settings

if TYPE_CHECKING:
    from resizecheck.results import Results

app = typer.Typer(
    help="Hold image resize libraries to an exact reference, and name the cause of every mismatch.\n\n"
    "Resizers are named LIBRARY:MODE[,option=value...][@VERSION] or py:FILE:FUNCTION. Sizes are height x width. "
    "Exit status: 0 nothing new; 1 a new bug or error, or drift; 2 wrong usage or a missing library.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Names = Annotated[list[str] | None, Argument(metavar="NAME", help="Resizers or libraries.")]
Old = Annotated[str, Argument(metavar="OLD")]
New = Annotated[str, Argument(metavar="NEW")]
REPORT_FOLDER = Path("resizecheck-report")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"resizecheck {version('resizecheck')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Show it.")] = False,
) -> None: ...


@app.command("list")
def _list(names: Names = None, python: Python = None, as_json: AsJson = False) -> None:
    """Show libraries, versions and modes, and why one is unavailable."""
    from resizecheck.reports.terminal import library_lines
    from resizecheck.results import FORMAT

    libraries = resizecheck.list_libraries(names or (), python=python)
    if as_json:
        print(json.dumps({"format": FORMAT, "libraries": [asdict(library) for library in libraries]}, indent=1))
    else:
        print("\n".join(line for library in libraries for line in library_lines(library)))


@app.command("sweep")
@with_shared_options
def _sweep(
    names: Names = None,
    out: Out = REPORT_FOLDER,
    ledger: Ledger = True,
    profile: Annotated[str | None, Option(metavar="NAME", help="wide: every mode on every kind of input.")] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run only part I of N, for merge.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on where a sweep into this folder was interrupted.")] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check resizers against their promises, and against each other."""
    _run(
        resizecheck.sweep,
        as_json,
        names or (),
        ledger=ledger,
        profile=profile,
        shard=shard,
        resume=resume,
        out=out,
        **given(options),
    )


@app.command("compare")
@with_shared_options
def _compare(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    out: MaybeOut = None,
    ledger: Ledger = True,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check two resizers against each other."""
    _run(resizecheck.compare, as_json, first, second, ledger=ledger, out=out, **given(options))


@app.command("merge")
def _merge(
    shards: Annotated[list[Path], Argument(metavar="RESULTS", help="Each shard's results.json, or folders with them.")],
    out: Out = REPORT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Join the shards of a sweep into the results of the whole."""
    _run(lambda progress, out: resizecheck.merge(shards, out=out), as_json, out=out)


@app.command("bench")
@with_shared_options
def _bench(
    names: Names = None,
    against: Annotated[str | None, Option(metavar="NAME", help="What has to be matched. [default: the first]")] = None,
    repeats: Annotated[int, Option(metavar="N", help="Timed calls for each case.")] = 21,
    decode: Annotated[list[str] | None, Option(metavar="FILE", help="Also time decoding: jpeg, png or a file.")] = None,
    out: MaybeOut = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Time the libraries, each beside its verdict; by default on a photo and a video frame in uint8 RGB."""
    own = {"against": against, "repeats": repeats, "decode": decode or (), "out": out}
    _run(resizecheck.bench, as_json, names or (), **own, **given(options))


@app.command("support")
def _support(
    names: Names = None,
    out: MaybeOut = None,
    python: Python = None,
    jobs: Jobs = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Measure which dtypes, channel counts, layouts and empty inputs each library takes."""
    _run(
        resizecheck.support,
        as_json,
        names or (),
        out=out,
        **given({"python": python, "jobs": jobs, "timeout": timeout}),
    )


@app.command("explain")
def _explain(
    arguments: Annotated[list[str], Argument(metavar="IMAGE... A B", help="Files or folders, then two resizers.")],
    size: Annotated[str, Option(metavar="HxW", help="The output size, as in 224x224 or 224.")],
    dtype: Annotated[str | None, Option("--dtype", metavar="DTYPE", help="Convert the pixels to this first.")] = None,
    out: Out = REPORT_FOLDER,
    python: Python = None,
    jobs: Jobs = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Say how much two resizers differ on your own images, where and why, and what removes it."""
    if len(arguments) < 3:
        raise UsageError("explain takes an image and two resizers, as in: explain a.png pillow:bilinear dali:linear")
    running = given({"python": python, "jobs": jobs, "timeout": timeout})
    _run(resizecheck.explain, as_json, arguments[:-2], *arguments[-2:], size=size, dtype=dtype, out=out, **running)


@app.command("identify")
@with_shared_options
def _identify(
    name: Annotated[str, Argument(metavar="NAME")], out: MaybeOut = None, as_json: AsJson = False, **options: Any
) -> None:
    """Recover a resizer's convention from outside, and list the library calls that equal it."""
    _run(resizecheck.identify, as_json, name, out=out, **given(options))


@app.command("export")
@with_shared_options
def _export(
    folder: Annotated[Path, Argument(metavar="DIR")],
    format: Annotated[str | None, Option("--format", metavar="FORMAT", help="png, npy or raw.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write inputs for a resizer outside Python, by default uint8 on the quick sizes. files:DIR reads its outputs."""
    from resizecheck.results import FORMAT

    manifest = resizecheck.export(folder, format=format, **given(options))
    advice = (
        f"Resize each input as {manifest} lists it, then run: resizecheck identify {shlex.quote(f'files:{folder}')}"
    )
    print(json.dumps({"format": FORMAT, "manifest": str(manifest)}) if as_json else advice)


@app.command("match")
@with_shared_options
def _match(
    name: Annotated[str, Argument(metavar="NAME")],
    library: Annotated[str, Option("--in", metavar="LIBRARY", help="The library to search.")],
    out: MaybeOut = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Find the call in a library that reproduces a resizer, by default on the quick sizes."""
    _run(resizecheck.match, as_json, name, library, out=out, **given(options))


@app.command("pin")
@with_shared_options
def _pin(
    names: Names = None,
    pins: Pins = None,
    remove: Annotated[bool, Option("--remove", help="Remove the named pins.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a file that cannot be read; a copy is kept.")] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Record resizers' behaviour, and leave other pins alone."""
    from resizecheck.results import FORMAT
    from resizecheck.session.options import CASE_OPTIONS

    settings, typed = _settings(pins), given(options)
    if remove:
        if not names:
            raise UsageError("--remove needs the names of the pins to remove.")
        removed = resizecheck.unpin(names, pins=settings.pins)
        print(json.dumps({"format": FORMAT, "removed": removed}) if as_json else f"Removed: {', '.join(removed)}")
        return
    from_file = settings.case_options if settings.resizers and not typed.keys() & set(CASE_OPTIONS) else {}
    arguments = settings.run_options | from_file | typed
    _run(resizecheck.pin, as_json, names or settings.resizers, pins=settings.pins, force=force, **arguments)


@app.command("verify")
@with_shared_options
def _verify(
    names: Names = None,
    pins: Pins = None,
    allow: Allow = None,
    out: MaybeOut = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check resizers against their pins, on the cases recorded there."""
    settings = _settings(pins)
    expected = () if names else settings.resizers
    arguments = settings.run_options | (settings.case_options if expected else {}) | given(options)
    _run(
        resizecheck.verify,
        as_json,
        names or (),
        pins=settings.pins,
        allow=allow or settings.allow,
        expect=expected,
        out=out,
        **arguments,
    )


@app.command("upgrade")
@with_shared_options
def _upgrade(
    library: Annotated[str, Argument(metavar="LIBRARY")],
    old: Old,
    new: New,
    allow: Allow = None,
    out: Out = REPORT_FOLDER,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Report what changes between two versions or environments."""
    _run(resizecheck.upgrade, as_json, library, old, new, allow=allow or "exact", out=out, **given(options))


@app.command("bisect")
@with_shared_options
def _bisect(
    name: Annotated[str, Argument(metavar="NAME")],
    old: Old,
    new: New,
    allow: Allow = None,
    out: MaybeOut = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Name the first release that differs from an old one."""
    _run(resizecheck.bisect, as_json, name, old, new, allow=allow or "exact", out=out, **given(options))


@app.command("report")
def _report(
    results: Annotated[list[Path], Argument(metavar="RESULTS", help="A results.json, or its folder.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the report there in place of printing it.")] = None,
) -> None:
    """Render a report again from its JSON, or several sweeps' nearest tables side by side."""
    from resizecheck.base.files import write_files
    from resizecheck.reports.markdown import render
    from resizecheck.reports.nearest_table import side_by_side

    loaded = [resizecheck.load_results(path) for path in results]
    text = render(loaded[0]) if len(loaded) == 1 else side_by_side(loaded)
    if not text:
        raise UsageError("none of these sweeps has one of torch's nearest modes beside another library's.")
    if out is None:
        print(text.rstrip())
    elif len(loaded) == 1:
        print(f"Report: {resizecheck.report(loaded[0], out)}")
    else:
        write_files({out / "nearest.md": text + "\n"})
        print(f"Table: {out / 'nearest.md'}")


def _settings(pins: Path | None) -> Settings:
    """The settings describe their own pins file, so they do not hold for another."""
    return find_settings(Path.cwd()) if pins is None else Settings(pins)


def _run(command: Callable[..., "Results"], as_json: bool, *arguments: object, **options: Any) -> NoReturn:
    from resizecheck.reports import summary, terminal

    with terminal.progress_display() as progress:
        results = command(*arguments, progress=progress, **options)
    if as_json:
        print(results.to_json(), end="")
    elif results.has_content:
        out, also = options.get("out"), ", and report.html beside it" * bool(results.map_lengths)
        print(terminal.render(results) + (f"\nReport: {out / 'report.md'}{also}" if out else ""), flush=True)
    for line in summary.unavailable_lines(results, terminal.STYLE):
        print(line, file=sys.stderr)
    raise typer.Exit(results.exit_status)
