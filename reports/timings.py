"""What `bench` measured: for each case or file, the fastest first."""

from collections import defaultdict
from collections.abc import Iterator

from resizecheck.base.verdicts import Verdict, up_to
from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Heading,
    Medium,
    Report,
    ShownIn,
    TableBlock,
)
from resizecheck.reports.text import counted
from resizecheck.results import Results, Timing

_MATCHING = up_to(Verdict.TIE)
_METHOD = "Times are medians after a warm-up, with the interquartile range, and include any change of layout."


def describe(results: Results) -> Report:
    tables = list(_tables(results))
    answer = next((f"{note} That is on {title}." for title, _, note in tables if note), "No timed call matches.")
    blocks: list[Block] = [block for title, table, note in tables for block in (Heading(title), table, note)]
    return Report(answer, [*blocks, BlankLine(), ShownIn(Medium.TERMINAL, *_builds(results)), _METHOD])


def _tables(results: Results) -> Iterator[tuple[str, TableBlock, str]]:
    """For each case or file: a title, the times, and a note on the fastest."""
    groups: dict[tuple[object, ...], list[Timing]] = defaultdict(list)
    for each in results.timings:
        groups[(each.case, each.dtype, each.channels) if each.codec is None else (each.case,)].append(each)
    for timings in groups.values():
        first, ranked = timings[0], sorted(timings, key=lambda each: (each.median is None, each.median))
        header = ["", "ms", "spread", "calls", "threads", *(["codec"] if first.codec else []), f"against {first.name}"]
        lines = []
        for each in ranked:
            times = ["" if seconds is None else f"{1000 * seconds:.3f}" for seconds in (each.median, each.spread)]
            verdict = each.verdict if each.verdict in _MATCHING else f"{each.verdict}: {each.cause}"
            codec = [each.codec or ""] if first.codec else []
            lines.append([each.name, *times, str(each.repeats), str(each.threads), *codec, verdict])
        fastest = next((each for each in ranked if each.median and each.verdict in _MATCHING), None)
        note = ""
        if fastest and fastest.median and first.median:
            note = f"Fastest that matches: {fastest.name}"
            note += "." if fastest is first else f", {first.median / fastest.median:.1f} times as fast as {first.name}."
        title = f"{first.case} (height x width), {first.dtype}, {counted(first.channels, 'channel')}"
        yield f"Decoding {first.case}" if first.codec else title, TableBlock(header, lines), note


def _builds(results: Results) -> Iterator[str]:
    for name, build in results.environment["libraries"].items():
        details = [build["installer"], f"Python {build['python']}", f"NumPy {build['numpy']}"]
        details += [f"{key}: {value}" for key, value in build["build"].items()]
        yield f"{name} {build['version']} ({'; '.join(filter(None, details))})"
