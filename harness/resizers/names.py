"""From what the user gives to resizers. The word before the first colon chooses the scheme."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from resizecheck.base.errors import UsageError, fold
from resizecheck.resizers import exported_files, functions, graphs, onnx_nodes, pipelines, programs
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Requested, Resizer

SCHEMES: dict[str, type[Resizer]] = {
    functions.WORD: functions.Function,
    exported_files.WORD: exported_files.ExportedFiles,
    onnx_nodes.WORD: onnx_nodes.OnnxNode,
    programs.WORD: programs.ResizingProgram,
    pipelines.WORD: pipelines.Pipeline,
    pipelines.HuggingFace.word: pipelines.HuggingFace,
    pipelines.Timm.word: pipelines.Timm,
}
"""Any other word is the name of a library."""

Name = str | Callable[..., Any] | Resizer
Names = Name | Iterable[Name]


def listed(names: Names) -> list[Name]:
    return list(names) if isinstance(names, Iterable) and not (isinstance(names, str) or callable(names)) else [names]


def parse(name: Name) -> Resizer:
    """Exactly one resizer."""
    if isinstance(name, Resizer):
        return name
    if callable(name):
        return pipelines.pipeline(name) if pipelines.takes_no_size(name) else functions.FunctionObject.of(name)
    if not isinstance(name, str):
        raise UsageError(f"{name!r} is not a resizer. Give a name such as 'pillow:bilinear', or a function.")
    return _scheme(name).parse(name)


def parse_pair(first: Name, second: Name) -> tuple[Resizer, Resizer]:
    """Two resizers, or two pipelines. Beside a pipeline, a callable that could be either is one too."""
    one, other = parse(first), parse(second)
    if one.runner is not other.runner:
        one, other = as_pipeline(first), as_pipeline(second)
    return one, other


def as_pipeline(name: Name) -> Resizer:
    if isinstance(found := parse(name), pipelines.Pipeline):
        return found
    if callable(name) and pipelines.can_take_only_an_image(name):
        return pipelines.pipeline(name)
    raise UsageError(
        f"{found.name} is a resizer, which needs a size, and a pipeline takes none. Put the resize into a function "
        "that takes just the image, and name that as pipeline:FILE:FUNCTION."
    )


def expand(names: Iterable[Name]) -> list[Resizer]:
    """The resizers that the names stand for, each once."""
    resizers: dict[object, Resizer] = {}
    for name in names:
        for resizer in _scheme(name).expand(name) if isinstance(name, str) else [parse(name)]:
            if resizer.identity not in resizers or resizer.requested > resizers[resizer.identity].requested:
                resizers[resizer.identity] = resizer
    return list(resizers.values())


def given_or(names: Sequence[Name], libraries: Iterable[str]) -> list[Resizer]:
    """Without names, the resizers of libraries that a command chooses for itself, and that it can do without."""
    return expand(names) if names else [replace(each, requested=Requested.NOTHING) for each in expand(libraries)]


def read_in(name: str, folder: Path, shown_from: Path | None = None) -> str:
    """A name from a file in this folder, as it has to be written anywhere else."""
    return _scheme(name).read_in(name, folder, shown_from)


def _scheme(name: str) -> type[Resizer]:
    return graphs.GraphPipeline if graphs.is_graph(name) else SCHEMES.get(fold(name.partition(":")[0]), LibraryCall)
