"""The few lines that a person acts on. They open the report, and the terminal prints them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from resizecheck.base.verdicts import FAILURES, Verdict, counts_in_order, worst
from resizecheck.reports.blocks import (
    Block,
    Bullet,
    CodeBlock,
    InlineCode,
    Text,
    names_in_code,
    words_of,
)
from resizecheck.reports.listed import ListedCause, at_fault, new_bugs
from resizecheck.reports.text import counted, error, number, one_line
from resizecheck.reports.verdict_table import CountColumn, counts_of
from resizecheck.results import ADJOINT, PROMISE, Command, Finding, Results, Row

_DIFFERENCES = {
    Verdict.TIE: "a tie",
    Verdict.BORDER: "their border rule",
    Verdict.CONVENTION: "convention",
    **dict.fromkeys(FAILURES, "a known bug"),
}
_MOST_REASONS = 8
_MOST_NAMES = 5
_MOST_CASES = 24
HARMLESS = (Verdict.ROUNDING, Verdict.UNSUPPORTED)
"""The verdicts that need no example."""


def headline(results: Results) -> str:
    if not results.results:
        return "This shard has no cases." if results.has_content else "Nothing could run."
    if new := new_bugs(results):
        where = words_of(_names([name for each in new for name in each.at_fault]))
        return f"{counted(len(new), 'new bug')} in {where}, which no convention and no known bug explains."
    if not any(row.checked_something for row in results.results):
        return "Nothing was compared: every case is unsupported. Choose other cases or dtypes."
    if results.checked_nothing:
        return "Not all was checked: the comparison, or every gradient, is unsupported on these cases."
    if "allow" in results.settings and any(map(results.drifted, results.results)):
        return f"{_of_pair(results)} That is more than is allowed: {', '.join(results.settings['allow'])}."
    if results.kind is Command.COMPARE:
        return f"{_of_pair(results)} No new bugs."
    return "No new bugs: every difference has a cause or is a known bug."


def _of_pair(results: Results) -> str:
    rows = [row for row in results.results if row.is_pair and row.verdict != Verdict.UNSUPPORTED]
    verdict, both = worst(row.verdict for row in rows), f"{rows[0].subject} and {rows[0].against}"
    if verdict is Verdict.EXACT:
        return f"{both} give the same values."
    if verdict is Verdict.ROUNDING:
        return f"{both} differ only by rounding."
    cases = sum(each.cases for row in rows for each in row.findings if each.verdict == verdict)
    share = f"{cases:,} of {counted(sum(row.cases for row in rows), 'case')}"
    return f"{both} differ by {_DIFFERENCES[verdict]} in {share}."


def scope(results: Results) -> str:
    """What was run."""
    shard = f"Shard {results.shard['index']} of {results.shard['count']}: " if results.shard else ""
    settings = results.settings
    shapes = ", square" if settings["square"] else "" if settings["scales"] else " and corner shapes"
    sizes = [f"sizes {settings['sizes']}{shapes}"] if settings["sizes"] else []
    if own := settings["cases"]:
        sizes.append(f"cases {', '.join(own)}" if len(own) <= _MOST_CASES else f"{len(own):,} single cases")
    sizes += [f"scale factors {', '.join(settings['scales'])}"] if settings["scales"] else []
    kinds = [key for key in ("ranks", "layouts", "values") if settings.get(key)]
    sizes += [f"{key} {', '.join(map(str, settings[key]))}" for key in kinds]
    subjects = {row.subject for row in results.results} if results.is_drift else results.resizers
    opening = shard + counted(len(subjects), "resizer")
    if len(results.recipes) == len(results.resizers) > 0:
        inputs = ("up to " if len(subjects) > 1 else "") + counted(max(row.cases for row in results.results), "case")
        return f"{counted(len(subjects), 'pipeline')}, on {inputs}. Sizes are height x width."
    if profile := settings.get("profile"):
        calls = sum(row.cases - row.verdicts.get(Verdict.UNSUPPORTED, 0) for row in results.results if not row.is_pair)
        return f"{opening} on the {profile} profile: {calls:,} resizes. Sizes are height x width."
    if not settings.get("same_cases", True):
        return f"{opening}, each on the cases of its pin. Sizes are height x width."
    cases = max((row.cases for row in results.results), default=0)
    return (
        f"{opening}, {counted(cases, 'case')} for each dtype: {'; '.join(sizes)}; "
        f"{' and '.join(settings['dtypes'])}; channels {' and '.join(map(str, settings['channels']))}. "
        "Sizes are height x width." + ("" if settings["ledger"] else " The ledger of known bugs is off.")
    )


def short_scope(results: Results) -> str:
    """What was run, without the list of sizes and channels."""
    settings = results.settings
    if results.shard or settings.get("profile") or not settings["ledger"]:
        return scope(results)
    cases = counted(max((row.cases for row in results.results), default=0), "case")
    dtypes = list(dict.fromkeys(row.dtype for row in results.results))
    each = " and ".join(dtypes) + " each" if len(dtypes) == 2 else dtypes[0] if len(dtypes) == 1 else "each dtype"
    return f"{counted(len(results.resizers), 'resizer')}, {cases} for {each}. Sizes are height x width."


def case_with_channels(finding: Finding) -> str:
    return (
        f"{finding.case} with {finding.channels} channels"
        if finding.channels > 1 and finding.mean_error is None
        else finding.case
    )


def commonest(weighted: Iterable[tuple[Finding, int]]) -> list[tuple[Finding, int]]:
    """One finding for each cause, with the sum of the weights, the largest first."""
    examples: dict[object, Finding] = {}
    totals: Counter[object] = Counter()
    for finding, weight in weighted:
        examples.setdefault(finding.cause_key, finding)
        totals[finding.cause_key] += weight
    return [(examples[key], total) for key, total in totals.most_common()]


def example(row: Row, finding: Finding) -> str:
    where = f"smallest {case_with_channels(finding)}"
    if finding.index is None:
        return where
    digits = next((n for n in (7, 10, 13) if number(finding.actual, n) != number(finding.expected, n)), 19)
    actual, expected = number(finding.actual, digits), number(finding.expected, digits)
    if actual == expected and row.dtype == "int64":
        return f"{where}; its script prints the bits"
    values = f"expected {expected}, got {actual}" if not row.is_pair else f"{actual} against {expected}"
    return f"{where}: at {tuple(finding.index)} {values}"


def residual_blocks(results: Results, row: Row, finding: Finding) -> list[Block]:
    """For a finding that nothing explains: the closest convention, and a picture of what it leaves."""
    if (found := finding.residual) is None:
        return []
    sides = at_fault(row, finding)[:1]
    closest = next((each.closest for each in results.resizers if each.name in sides), None)
    blocks = [Bullet(f"No convention explains it. The closest is: {closest}.")] if closest else []
    key = f"+ too high, - too low; # and = by over half of {error(found.largest)}"
    return [*blocks, Bullet(f"Where it is off on {found.case} ({key}):"), CodeBlock("\n".join(found.rows), "text")]


def title(listed: ListedCause) -> Text:
    """The verdict, the resizer unless the finding is a pair's, and the cause."""
    whose = "" if listed.row.is_pair else (" in ", InlineCode(listed.row.subject), "'s gradient" * listed.of_gradient)
    return listed.label, whose, f": {listed.cause.removeprefix(f'{listed.label}: ')}"


def new_line(bug: ListedCause) -> str:
    """A new bug with its extent, on one line."""
    row, finding = bug.smallest
    where = f"{row.subject} against {row.against}" if row.is_pair else row.subject + "'s gradient" * bug.of_gradient
    return one_line(f"New {finding.verdict} in {where}: {bug.cause}. {extent(bug)}")


def extent(listed: ListedCause) -> str:
    """How many cases, how large, and the smallest."""
    row, finding = listed.smallest
    size = f", by up to {error(listed.largest_error)}" if listed.largest_error > 0 else ""
    counts = f"{counted(listed.cases, 'case')} of {listed.dtypes}{size}"
    return f"{counts}." if finding.verdict in HARMLESS else f"{counts}; {example(row, finding)}."


def notes(results: Results) -> list[Text]:
    """What each function is judged as, and the ledger's stale entries.

    The convention of a function that gave no image is only a presumption, so it is left out.
    """
    answered = {name for row in results.results if row.gave_an_image for name in (row.subject, row.against)}
    fitted = [each for each in results.resizers if each.fitted and each.name in answered]
    lines: list[Text] = [(InlineCode(each.name), f" is judged as: {each.convention}.") for each in fitted]
    return lines + [
        ("Stale ledger entry ", InlineCode(bug.key), ": it no longer shows in ", _names(bug.stale_for), ".")
        for bug in results.known_bugs
        if bug.stale_for
    ]


def gradient_line(results: Results) -> str:
    rows = [row for row in results.results if row.against == ADJOINT]
    verdicts = sum((Counter(row.verdicts) for row in rows), Counter[str]())
    return f"Gradients, against the transpose of each forward pass: {verdict_counts(counts_in_order(verdicts))}."


def unsupported_lines(results: Results) -> list[Text]:
    """Why resizers took no case of some dtype, if there are few reasons."""
    reasons: dict[object, list[Row]] = defaultdict(list)
    for row in results.results:
        if row.against == PROMISE and row.verdict == Verdict.UNSUPPORTED:
            reasons[row.findings[0].cause_key].append(row)
    if len(reasons) > _MOST_REASONS:
        return [f"Some input is unsupported, for {len(reasons)} reasons that results.json gives."]
    return [
        ("Unsupported in ", _names([row.subject for row in rows]), f": {rows[0].findings[0].cause}.")
        for rows in reasons.values()
    ]


def caveats(results: Results) -> list[Text]:
    """What did not run, and the warnings."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for missing in results.unavailable:
        by_reason[missing.reason].append(missing.name)
    lines: list[Text] = [("Not run: ", names_in_code(names), f": {why}") for why, names in by_reason.items()]
    return lines + [f"Warning: {warning}" for warning in results.warnings]


def caveat_lines(results: Results) -> list[str]:
    """The caveats as plain text, one line each."""
    return [one_line(words_of(each)) for each in caveats(results)]


def verdict_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def counts_by_column(row: Row) -> str:
    """The row's counts of cases, with known and new bugs apart."""
    counts = counts_of([row])
    return verdict_counts({column: counts[column] for column in CountColumn if counts[column]})


def _names(names: list[str]) -> Text:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES + 1 else ""
    return names_in_code(names[:_MOST_NAMES] if more else names), more


def with_incompleteness(results: Results, answer: str) -> str:
    """The answer, marked as incomplete if something that was asked for could not run."""
    missing = sum(each.asked for each in results.unavailable)
    says_so = results.is_drift or results.checked_nothing
    return f"Incomplete: {missing:,} could not run. Of the rest: {answer}" if missing and not says_so else answer
