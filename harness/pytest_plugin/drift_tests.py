"""The plugin's tests: one for each resizer of the settings, and the fixture's."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, cast
from uuid import uuid4

import pytest
from filelock import FileLock
from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.checkers.checker import checker_of
from resizecheck.commands.pin import pin, unpin
from resizecheck.commands.verify import verify
from resizecheck.pins.naming import pin_name, pinned_resizer, predates
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import read_pins
from resizecheck.pytest_plugin import UPDATE_FLAG, WATCH_FLAG
from resizecheck.pytest_plugin.places import Places, nearest_settings, upwards
from resizecheck.pytest_plugin.summary import note, shown
from resizecheck.reports.coverage import unreached_lines
from resizecheck.reports.drift import drift_message
from resizecheck.resizers.names import Name, expand, parse
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Results
from resizecheck.session.options import CASE_OPTIONS, Allowed, Options, for_resizers, split_options
from resizecheck.session.settings import (
    DEFAULT_PINS,
    FOR_VERIFY,
    PYPROJECT,
    REQUEST,
    Settings,
    find_settings,
    settings_in,
)

_UPDATE = f"pytest {UPDATE_FLAG}"
_SKIP = "the installed version does not have this mode"


class _Outcome(NamedTuple):
    message: str | None
    """Why the test fails or is skipped, if it is."""
    ran: bool = False
    """The pin was checked or recorded."""
    warnings: Sequence[str] = ()


_OUTCOMES = pytest.StashKey[dict[str, _Outcome]]()


def drift_items(parent: pytest.File, settings: Settings) -> Iterator[pytest.Item]:
    """Without a `resizers` setting, the file's own pins are the list."""
    allowed_verdicts(settings.allow)
    split_options(for_resizers(cast(Options, settings.case_options | settings.run_options)))
    pins = read_pins(settings.pins)
    if (
        not settings.resizers
        and not pins
        and not parent.config.getoption(WATCH_FLAG)
        and not parent.config.getoption(UPDATE_FLAG)
    ):
        raise UsageError(
            f"[tool.resizecheck] lists no resizers, and {settings.pins.name} has no pins. "
            f'Add a line such as resizers = ["pillow:bilinear"], then run: {_UPDATE}'
        )
    listed = {pin_name(resizer, settings.pins, pins): resizer for resizer in expand(settings.resizers)}
    for name in dict.fromkeys([*listed, *(name for name, each in pins.items() if not each.is_object)]):
        try:
            is_own_list = not listed or (
                name not in listed and pins[name].lines
            )  # what `watch` pinned needs no listing
            resizer = pinned_resizer(pins[name], settings.pins) if is_own_list else listed.get(name)
            problem = f"{name} is pinned, but is not among the resizers of [tool.resizecheck]. List it there, or"
        except UsageError as error:
            resizer, problem = None, f"{name} is pinned, but {error} If it is gone for good,"
        yield DriftItem.from_parent(
            parent, name=name, settings=settings, resizer=resizer, problem=problem, listed=listed
        )


def unchecked_pins(parent: pytest.File, places: Places) -> Iterator[pytest.Item]:
    """For a file that no settings name: its tests if `watch` wrote to it, and else one that fails for want of them."""
    above = (settings_in(folder / PYPROJECT) for folder in upwards(parent.path.parent))
    if parent.path.resolve() in places.pins_of_settings() | {each.pins.resolve() for each in above if each}:
        return
    pins = read_pins(parent.path).values()
    if any(each.lines for each in pins):
        yield from drift_items(parent, Settings(parent.path))
    elif not all(each.is_object for each in pins):
        yield _UncheckedPins.from_parent(parent, name="settings")


class _UncheckedPins(pytest.Item):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.add_marker("resizecheck")

    def runtest(self) -> None:
        file = shown(self.path, self.config.invocation_params.dir)
        _fail(
            f"{file} has pins that no test checks, because no settings name that file. Add the line "
            f"[tool.resizecheck] to a pyproject.toml beside it, or leave it to resizecheck verify with: --ignore={file}"
        )

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, "resize drift: pins without settings"


class DriftItem(pytest.Item):
    def __init__(
        self,
        *,
        settings: Settings,
        resizer: Resizer | None,
        problem: str,
        listed: Mapping[str, Resizer],
        **arguments: Any,
    ) -> None:
        """`resizer` is None for a pin that is no longer listed or cannot be loaded, and `problem` then says so."""
        super().__init__(**arguments)
        self._settings, self.resizer, self._problem, self._listed = settings, resizer, problem, listed
        self.add_marker("resizecheck")

    def runtest(self) -> None:
        settings, update = self._settings, self.config.getoption(UPDATE_FLAG)
        if self.resizer is None:
            if not update:
                _fail(f"{self._problem} remove its pin with: {_UPDATE}")
            # A mistyped name must not cost the pin that it was meant to replace.
            pins = read_pins(settings.pins)
            new = [resizer for name, resizer in self._listed.items() if name not in pins]
            added = _check(new, settings, settings.case_options, self.config) if new else {}
            if {each.message for each in added.values()} - {None, _SKIP}:
                _fail(f"{self.name} is no longer listed, but its pin is kept until all that is listed can be pinned.")
            unpin(self.name, pins=settings.pins)
            note(self, "removed", settings.pins, self.name)
            return
        assert self.parent is not None
        outcomes = self.parent.stash.setdefault(_OUTCOMES, {})
        if self.name not in outcomes:
            # A library's selected tests run as one, because importing it takes longer than checking it.
            siblings = (item for item in self.session.items if item.parent is self.parent)
            is_listed = self.name in self._listed
            alike = (
                item for item in siblings if isinstance(item, DriftItem) and (item.name in self._listed) == is_listed
            )
            selected = [item.resizer for item in alike]
            together = [each for each in selected if each and each.library == self.resizer.library]
            together = [self.resizer] if checker_of(self.resizer).RUNS_ALONE else together
            options = settings.case_options if is_listed else {}
            outcomes |= _check(together, settings, options, self.config)
        _conclude(self, settings, self.name, outcomes[self.name])

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, UsageError):
            return f"resizecheck: {excinfo.value}"
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"resize drift: {self.name}"


class FunctionPin:
    """What the `resize_pin` fixture gives."""

    def __init__(self, test: pytest.Item, shared: Path) -> None:
        """`shared` is an empty folder that all processes of this run of pytest have in common."""
        self._test, self._shared, self._calls = test, shared, 0

    def __call__(
        self, function: Name, *, name: str | None = None, allow: Allowed | None = None, **options: Unpack[Options]
    ) -> None:
        """The pin is named after the test, unless `name` is given. Options replace those of the settings."""
        __tracebackhide__ = True
        self._calls += 1
        try:
            if not callable(function):
                raise UsageError(f"resize_pin takes a function, not {function!r}. List names in [tool.resizecheck].")
            settings, resizer = self._placed(parse(function), name)
            self._claim(settings.pins, resizer.name)
            if FOR_VERIFY in os.environ:
                return _answer_verify(resizer, settings, options)
            inherited = checker_of(resizer).own_options(cast(Options, settings.case_options))
            own_cases = options.get("sizes") or options.get("cases") or options.get("quick")
            kept = {k: v for k, v in inherited.items() if not own_cases or k in ("dtypes", "channels", "images")}
            if allow is not None:
                settings = replace(settings, allow=allow if isinstance(allow, str) else list(allow))
            ((name, outcome),) = _check([resizer], settings, kept | dict(options), self._test.config).items()
        except UsageError as error:
            message = f"resizecheck: {error}"
        else:
            return _conclude(self._test, settings, name, outcome)
        return _fail(message)

    def _claim(self, pins: Path, name: str) -> None:
        """A pin belongs to one call of one test, or a second would record over it."""
        user = f"{self._test.nodeid}, call {self._calls}"
        claim = self._shared / f"resizecheck-{sha256(f'{pins.resolve()} {name}'.encode()).hexdigest()[:24]}"
        with FileLock(f"{claim}.lock"):
            if not claim.exists():
                claim.write_text(user, encoding="utf-8")
        if (owner := claim.read_text(encoding="utf-8")) != user:
            raise UsageError(f"the pin {name} belongs to {owner}. Give this resize_pin another name=.")

    def _placed(self, function: Resizer, name: str | None) -> tuple[Settings, Resizer]:
        """A pin stays in the file that has it. A new one goes with the nearest settings, or else into the rootdir."""
        test, count = self._test, f" ({self._calls})" if self._calls > 1 else ""

        def seen_from(folder: Path) -> str:
            return f"{shown(test.path, folder)}::{test.nodeid.partition('::')[2]}"

        nearest = nearest_settings(test.path.parent)
        homes = [(nearest, seen_from(nearest.file.parent))] if nearest and nearest.file else []
        homes.append((find_settings(test.config.rootpath), test.nodeid))
        for folder in upwards(test.path.parent):  # any of them may have been the rootdir of another run
            homes.append((settings_in(folder / PYPROJECT) or Settings(folder / DEFAULT_PINS), seen_from(folder)))
        named = [(settings, replace(function, mode=name or test_id + count)) for settings, test_id in homes]
        return next(((where, each) for where, each in named if each.name in read_pins(where.pins)), named[0])


def _answer_verify(resizer: Resizer, settings: Settings, options: Options) -> None:
    """Leaves the results for the `verify` that runs these tests, which decides what is allowed."""
    folder = Path(os.environ[FOR_VERIFY])
    request = json.loads((folder / REQUEST).read_text())
    if settings.pins.resolve() == Path(request["pins"]) and resizer.name in read_pins(settings.pins):
        given = settings.run_options | dict(options) | ({"python": request["python"]} if request["python"] else {})
        running: Any = {key: value for key, value in given.items() if key not in CASE_OPTIONS}
        (folder / f"{uuid4()}.json").write_text(
            verify([resizer], pins=settings.pins, **request["gate"], **running).to_json(), "utf-8"
        )


def _fail(message: str) -> None:
    pytest.fail(message, pytrace=False)


def _conclude(test: pytest.Item, settings: Settings, name: str, outcome: _Outcome) -> None:
    if outcome.ran:
        note(test, "recorded" if test.config.getoption(UPDATE_FLAG) else "checked", settings.pins, name)
    for warning in outcome.warnings:
        note(test, "warning", settings.pins, warning)
    if outcome.message is _SKIP:
        pytest.skip(_SKIP)
    if outcome.message:
        _fail(outcome.message)


def _check(resizers: Sequence[Resizer], settings: Settings, options: Any, config: pytest.Config) -> dict[str, _Outcome]:
    """By pin name. With no options the pins' own cases hold."""
    path, pins = settings.pins, read_pins(settings.pins)
    named = {pin_name(resizer, path, pins): resizer for resizer in resizers}
    if config.getoption(UPDATE_FLAG):
        # The command line may have given a listed pin more cases. A test says all that there is to say of its own.
        keep_cases = all(resizer.loads_by_name for resizer in resizers)
        results = pin(resizers, pins=path, keep_cases=keep_cases, **settings.run_options | options)
        return {name: _outcome(results, name, resizer) for name, resizer in named.items()}

    outcomes: dict[str, _Outcome] = {}
    for name, resizer in named.items():
        if name not in pins and predates(resizer, pins):
            outcomes[name] = _Outcome(_SKIP)
        elif name not in pins:
            outcomes[name] = _Outcome(f"{name} has no pin in {path.name}. Record it with: {_UPDATE}")
        elif options and _lacks_cases(resizer, pins[name], options, path):
            problem = f"{name} is pinned on other cases than those now set."
            outcomes[name] = _Outcome(f"{problem} Record it anew with: {_UPDATE}")
    if ready := {name: resizer for name, resizer in named.items() if name not in outcomes}:
        running = {key: value for key, value in (settings.run_options | options).items() if key not in CASE_OPTIONS}
        results = verify(list(ready.values()), pins=path, allow=settings.allow, **settings.limits, **running)
        for name, resizer in ready.items():
            drift = drift_message(results, resizer.name)
            outcomes[name] = _outcome(results, name, resizer, drift and f"{drift}\n\nIf that is intended: {_UPDATE}")
    return outcomes


def _lacks_cases(resizer: Resizer, pin: Pin[Any], options: Options, path: Path) -> bool:
    checker = checker_of(resizer)
    return checker.lacks_inputs(pin, checker.own_options(options), path.parent, with_defaults=True)


def _outcome(results: Results, name: str, resizer: Resizer, drift: str | None = None) -> _Outcome:
    for missing in results.unavailable:
        if missing.name in (name, resizer.name, resizer.library_name):
            return _Outcome(f"{name} could not run: {missing.reason}" if missing.asked else _SKIP)
        if checker_of(resizer).RUNS_ALONE:  # so this is one of its pictures
            return _Outcome(f"{name} could not run on {missing.name}: {missing.reason}")
    return _Outcome(drift, ran=True, warnings=[*results.warnings, *unreached_lines(results)])
