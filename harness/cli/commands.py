"""The commands. Each is a thin call of one Python function, which is imported only when it runs."""

import json
import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click
from click import argument, option

import resizecheck
from resizecheck.base.allocator import Setting, set_allocator
from resizecheck.base.errors import UsageError
from resizecheck.cli import options as shared
from resizecheck.cli.help import ByJob
from resizecheck.cli.options import PATH, typed
from resizecheck.session.settings import Settings, find_settings


@click.group(cls=ByJob, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="resizecheck", message="resizecheck %(version)s")
def app() -> None:
    """Say why two image resizers, or two preprocessing pipelines, give different pixels.

    \b
    A resizer is LIBRARY:MODE[,option=value...][@VERSION], py:FILE:FUNCTION
      or onnx:MODEL[,node=NAME].
    A pipeline is pipeline:FILE:FUNCTION[,input=KIND][,output=KEY],
      pipeline:MODEL.onnx[,output=TENSOR], hf:REPO or timm:MODEL.
      KIND is array, bgr, pil, tensor, path, rgba, mask, nv12 or i420.
    Either may be 'command:PROGRAM {input}.png {output}.npy' or files:DIR.
    Sizes are height x width.
    Exit status: 0 nothing new; 1 a new bug, drift, or more than is allowed;
      2 wrong usage, or something could not be checked.
    """


@app.command("list", short_help="Show the libraries that can run here, and their modes.")
@shared.names
@shared.python
@shared.as_json
def list_libraries(names: tuple[str, ...], python: str | None, *, as_json: bool) -> None:
    """Show libraries, versions and modes, and why one is unavailable."""
    from resizecheck.reports.console import Display
    from resizecheck.reports.terminal import libraries_text

    libraries = resizecheck.list_libraries(names, python=python)
    text = libraries_text(libraries, Display.of(sys.stdout))
    print(_json(libraries=[asdict(library) for library in libraries]) if as_json else text)


@app.command(short_help="Hold libraries to their promises, and to each other.")
@shared.names
@shared.out
@shared.ledger
@option("--profile", metavar="NAME", help="wide: every mode on every kind of input.")
@option("--shard", metavar="I/N", help="Run only part I of N, for merge.")
@option("--resume", is_flag=True, help="Go on where a sweep into this folder was interrupted.")
@shared.cases_and_running(of_gradients=shared.gradients)
def sweep(out: Path, **options: Any) -> None:
    """Check resizers against their promises, and against each other."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # only workers compute, and its threads would spin beside them
    with _workers_at_once(min(options["jobs"] or 2, 2), "resizecheck.runner.judging"):
        _run(resizecheck.sweep, out=out, **typed(options))


@app.command(short_help="Compare two on generated images.")
@argument("first", metavar="A")
@argument("second", metavar="B")
@option("--allow", metavar="VERDICT", help="Exit with 1 on anything worse: exact, rounding, tie, border or convention.")
@shared.limits
@shared.images
@shared.optional_out
@shared.ledger
@shared.cases_and_running(of_gradients=shared.gradients)
def compare(**options: Any) -> None:
    """Check two resizers against each other, or say in which stages two pipelines differ."""
    with _workers_at_once(1):
        _run(resizecheck.compare, **typed(options))


@app.command(short_help="Join the shards of a sweep.")
@argument("shards", nargs=-1, required=True, type=PATH, metavar="RESULTS...")
@shared.out
@shared.verbose
@shared.as_json
def merge(shards: tuple[Path, ...], **options: Any) -> None:
    """Join the shards of a sweep into the results of the whole.

    RESULTS are each shard's results.json, or folders that hold them.
    """
    _run(lambda progress, out: resizecheck.merge(shards, out=out), **options)


@app.command(short_help="Time resizers, and name the fastest that matches.")
@shared.names
@option("--against", metavar="NAME", help="What has to be matched. [default: the first]")
@option("--repeats", type=int, metavar="N", help="Timed calls for each case. [default: 21]")
@option("--decode", multiple=True, metavar="FILE", help="Also time decoding: jpeg, png or a file.")
@shared.optional_out
@shared.cases_and_running("375x500:224x224 and 1080x1920:640x640", "uint8", "3")
def bench(**options: Any) -> None:
    """Time the libraries, each beside its verdict; by default on a photo and a video frame in uint8 RGB."""
    _run(resizecheck.bench, **typed(options))


@app.command(short_help="Measure which inputs each library takes.")
@shared.names
@shared.optional_out
@shared.running
def support(**options: Any) -> None:
    """Measure which dtypes, channel counts, layouts and empty inputs each library takes."""
    _run(resizecheck.support, **typed(options))


@app.command(short_help="Compare two on your own pictures.")
@argument("arguments", nargs=-1, required=True, metavar="IMAGE... A B")
@option("--size", metavar="HxW", help="For resizers: the output size, as in 224x224 or 224.")
@option("--model", metavar="MODEL", help="For pipelines: run hf:REPO, timm:MODEL or an .onnx file on both outputs.")
@option("--dtype", metavar="DTYPE", help="Convert the pixels to this first.")
@shared.out
@shared.running
def explain(arguments: tuple[str, ...], out: Path, **options: Any) -> None:
    """Say how much two resizers or pipelines differ on your own images, where and why, and what removes it.

    Give files or folders, then the two names.
    """
    if len(arguments) < 3:
        raise UsageError("explain takes an image and two resizers, as in: explain a.png pillow:bilinear dali:linear")
    *images, first, second = arguments
    _run(resizecheck.explain, images=images, first=first, second=second, out=out, **typed(options))


@app.command(short_help="Find out what one does.")
@argument("name")
@shared.images
@shared.optional_out
@shared.cases_and_running(shared.QUICK_AND_EVERYDAY)
def identify(**options: Any) -> None:
    """Recover a resizer's convention from outside, and list the library calls that equal it; or a pipeline's stages."""
    _run(resizecheck.identify, **typed(options))


@app.command(short_help="Write inputs for code that cannot be called.")
@argument("folder", type=PATH, metavar="DIR")
@option("--format", metavar="FORMAT", help="png, npy or raw. [default: png where it fits, else npy]")
@option("--expected", metavar="NAME", help="Also write this resizer's outputs, and a script that holds yours to them.")
@option("--pipeline", is_flag=True, help="The inputs are for a whole pipeline, which chooses its own size.")
@shared.cases_and_running("the quick sizes", "uint8")
def export(folder: Path, *, as_json: bool, verbose: bool, **options: Any) -> None:
    """Write inputs for a resizer or a pipeline that cannot be called, as on a device. files:DIR reads its outputs."""
    from resizecheck.cases.pipeline_manifest import read_pipeline_manifest

    manifest, name = resizecheck.export(folder, **typed(options)), shlex.quote(f"files:{folder}")
    advice = f"Resize each input as {manifest} lists it, then run: resizecheck identify {name}"
    if read_pipeline_manifest(folder):
        advice = f"Run it on each input that {manifest} lists, then run: resizecheck compare PIPELINE {name}"
    elif options["expected"]:
        script = shlex.quote(str(folder / "check_outputs.py"))
        advice = f"Resize each input as {manifest} lists it, then run: python {script}"
    print(_json(manifest=str(manifest)) if as_json else advice)


@app.command(short_help="Find the call in another library that gives the same.")
@argument("name")
@option("--in", "library", required=True, metavar="LIBRARY", help="The library to search.")
@shared.optional_out
@shared.cases_and_running(shared.QUICK_AND_EVERYDAY)
def match(**options: Any) -> None:
    """Find the call in a library that reproduces a resizer, by default on the quick sizes and a few real ones."""
    _run(resizecheck.match, **typed(options))


@app.command(short_help="Write code that gives the same pixels, and check it.")
@argument("name")
@option("--to", required=True, metavar="LANGUAGE", help="numpy, c, javascript or onnx.")
@option("--out", required=True, type=PATH, metavar="DIR", help="Where the code, its test vectors and their runner go.")
@shared.images
@shared.cases_and_running("the quick and the real sizes", "uint8", "1,3,4")
def port(out: Path, **options: Any) -> None:
    """Write a resizer or a pipeline as code that gives the same pixels without its library, and check that code.

    A port takes 2-D uint8 images and an output size, so only such cases can be chosen.
    """
    _run(partial(resizecheck.port, out=out), **typed(options))


@app.command(short_help="Find a program's resizes by running it.", context_settings={"allow_interspersed_args": False})
@argument("command", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@option("--pin", is_flag=True, help="Pin them on the sizes that were seen.")
@shared.pins
@shared.optional_out
@shared.running
def watch(pins: Path | None, out: Path | None, *, as_json: bool, verbose: bool, **options: Any) -> NoReturn:
    """Run a Python program unchanged, and check the resizes that it makes.

    The report goes to stderr. The exit status is the program's own, or 2 if that is 0 and no resize was seen.
    """
    from resizecheck.reports import console, folder, summary, terminal

    settings = _settings(pins)
    arguments: Any = settings.run_options | typed(options) | {"command": options["command"], "allow": settings.allow}
    results = resizecheck.watch(pins=settings.pins, out=out, stdout=sys.stderr if as_json else None, **arguments)
    display = console.Display.of(sys.stderr, verbose=verbose)
    text = terminal.render(results, display, folder.files_in_words(results, out) if out else "")
    click.echo(f"{text}\n{display.text_of(summary.caveats(results))}".rstrip(), err=True, color=display.has_colour)
    print(results.to_json() if as_json else "", end="", flush=True)
    if results.exit_status < 0:  # the program was ended by a signal, and whoever started us is to see the same
        _end_by(-results.exit_status)
    raise click.exceptions.Exit(results.exit_status)


def _end_by(number: int) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # or ours would replace the program's core dump
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@app.command(short_help="Record how resizers and pipelines behave.")
@shared.names
@shared.pins
@option("--remove", is_flag=True, help="Remove the named pins.")
@shared.images
@option("--force", is_flag=True, help="Replace a file that cannot be read; a copy is kept.")
@shared.cases_and_running("the pin's own; for a new one 1-100 and the everyday cases")
def pin(names: tuple[str, ...], pins: Path | None, *, remove: bool, **options: Any) -> None:
    """Record resizers' behaviour, and leave other pins alone."""
    from resizecheck.session.options import CASE_OPTIONS

    settings, given = _settings(pins), typed(options)
    if remove:
        if not names:
            raise UsageError("--remove needs the names of the pins to remove.")
        removed = resizecheck.unpin(names, pins=settings.pins)
        print(_json(removed=removed) if options["as_json"] else f"Removed: {', '.join(removed)}")
        return
    from_file = settings.case_options if settings.resizers and not given.keys() & set(CASE_OPTIONS) else {}
    arguments = settings.run_options | from_file | given
    _run(resizecheck.pin, names=names or settings.resizers, pins=settings.pins, keep_cases=bool(from_file), **arguments)


@app.command(short_help="Check them against that record.")
@shared.names
@shared.pins
@shared.allow
@shared.limits
@shared.optional_out
@shared.cases_and_running("those of each pin", "those of each pin", "those of each pin")
def verify(pins: Path | None, allow: str | None, **options: Any) -> None:
    """Check resizers against their pins, on the cases recorded there."""
    settings = _settings(pins)
    expected = () if options["names"] else settings.resizers
    arguments = settings.run_options | settings.limits | (settings.case_options if expected else {}) | typed(options)
    with _workers_at_once(2):
        _run(resizecheck.verify, pins=settings.pins, allow=allow or settings.allow, expect=expected, **arguments)


@app.command(short_help="Show what changes between two releases.")
@argument("releases", nargs=-1, metavar="[LIBRARY OLD NEW]")
@shared.pins
@option("--to", type=PATH, metavar="REQUIREMENTS", help="For the whole project: the requirements that it is to get.")
@shared.images
@shared.allow
@shared.out
@shared.cases_and_running()
def upgrade(
    releases: tuple[str, ...], pins: Path | None, to: Path | None, allow: str | None, out: Path, **options: Any
) -> None:
    """Report what changes between two versions or environments; or, with --to, what new requirements do to the pins."""
    if len(releases) != (0 if to else 3) or (pins and not to):
        raise UsageError(
            "upgrade takes a library and two releases, as in: upgrade pillow 12.3.0 13.0.0; or for a whole project: "
            "upgrade --pins resizecheck-pins.json --to requirements.txt"
        )
    if to:
        settings = _settings(pins)
        arguments = settings.run_options | typed(options)
        _run(
            resizecheck.upgrade_pins,
            requirements=to,
            pins=settings.pins,
            allow=allow or settings.allow,
            out=out,
            **arguments,
        )
    _run(partial(resizecheck.upgrade, *releases), allow=allow or "exact", out=out, **typed(options))


@app.command(short_help="Name the first release that differs.")
@argument("name")
@argument("old")
@argument("new")
@shared.allow
@shared.optional_out
@shared.cases_and_running()
def bisect(allow: str | None, **options: Any) -> None:
    """Name the first release that differs from an old one."""
    _run(resizecheck.bisect, allow=allow or "exact", **typed(options))


@app.command(short_help="Write a report again from its JSON, or as CSV.")
@argument("results", nargs=-1, required=True, type=PATH)
@option("--out", type=PATH, metavar="DIR", help="Write there in place of printing.")
@option("--csv", "as_csv", is_flag=True, help="Print the main table as CSV; with --out, write a file for each table.")
@option("--table", metavar="NAME", help="For --csv: rows, findings, timings or explanations.")
def report(results: tuple[Path, ...], out: Path | None, table: str | None, *, as_csv: bool) -> None:
    """Render a report again from its JSON, or several sweeps' nearest tables side by side.

    Each of RESULTS is a results.json, or its folder.
    """
    from resizecheck.reports.folder import write_nearest_table
    from resizecheck.reports.markdown import markdown_of, render
    from resizecheck.reports.nearest_table import side_by_side

    loaded = [resizecheck.load_results(path).with_relative_paths() for path in results]
    if as_csv or table:
        _csv(loaded, out, table)
        return
    text = render(loaded[0]) if len(loaded) == 1 else markdown_of(side_by_side(loaded))
    if not text:
        raise UsageError("none of these sweeps has one of torch's nearest modes beside another library's.")
    if out is None:
        print(text.rstrip())
    elif len(loaded) == 1:
        print(f"Report: {resizecheck.report(loaded[0], out)}")
    else:
        print(f"Table: {write_nearest_table(text, out)}")


def _csv(loaded: list["resizecheck.Results"], out: Path | None, table: str | None) -> None:
    from resizecheck.reports.csv_tables import csv_text, write_csv_files

    if len(loaded) > 1:
        raise UsageError("--csv takes the results of one run. Give them one at a time.")
    if out is None:
        click.echo(csv_text(loaded[0], table).encode(errors="backslashreplace"), nl=False)
    else:
        print(f"Written: {', '.join(map(str, write_csv_files(loaded[0], out, table)))}")


def _settings(pins: Path | None) -> Settings:
    """The settings describe their own pins file, so they do not hold for another."""
    return find_settings(Path.cwd()) if pins is None else Settings(pins)


def _json(**content: object) -> str:
    from resizecheck.results import FORMAT

    return json.dumps({"format": FORMAT, **content}, indent=1)


def _run(
    command: Callable[..., "resizecheck.Results"], *, as_json: bool = False, verbose: bool = False, **arguments: Any
) -> NoReturn:
    from resizecheck.reports import console, folder, summary, terminal

    display = console.Display.of(sys.stdout, verbose=verbose)
    set_allocator(Setting.MOST_ARENAS, 1)  # or each thread keeps the memory of the largest images that it has seen
    with console.progress_display(display) as progress:
        results = command(progress=progress, **arguments)
    if as_json:
        print(results.to_json(), end="")
    elif results.has_content:
        files = folder.files_in_words(results, out) if (out := arguments.get("out")) else ""
        click.echo(terminal.render(results, display, files), color=display.has_colour)
    if caveats := summary.caveats(results):  # in a log, one message is one line
        print((display if sys.stderr.isatty() else console.Display()).text_of(caveats), file=sys.stderr)
    raise click.exceptions.Exit(results.exit_status)


def _workers_at_once(count: int, *modules: str) -> AbstractContextManager[None]:
    """Starts workers early, for a command that is often short. They import the survey, and `modules` for later."""
    from resizecheck.runner.starting import started_early

    return started_early(count, ", ".join(["resizecheck.session.survey", *modules]))
