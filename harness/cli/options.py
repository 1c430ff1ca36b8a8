"""The options that commands share, declared once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
from click import option

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False)  # the command itself says what is wrong with a path
_repeatable = partial(option, multiple=True)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _readable_cases(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    """Refuses a bad case first of all, since the shell turns the rest of one with spaces into senseless arguments."""
    if texts and not context.resilient_parsing:
        from resizecheck.cases.case import parse_cases
        from resizecheck.cases.sources import is_case

        if not any(is_case(part) for text in texts for part in text.split(",")):  # which a pipeline takes
            parse_cases(texts)
    return texts


names = click.argument("names", nargs=-1, metavar="[NAME]...")
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout, and nothing else there.")
verbose = option("-v", "--verbose", is_flag=True, help="Show every finding, and in a log the progress.")
ledger = option("--ledger/--no-ledger", default=True, help="Without the ledger, known bugs count as new.")
_out = partial(option, "--out", type=PATH, metavar="DIR")
out = _out(default="resizecheck-report", show_default=True, help="Where results.json and the reports go.")
optional_out = _out(help="Also write results.json and the reports there.")
pins = option("--pins", type=PATH, help="The pins file. [default: as in pyproject.toml, or resizecheck-pins.json]")
allow = option("--allow", metavar="VERDICT", help="The worst change that passes: rounding, tie, border or convention.")
limits = _together(
    option("--max-error", type=float, metavar="LEVELS", help="Pass any difference of up to this many levels of 255."),
    option("--max-mean", type=float, metavar="LEVELS", help="Pass any whose mean is at most this."),
    _repeatable("--ignore", metavar="STAGE", help="For pipelines: pass differences in this stage; repeatable."),
)
images = _repeatable("--images", type=PATH, help="For pipelines: also run on these files or folders.")
python = option("--python", metavar="PATH", help="Run the libraries in this interpreter or environment.")
running = _together(
    python,
    option("--jobs", type=int, metavar="N", help="Worker processes. [default: the cores, at most 8]"),
    option("--timeout", type=float, metavar="SECONDS", help="When a call counts as hung. [default: 20]"),
    verbose,
    as_json,
)
gradients = option("--gradients", is_flag=True, help="Hold backward passes to their forward passes.")
# The Python function refuses it, and says which commands take it.
no_gradients = option("--gradients", is_flag=True, hidden=True)

QUICK_AND_EVERYDAY = "the quick sizes and the everyday cases"


def cases_and_running(
    sizes: str = "1-100", dtypes: str = "uint8,float32", channels: str = "1,3", of_gradients: Decorator = no_gradients
) -> Decorator:
    """The three texts are the command's defaults, for its help."""
    return _together(
        option("--sizes", metavar="LENGTHS", help=f"Lengths, as in 8,16,30-40; real; empty. [default: {sizes}]"),
        option("--quick", is_flag=True, help="The lengths 1-4,6,8,13,26,32,34,47,98."),
        option("--square", is_flag=True, help="Only n x n to m x m."),
        _repeatable(
            "--case",
            "cases",
            metavar="HxW:HxW",
            callback=_readable_cases,
            help="As in 8x1:4x1 or 32x32@1.8, or 480x640 for a pipeline; repeatable. Alone, only these run.",
        ),
        _repeatable("--scales", metavar="FACTORS", help="In place of output sizes, as in 0.5,1.8; usual."),
        _repeatable("--dtype", "dtypes", metavar="DTYPES", help=f"As in int16, or all. [default: {dtypes}]"),
        _repeatable("--channels", metavar="COUNTS", help=f"Channel counts, up to 512. [default: {channels}]"),
        _repeatable("--ranks", metavar="COUNTS", help="Axes to resize: 1, 2 or 3. [default: 2]"),
        _repeatable("--layouts", metavar="NAMES", help="As in channels_last,strided,batch,threads,tall; or all."),
        _repeatable("--values", metavar="KINDS", help="For floats: extreme, or nonfinite (NaN, inf)."),
        of_gradients,
        running,
    )


def typed(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed, so that the Python function's own defaults hold for the rest."""
    context = click.get_current_context()
    was_typed = click.core.ParameterSource.COMMANDLINE
    return {name: value for name, value in options.items() if context.get_parameter_source(name) is was_typed}
