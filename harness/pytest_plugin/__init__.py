"""The pytest plugin. pytest loads it in every project, so this file has to work on any pytest."""

from typing import Any

import pytest

UPDATE_FLAG, WATCH_FLAG = "--resizecheck-update", "--resizecheck-watch"
WATCHING = "RESIZECHECK_WATCHING"
"""This variable is set in the processes that a watching pytest starts."""

# StashKey came with pytest 7, as did the hooks' present arguments.
pytest_plugins = [f"{__name__}.hooks" if hasattr(pytest, "StashKey") else f"{__name__}.too_old"]


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("resizecheck")
    group.addoption(UPDATE_FLAG, action="store_true", help="record the pins of the selected drift tests anew")
    group.addoption(
        WATCH_FLAG, action="store_true", help="check the resizes that the tests make; with update, pin them"
    )
