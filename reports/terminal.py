"""What the terminal shows of any results: the answer, the next step, and then the rest."""

from collections.abc import Sequence

from resizecheck.reports import checks, pipelines, summary
from resizecheck.reports.blocks import BlankLine, Block, Bullet, CodeBlock
from resizecheck.reports.console import Display
from resizecheck.reports.contents import report_of
from resizecheck.reports.listed import each_once
from resizecheck.reports.next_step import next_step
from resizecheck.reports.text import counted
from resizecheck.results import Library, Results

_ANSWER_COLOURS = {0: "green", 2: "yellow"}  # by exit status; any other is red


def render(results: Results, display: Display, files: str = "") -> str:
    """`files` says where the reports are."""
    answer, blocks = report_of(results)
    what, command = next_step(results) or ("", "")
    if what:
        blocks = [f"Next: {what}{':' if command else '.'}", CodeBlock(command), *blocks, files and f"Report: {files}"]
    elif files:
        blocks = [f"Next: read {files}", *blocks]
    colour = "yellow" if results.claims else _ANSWER_COLOURS.get(results.exit_status, "red")
    return f"{display.highlighted(answer, colour)}\n{display.text_of(blocks)}".rstrip()


def mismatch_message(results: Results, allowed: Sequence[str]) -> str:
    """Why `assert_same_resize` fails."""
    if not results.results:
        return Display().text_of(summary.caveats(results))
    if results.recipes:
        answer, blocks = pipelines.describe(results)
        return Display().text_of([answer, *blocks, *summary.caveats(results)])
    first = results.results[0]
    answer = f"{first.subject} and {first.against} differ by more than {', '.join(allowed)}. Sizes are height x width."
    return Display(verbose=True).text_of([answer, *checks.finding_blocks(results, each_once(results.findings()))])


def libraries_text(libraries: Sequence[Library], display: Display) -> str:
    available = sum(each.available for each in libraries)
    answer = f"{available} of {counted(len(libraries), 'library', 'libraries')} can run here."
    step = "Next: name a resizer as LIBRARY:MODE[,option=value], as in: resizecheck sweep pillow:bilinear"
    return display.text_of([answer, step, BlankLine(), *(block for each in libraries for block in _library(each))])


def _library(library: Library) -> list[Block]:
    state = library.version if library.available else f"unavailable: {library.reason}"
    details = {
        "modes": ", ".join(library.modes),
        "options": ", ".join(f"{name}={default}" for name, default in library.options.items()),
        "usual": "  ".join(name.partition(":")[2] for name in library.usual),
        "dtypes": ", ".join(library.dtypes),
    }
    lines = [f"{title + ':':9}{text}" for title, text in details.items() if text]
    lines += [f"unavailable: {name}: {reason}" for name, reason in library.unavailable.items()]
    return [f"{library.name} {state}", *map(Bullet, lines)]
