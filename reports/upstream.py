"""Which releases have a known bug, and where it is reported. Every report says so wherever it shows the bug."""

import re
from collections.abc import Iterator

from resizecheck.reports.blocks import Link, Text
from resizecheck.results import Finding, KnownBugRecord, Results


def whereabouts(bug: KnownBugRecord) -> Text:
    """Empty for an entry of the user's own. Only a plain web address becomes a link: results can come from anywhere."""
    releases = f"Releases that have it: {'; '.join(bug.releases)}. " if bug.releases else ""
    if bug.link and re.fullmatch(r"https://[\w./#?=&%-]+", bug.link):
        return releases, "Reported upstream: ", Link(bug.link, bug.link)
    return f"{releases}Not reported upstream." if releases and not bug.link else releases.strip()


def whereabouts_in(results: Results, *findings: Finding) -> Iterator[Text]:
    """A line for each known bug behind these findings, with its title if there are several."""
    bugs = [bug for bug in results.known_bugs if any(bug.key in each.known_bugs for each in findings)]
    for bug in filter(whereabouts, bugs):
        yield (f"{bug.title}. ", whereabouts(bug)) if bugs[1:] else whereabouts(bug)
