"""The plugin loads by itself, and does nothing in a project that has neither the settings nor the fixture.

The drift tests run whenever pytest is given folders or nothing, and need pytest 7 or later. They have ids such as
`pyproject.toml::pillow:bilinear` and the marker `resizecheck`. pytest's summary says how many pins were checked, and
which were left out and why. `--resizecheck-update` records the pins of the selected tests, also under pytest-xdist, and
removes those that are no longer listed once all that is listed has a pin.

Settings are found above the test folders and up to three levels below them, so each package of a monorepo can have its
own. A misspelt table such as `[tools.resizecheck]` stops pytest. A pin that is not listed, and a pins file that no
settings turn on, are failing tests.

The fixture `resize_pin` takes a function or a pipeline, the case options, `allow=`, and `name=` in place of the test's
id. Two uses of one name fail. `verify` checks these pins by running their tests, and `pin --remove` removes one whose
test is gone. `--resizecheck-update` fails if there is nothing to record.

`--resizecheck-watch` [watches](#watching-a-program) the tests and the processes that they start, and with
`--resizecheck-update` pins their resizes. Those pins are drift tests without any settings. The run fails if it sees no
resize, or one that a file with such pins lacks.
"""

# pytest loads these hooks in every project, so they import the rest only where that is used.
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from resizecheck.base.errors import UsageError
from resizecheck.pytest_plugin import UPDATE_FLAG, WATCH_FLAG, WATCHING
from resizecheck.pytest_plugin.places import Places, find_places, is_ignored, is_ours
from resizecheck.pytest_plugin.summary import NOTES, shown, summary_lines
from resizecheck.session.settings import DEFAULT_PINS, FOR_VERIFY, settings_in

if TYPE_CHECKING:
    from resizecheck.pytest_plugin.drift_tests import FunctionPin

_PLACES = pytest.StashKey[Places]()
_COLLECTED = pytest.StashKey[set[Path]]()
_USES_FIXTURE = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py, which may resize or keep a function. A worker of pytest-xdist is watched from outside."""
    is_watched = {"PYTEST_XDIST_WORKER", WATCHING} <= os.environ.keys()
    if early_config.known_args_namespace.resizecheck_watch and not is_watched and FOR_VERIFY not in os.environ:
        from resizecheck.pytest_plugin.watching import WatchedTests

        early_config.pluginmanager.register(WatchedTests(early_config), "resizecheck-watch")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "resizecheck: a drift test from [tool.resizecheck] in pyproject.toml")
    config.stash[_COLLECTED] = set()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    _places(session)


def _places(session: pytest.Session) -> Places:
    if _PLACES not in session.config.stash:
        try:
            session.config.stash[_PLACES] = find_places(session)
        except UsageError as error:
            raise pytest.UsageError(f"resizecheck: {error}") from None
    return session.config.stash[_PLACES]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if not (is_ours(file_path) or file_path in _places(parent.session).known):
        return None
    return _OurFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    """`pytest tests/` does not look at pyproject.toml, and must not pass for that reason."""
    config.stash[_USES_FIXTURE] = any(map(_uses_fixture, items))
    if FOR_VERIFY in os.environ:
        items[:] = filter(_uses_fixture, items)
        return
    for file in _places(session).selected:
        if file.resolve() not in config.stash[_COLLECTED] and not (
            file.name == DEFAULT_PINS and is_ignored(file, session)
        ):
            items.extend(
                session.genitems(_OurFile.from_parent(session, path=file, nodeid=shown(file, config.rootpath)))
            )


class _OurFile(pytest.File):
    """Settings, or a pins file that may have none."""

    def collect(self) -> Iterator[pytest.Item]:
        from resizecheck.pytest_plugin.drift_tests import drift_items, unchecked_pins

        self.config.stash[_COLLECTED].add(self.path.resolve())
        try:
            if self.path.name == DEFAULT_PINS:
                yield from unchecked_pins(self, _places(self.session))
            elif settings := settings_in(self.path):
                yield from drift_items(self, settings)
        except UsageError as error:
            raise self.CollectError(f"resizecheck: {error}") from None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if NOTES in item.stash or _uses_fixture(item):
        report.resizecheck, item.stash[NOTES] = item.stash.get(NOTES, []), []


def pytest_sessionfinish(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal and _updated_nothing(terminal, session.config) and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.USAGE_ERROR


def _reports(terminal: Any) -> list[Any]:
    return [each for group in terminal.stats.values() for each in group if hasattr(each, "resizecheck")]


def _updated_nothing(terminal: Any, config: pytest.Config) -> bool:
    """A worker of pytest-xdist has seen only its own share of the tests."""
    is_asked = (
        config.getoption(UPDATE_FLAG) and not config.getoption("collectonly") and not hasattr(config, "workerinput")
    )
    return (
        is_asked
        and not config.getoption(WATCH_FLAG)
        and not any(note[0] in ("recorded", "removed") for each in _reports(terminal) for note in each.resizecheck)
    )


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    reports, places = _reports(terminalreporter), config.stash.get(_PLACES, None)
    if _updated_nothing(terminalreporter, config):
        advice = "List resizers under [tool.resizecheck] in pyproject.toml, or select a test that uses resize_pin."
        is_failing = terminalreporter.stats.get("failed")
        terminalreporter.write_line(
            f"resizecheck: {UPDATE_FLAG} recorded no pin. {'' if is_failing else advice}", red=True
        )
    if places and (reports or places.known or config.stash[_COLLECTED] or config.stash.get(_USES_FIXTURE, False)):
        notes = [note for report in reports for note in report.resizecheck]
        for line in summary_lines(notes, places, config.invocation_params.dir):
            terminalreporter.write_line(line)


def _uses_fixture(item: pytest.Item) -> bool:
    return "resize_pin" in getattr(item, "fixturenames", ())


@pytest.fixture
def resize_pin(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> "FunctionPin":
    """`resize_pin(function)` checks a `function(image, size)` of yours against its pin."""
    from resizecheck.pytest_plugin.drift_tests import FunctionPin

    own = tmp_path_factory.getbasetemp()
    return FunctionPin(request.node, own.parent if hasattr(request.config, "workerinput") else own)
