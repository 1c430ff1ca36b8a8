"""`pytest --resizecheck-watch`: the tests are the program that is watched."""

import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from resizecheck.base.errors import UsageError
from resizecheck.checkers.watched.logs import prepared_environment, read_logs, starting
from resizecheck.commands.watch import results_of
from resizecheck.pytest_plugin import UPDATE_FLAG, WATCH_FLAG, WATCHING
from resizecheck.reports import summary, terminal
from resizecheck.reports.console import Display
from resizecheck.session.options import RunSettings
from resizecheck.session.settings import find_settings


class WatchedTests:
    """A plugin that hooks this process, and the Python processes that it starts."""

    def __init__(self, config: pytest.Config) -> None:
        self._lines: list[str] = []
        folder = TemporaryDirectory(prefix="resizecheck-watch-", ignore_cleanup_errors=True)
        self._folder, self._hooks = Path(folder.name), ExitStack()
        config.add_cleanup(folder.cleanup)
        config.add_cleanup(self._hooks.close)
        patches = self._hooks.enter_context(pytest.MonkeyPatch.context())
        for name, value in (prepared_environment(self._folder) | {WATCHING: "1"}).items():
            patches.setenv(name, value)
        names: dict[str, Any] = {"folder": folder.name}
        exec(starting(), names)
        self._hooks.callback(names["watcher"].stop)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = session.config
        self._hooks.close()
        if config.getoption("collectonly"):
            return
        os.chdir(config.invocation_params.dir)  # lines are named from there, wherever a test has left us
        try:
            settings, logged = find_settings(config.rootpath), read_logs(self._folder)
            running = RunSettings(**settings.run_options)
            results = results_of(logged, 0, settings.pins, running, None, pin=config.getoption(UPDATE_FLAG))
        except UsageError as error:
            self._lines, has_failed = [f"resizecheck: {error}"], True
        else:
            display, is_unpinned = (
                Display(verbose=config.getoption("verbose") > 0),
                any(each.is_new for each in results.calls),
            )
            self._lines = [
                f"resizecheck: {terminal.render(results, display)}",
                display.text_of(summary.caveats(results)),
            ]
            self._lines += [f"To pin those: pytest {WATCH_FLAG} {UPDATE_FLAG}"] if is_unpinned else []
            has_failed = bool(results.exit_status or is_unpinned)
        if has_failed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in filter(None, self._lines):
            terminalreporter.write_line(line)
