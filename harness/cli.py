"""The command line. Each command is a thin call of one Python function, imported only when it runs."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Argument, Option

from resizecheck.errors import UsageError

if TYPE_CHECKING:
    from resizecheck.results import Results

app = typer.Typer(
    help="Hold image resize libraries to an exact reference, and name the cause of every mismatch.\n\n"
    "Resizers are named LIBRARY:MODE[,option=value...] or py:FILE:FUNCTION. Sizes are height x width. "
    "Exit status: 0 nothing new, 1 a new bug or error, 2 wrong usage or a missing library.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Sizes = Annotated[
    str | None, Option(metavar="LENGTHS", help="Input and output lengths, as in 8,16,30-40. [default: 1-100]")
]
Square = Annotated[bool, Option("--square", help="Only n x n to m x m.")]
Cases = Annotated[
    list[str] | None,
    Option(
        "--case",
        metavar="HxW:HxW",
        help="A case such as 8x1:4x1 or 32x32@1.8; repeatable. Alone, only these run.",
    ),
]
Scales = Annotated[
    list[str] | None, Option(metavar="FACTORS", help="Scale factors in place of output sizes, as in 0.5,1.8.")
]
Dtypes = Annotated[list[str] | None, Option("--dtype", metavar="DTYPES", help="[default: uint8,float32]")]
Channels = Annotated[list[str] | None, Option(metavar="COUNTS", help="[default: 1,3]")]
Quick = Annotated[bool, Option("--quick", help="A fixed subset of the sizes.")]
Ledger = Annotated[bool, Option("--ledger/--no-ledger", help="Without the ledger, known bugs count as new.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Worker processes. [default: the cores, at most 8]")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="When a call counts as hung.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and nothing else there.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"resizecheck {version('resizecheck')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None: ...


@app.command("list")
def _list(names: Annotated[list[str] | None, Argument(metavar="[LIBRARY]...")] = None, as_json: AsJson = False) -> None:
    """Show libraries, versions, modes and dtypes, and why one is unavailable."""
    from resizecheck.listing import list_libraries
    from resizecheck.reports.terminal import library_lines
    from resizecheck.results import FORMAT

    libraries = list_libraries(names or ())
    if as_json:
        print(json.dumps({"format": FORMAT, "libraries": [asdict(library) for library in libraries]}, indent=1))
    else:
        print("\n".join(line for library in libraries for line in library_lines(library)))


@app.command("sweep")
def _sweep(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Resizers or libraries. [default: all installed]"),
    ] = None,
    sizes: Sizes = None,
    square: Square = False,
    cases: Cases = None,
    scales: Scales = None,
    dtypes: Dtypes = None,
    channels: Channels = None,
    quick: Quick = False,
    ledger: Ledger = True,
    out: Annotated[Path, Option(metavar="DIR", help="Where results.json and report.md go.")] = Path(
        "resizecheck-report"
    ),
    jobs: Jobs = None,
    timeout: Timeout = 20,
    as_json: AsJson = False,
) -> None:
    """Check each resizer against its promise, and like modes against each other."""
    from resizecheck.api import sweep
    from resizecheck.reports.terminal import progress_display

    with progress_display() as progress:
        results = sweep(
            names or (),
            sizes=sizes,
            square=square,
            cases=cases or (),
            scales=scales or (),
            dtypes=dtypes or (),
            channels=channels or (),
            quick=quick,
            ledger=ledger,
            out=out,
            jobs=jobs,
            timeout=timeout,
            progress=progress,
        )
    _finish(results, as_json, out)


@app.command("compare")
def _compare(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    sizes: Sizes = None,
    square: Square = False,
    cases: Cases = None,
    scales: Scales = None,
    dtypes: Dtypes = None,
    channels: Channels = None,
    quick: Quick = False,
    ledger: Ledger = True,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write results.json and report.md there.")] = None,
    jobs: Jobs = None,
    timeout: Timeout = 20,
    as_json: AsJson = False,
) -> None:
    """Check two resizers against each other."""
    from resizecheck.api import compare
    from resizecheck.reports.terminal import progress_display

    with progress_display() as progress:
        results = compare(
            first,
            second,
            sizes=sizes,
            square=square,
            cases=cases or (),
            scales=scales or (),
            dtypes=dtypes or (),
            channels=channels or (),
            quick=quick,
            ledger=ledger,
            out=out,
            jobs=jobs,
            timeout=timeout,
            progress=progress,
        )
    _finish(results, as_json, out)


@app.command("report")
def _report(
    results: Annotated[Path, Argument(metavar="RESULTS", help="A results.json, or its folder.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the report there in place of printing it.")] = None,
) -> None:
    """Render the markdown report again from its JSON."""
    from resizecheck.api import report
    from resizecheck.reports.markdown import render
    from resizecheck.results import load_results

    loaded = load_results(results)
    print(f"Report: {report(loaded, out)}" if out else render(loaded).rstrip())


def _finish(results: "Results", as_json: bool, out: Path | None) -> NoReturn:
    from resizecheck.reports import summary, terminal

    if as_json:
        print(results.to_json(), end="")
    elif results.results:
        print(terminal.render(results) + (f"\nReport: {out / 'report.md'}" if out else ""), flush=True)
    for line in summary.unavailable_lines(results, terminal.STYLE):
        print(line, file=sys.stderr)
    raise typer.Exit(results.exit_status)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="resizecheck", standalone_mode=False)
    except UsageError as error:
        _refuse(str(error))
    except typer.Abort:
        status = 130
    except typer.TyperException as error:
        _refuse(f"{getattr(error, 'format_message', error.__str__)()} See resizecheck --help.")
    sys.exit(status or 0)


def _refuse(message: str) -> NoReturn:
    print(f"resizecheck: {' '.join(message.splitlines())}", file=sys.stderr)
    sys.exit(2)
