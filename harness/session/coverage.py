"""What a run covered: the range of its sizes, and the lines of the user's code that none of them reached."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from resizecheck.cases import Size
from resizecheck.results import Coverage
from resizecheck.runner.callers import Lines


def coverage_of(name: str, shapes: Iterable[Size], lines: Sequence[Lines] = ()) -> list[Coverage]:
    """A record of what ran, or none without an image. `lines` has an entry for each process that made calls."""
    if not (images := [shape for shape in shapes if len(shape) == 2 and min(shape)]):
        return []
    aspects = [round(width / height, 6) for height, width in images]
    sides = min(map(min, images)), max(map(max, images))
    return [Coverage(name, *sides, min(aspects), max(aspects), _unreached_in(lines))]


def _unreached_in(lines: Sequence[Lines]) -> list[str]:
    reached = {place for each in lines for place, is_reached in each.items() if is_reached}
    return [f"{_shown(Path(file))}:{line}" for file, line in sorted(set().union(*lines) - reached)]


def _shown(file: Path) -> str:
    return file.relative_to(Path.cwd()).as_posix() if file.is_relative_to(Path.cwd()) else file.name
