"""`pipeline:MODEL.onnx[,output=TENSOR]`: a graph from its image input up to that tensor, in ONNX Runtime."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from inspect import getsource
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from resizecheck.adapters import Adapter, graph
from resizecheck.adapters.pipelines import Input
from resizecheck.base.errors import UsageError
from resizecheck.base.files import without_home
from resizecheck.cases.photos import SCENES, default_shapes
from resizecheck.cases.sources import LEAST_FOR_A_SCENE, Source
from resizecheck.resizers.pipelines import WORD, OutsidePython, without_options
from resizecheck.resizers.resizer import Resizer, at_suffix, file_from, file_read_in

if TYPE_CHECKING:
    from resizecheck.resizers.graph_start import GraphStart

_NAME = re.compile(rf"\s*{WORD}\s*:\s*(?P<file>[^,]*?\.onnx)\s*(?P<options>,[^@]*)?(?:@(?P<at>.*))?", re.I | re.DOTALL)
_BY_CHANNELS = {1: Input.MASK, 3: Input.ARRAY, 4: Input.RGBA}


def is_graph(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class GraphPipeline(OutsidePython):
    """Its mode is the file."""

    start: "GraphStart" = field(kw_only=True, compare=False, repr=False)

    @classmethod
    def parse(cls, name: str) -> Resizer:
        found = _NAME.fullmatch(name)
        assert found is not None
        file, at = without_home(found["file"]), found["at"] and at_suffix(found["at"])
        choices = {"input": (Input.ARRAY, Input.BGR), "white": ("255", "1"), "output": ()}
        given = without_options(f"{WORD}:{found['options'] or ''}", **choices)[1]
        if not Path(file).expanduser().is_file():
            raise UsageError(f"there is no file {file!r}. Give the model's path from the current folder.")
        try:
            from resizecheck.resizers.graph_start import start_of
        except ImportError as error:
            raise UsageError("reading a model needs onnx. Install it with: pip install onnx onnxruntime") from error
        start = start_of(Path(file).expanduser(), given.get("output"))
        if given.get("white") == "1" and "float" not in start.image.dtype:
            raise UsageError(f"{file} takes {start.image.dtype}, in which white is not 1. Leave out white=1.")
        taken = Input(given.get("input", _BY_CHANNELS[start.image.channels]))
        return cls(WORD, file, tuple(given.items()), at=at, input=taken, start=start).with_attributes({})

    def with_attributes(self, attributes: Mapping[str, Any]) -> Self:
        """With these on its last Resize node."""
        fed = self.start.image._asdict() | {"divisor": 255 // int(str(dict(self.given).get("white", 255)))}
        call = f"function = graph_function({self.mode!r}, {self.start.tensors!r}, {fed!r}, {dict(attributes)!r})"
        return replace(self, setup=getsource(graph).partition("\n\n")[2] + f"\n\n{call}")

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        found = _NAME.fullmatch(name)
        assert found is not None
        return f"{WORD}:{file_read_in(found['file'], folder, shown_from) or found['file']}{name[found.end('file') :]}"

    def name_in(self, folder: Path) -> str:
        return replace(self, mode=file_from(folder, Path(self.mode).expanduser()), at=None).name

    @property
    def output(self) -> None:
        """`output=` says where the graph is cut, and what is left returns just that."""
        return None

    @property
    def adapter(self) -> Adapter:
        library = "onnxruntime"
        return replace(super().adapter, title=library, module=library, distributions=(library,), companions=("onnx",))

    def by_default_in(self, python: str | None) -> Self:
        return replace(self, python=python)

    def fingerprint(self) -> bytes:
        return sha256(Path(self.mode).expanduser().read_bytes()).digest()

    def own_inputs(self) -> Sequence[Source]:
        height, width = self.start.image.shape
        shapes = dict.fromkeys((height or rows, width or columns) for rows, columns in default_shapes())
        first = next(iter(shapes))
        scenes = [each._replace(shape=first) for each in SCENES] if min(first) >= LEAST_FOR_A_SCENE else []
        return [*shapes, *scenes] if height or width else []

    @property
    def remarks(self) -> list[str]:
        image = self.start.image
        levels = "0 to 1" if ("white", "1") in self.given else "0 to 255"
        axes = "".join(each for each in image.axes if each not in image.absent)
        fed = f"Its input {image.name} was given {axes} {image.dtype}, from {levels}"
        fed += "; add ,white=1 for 0 to 1." if "float" in image.dtype and levels == "0 to 255" else "."
        return [
            fed,
            *([f"It was run up to {self.start.stop}. ,output= chooses another tensor."] * bool(self.start.stop)),
        ]

    def load_advice(self, problem: str) -> str:
        if problem.startswith(("ModuleNotFoundError", "ImportError")):
            return f"it needs ONNX Runtime ({problem}). Install it with: pip install onnx onnxruntime"
        return f"ONNX Runtime cannot load it ({problem}). Choose an earlier tensor with ,output=."

    def call_advice(self) -> str:
        return "Give a size that it takes with --case, or choose another tensor with ,output=."
