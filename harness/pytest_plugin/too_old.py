"""On a pytest before 7 the plugin stays out of the way, and stops a project that relies on it."""

from pathlib import Path
from typing import Any, NoReturn

import pytest

from resizecheck.base.errors import UsageError
from resizecheck.session.settings import DEFAULT_PINS, find_settings

_MESSAGE = f"resizecheck: drift tests need pytest 7 or later, and this is {pytest.__version__}. Upgrade pytest."


def pytest_sessionstart(session: Any) -> None:
    for folder in (Path.cwd(), Path(session.config.rootdir)):
        try:
            settings = find_settings(folder)
        except UsageError as error:
            raise pytest.UsageError(f"resizecheck: {error}") from None
        if settings.resizers or settings.pins.is_file() or (folder / DEFAULT_PINS).is_file():
            raise pytest.UsageError(_MESSAGE)


@pytest.fixture
def resize_pin() -> NoReturn:
    pytest.fail(_MESSAGE, pytrace=False)
