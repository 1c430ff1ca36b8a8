"""A sweep in parts, and `merge`.

A shard's results carry its exact tallies. Those add up in any order, so the merged rows are a single run's.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from resizecheck.base.errors import UsageError, brief
from resizecheck.base.files import PathName
from resizecheck.ledger import LEDGER
from resizecheck.reports.folder import delivery, load_results
from resizecheck.reports.ownership import holds_shard
from resizecheck.results import Command, Results, Row
from resizecheck.runner.job import Job
from resizecheck.runner.rows import Labels, labels_of, rows_from, script_writer
from resizecheck.runner.tally import Tally
from resizecheck.runner.tally_json import tally_from_json, tally_to_json
from resizecheck.session.session import with_idle_resizers

MOST_SHARDS = 1000

ShardSource = Results | PathName


def parse_shard(shard: str | tuple[int, int]) -> tuple[int, int]:
    found = re.fullmatch(r"\(?\s*([0-9]{1,9})\s*[/,]\s*([0-9]{1,9})\s*\)?", str(shard).strip())
    if found is None or not 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS:
        raise UsageError(f"cannot use the shard {shard!r}. Write I/N, with I from 1 to N and N up to {MOST_SHARDS}.")
    return int(found[1]), int(found[2])


def part_of(job: Job, tally: Tally) -> dict[str, Any]:
    """What rows are built from, scripts included, so that merging needs no library and none of the user's code."""
    script = script_writer(job)
    return {
        "labels": [[*comparison, *names] for comparison, names in labels_of(job).items()],
        "dtypes": list(job.dtypes),
        "tally": tally_to_json(tally),
        "scripts": [script(key, count.example) for key, count in tally.counts.items()],
    }


def merge(shards: ShardSource | Iterable[ShardSource], *, out: PathName | None = None) -> Results:
    """The results of the whole sweep from those of all its shards: as objects, files, or folders that hold them.

    It needs none of the libraries. It refuses a shard that is missing, given twice, or run with other resizers,
    cases, versions or code. A function's code is every module of yours that it imports, and the versions of the
    installed ones. Processors may differ, and the first shard's is recorded.
    """
    given = [shards] if isinstance(shards, Results | str | PathLike) else list(shards)
    loaded = [each for source in given for each in _loaded(source)]
    try:
        parts = _checked(loaded)
        passes = zip(*(part.shard["parts"] for part in parts if part.shard), strict=True)
        rows, scale_rows = [*map(_rows, passes), []][:2]
    except UsageError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, zlib.error) as error:
        raise UsageError(f"a shard's results are damaged ({brief(error)}). Run that shard again.") from error
    bugs, order = {bug.key: bug for part in parts for bug in part.known_bugs}, [bug.key for bug in LEDGER]
    known = sorted(bugs.values(), key=lambda bug: [*order, bug.key].index(bug.key))
    whole = replace(parts[0], results=rows, scale_results=scale_rows, known_bugs=known, shard=None)
    return delivery(out)(with_idle_resizers(whole))


def _loaded(source: ShardSource) -> list[tuple[str, Results]]:
    """A folder without a shard of its own stands for the shards below it, as a CI job downloads them.

    One that was moved into the subfolder `sweep` counts until a newer shard has taken its old place.
    """
    if isinstance(source, Results):
        return [("one of the results", source)]
    path = Path(source)
    below = sorted(path.rglob("results.json")) if path.is_dir() and not holds_shard(path) else []
    superseded = [file for file in below if file.parent.name == Command.SWEEP and holds_shard(file.parent.parent)]
    found = [(str(file), load_results(file)) for file in below if file not in superseded]
    return [each for each in found if each[1].shard] or [(str(path), load_results(path))]


def _checked(loaded: Sequence[tuple[str, Results]]) -> list[Results]:
    """In the shards' order."""
    if not loaded:
        raise UsageError("there is nothing to merge. Give the results of every shard.")
    numbers, (first_name, first) = [], loaded[0]
    for name, part in loaded:
        if not part.shard:
            raise UsageError(f"{name} is not a shard. Give only results of sweeps with --shard I/N.")
        if other := next((what for what, value in _identity(part).items() if value != _identity(first)[what]), None):
            which = _differing(_identity(part)[other], _identity(first)[other])
            raise UsageError(f"{name} has other {other} than {first_name}{which}. Run all shards with the same ones.")
        numbers.append(part.shard["index"])
    count = _identity(first)["shard counts"]
    if twice := [number for number, times in Counter(numbers).items() if times > 1]:
        raise UsageError(f"shard {twice[0]}/{count} is given twice. Give each shard once.")
    if missing := [f"{number}/{count}" for number in range(1, min(count, MOST_SHARDS) + 1) if number not in numbers]:
        raise UsageError(f"these shards are missing: {', '.join(missing)}. Run them, and give their results too.")
    return [part for _, (_, part) in sorted(zip(numbers, loaded, strict=True), key=lambda pair: pair[0])]


def _differing(ours: object, theirs: object) -> str:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return ""
    key = next(key for key in (*ours, *theirs) if ours.get(key, ...) != theirs.get(key, ...))
    return f" ({key}: {ours.get(key)} against {theirs.get(key)})"


def _identity(part: Results) -> dict[str, Any]:
    """What all shards of one sweep have in common. Their processors may differ."""
    assert part.shard is not None
    libraries = {name: each["version"] for name, each in part.environment["libraries"].items()}
    return {
        "shard counts": part.shard["count"],
        "cases or options": part.settings,
        "resizers": [each.name for each in part.resizers],
        "versions": {"resizecheck": part.environment["resizecheck"], **libraries},
        "code": part.shard["fingerprint"],
    }


def _rows(parts: Sequence[dict[str, Any]]) -> list[Row]:
    total, scripts = Tally(), {}
    for part in parts:
        tally = tally_from_json(part["tally"])
        total.absorb(tally)
        for (key, count), script in zip(tally.counts.items(), part["scripts"], strict=True):
            scripts[key[:2], repr(count.example)] = script
    labels: Labels = {(first, second): (subject, against) for first, second, subject, against in parts[0]["labels"]}
    return rows_from(labels, parts[0]["dtypes"], total, lambda key, example: scripts[key[:2], repr(example)])
