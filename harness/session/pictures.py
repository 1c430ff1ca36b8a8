"""Reads the user's pictures."""

from collections.abc import Callable
from pathlib import Path

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.cases.image_files import decode, decode_rgb
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.limits import Limits
from resizecheck.runner.processes import Isolation, Processes
from resizecheck.runner.tasks import task
from resizecheck.runner.worker import Worker

_DECODE_SECONDS = 60.0

FileDecoder = Callable[[Path], tuple[Image, list[str]]]


class Reader:
    """Decodes in a process of its own, so that a file which crashes the decoder costs only itself."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def read(self, file: Path) -> tuple[Image, list[str]]:
        """The pixels in the file's own dtype, with a note for each conversion."""
        return self._read(file, decode)

    def read_rgb(self, file: Path) -> tuple[Image, list[str]]:
        """The pixels as uint8 RGB, which is what pipelines are given, with a note for each conversion."""
        return self._read(file, decode_rgb)

    def _read(self, file: Path, decoder: FileDecoder) -> tuple[Image, list[str]]:
        if not file.is_file():
            raise UsageError("there is no such file. Check the path.")
        self._child = self._child or Child.worker()
        decoding = task(_decode, file, decoder)
        try:
            answer: tuple[Image, list[str]] | UsageError = self._child.ask(
                Limits(_DECODE_SECONDS), Worker.run, decoding, _DECODE_SECONDS, Isolation.WHERE_NEEDED
            )
        except ChildLostError as lost:
            self._child = None
            raise UsageError(f"the decoder failed on it ({lost}). Save it again from its source.") from None
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def close(self) -> None:
        if self._child:
            self._child.close()


def _decode(processes: Processes, file: Path, decoder: FileDecoder) -> tuple[Image, list[str]]:
    return decoder(file)
