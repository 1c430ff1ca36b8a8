"""What results say about the ledger: the entries that fired, and those that no longer do."""

from collections.abc import Iterable

from resizecheck.ledger import LEDGER
from resizecheck.ledger.own_entries import hits_of, key_of
from resizecheck.resizers.subject import Subject
from resizecheck.results import KnownBugRecord, Row
from resizecheck.session.stale_entries import Stale


def bug_records(rows: Iterable[Row], stale: Stale, subjects: Iterable[Subject] = ()) -> list[KnownBugRecord]:
    fired = {key for row in rows for finding in row.findings for key in finding.known_bugs}
    entries = {bug.key: (bug.title, bug.hits, bug.link) for bug in LEDGER}
    entries |= {key_of(each): (each.reason, hits_of(each), None) for one in subjects for each in one.own_entries}
    records = (KnownBugRecord(key, *about, [n for k, n in stale if k == key]) for key, about in entries.items())
    return [record for record in records if record.key in fired or record.stale_for]
