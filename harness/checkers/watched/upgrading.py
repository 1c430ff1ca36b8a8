"""What new requirements do to a project's pins, before anything is installed."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from resizecheck.adapters import registry
from resizecheck.base.errors import NotInstallableError, UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.selection import Selection
from resizecheck.checkers.watched.pinning import pinned_uses
from resizecheck.checkers.watched.uses import Use, in_levels, records_of
from resizecheck.pins.naming import pinned_resizer
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import Pins
from resizecheck.pins.sweeps import SweepPin
from resizecheck.reports.drift import example_of
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import CallRecord, Change, Command, Results, Row
from resizecheck.session.environments import FROM_ADDRESS, installed_in, overlay, resolved
from resizecheck.session.interpreters import checked_python
from resizecheck.session.options import RunSettings
from resizecheck.session.session import Session, start

Releases = Mapping[str, str]
"""The version of each package, under its canonical name."""

_UNDER_LIBRARIES = ("pillow", "scipy", "torch")  # a build has their versions, if it rests on them


def is_of_library(pin: Pin[Any], path: Path) -> bool:
    """Whether it pins a library's call, and not code of the user's."""
    return not pin.is_object and isinstance(pinned_resizer(pin, path), LibraryCall)


class Upgrade:
    def __init__(self, requirements: Path, pins: Pins, running: RunSettings) -> None:
        self._base = checked_python(str(running.python)) if running.python else sys.executable
        self._running, self._installed = replace(running, python=None), installed_in(self._base)
        pinned = {name: version for each in pins.values() for name, version in _releases_in(each.build).items()}
        self._old = self._installed | pinned
        self._new, self._afresh = resolved(requirements, self._old, self._base)
        if not self._new:
            raise UsageError(f"{requirements} names no package. Give --to the file with the new requirements.")
        self._tried: dict[str, None] = {}

    def moves_in_words(self) -> list[str]:
        """The changes of release that some pin was run with."""
        return list(self._tried)

    def of_library_call(self, pin: SweepPin, path: Path) -> Results:
        """Its rows on all of the pin's cases, and its lines with their changes."""
        resizer, old = pinned_resizer(pin, path), _releases_in(pin.build)
        old |= {
            name: self._old[name] for name in map(canonicalize_name, resizer.adapter.companions) if name in self._old
        }
        own = [canonicalize_name(each) for each in resizer.adapter.distributions]
        # Another package of the same library, such as opencv-python for opencv-python-headless, installs over it.
        others = (name for name in own if name in self._new and name not in old)
        wanted = [name for name in others if not _is_same(self._new[name], pin.build["version"])][:1]
        moves = {name: self._new[name] for name in (*old, *wanted) if name in self._new}
        moves = {name: version for name, version in moves.items() if not (wanted and name in own and name in old)}
        moves = {name: version for name, version in moves.items() if not _is_same(version, old.get(name))}
        uses = list(pinned_uses({pin.name: pin}, path, with_vanished=True))
        in_words = {name: _in_words(name, old.get(name), version) for name, version in moves.items()}
        self._tried |= dict.fromkeys(in_words.values())

        def with_moves(names: Collection[str]) -> Resizer:
            kept = {name: each for name, each in old.items() if not (name in own and set(wanted) & set(names))}
            python = self._environment(kept | {name: moves[name] for name in names})
            return replace(resizer, at="new" if names else "pinned", python=python, for_drift=True)

        before, after = with_moves(()), with_moves(moves)
        with start([], pin.held.selection, self._running) as empty:
            session = empty.with_resizers(list(dict.fromkeys([before, after])))
            if session.unavailable:
                missing = Unavailable(pin.name, session.unavailable[0].reason, asked=True)
                return replace(empty.with_unavailable(missing).results(Command.UPGRADE), calls=records_of(uses))
            rows = _changes(session.with_size_maps(), pin.held.selection)

            def culprits(selection: Selection) -> list[str]:
                def changes_alone(name: str) -> bool:
                    pair = empty.with_resizers([before, with_moves([name])])
                    return not pair.unavailable and any(row.changed for row in _changes(pair, selection))

                return [in_words[name] for name in _to_blame(list(moves), changes_alone)]

            has_changed = any(row.changed for row in rows)
            calls = list(_with_changes(uses, session if has_changed else None, culprits))
            blamed = [each for call in calls if call.change for each in call.change.packages]
            blamed = list(dict.fromkeys(blamed)) or (culprits(pin.held.selection) if has_changed else [])
            results = session.with_subjects(session.subjects[-1:]).results(Command.UPGRADE)
        return replace(
            results,
            environment=results.environment | {"libraries": {resizer.library: session.libraries[after.library_name]}},
            resizers=[replace(each, name=pin.name, named_as=pin.name) for each in results.resizers],
            results=[replace(row, subject=pin.name, against=before.name) for row in rows],
            environment_changes={pin.name: blamed},
            coverage=[],
            calls=calls,
            warnings=[*results.warnings, *self._unseen(uses, old), *self._only_afresh(own)],
        )

    def of_own_code(self, verify: Callable[[str], Results]) -> Results:
        """`verify` checks the pins of the user's functions and pipelines in an interpreter."""
        moves = {name: each for name, each in self._new.items() if not _is_same(each, self._old.get(name))}
        moves = {name: each for name, each in moves.items() if each != FROM_ADDRESS}  # such as the project itself
        self._tried |= dict.fromkeys(_in_words(name, self._old.get(name), each) for name, each in moves.items())
        return verify(self._environment(self._old | moves))

    def _environment(self, releases: Releases) -> str:
        if elsewhere := [name for name, version in releases.items() if version == FROM_ADDRESS]:
            raise UsageError(
                f"{elsewhere[0]} is to come from {FROM_ADDRESS}. Install it apart, and run verify --python."
            )
        differing = {name: each for name, each in releases.items() if not _is_same(each, self._installed.get(name))}
        return overlay([f"{name}=={Version(version).public}" for name, version in differing.items()], self._base)

    def _only_afresh(self, packages: Sequence[str]) -> Iterator[str]:
        for name in packages:
            if name in self._afresh and not _is_same(self._afresh[name], self._new.get(name)):
                yield (
                    f"the requirements leave {name} open. It was tried as {self._new.get(name)}, which an install over "
                    f"today's packages keeps. A new environment gets {self._afresh[name]}; name that to try it."
                )

    def _unseen(self, uses: Sequence[Use], checked: Releases) -> Iterator[str]:
        """A pin holds a call. It cannot tell whether another release of a package above it would still make that."""
        for name in sorted({canonicalize_name(each) for use in uses for each in use.through} - set(checked)):
            if name in self._new and not _is_same(self._new[name], self._old.get(name)):
                lines = dict.fromkeys(str(use.line) for use in uses if name in map(canonicalize_name, use.through))
                yield (
                    f"{_in_words(name, self._old.get(name), self._new[name])} may change which resize is made for "
                    f"{', '.join(lines)}. That shows only when the program runs: watch it once this is installed."
                )


def _releases_in(build: Mapping[str, Any]) -> dict[str, str]:
    """Those that decide a pinned call's pixels. A function's build has the libraries that it imports."""
    found = {"numpy": build.get("numpy"), build.get("distribution") or "": build.get("version")}
    found |= {name: version for name, version in build["build"].items() if name in _UNDER_LIBRARIES}
    if not build.get("distribution"):
        adapters = (each for each in registry().values() if each.name in build["build"])
        found |= {each.distributions[0]: build["build"][each.name] for each in adapters if len(each.distributions) == 1}
    return {canonicalize_name(name): str(each) for name, each in found.items() if name and re.match(r"\d", str(each))}


def _is_same(version: str, other: str | None) -> bool:
    """A local part, as in 2.9.0+cpu, says only how the release was built."""
    return other is not None and version.partition("+")[0] == other.partition("+")[0]


def _in_words(name: str, old: str | None, new: str) -> str:
    return f"{name} {old or 'none'} -> {new}"


def _changes(session: Session, selection: Selection) -> list[Row]:
    """The session's last subject against its first. With just one, that runs twice and has to agree with itself."""
    session = session.with_subjects([session.subjects[0], session.subjects[-1]]).on(selection)
    rows = session.rows(replace(session.job([(1, 0)]), drift=True))
    return [replace(row, changed=row.cases - row.verdicts.get(Verdict.EXACT, 0)) for row in rows]


def _to_blame(packages: Sequence[str], changes_alone: Callable[[str], bool]) -> Sequence[str]:
    """Those that change something alone, or else all together."""

    def does(name: str) -> bool:
        try:
            return changes_alone(name)
        except NotInstallableError:
            return False

    return (list(filter(does, packages)) if len(packages) > 1 else []) or packages


def _with_changes(
    uses: Sequence[Use], session: Session | None, culprits: Callable[[Selection], list[str]]
) -> Iterator[CallRecord]:
    """There is no session if nothing has changed on any of the pin's cases."""
    for record in records_of(uses):
        # A line whose sizes were never known may have any.
        own = [use.selection(use.cases, quick=not use.cases) for use in uses if str(use.line) == record.source]
        found = [(row, selection) for selection in own for row in (_changes(session, selection) if session else ())]
        findings = [(row, selection, each) for row, selection in found for each in row.findings]
        if not findings:
            yield record
            continue
        row, selection, worst = max(
            findings, key=lambda each: (severity(each[2].verdict), in_levels(each[2].largest_error, each[0].dtype))
        )
        change = Change(
            cases=sum(each.cases for each, _ in found),
            changed=sum(each.changed or 0 for each, _ in found),
            verdict=worst.verdict,
            largest_error=max(in_levels(each.largest_error, each.dtype) for each, _ in found),
            cause=worst.cause,
            example=f"{row.dtype}, {example_of(worst)}",
            packages=culprits(selection),
        )
        yield replace(record, change=change)
