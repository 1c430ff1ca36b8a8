"""The plugin's tests: one for each resizer of the settings, and the fixture's."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import pytest
from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.commands.pin import pin, unpin
from resizecheck.commands.verify import verify
from resizecheck.pins.naming import pin_name, pinned_resizer, predates
from resizecheck.pins.store import read_pins
from resizecheck.pytest_plugin import SETTINGS, UPDATE_FLAG
from resizecheck.reports.drift import drift_message
from resizecheck.resizers.names import Name, expand, parse
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Results
from resizecheck.session.options import CASE_OPTIONS, Allowed, Options, split_options
from resizecheck.session.settings import Settings

_UPDATE = f"pytest {UPDATE_FLAG}"
_SKIP = "the installed version does not have this mode"
_OUTCOMES = pytest.StashKey[dict[str, str | None]]()


def drift_items(parent: pytest.File) -> Iterator[pytest.Item]:
    """Without a `resizers` setting, the file's own pins are the list."""
    settings = parent.config.stash[SETTINGS]
    allowed_verdicts(settings.allow)
    split_options(cast(Options, settings.case_options | settings.run_options))
    pins = read_pins(settings.pins)
    if not settings.resizers and not pins and not parent.config.getoption(UPDATE_FLAG):
        raise UsageError(
            f"[tool.resizecheck] lists no resizers, and {settings.pins.name} has no pins. "
            f'Add a line such as resizers = ["pillow:bilinear"], then run: {_UPDATE}'
        )
    listed = {pin_name(resizer, settings.pins, pins): resizer for resizer in expand(settings.resizers)}
    for name in dict.fromkeys([*listed, *(name for name, each in pins.items() if not each.is_object)]):
        try:
            resizer = listed.get(name) if listed else pinned_resizer(pins[name], settings.pins)
            problem = f"{name} is pinned, but is not among the resizers of [tool.resizecheck]. List it there, or"
        except UsageError as error:
            resizer, problem = None, f"{name} is pinned, but {error} If it is gone for good,"
        yield DriftItem.from_parent(parent, name=name, resizer=resizer, problem=problem, listed=listed)


class DriftItem(pytest.Item):
    def __init__(
        self, *, resizer: Resizer | None, problem: str, listed: Mapping[str, Resizer], **arguments: Any
    ) -> None:
        """`resizer` is None for a pin that is no longer listed or cannot be loaded, and `problem` then says so."""
        super().__init__(**arguments)
        self.resizer, self._problem, self._listed = resizer, problem, listed
        self.add_marker("resizecheck")

    def runtest(self) -> None:
        settings, update = self.config.stash[SETTINGS], self.config.getoption(UPDATE_FLAG)
        if self.resizer is None:
            if not update:
                _fail(f"{self._problem} remove its pin with: {_UPDATE}")
            # A mistyped name must not cost the pin that it was meant to replace.
            pins = read_pins(settings.pins)
            new = [resizer for name, resizer in self._listed.items() if name not in pins]
            if new and set(_check(new, settings, settings.case_options, self.config).values()) - {None, _SKIP}:
                _fail(f"{self.name} is no longer listed, but its pin is kept until all that is listed can be pinned.")
            unpin(self.name, pins=settings.pins)
            return
        outcomes = self.config.stash.setdefault(_OUTCOMES, {})
        if self.name not in outcomes:
            # A library's selected tests run as one, because importing it takes longer than checking it.
            selected = [item.resizer for item in self.session.items if isinstance(item, DriftItem)]
            together = [each for each in selected if each and each.library == self.resizer.library]
            options = settings.case_options if settings.resizers else {}
            outcomes |= _check(together, settings, options, self.config)
        if message := outcomes[self.name]:
            if message is _SKIP:
                pytest.skip(message)
            _fail(message)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, UsageError):
            return f"resizecheck: {excinfo.value}"
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"resize drift: {self.name}"


class FunctionPin:
    """What the `resize_pin` fixture gives."""

    def __init__(self, test: pytest.Item) -> None:
        self._test, self._calls = test, 0

    def __call__(
        self, function: Name, *, name: str | None = None, allow: Allowed | None = None, **options: Unpack[Options]
    ) -> None:
        """The pin is named after the test, unless `name` is given. Options replace those of the settings."""
        __tracebackhide__ = True
        config = self._test.config
        settings = config.stash[SETTINGS]
        self._calls += 1
        name = name or self._test.nodeid + (f" ({self._calls})" if self._calls > 1 else "")
        own_cases = options.get("sizes") or options.get("cases") or options.get("quick")
        inherited = {k: v for k, v in settings.case_options.items() if not own_cases or k in ("dtypes", "channels")}
        if allow is not None:
            settings = replace(settings, allow=allow if isinstance(allow, str) else list(allow))
        try:
            if not callable(function):
                raise UsageError(f"resize_pin takes a function, not {function!r}. List names in [tool.resizecheck].")
            resizer = replace(parse(function), mode=name)
            (message,) = _check([resizer], settings, inherited | dict(options), config).values()
        except UsageError as error:
            message = f"resizecheck: {error}"
        if message:
            _fail(message)


def _fail(message: str) -> None:
    pytest.fail(message, pytrace=False)


def _check(
    resizers: Sequence[Resizer], settings: Settings, options: Any, config: pytest.Config
) -> dict[str, str | None]:
    """For each pin name, why its test fails, or None. With no options the pins' own cases hold."""
    path, pins = settings.pins, read_pins(settings.pins)
    named = {pin_name(resizer, path, pins): resizer for resizer in resizers}
    selection, _ = split_options(settings.run_options | options)
    if config.getoption(UPDATE_FLAG):
        results = pin(resizers, pins=path, **settings.run_options | options)
        return {name: _not_run(results, name, resizer) for name, resizer in named.items()}

    outcomes: dict[str, str | None] = {}
    for name, resizer in named.items():
        if name not in pins and predates(resizer, pins):
            outcomes[name] = _SKIP
        elif name not in pins:
            outcomes[name] = f"{name} has no pin in {path.name}. Record it with: {_UPDATE}"
        elif options and pins[name].selection != selection:
            outcomes[name] = f"{name} is pinned on other cases than those now set. Record it anew with: {_UPDATE}"
    if ready := {name: resizer for name, resizer in named.items() if name not in outcomes}:
        running = {key: value for key, value in (settings.run_options | options).items() if key not in CASE_OPTIONS}
        results = verify(list(ready.values()), pins=path, allow=settings.allow, **running)
        for warning in results.warnings:
            warnings.warn(f"resizecheck: {warning}", stacklevel=1)
        for name, resizer in ready.items():
            drift = drift_message(results, resizer.name)
            message = drift and f"{drift}\n\nIf that is intended: {_UPDATE}"
            outcomes[name] = _not_run(results, name, resizer) or message
    return outcomes


def _not_run(results: Results, name: str, resizer: Resizer) -> str | None:
    for missing in results.unavailable:
        if missing.name in (name, resizer.name, resizer.library_name):
            return f"{name} could not run: {missing.reason}" if missing.asked else _SKIP
    return None
