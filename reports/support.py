"""The support table: what each library did with each kind of input."""

from collections import defaultdict
from itertools import chain

from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    InlineCode,
    Report,
    TableBlock,
    file_heading,
)
from resizecheck.reports.text import counted
from resizecheck.results import OUTCOMES, Outcome, Results, Support

_LEGEND = (
    "yes: the result keeps the promise. refused: it raises. wrong result includes a silent change of dtype. "
    "-: the library has no call for it. Unless a row says otherwise, input is float32 with 3 channels."
)


def describe(results: Results) -> Report:
    failures = sum(each.outcome in (Outcome.WRONG_RESULT, Outcome.CRASH) for each in results.support)
    tried, kinds = counted(len(results.support), "call"), len({each.input for each in results.support})
    answer = f"Of {tried} on {kinds} kinds of input, {failures:,} give a wrong result or crash."
    return Report(answer, table_blocks(results))


def table_blocks(results: Results) -> list[Block]:
    """A row for each input and a column for each library, with a note for each cell whose modes differ."""
    if not results.support:
        return []
    groups: dict[str, dict[str, list[Support]]] = defaultdict(lambda: defaultdict(list))
    fitted = {each.name for each in results.resizers if each.fitted}
    for each in results.support:
        groups[each.input][each.resizer if each.resizer in fitted else _library(each.resizer)].append(each)
    rows = {name: [name] for name in groups}
    notes: dict[str, list[Bullet]] = {library: [] for library in next(iter(groups.values()))}
    for name, by_library in groups.items():
        for library, found in by_library.items():
            outcomes = [outcome for outcome in OUTCOMES if any(each.outcome == outcome for each in found)]
            rows[name].append(" / ".join("-" if each is Outcome.NO_SUCH_CALL else each for each in outcomes))
            if modes := {worse: [_mode(each) for each in found if each.outcome == worse] for worse in outcomes[1:]}:
                note = "; ".join(f"{worse} for {' '.join(modes[worse])}" for worse in modes)
                notes[library].append(Bullet((InlineCode(library), f", {name}: {note}")))
    table = TableBlock(["input", *map(InlineCode, notes)], list(rows.values()), can_split=True)
    blocks = [file_heading("What each library takes"), BlankLine(), table, BlankLine(), _LEGEND]
    return [*blocks, "Where a library's modes differ:", *chain(*notes.values())] if any(notes.values()) else blocks


def _library(name: str) -> str:
    library, (_, sign, at) = name.partition(":")[0], name.partition("@")
    return library + sign + at


def _mode(found: Support) -> str:
    return found.resizer.partition("@")[0].partition(":")[2]
