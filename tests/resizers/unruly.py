"""Nearest resizers that misbehave as programs: most of them on 3x3 to 2x2 only."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from honest import nearest_up


def on_one_case(misbehave):
    def resize(image, size):
        return misbehave(image) if (image.shape[:2], size) == ((3, 3), (2, 2)) else nearest_up(image, size)

    return resize


def _raise(image):
    raise ValueError("no 3x3")


def _overwrite(image):
    image.fill(0.123)
    return image[:2, :2]


segfaults = on_one_case(lambda image: ctypes.string_at(0))
exits = on_one_case(lambda image: os._exit(3))
calls_sys_exit = on_one_case(lambda image: sys.exit(0))
hangs = on_one_case(lambda image: time.sleep(999))
exhausts_memory = on_one_case(lambda image: np.empty(2**50))
raises = on_one_case(_raise)
returns_nothing = on_one_case(lambda image: None)
changes_its_input = on_one_case(_overwrite)


def _log_call():
    with Path(os.environ["CALL_LOG"]).open("a") as log:
        log.write(".")


def always_dies(image, size):
    _log_call()
    os._exit(1)


def always_hangs(image, size):
    _log_call()
    time.sleep(999)


def chatters(image, size):
    print("chatter!")
    os.write(1, b"chatter!")
    return nearest_up(image, size)


def waits_at_a_gate(image, size):
    """Slow enough in the first chunk of 1 to 14 for a checkpoint to be due, and stuck in the second."""
    _log_call()
    while (image.shape[:2], size) in (((1, 1), (1, 1)), ((6, 6), (1, 1))) and not Path(os.environ["GATE"]).exists():
        time.sleep(1.1 if len(image) == 1 else 0.05)
        if len(image) == 1:
            break
    return nearest_up(image, size)


def _hoard(image):
    kept = []
    while True:
        kept.append(np.ones(2**23))


def _leave_a_helper_behind(image):
    """The fork has copies of all the process's files, as one of `multiprocessing` does."""
    if not os.fork():
        time.sleep(20)
    os._exit(4)


hoards_memory = on_one_case(_hoard)
forks_and_exits = on_one_case(_leave_a_helper_behind)


def dies_on_one_pixel(image, size):
    return os._exit(1) if image.shape[:2] == (1, 1) else nearest_up(image, size)


def dies_on_uint8(image, size):
    return os._exit(1) if image.dtype == np.uint8 else nearest_up(image, size)


def hangs_in_a_subprocess(image, size):
    subprocess.run([sys.executable, "-c", "import os, time; open(os.environ['CALL_LOG'], 'a'); time.sleep(999)"])
