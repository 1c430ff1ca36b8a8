"""Reads the user's pictures."""

from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.cases.image_files import decode
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.limits import Limits
from resizecheck.runner.processes import Isolation, Processes
from resizecheck.runner.tasks import task
from resizecheck.runner.worker import Worker

_DECODE_SECONDS = 60.0


class Reader:
    """Decodes in a process of its own, so that a file which crashes the decoder costs only itself."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def read(self, file: Path) -> tuple[Image, list[str]]:
        """With a note for each conversion."""
        if not file.is_file():
            raise UsageError("there is no such file. Check the path.")
        self._child = self._child or Child.worker()
        try:
            answer: tuple[Image, list[str]] | UsageError = self._child.ask(
                Limits(_DECODE_SECONDS), Worker.run, task(_decode, file), _DECODE_SECONDS, Isolation.WHERE_NEEDED
            )
        except ChildLostError as lost:
            self._child = None
            raise UsageError(f"the decoder failed on it ({lost}). Save it again from its source.") from None
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def read_rgb(self, file: Path) -> tuple[Image, list[str]]:
        """As uint8 RGB, which is what pipelines are given."""
        image, notes = self.read(file)
        if image.dtype.name not in ("uint8", "uint16") or image.shape[2] > 4:
            form = f"{image.dtype} with {image.shape[2]} channels"
            raise UsageError(f"it is {form}, and pipelines are given uint8 RGB. Save it as that.")
        done = {
            "its 16 bits were cut to the upper 8": image.dtype != np.uint8,
            "its alpha channel was dropped": image.shape[2] in (2, 4),
            "its grey was repeated as red, green and blue": image.shape[2] < 3,
        }
        colours = image[:, :, :3] if image.shape[2] >= 3 else image[:, :, :1].repeat(3, axis=2)
        rgb = np.ascontiguousarray(colours if image.dtype == np.uint8 else colours >> 8, np.uint8)
        return rgb, notes + [note for note, holds in done.items() if holds]

    def close(self) -> None:
        if self._child:
            self._child.close()


def _decode(processes: Processes, file: Path) -> tuple[Image, list[str]]:
    return decode(file)
