"""The support table: what each library did with each kind of input."""

from collections import defaultdict

from resizecheck.reports.console import View
from resizecheck.reports.text import aligned, bullets, code, counted, one_line, plain, table
from resizecheck.results import OUTCOMES, Outcome, Results, Support

_LEGEND = (
    "`yes`: the result keeps the promise. `refused`: it raises. `wrong result` includes a silent change of dtype. "
    "`-`: the library has no call for it. Unless a row says otherwise, input is float32 with 3 channels."
)


def markdown_blocks(results: Results) -> list[str]:
    if not results.support:
        return []
    libraries, rows, notes = _cells(results)
    lines = [[plain(name), *cells] for name, cells in rows.items()]
    mixed = bullets(f"{code(library)}, {plain(name)}: {plain(note)}" for library, name, note in notes)
    blocks = ["## What each library takes", table(["input", *map(code, libraries)], lines), _LEGEND]
    return [*blocks, "Where a library's modes differ:", mixed] if notes else blocks


def terminal_lines(results: Results, view: View) -> list[str]:
    libraries, rows, notes = _cells(results)
    failures = [each for each in results.support if each.outcome in (Outcome.WRONG_RESULT, Outcome.CRASH)]
    tried = counted(len(results.support), "call")
    lines = [f"Of {tried} on {len(rows)} kinds of input, {len(failures):,} give a wrong result or crash."]
    whole = [["", *libraries], *([name, *cells] for name, cells in rows.items())]
    start = 1
    while start <= len(libraries):  # as many libraries side by side as fit
        parts = (
            aligned([[line[0], *line[start:end]] for line in whole]) for end in range(start + 1, len(whole[0]) + 1)
        )
        first, *wider = parts
        fitting = [first, *(part for part in wider if view.width is None or max(map(len, part)) <= view.width)]
        lines += ["", *fitting[-1]]
        start += len(fitting)
    return [*lines, "", _LEGEND.replace("`", ""), *(one_line("{}, {}: {}".format(*note)) for note in notes)]


def _cells(results: Results) -> tuple[list[str], dict[str, list[str]], list[tuple[str, str, str]]]:
    """The libraries, a row of cells for each input, and a note for each cell whose modes differ."""
    groups: dict[str, dict[str, list[Support]]] = defaultdict(lambda: defaultdict(list))
    fitted = {each.name for each in results.resizers if each.fitted}
    for each in results.support:
        groups[each.input][each.resizer if each.resizer in fitted else _library(each.resizer)].append(each)
    rows, notes = defaultdict(list), []
    for name, by_library in groups.items():
        for library, found in by_library.items():
            outcomes = [outcome for outcome in OUTCOMES if any(each.outcome == outcome for each in found)]
            rows[name].append(" / ".join("-" if each is Outcome.NO_SUCH_CALL else each for each in outcomes))
            if len(outcomes) > 1:
                modes = {worse: [_mode(each) for each in found if each.outcome == worse] for worse in outcomes[1:]}
                notes.append((library, name, "; ".join(f"{worse} for {' '.join(modes[worse])}" for worse in modes)))
    libraries = list(next(iter(groups.values())))
    return libraries, rows, sorted(notes, key=lambda note: libraries.index(note[0]))


def _library(name: str) -> str:
    library, (_, sign, at) = name.partition(":")[0], name.partition("@")
    return library + sign + at


def _mode(found: Support) -> str:
    return found.resizer.partition("@")[0].partition(":")[2]
