"""`onnx:MODEL[,node=NAME]`: one node of a model file. ONNX Runtime runs it alone, as the model has it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import lcm
from pathlib import Path

import numpy as np

from resizecheck.adapters import Adapter
from resizecheck.adapters.onnx_node import adapter_for, scaled_length
from resizecheck.base.errors import UsageError, unknown
from resizecheck.base.files import without_home
from resizecheck.cases import Case
from resizecheck.cases.case import MAX_PIXELS, Size
from resizecheck.cases.selection import Selection, select
from resizecheck.reference.sizing import exact_factor
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.onnx_models import KnownLengths, Node, nodes_of
from resizecheck.resizers.resizer import Resizer, file_from, file_read_in

WORD = "onnx"
_NAME = re.compile(r"(?P<file>.*?)(?:\s*,\s*node\s*=\s*(?P<node>.*))?", re.IGNORECASE | re.DOTALL)
_FREE_LENGTHS = ((7, 12, 5), (16, 9, 4), (33, 48, 8), (64, 64, 6), (101, 75, 3))  # where the model has none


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
            raise UsageError(f"the node {node.name} cannot be checked, since {node.obstacle}. Choose another.")
        return cls.of(file, node)

    @classmethod
    def expand(cls, name: str) -> list[Resizer]:
        file, wanted = _split(name)
        return [cls.of(file, each) for each in _nodes_in(file)] if wanted is None else [cls.parse(name)]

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
    def adapter(self) -> Adapter:
        assert self.node is not None
        if self.node.form:
            return adapter_for(self.node.form)
        reason = f"it cannot be checked, since {self.node.obstacle}. Name the other nodes, each with ,node=NAME."
        return replace(super().adapter, lacks=lambda call: reason)

    @property
    def name(self) -> str:
        assert self.node is not None
        return f"{WORD}:{self.file},node={self.node.name}"

    def name_in(self, folder: Path) -> str:
        return replace(self, file=file_from(folder, Path(self.file).expanduser())).name

    def fingerprint(self) -> bytes:
        return repr(self.node).encode()

    def own_cases(self) -> Selection | None:
        node = self.node
        assert node is not None
        if node.obstacle:
            return None
        cases, channels = list(map(str, cases_of(node))), node.colours or ()
        if any(node.size + node.scale + node.keeps):
            return select(cases=cases, dtypes=node.dtype, channels=channels)
        return select(quick=True, cases=cases, ranks=len(node.shape), dtypes=node.dtype, channels=channels)


def whole_model(name: object) -> tuple[str, list[Node]] | None:
    """The file and its nodes, if the name is a model's and names no node."""
    if not (isinstance(name, str) and name.partition(":")[0].strip().lower() == WORD):
        return None
    file, wanted = _split(name)
    return (file, _nodes_in(file)) if wanted is None else None


def cases_of(node: Node) -> list[Case]:
    """Those that the model fixes, with some lengths of ours where it leaves one open."""
    shapes = [_filled(node.shape, free) for free in _FREE_LENGTHS]
    if node.scale:
        factors = list(map(exact_factor, node.scale))
        wholes = (_filled(node.shape, [lcm(n, f.denominator) for n, f in zip(s, factors, strict=True)]) for s in shapes)
        cases = [_scaled(each, node.scale) for each in (*shapes, *(each for each in wholes if max(each) <= 1000))]
        cases.sort(key=lambda case: case.scale is None)  # the code of an equal call is written for the first
    else:
        sizes = [_filled(node.size, free) for free in (*_FREE_LENGTHS[2:], *_FREE_LENGTHS[:2])]
        # Antialiasing shows only when shrinking, and some libraries take another way if one axis grows meanwhile.
        larger = [length * 9 // 4 + 1 for length in sizes[0]]
        others = (_filled(node.shape, each) for each in (larger, [*shapes[0][:-1], larger[-1]]))
        pairs = [*zip(shapes, sizes, strict=True), *((each, sizes[0]) for each in others)]
        cases = [Case(shape, tuple(np.where(node.keeps, shape, size).tolist())) for shape, size in pairs]
    taken = [each for each in cases if each.pixels <= MAX_PIXELS // 2 and 0 not in each.rough_size]
    return list(dict.fromkeys(taken or cases[:1]))


def _filled(lengths: KnownLengths, free: Sequence[int]) -> Size:
    return tuple(own or other for own, other in zip(lengths, free, strict=False))


def _scaled(shape: Size, scale: tuple[float, ...]) -> Case:
    """A factor that gives a whole length is the same as that size, which more libraries take."""
    size = tuple(map(scaled_length, shape, scale))
    is_whole = all(old * exact_factor(factor) == new for old, factor, new in zip(shape, scale, size, strict=True))
    return Case(shape, size) if is_whole else Case(shape, scale=scale)


def _split(name: str) -> tuple[str, str | None]:
    found = _NAME.fullmatch(name.strip().partition(":")[2].strip())
    assert found is not None
    return without_home(found["file"]), found["node"]


def _nodes_in(file: str) -> list[Node]:
    if not (nodes := nodes_of(Path(file).expanduser().absolute())):
        raise UsageError(f"{file} has no Resize or Upsample node, so there is nothing to check. Name another model.")
    return nodes
