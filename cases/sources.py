"""What a pipeline is given: a generated photo of some size, a scene, a generated file, or a picture of the user's."""

from collections.abc import Iterable
from pathlib import Path

from resizecheck.base.errors import UsageError, choose
from resizecheck.cases.photos import LOOKS, Scene, is_shape, parse_shapes, spell_shape
from resizecheck.cases.pipeline_manifest import Exported
from resizecheck.cases.sample_files import KINDS, SampleFile

Special = Scene | SampleFile | Exported
"""A generated input with other content than the usual."""
Source = tuple[int, int] | Special | Path

LEAST_FOR_A_SCENE, _MOST = 81, 4000  # pixels a side: black bars need the room, and a JPEG is written in memory


def label_of(source: Source) -> str:
    return str(source) if isinstance(source, Path | Special) else spell_shape(source)


def shapes_among(sources: Iterable[Source]) -> list[tuple[int, int]]:
    return [each for each in sources if not isinstance(each, Path | Special)]


def is_case(text: object) -> bool:
    """Whether it is written as a pipeline's case is, and not as a resizer's."""
    return is_shape(str(text).partition("/")[0])


def parse_cases(texts: Iterable[str]) -> tuple[list[tuple[int, int]], list[Special]]:
    """Sizes such as `480x640`, and special ones such as `375x500/dim` or `256x352/rgba.png`."""
    parts = [text.partition("/") for text in texts]
    specials: list[Special] = []
    for size, _, word in (each for each in parts if each[1]):
        (shape,), name = parse_shapes([size]), choose(word, (*LOOKS, *KINDS), "content of a case")
        if not LEAST_FOR_A_SCENE <= min(shape) <= max(shape) <= _MOST:
            raise UsageError(
                f"cannot make the case {size}/{name}. Give it lengths from {LEAST_FOR_A_SCENE} to {_MOST:,}."
            )
        specials.append(Scene(shape, name) if name in LOOKS else SampleFile(shape, name))
    return parse_shapes(size for size, slash, _ in parts if not slash), list(dict.fromkeys(specials))
