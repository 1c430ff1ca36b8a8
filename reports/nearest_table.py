"""The table of PyTorch PR 64501: torch's two nearest modes against the other libraries."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.reports.blocks import (
    Block,
    Folded,
    Heading,
    InlineCode,
    Strong,
    TableBlock,
    Text,
)
from resizecheck.results import Results, Row

COLUMNS = ("torch:nearest", "torch:nearest-exact")
_SHARED_ROWS = {
    "OpenCV INTER_NEAREST": "opencv:nearest",
    "OpenCV INTER_NEAREST_EXACT": "opencv:nearest_exact",
    "scikit-image": "skimage:order0,anti_aliasing=false",
}
RESIZE_ROWS = {**_SHARED_ROWS, "Pillow": "pillow:nearest", "TensorFlow": "tensorflow:nearest"}
RESCALE_ROWS = {**_SHARED_ROWS, "SciPy": "scipy:order0,grid_mode=true,mode=nearest"}

_NOT_RUN = "not run"
_VERSIONS = {
    "opencv": "OpenCV",
    "skimage": "scikit-image",
    "scipy": "SciPy",
    "pillow": "Pillow",
    "tensorflow": "TensorFlow",
}
_Columns = list[tuple[str, Results]]
"""One of torch's nearest modes, with the sweep that has it."""


class _Mismatches(NamedTuple):
    mismatches: Counter[str]
    compared: int


def nearest_table(results: Results) -> list[Block]:
    """The section's blocks; none if the run has no cell of the table."""
    blocks = side_by_side([results])
    return [Heading("Nearest modes, as in PyTorch PR 64501"), *blocks] if blocks else []


def side_by_side(sweeps: Sequence[Results]) -> list[Block]:
    """The table with a column for each of torch's nearest modes in each sweep, whatever its version."""
    columns = [
        (resizer.name, results)
        for results in sweeps
        for resizer in results.resizers
        if resizer.name.partition("@")[0] in COLUMNS
        and not (results.settings["scales"] or results.settings.get("profile"))
        and any(_rows(results.results, resizer.name, other) for other in RESIZE_ROWS.values())
    ]
    if not columns:
        return []
    note = (
        "A cell counts the cases in which the two outputs differ. "
        '"Rescale option" runs the sizes again on one dtype and channel count, each given as the factor '
        "output / input; results are compared where the sizes agree. ",
        ("scikit-image is ", InlineCode(RESCALE_ROWS["scikit-image"])),
        (" and SciPy is ", InlineCode(RESCALE_ROWS["SciPy"]), "."),
    )
    versions = [[title, *[_version(results, name) for _, results in columns]] for name, title in _VERSIONS.items()]
    detail = [_table(columns, _with_verdicts), TableBlock(["version", *_titles(columns)], versions)]
    return [_table(columns, _total), note, Folded("Their verdicts, and the versions", detail)]


def _titles(columns: _Columns) -> list[str]:
    versions = [_version(results, "torch" + "".join(name.partition("@")[1:])) for name, results in columns]
    modes = [name.partition("@")[0].partition(":")[2] for name, _ in columns]
    return [f'PyTorch {version} "{mode}"' for version, mode in zip(versions, modes, strict=True)]


def _table(columns: _Columns, spell: Callable[[_Mismatches], Text]) -> TableBlock:
    def line(title: str, cells: Iterable[_Mismatches | None]) -> list[Text]:
        return [title, *(_NOT_RUN if cell is None else spell(cell) for cell in cells)]

    blank = [""] * len(columns)
    lines: list[list[Text]] = [[Strong("Resize option"), *blank]]
    for title, other in RESIZE_ROWS.items():
        cells = [_mismatches(_rows(results.results, name, other)) for name, results in columns]
        lines.append(line(f"{title} result mismatches", cells))
    lines.append([Strong("Rescale option"), *blank])
    for wording, cell in (("size mismatches", _size_mismatches), ("result mismatches", _mismatches)):
        for title, other in RESCALE_ROWS.items():
            cells = [cell(_rows(results.scale_results, name, other)) for name, results in columns]
            lines.append(line(f"{title} {wording}", cells))
    return TableBlock(["", *_titles(columns)], [*lines, ["TensorFlow", *["no such option"] * len(columns)]])


def _version(results: Results, library: str) -> str:
    found = results.environment["libraries"].get(library)
    return str(found["version"]) if found else _NOT_RUN


def _rows(rows: list[Row], first: str, second: str) -> list[Row]:
    wanted = {_parts(first), _parts(second)}
    return [row for row in rows if {_parts(row.subject), _parts(row.against)} == wanted]


def _parts(name: str) -> frozenset[str]:
    """Options may come in any order."""
    return frozenset(name.split(","))


def _by_size(rows: list[Row]) -> Counter[str]:
    """The verdicts of the cases in which the two sizes differ."""
    rules = sum(each.cases for row in rows for each in row.findings if each.cause_code == CauseCode.SIZE_RULE)
    return Counter(tie=sum(row.size_mismatches for row in rows) - rules, convention=rules)


def _compared(rows: list[Row]) -> int:
    return sum(row.cases - row.verdicts.get(Verdict.UNSUPPORTED, 0) for row in rows)


def _size_mismatches(rows: list[Row]) -> _Mismatches | None:
    return _Mismatches(_by_size(rows), _compared(rows)) if rows else None


def _mismatches(rows: list[Row]) -> _Mismatches | None:
    if not rows:
        return None
    counts = sum((Counter(row.verdicts) for row in rows), Counter[str]())
    counts.subtract(_by_size(rows))
    del counts["exact"], counts["unsupported"]
    return _Mismatches(counts, _compared(rows) - sum(row.size_mismatches for row in rows))


def _total(cell: _Mismatches) -> str:
    return f"{cell.mismatches.total():,}"


def _with_verdicts(cell: _Mismatches) -> Text:
    counts = cell.mismatches
    parts = [f"{counts['tie']:,} ties", f"{counts['border']:,} border", f"{counts['bug']:,} bugs"]
    parts += [f"{counts[verdict]:,} {verdict}" for verdict in ("rounding", "convention", "error") if counts[verdict]]
    return Strong(_total(cell)), f" of {cell.compared:,}: {', '.join(parts)}"
