"""`onnx:MODEL[,node=NAME]`: one node of a model file. It is ONNX Runtime's call with that node's attributes."""

import re
from dataclasses import dataclass, field, replace
from math import lcm, prod
from pathlib import Path

from resizecheck.base.errors import UsageError, unknown
from resizecheck.base.files import without_home
from resizecheck.cases import Case
from resizecheck.cases.case import MAX_PIXELS
from resizecheck.cases.selection import Selection, select
from resizecheck.reference.sizing import exact_factor
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.onnx_models import Node, nodes_of
from resizecheck.resizers.resizer import Resizer, file_from, file_read_in

WORD = "onnx"
_NAME = re.compile(r"(?P<file>.*?)(?:\s*,\s*node\s*=\s*(?P<node>.*))?", re.IGNORECASE | re.DOTALL)
_FREE_LENGTHS = ((7, 12, 5), (16, 9, 4), (33, 48, 8), (64, 64, 6))  # for an input whose size the model leaves open


@dataclass(frozen=True)
class OnnxNode(LibraryCall):
    file: str = ""
    node: Node | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, name: str) -> Resizer:
        file, wanted = _split(name)
        nodes = {each.name: each for each in _nodes_in(file)}
        if wanted is None and len(nodes) > 1:
            raise UsageError(f"{file} resizes in {len(nodes)} nodes. Add ,node=NAME with one of: {', '.join(nodes)}.")
        if (node := nodes.get(next(iter(nodes)) if wanted is None else wanted)) is None:
            raise unknown(wanted, nodes, f"node of {file}:")
        if node.obstacle:
            raise UsageError(
                f"the node {node.name} is no resizer of whole images, since {node.obstacle}. Choose another."
            )
        return cls.of(file, node)

    @classmethod
    def expand(cls, name: str) -> list[Resizer]:
        file, wanted = _split(name)
        usable = [cls.of(file, each) for each in _nodes_in(file) if not each.obstacle]
        return usable if usable and wanted is None else [cls.parse(name)]

    @classmethod
    def of(cls, file: str, node: Node) -> Resizer:
        return cls("onnxruntime", node.mode, node.given, file=file, node=node)

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        file, wanted = _split(name)
        return f"{WORD}:{file_read_in(file, folder, shown_from) or file}" + (
            "" if wanted is None else f",node={wanted}"
        )

    @property
    def name(self) -> str:
        assert self.node is not None
        return f"{WORD}:{self.file},node={self.node.name}"

    def name_in(self, folder: Path) -> str:
        return replace(self, file=file_from(folder, Path(self.file).expanduser())).name

    def fingerprint(self) -> bytes:
        return repr(self.node).encode()

    def own_cases(self) -> Selection | None:
        assert self.node is not None
        cases = list(dict.fromkeys(map(str, cases_of(self.node))))
        if cases:
            return select(cases=cases, dtypes=self.node.dtype)
        return select(quick=True, ranks=len(self.node.shape), dtypes=self.node.dtype)


def whole_model(name: object) -> tuple[str, list[Node]] | None:
    """The file and its nodes, if the name is a model's and names no node."""
    if not (isinstance(name, str) and name.partition(":")[0].strip().lower() == WORD):
        return None
    file, wanted = _split(name)
    return (file, _nodes_in(file)) if wanted is None else None


def cases_of(node: Node) -> list[Case]:
    """None if the model says nothing of its sizes. A factor that gives a whole length is the same as that size."""
    if not (node.scale or all(node.size)):
        return []
    cases = []
    # Antialiasing shows only when shrinking, so a fixed output also gets an input that is larger, if it may.
    larger = [] if node.scale else [tuple((length or 0) * 9 // 4 + 1 for length in node.size)]
    for free in (*_FREE_LENGTHS, *(each for each in larger if prod(each) <= MAX_PIXELS // 2)):
        shape = tuple(own or other for own, other in zip(node.shape, free, strict=False))
        if not node.scale:
            cases.append(Case(shape, tuple(filter(None, node.size))))
            continue
        factors = list(map(exact_factor, node.scale))
        whole = tuple(own or lcm(n, f.denominator) for own, n, f in zip(node.shape, shape, factors, strict=True))
        for each in (shape, whole) if max(whole) <= 1000 else (shape,):
            scaled = [length * factor for length, factor in zip(each, factors, strict=True)]
            is_whole = all(length.denominator == 1 for length in scaled)
            cases.append(Case(each, tuple(map(int, scaled))) if is_whole else Case(each, scale=node.scale))
    return cases


def _split(name: str) -> tuple[str, str | None]:
    found = _NAME.fullmatch(name.strip().partition(":")[2].strip())
    assert found is not None
    return without_home(found["file"]), found["node"]


def _nodes_in(file: str) -> list[Node]:
    if not (nodes := nodes_of(Path(file).expanduser().absolute())):
        raise UsageError(f"{file} has no Resize or Upsample node, so there is nothing to check. Name another model.")
    return nodes
