"""The base of our enums."""

from enum import Enum
from typing import Any


class Word(str, Enum):
    """A member equals its own name in lower case, and prints as that. It is `enum.StrEnum` of Python 3.11."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name.lower()

    __str__ = str.__str__
