"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

Command = TypeVar("Command", bound=Callable[..., None])

AsJson = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and nothing else there.")]
Ledger = Annotated[bool, Option("--ledger/--no-ledger", help="Without the ledger, known bugs count as new.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where results.json and the reports go.")]
MaybeOut = Annotated[Path | None, Option(metavar="DIR", help="Also write results.json and the reports there.")]
Pins = Annotated[
    Path | None, Option(metavar="PATH", help="The pins file. [default: as in pyproject.toml, or resizecheck-pins.json]")
]
Allow = Annotated[
    str | None, Option(metavar="VERDICT", help="The worst change that passes: rounding, tie, border or convention.")
]
Python = Annotated[str | None, Option(metavar="PATH", help="Run the libraries in this interpreter or environment.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Worker processes. [default: the cores, at most 8]")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="When a call counts as hung. [default: 20]")]

_Text, _Texts = str | None, list[str] | None
_SHARED: dict[str, tuple[Any, Any]] = {
    "sizes": (
        Annotated[_Text, Option(metavar="LENGTHS", help="Lengths, as in 8,16,30-40; real; empty. [default: 1-100]")],
        None,
    ),
    "quick": (Annotated[bool, Option("--quick", help="A fixed subset of the sizes.")], False),
    "square": (Annotated[bool, Option("--square", help="Only n x n to m x m.")], False),
    "cases": (
        Annotated[
            _Texts, Option("--case", metavar="HxW:HxW", help="As in 8x1:4x1; repeatable. Alone, only these run.")
        ],
        None,
    ),
    "scales": (
        Annotated[_Texts, Option(metavar="FACTORS", help="In place of output sizes, as in 0.5,1.8; usual.")],
        None,
    ),
    "dtypes": (
        Annotated[_Texts, Option("--dtype", metavar="DTYPES", help="As in int16, or all. [default: uint8,float32]")],
        None,
    ),
    "channels": (Annotated[_Texts, Option(metavar="COUNTS", help="[default: 1,3]")], None),
    "ranks": (Annotated[_Texts, Option(metavar="COUNTS", help="Axes to resize: 1, 2 or 3. [default: 2]")], None),
    "layouts": (
        Annotated[_Texts, Option(metavar="NAMES", help="As in channels_last,strided,batch,threads,tall; or all.")],
        None,
    ),
    "values": (Annotated[_Texts, Option(metavar="KINDS", help="For floats: extreme, or nonfinite (NaN, inf).")], None),
    "gradients": (
        Annotated[bool, Option("--gradients", help="Hold backward passes to their forward passes (sweep, compare).")],
        False,
    ),
    "python": (Python, None),
    "jobs": (Jobs, None),
    "timeout": (Timeout, None),
}


def with_shared_options(command: Command) -> Command:
    """Show typer the shared options in place of the command's `**options`."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in _SHARED.items()
    ]
    command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in own + shared}
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user typed."""
    return {name: value for name, value in options.items() if value is not None and value is not False}
