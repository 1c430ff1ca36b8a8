"""What `port` wrote, and how its check went."""

from resizecheck.reports.blocks import InlineCode, Medium, Report, ShownIn
from resizecheck.reports.text import counted, error
from resizecheck.results import Port

_MOST_NAMED = 3


def verdict_sentence(port: Port) -> str:
    """How the port compares with its original. The sentence heads both the report and the code."""
    original = f"{port.name} ({port.release})" if port.release else port.name
    if port.not_checked:
        return f"This port of {original} was not checked, since {port.not_checked}."
    counts = f"{port.equal:,} of {counted(port.cases, 'case')} ({port.inputs})"
    counts += f", run in {' and '.join(port.checked_in)}" if port.checked_in else ""
    if port.equal < port.cases:
        unit = "in the units of its output" if port.within_rounding else "levels"
        residual = f"It differs by up to {error(port.largest_error)} {unit}, as on {port.worst_case}"
        return f"This port is not exact: it equals {original} on {counts}. {residual}."
    how = (
        f"to the rounding of floats (at most {error(port.largest_error)})"
        if port.within_rounding and port.largest_error
        else "byte for byte"
    )
    return f"This port equals {original} {how}, on {counts}."


def describe(port: Port) -> Report:
    lines = []
    if port.left_out:
        named = ", ".join(port.left_out[:_MOST_NAMED]) + (" ..." if port.left_out[_MOST_NAMED:] else "")
        lines.append(f"Left out: {counted(len(port.left_out), 'case')} on which the original gives no image ({named}).")
    test = ShownIn(Medium.FILE, ("Its test: ", InlineCode(port.how_to_test)))  # in the terminal it is the next step
    return Report(verdict_sentence(port), [*lines, *port.caveats, f"Written: {', '.join(port.files)}", test])
