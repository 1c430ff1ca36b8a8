"""What results say about the ledger: the entries that fired, and those that no longer do."""

from collections.abc import Iterable
from dataclasses import replace

from resizecheck.ledger import LEDGER
from resizecheck.ledger.entry import KnownBug
from resizecheck.ledger.own_entries import hits_of, key_of
from resizecheck.resizers.subject import Subject
from resizecheck.results import KnownBugRecord, Row
from resizecheck.session.stale_entries import Stale


def bug_record(bug: KnownBug) -> KnownBugRecord:
    return KnownBugRecord(bug.key, bug.title, bug.hits, bug.link, releases=bug.releases)


def bug_records(rows: Iterable[Row], stale: Stale, subjects: Iterable[Subject] = ()) -> list[KnownBugRecord]:
    fired = {key for row in rows for finding in row.findings for key in finding.known_bugs}
    own = {key_of(each): each for subject in subjects for each in subject.own_entries}
    entries = [
        *map(bug_record, LEDGER),
        *(KnownBugRecord(key, each.reason, hits_of(each), None) for key, each in own.items()),
    ]
    records = (replace(each, stale_for=[name for key, name in stale if key == each.key]) for each in entries)
    return [record for record in records if record.key in fired or record.stale_for]
