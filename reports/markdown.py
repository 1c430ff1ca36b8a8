"""report.md, written for GitHub."""

from typing import Any

from resizecheck.base.verdicts import FAILURES, VERDICTS, Verdict
from resizecheck.reports import drift, equivalents, explanations, pipelines, ports, summary, support, timings
from resizecheck.reports.nearest_table import nearest_table
from resizecheck.reports.text import bullets, code, counted, error, fenced, folded, plain, table
from resizecheck.results import ADJOINT, PROMISE, Command, Finding, Results, Row

STYLE = summary.Style(name=code, text=plain)

_LEGEND = (
    "`exact`: equal. `rounding`: inside a bound derived from the arithmetic. `tie`: a position exactly between "
    "two pixels, and either choice is legitimate. `border`: only the border rule differs. `convention`: grid, "
    "kernel, widening, size rule, clipping or pass order differs. `bug`: nothing explains it, or a known bug "
    "does. `unsupported`: the library does not take the input. `error`: it raised, hung or died. A case counts "
    "once, under its worst verdict. Errors are in the units of the input: levels for integers, 0 to 1 for floats."
)
_TERMS = (
    "Grids: `half_pixel` lines up the two images' outer edges, `align_corners` their outer pixel centres, and "
    "`asymmetric` their first pixel centres. Borders: `clamp` repeats the edge pixel, `drop` leaves out what is "
    "outside and renormalises, `mirror` turns about the edge pixel, `reflect` about its outer side, and `cutoff` "
    "gives a constant beyond the outer pixel centres. Antialias widens the kernel when shrinking."
)


def render(results: Results) -> str:
    blocks = [*_body(results), *support.markdown_blocks(results)]
    blocks = ["# resizecheck report", *blocks, *_environment(results), "## Terms", _LEGEND, _TERMS]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _body(results: Results) -> list[str]:
    notes = bullets(summary.caveat_lines(results, STYLE))
    if results.is_drift:
        scope = plain(summary.scope(results)) if results.results else ""
        return [f"**{plain(drift.headline(results))}** {scope}", notes, *drift.markdown_blocks(results)]
    if not results.has_content:
        return [notes]
    if results.port:
        return list(map(plain, ports.port_lines(results.port)))
    if results.recipes and results.kind is not Command.PIN:
        return [*pipelines.markdown_blocks(results), notes]
    match results.kind:
        case Command.BENCH:
            return timings.markdown_blocks(results)
        case Command.EXPLAIN:
            return [*explanations.markdown_blocks(results), notes]
        case Command.IDENTIFY:
            headline, *lines = map(plain, equivalents.identify_lines(results))
            return [f"**{headline}**", bullets(lines)]
        case Command.MATCH:
            return equivalents.match_blocks(results, summary.scope(results))
    return _check(results) if results.results else []


def _check(results: Results) -> list[str]:
    lines = [
        *summary.new_lines(results, STYLE),
        *summary.family_lines(results, STYLE),
        *summary.gradient_lines(results, STYLE),
        *summary.known_lines(results, STYLE),
        *summary.unsupported_lines(results, STYLE),
        *summary.caveat_lines(results, STYLE),
    ]
    blocks = [f"**{summary.headline(results)}** {plain(summary.scope(results))}", bullets(lines)]
    if results.kind is Command.SWEEP:
        blocks += nearest_table(results) + _families(results) + _promises(results)
    else:
        blocks += _pair(results)
    return blocks + _gradients(results) + _bugs(results)


def _pair(results: Results) -> list[str]:
    blocks = [bullets(f"{code(each.name)}: {plain(each.convention)}" for each in results.resizers)]
    for row in filter(lambda row: row.is_pair, results.results):
        errors = f"Largest error {error(row.largest_error)}, mean {error(row.mean_error)}"
        heading = f"## {code(row.subject)} against {code(row.against)}, {row.dtype}"
        totals = f"{summary.verdict_counts(row)}. {errors}, mean signed {error(row.mean_signed_error)}."
        blocks += [heading, totals, _findings_table(row) if row.findings else ""]
    return blocks


def _findings_table(row: Row) -> str:
    lines = []
    for each in row.findings:
        label, example = _label(each.verdict, [each]), plain(summary.example(row, each))
        lines.append([label, f"{each.cases:,}", plain(each.cause), error(each.largest_error), example])
    return table(["verdict", "cases", "cause", "largest error", "example"], lines)


def _label(verdict: str, findings: list[Finding]) -> str:
    if any(finding.is_new for finding in findings):
        return f"**new {verdict}**"
    return f"known {verdict}" if verdict in FAILURES else verdict


def _families(results: Results) -> list[str]:
    families = {resizer.name: resizer.family for resizer in results.resizers}
    pairs = [row for row in results.results if row.is_pair]
    if not pairs:
        return []
    cells: dict[str, dict[str, dict[tuple[str, str], str]]] = {}
    for row in pairs:
        cells.setdefault(families[row.subject], {}).setdefault(row.dtype, {})[row.subject, row.against] = _cell(row)
    blocks = [
        "## Library by library",
        "Each cell has the worst verdict, then the largest and the mean absolute error. Where known bugs hit "
        "under a tenth of the cases, it has the worst verdict of the others and the count of those.",
    ]
    for family, of_family in cells.items():
        members = [name for name in families if any(name in pair for each in of_family.values() for pair in each)]
        blocks.append(f"### {plain(family)}")
        for dtype, matrix in of_family.items():
            rows = [
                [f"{number}. {code(name)}", *(matrix.get((other, name), "") for other in members[:-1])]
                for number, name in enumerate(members, 1)
            ]
            blocks.append(table([f"**{dtype}**", *map(str, range(1, len(members)))], rows))
        blocks.append(folded("Why they differ", _causes([row for row in pairs if row.subject in members])))
    return blocks


def _cell(row: Row) -> str:
    label = _label(row.verdict, row.findings)
    if row.verdict in (Verdict.EXACT, Verdict.UNSUPPORTED):
        return label
    if (usual := summary.usual_verdict(row)) not in (row.verdict, *FAILURES):
        label = f"{usual}, {sum(finding.cases for finding in row.findings if finding.known):,} known"
    return f"{label}<br>{error(row.largest_error)} / {error(row.mean_error)}"


def _causes(rows: list[Row]) -> str:
    """For each pair, the commonest cause among its cases that differ by more than rounding."""
    findings: dict[tuple[str, str], list[Finding]] = {}
    for row in rows:
        beyond = [each for each in row.findings if each.verdict not in (Verdict.ROUNDING, Verdict.UNSUPPORTED)]
        findings.setdefault((row.subject, row.against), []).extend(beyond)
    lines = [
        [code(first), code(second), plain(finding.cause), f"{cases:,}"]
        for (first, second), of_pair in findings.items()
        for finding, cases in summary.commonest((each, each.cases) for each in of_pair)[:1]
    ]
    header = ["resizer", "against", "commonest cause", "cases, all dtypes"]
    return table(header, lines) if lines else "Only by rounding."


def _promises(results: Results) -> list[str]:
    conventions = {resizer.name: resizer for resizer in results.resizers}
    rows = [row for row in results.results if row.against == PROMISE]
    shown = [verdict for verdict in VERDICTS if any(verdict in row.verdicts for row in rows)]
    lines = []
    for previous, row in zip([None, *rows], rows, strict=False):
        resizer = conventions[row.subject]
        promise = ("judged as " if resizer.fitted else "") + plain(resizer.convention)
        names = ["", ""] if previous and previous.subject == row.subject else [code(row.subject), promise]
        counts = [_count(row, verdict) for verdict in shown]
        lines.append([*names, row.dtype, *counts, error(row.largest_error), error(row.mean_signed_error)])
    header = ["resizer", "promise", "dtype", *shown, "largest error", "mean signed error"]
    return ["## Each resizer against its promise", table(header, lines)]


def _gradients(results: Results) -> list[str]:
    rows = [row for row in results.results if row.against == ADJOINT]
    shown = [verdict for verdict in VERDICTS if any(verdict in row.verdicts for row in rows)]
    lines = [[code(row.subject), row.dtype, *(_count(row, verdict) for verdict in shown)] for row in rows]
    header = ["resizer", "dtype", *shown]
    return ["## Each backward pass against its forward pass", table(header, lines)] if rows else []


def _dtype(row: Row) -> str:
    return f"{row.dtype}, gradient" if row.against == ADJOINT else row.dtype


def _count(row: Row, verdict: str) -> str:
    new = sum(finding.cases for finding in row.findings if finding.verdict == verdict and finding.is_new)
    count = f"{row.verdicts[verdict]:,}" if verdict in row.verdicts else ""
    return f"{count} (**{new:,} new**)" if new else count


def _bugs(results: Results) -> list[str]:
    found, blocks = summary.own_findings(results), []
    if new := [(row, finding) for row, finding in found if finding.is_new]:
        blocks.append("## New bugs")
    for row, finding in new:
        where = f"{counted(finding.cases, 'case')}; {plain(summary.example(row, finding))}"
        text = f"{finding.verdict.capitalize()}: {plain(finding.cause)}. {where}."
        picture = "\n".join(summary.residual_lines(results, row, finding))
        blocks += [f"### {code(row.subject)}, {_dtype(row)}", text, picture and fenced(picture, "text")]
        blocks.append(fenced(finding.script))
    known = {bug.key: [pair for pair in found if bug.key in pair[1].known_bugs] for bug in results.known_bugs}
    if any(known.values()):
        blocks.append("## Known bugs")
    for bug in results.known_bugs:
        if hits := known[bug.key]:
            row, finding = min(hits, key=lambda hit: (len(hit[1].known_bugs), len(hit[1].script)))
            link = f" [Public report](<{bug.link}>)." if (bug.link or "").startswith("https://") else ""
            blocks += [f"### {plain(bug.title)}", plain(bug.hits) + link, _hits_table(hits), fenced(finding.script)]
    return blocks


def _hits_table(hits: list[tuple[Row, Finding]]) -> str:
    """One line for each resizer and dtype, whichever other known bugs share the cases."""
    groups: dict[tuple[str, str, str], list[tuple[Row, Finding]]] = {}
    for row, finding in hits:
        given = "scale" if "@" in finding.case else "size"
        groups.setdefault((row.subject, _dtype(row), given), []).append((row, finding))
    lines = []
    for (subject, dtype, given), findings in groups.items():
        purest = min(findings, key=lambda hit: len(hit[1].known_bugs))
        cases = sum(finding.cases for _, finding in findings)
        lines.append([code(subject), dtype, given, f"{cases:,}", plain(summary.example(*purest))])
    return table(["resizer", "dtype", "output by", "cases", "example"], lines)


def _build_cells(name: str, library: dict[str, Any]) -> list[str]:
    version = code(library["version"]) if library["version"] else ""
    package = ", ".join(filter(None, (library["distribution"], library["installer"])))
    details = library["build"] | ({"threads": library["threads"]} if "threads" in library else {})
    build = "; ".join(f"{key}: {value}" for key, value in details.items())
    return [code(name), version, plain(package), plain(f"{library['python']}, {library['numpy']}"), plain(build)]


def _environment(results: Results) -> list[str]:
    machine = results.environment
    lines = [_build_cells(name, library) for name, library in machine["libraries"].items() if "python" in library]
    about = plain(f"resizecheck {machine['resizecheck']} on {machine['platform']} ({machine['cpu_features']}).")
    header = ["library", "version", "package, installer", "Python, NumPy", "build"]
    return ["## Environment", about, table(header, lines) if lines else ""]
