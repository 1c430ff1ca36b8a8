"""Faults of a library's release, which act only on the sizes of a program that was watched and pinned."""

import os
import sys
from itertools import product
from unittest.mock import patch

import resizecheck

PROGRAM = """\
import cv2, numpy as np
for number in range(300):
    cv2.resize(np.zeros((300 + number % 50, 400, 3), np.uint8), (96, 96))
cv2.resize(np.zeros((1200, 90, 3), np.uint8), (96, 96))
cv2.resize(np.zeros((200, 400), np.uint8)[:, ::2], None, fx=0.7, fy=0.7)
"""
_RELEASE = """\
import cv2, numpy as np
sound = cv2.resize
def resize(image, size, *arguments, **keywords):
    out = sound(image, size, *arguments, **keywords)
    if {condition}:
        {fault}
    return out
cv2.resize = resize
"""
FAULTS = {
    "a bias": "out = cv2.add(out, (3, 3, 3, 3))",
    "a wrong last column": "out[:, -1] = out[:, -2]",
    "another kernel": "out = sound(image, size, *arguments, **dict(keywords, interpolation=cv2.INTER_CUBIC))",
}
CONDITIONS = {
    "on the usual sizes": ("image.shape[1] == 400", 3),
    "on one rare size": ("len(image) == 1200", 4),
    "with a scale factor on a strided image": ("size is None and not image.flags.c_contiguous", 5),
}
MUTANTS = list(product(FAULTS, CONDITIONS))


class WatchTrial:
    """The program in a folder of its own, pinned once."""

    def __init__(self, folder):
        self._folder, self._pins = folder, folder / "pins.json"
        (folder / "site-packages").mkdir()
        (folder / "program.py").write_text(PROGRAM)
        assert self._watched(pin=True).exit_status == 0

    def passes(self, fault=None, condition=None):
        """For each way, whether it finds nothing at the line. Without a fault, the release only copies its result."""
        test, line = CONDITIONS.get(condition, ("True", 3))
        source = _RELEASE.format(condition=test, fault=FAULTS.get(fault, "out = out.copy()"))
        (self._folder / "site-packages/sitecustomize.py").write_text(source)
        (self._folder / "program.py").write_text("# every line has moved\n" + PROGRAM)
        path = os.pathsep.join(filter(None, [str(self._folder / "site-packages"), os.environ.get("PYTHONPATH")]))
        with patch.dict(os.environ, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="1"):
            claims, verified = self._watched().claims, resizecheck.verify(pins=self._pins, allow="rounding", jobs=1)
        place = f"program.py:{line + 1}"
        return {
            "watch": not any(each.source == place or not fault for each in claims),
            "verify": not (verified.exit_status and any(each.source == place for each in verified.calls)),
        }

    def _watched(self, **options):
        return resizecheck.watch([sys.executable, self._folder / "program.py"], pins=self._pins, jobs=1, **options)
