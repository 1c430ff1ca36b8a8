"""What the terminal shows: progress while a run lasts, and a short summary after it."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from resizecheck.base.verdicts import Verdict
from resizecheck.reports import drift, equivalents, explanations, pipelines, ports, summary, support, timings
from resizecheck.reports.text import error, one_line
from resizecheck.results import ADJOINT, Command, Library, Results

STYLE = summary.Style(name=one_line, text=one_line)
_LOG_EVERY = 15.0  # seconds


@contextmanager
def progress_display() -> Iterator[Callable[[int, int], None]]:
    """On stderr: a bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Loading libraries", total=None)
            yield lambda done, total: bar.update(task, description="Cases", completed=done, total=total)
        return

    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if done and time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            print(f"{done:,} of {total:,} done", file=sys.stderr, flush=True)

    yield log


def render(results: Results) -> str:
    if results.is_drift:
        return drift.terminal_text(results)
    if results.port:
        return "\n".join(ports.port_lines(results.port))
    if results.recipes and results.kind is not Command.PIN:
        return pipelines.terminal_text(results)
    match results.kind:
        case Command.BENCH:
            return timings.terminal_text(results)
        case Command.EXPLAIN:
            return explanations.terminal_text(results)
        case Command.IDENTIFY:
            return "\n  ".join(map(one_line, equivalents.identify_lines(results)))
        case Command.MATCH:
            return equivalents.match_text(results, summary.scope(results))
        case Command.SUPPORT:
            return support.terminal_text(results)
        case Command.PIN:
            return "\n".join([*_pin_lines(results), f"Pinned in {results.settings['pins']}: {summary.scope(results)}"])
    lines = [summary.scope(results), ""]
    if results.kind is Command.SWEEP:
        parts = (summary.family_lines, summary.gradient_lines, summary.known_lines, summary.new_lines)
        lines += [f"- {line}" for part in parts for line in part(results, STYLE)]
        # The convention of a function that gave no image is only a presumption.
        answered = {row.subject for row in results.results if row.gave_an_image}
        fitted = [each for each in results.resizers if each.fitted and each.name in answered]
        lines += [f"- {one_line(each.name)} is judged as: {each.convention}." for each in fitted]
        if len(results.resizers) == 1:
            lines += _row_lines(results)
        else:
            lines += [f"- {line}" for line in summary.unsupported_lines(results, STYLE)]
    else:
        for each in results.resizers:
            lines.append(f"{one_line(each.name)}: {'judged as ' if each.fitted else ''}{each.convention}")
        lines += _row_lines(results)
        lines += summary.known_lines(results, STYLE)
    return "\n".join([*lines, "", summary.headline(results)])


def mismatch_message(results: Results, allowed: Sequence[str]) -> str:
    """Why `assert_same_resize` fails."""
    if not results.results:
        return "\n".join(summary.caveat_lines(results, STYLE))
    if results.recipes:
        return "\n".join([pipelines.terminal_text(results), *summary.caveat_lines(results, STYLE)])
    first = results.results[0]
    lines = [f"{first.subject} and {first.against} differ by more than {', '.join(allowed)}. Sizes are height x width."]
    return "\n".join(lines + _row_lines(results))


def _pin_lines(results: Results) -> list[str]:
    counts: dict[str, list[str]] = {}
    for row in results.results:
        counts.setdefault(row.subject, []).append(f"{row.dtype}: {summary.verdict_counts(row)}")
    lines = [f"{one_line(name)}  {'; '.join(parts)}" for name, parts in counts.items()]
    doubts = (each for each in results.recipes if each.unconfirmed)
    return lines + [
        one_line(f"{each.name}: {pipelines.unconfirmed_line(each)} Any change will fail as bug.") for each in doubts
    ]


def _row_lines(results: Results) -> list[str]:
    lines = []
    for row in results.results:
        errors = f"; largest error {error(row.largest_error)}, mean {error(row.mean_error)}"
        title = f"{row.dtype} gradient of {one_line(row.subject)}" if row.against == ADJOINT else row.dtype
        lines += ["", f"{title}: {summary.verdict_counts(row)}{errors if row.largest_error > 0 else ''}"]
        for finding in row.findings:
            label = ("known " if finding.known else "NEW " if finding.is_new else "") + finding.verdict
            lines.append(f"  {label} ({finding.cases:,}): {one_line(finding.cause)}")
            if finding.verdict not in (Verdict.ROUNDING, Verdict.UNSUPPORTED):
                lines.append(f"    {summary.example(row, finding)}")
            if finding is row.findings[0]:
                lines += [f"    {line}" for line in summary.residual_lines(results, row, finding)]
    return lines


def library_lines(library: Library) -> list[str]:
    state = library.version if library.available else f"unavailable: {library.reason}"
    details = {
        "modes": ", ".join(library.modes),
        "options": ", ".join(f"{name}={default}" for name, default in library.options.items()),
        "usual": "  ".join(name.partition(":")[2] for name in library.usual),
        "dtypes": ", ".join(library.dtypes),
    }
    lines = [f"{library.name} {state}"]
    lines += [f"  {title + ':':9}{text}" for title, text in details.items() if text]
    return lines + [f"  unavailable: {name}: {reason}" for name, reason in library.unavailable.items()]
