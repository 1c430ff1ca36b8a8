"""The pytest plugin. pytest loads it in every project, so it imports the rest only where that is used."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from resizecheck.base.errors import UsageError
from resizecheck.session.settings import Settings, find_settings

if TYPE_CHECKING:
    from resizecheck.pytest_plugin.drift_tests import FunctionPin

UPDATE_FLAG = "--resizecheck-update"
SETTINGS = pytest.StashKey[Settings]()
_COLLECTED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("resizecheck")
    group.addoption(UPDATE_FLAG, action="store_true", help="record the pins of the selected drift tests anew")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "resizecheck: a drift test from [tool.resizecheck] in pyproject.toml")
    try:
        config.stash[SETTINGS] = find_settings(config.rootpath)
    except UsageError as error:
        raise pytest.UsageError(f"resizecheck: {error}") from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path != parent.config.stash[SETTINGS].file:
        return None
    return _SettingsFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    """`pytest tests/` does not look at pyproject.toml, and must not pass for that reason."""
    file = config.stash[SETTINGS].file
    whole_folders = all((config.invocation_params.dir / argument).is_dir() for argument in config.args)
    if file and whole_folders and not config.stash.get(_COLLECTED, False):
        items.extend(session.genitems(_SettingsFile.from_parent(session, path=file, nodeid=file.name)))


class _SettingsFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from resizecheck.pytest_plugin.drift_tests import drift_items

        self.config.stash[_COLLECTED] = True
        try:
            yield from drift_items(self)
        except UsageError as error:
            raise self.CollectError(f"resizecheck: {error}") from None


@pytest.fixture
def resize_pin(request: pytest.FixtureRequest) -> "FunctionPin":
    """`resize_pin(function)` checks a `function(image, size)` of yours against its pin."""
    from resizecheck.pytest_plugin.drift_tests import FunctionPin

    return FunctionPin(request.node)
