"""Settings of glibc's allocator, for processes that are our own. Elsewhere they do nothing."""

import ctypes
import platform
from enum import IntEnum


class Setting(IntEnum):
    TRIM_THRESHOLD, MMAP_THRESHOLD, MOST_ARENAS = -1, -3, -8


def set_allocator(setting: Setting, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(int(setting), value)
