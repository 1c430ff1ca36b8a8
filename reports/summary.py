"""The few lines that a person acts on. They open the report, and the terminal prints them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from resizecheck.base.verdicts import FAILURES, VERDICTS, Verdict, up_to, worst
from resizecheck.base.wording import TITLES
from resizecheck.reports.text import counted, number
from resizecheck.results import ADJOINT, PROMISE, Command, Finding, Results, Row

_CLOSE = up_to(Verdict.TIE)
_MOST_NEW = 8
_MOST_NAMES = 5


class Style(NamedTuple):
    """How outside text is set: a name, and anything else."""

    name: Callable[[str], str]
    text: Callable[[str], str]


def own_findings(results: Results) -> list[tuple[Row, Finding]]:
    """Bugs and errors, each where it arises: a sweep's pairs only repeat those of their two sides."""
    failures = [(row, finding) for row, finding in results.findings() if finding.verdict in FAILURES]
    return [(row, finding) for row, finding in failures if not row.is_pair or results.kind is not Command.SWEEP]


def headline(results: Results) -> str:
    new = sum(finding.is_new for _, finding in own_findings(results))
    if not results.results:
        return "This shard has no cases." if results.has_content else "Nothing could run."
    if new:
        return f"{counted(new, 'new finding')} that no convention and no known bug explains."
    if not any(row.checked_something for row in results.results):
        return "Nothing was compared: every case is unsupported. Choose other cases or dtypes."
    if results.checked_nothing:
        return "Not all was checked: the comparison, or every gradient, is unsupported on these cases."
    if "allow" in results.settings and any(map(results.drifted, results.results)):
        return f"They differ by more than is allowed: {', '.join(results.settings['allow'])}."
    return "No new bugs: every difference has a cause or is a known bug."


def scope(results: Results) -> str:
    shard = f"Shard {results.shard['index']} of {results.shard['count']}: " if results.shard else ""
    settings = results.settings
    shapes = ", square" if settings["square"] else "" if settings["scales"] else " and corner shapes"
    sizes = [f"sizes {settings['sizes']}{shapes}"] if settings["sizes"] else []
    sizes += [f"cases {', '.join(settings['cases'])}"] if settings["cases"] else []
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


def residual_lines(results: Results, row: Row, finding: Finding) -> list[str]:
    """For a finding that nothing explains: the closest convention, and a picture of what it leaves."""
    if (found := finding.residual) is None:
        return []
    sides = [part.side for part in finding.cause_parts if part.side][:1] or [row.subject]
    closest = next((each.closest for each in results.resizers if each.name in sides), None)
    lines = [f"No convention explains it. The closest is: {closest}."] if closest else []
    key = f"+ too high, - too low; # and = by over half of {number(found.largest, 2)}"
    return [*lines, f"Where it is off on {found.case} ({key}):", *(f"  {line}" for line in found.rows)]


def new_lines(results: Results, style: Style) -> list[str]:
    new = [(row, finding) for row, finding in own_findings(results) if finding.is_new]
    lines = [
        f"New {finding.verdict} in {style.name(row.subject)}"
        + (f" against {style.name(row.against)}" if row.is_pair else "'s gradient" if row.against == ADJOINT else "")
        + f" ({row.dtype}): {style.text(finding.cause)}. {finding.cases:,} of {counted(row.cases, 'case')}; "
        + f"{style.text(example(row, finding))}."
        for row, finding in new[:_MOST_NEW]
    ]
    more = len(new) - _MOST_NEW
    return [*lines, f"And {more} more new findings, all in the report."] if more > 0 else lines


def known_lines(results: Results, style: Style) -> list[str]:
    hit: dict[str, dict[str, None]] = defaultdict(dict)
    for row, finding in own_findings(results):
        for key in finding.known_bugs:
            hit[key][row.subject] = None
    lines = []
    for bug in results.known_bugs:
        if hit[bug.key] and results.kind is Command.SWEEP:
            lines.append(f"Known bug in {_names(list(hit[bug.key]), style)}: {style.text(bug.title)}.")
        if bug.stale_for:
            names = _names(bug.stale_for, style)
            lines.append(f"Stale ledger entry {style.name(bug.key)}: it no longer shows in {names}.")
    return lines


def family_lines(results: Results, style: Style) -> list[str]:
    """For each family, which resizers can stand in for each other and what parts the rest."""
    lines = []
    for family in dict.fromkeys(resizer.family for resizer in results.resizers):
        members = [resizer.name for resizer in results.resizers if resizer.family == family]
        rows = [row for row in results.results if row.subject in members and row.against in members]
        rows = [row for row in rows if row.verdict != Verdict.UNSUPPORTED]
        if not rows:
            continue
        on_floats = [row for row in rows if row.dtype == "float32"] or rows
        groups = _groups(members, on_floats)
        where = "" if groups == _groups(members, rows) else "on float32, "
        agree = "; ".join(" = ".join(map(style.name, group)) for group in groups if len(group) > 1)
        verdict = f"{where}{agree}, up to rounding, ties and rare known bugs." if agree else "no two agree."
        line = f"{style.text(family)}: {verdict}"
        if causes := _causes(rows):
            line += f" {'Otherwise they' if agree else 'They'} differ by {style.text(', '.join(causes))}."
        lines.append(line)
    return lines


def gradient_lines(results: Results, style: Style) -> list[str]:
    rows = [row for row in results.results if row.against == ADJOINT]
    verdicts = sum((Counter(row.verdicts) for row in rows), Counter[str]())
    counts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in VERDICTS if verdicts[verdict])
    return [f"Gradients, against the transpose of each forward pass: {counts}."] if rows else []


def unsupported_lines(results: Results, style: Style) -> list[str]:
    """For resizers that took no case of some dtype: why, if there are few reasons."""
    reasons: dict[object, list[Row]] = defaultdict(list)
    for row in results.results:
        if row.against == PROMISE and row.verdict == Verdict.UNSUPPORTED:
            reasons[row.findings[0].cause_key].append(row)
    if len(reasons) > _MOST_NEW:
        return [f"Some input is unsupported, for {len(reasons)} reasons that results.json gives."]
    return [
        f"Unsupported in {_names([row.subject for row in rows], style)}: {style.text(rows[0].findings[0].cause)}."
        for rows in reasons.values()
    ]


def caveat_lines(results: Results, style: Style) -> list[str]:
    """What did not run, and the warnings."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for missing in results.unavailable:
        by_reason[missing.reason].append(missing.name)
    lines = [f"Not run: {', '.join(map(style.name, names))}: {style.text(why)}" for why, names in by_reason.items()]
    return lines + [f"Warning: {style.text(warning)}" for warning in results.warnings]


def usual_verdict(row: Row) -> str:
    """The worst verdict, leaving out known bugs if they hit under a tenth of the cases."""
    known = sum(finding.cases for finding in row.findings if finding.known)
    if 0 < known < row.cases / 10:
        return worst(each.verdict for each in row.findings if not each.known and each.verdict != Verdict.UNSUPPORTED)
    return row.verdict


def verdict_counts(row: Row) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in row.verdicts.items())


def _names(names: list[str], style: Style) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES + 1 else ""
    return ", ".join(map(style.name, names[:_MOST_NAMES] if more else names)) + more


def _groups(members: list[str], rows: list[Row]) -> list[list[str]]:
    """Resizers of which every two agree."""
    close = {frozenset((row.subject, row.against)) for row in rows}
    close -= {frozenset((row.subject, row.against)) for row in rows if usual_verdict(row) not in _CLOSE}
    groups: list[list[str]] = []
    for member in members:
        home = next((group for group in groups if all(frozenset((member, other)) in close for other in group)), None)
        if home is None:
            groups.append([member])
        else:
            home.append(member)
    return groups


def _causes(rows: list[Row]) -> list[str]:
    """The kinds of cause, the commonest first."""
    counts: Counter[str] = Counter()
    for finding in (finding for row in rows for finding in row.findings):
        if finding.verdict in (Verdict.BORDER, Verdict.CONVENTION):
            counts.update({part.code: finding.cases for part in finding.cause_parts if part.code in TITLES})
        elif finding.verdict in FAILURES:
            counts["known bugs" if finding.known else "new bugs"] += finding.cases
    return [TITLES.get(code, code) for code, _ in counts.most_common()]
