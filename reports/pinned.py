"""What `pin` recorded."""

from resizecheck.base.verdicts import Verdict
from resizecheck.reports import checks, pipelines, summary
from resizecheck.reports.blocks import BlankLine, Block, Folded, InlineCode, Report
from resizecheck.results import Results


def describe_pins(results: Results) -> Report:
    counts: dict[str, list[str]] = {}
    for row in results.results:
        counts.setdefault(row.subject, []).append(f"{row.dtype}: {summary.verdict_counts(row.verdicts)}")
    blocks: list[Block] = [BlankLine(), *((InlineCode(name), f"  {'; '.join(own)}") for name, own in counts.items())]
    if any(Verdict.BUG in row.verdicts for row in results.results):
        advice = "Bugs are pinned like anything else. To see whether they are known ones, run: "
        blocks.append((advice, InlineCode("resizecheck sweep NAME")))
    blocks += [
        (InlineCode(each.name), f": {pipelines.unconfirmed_line(each)} A change beyond its last bits will fail as bug.")
        for each in results.recipes
        if each.unconfirmed
    ]
    blocks.append(Folded("What each one does", [checks.promise_table(results)]))
    return Report(f"Pinned in {results.settings['pins']}: {summary.scope(results)}", blocks)
