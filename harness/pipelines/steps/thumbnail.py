"""`arrange`, with a thumbnail: the whole image once more, before or after the tiles in the same array. It has steps of
its own, and may be all that a small image gives."""

from collections.abc import Sequence
from enum import auto

from resizecheck.base.words import Word
from resizecheck.pipelines.steps.step import Seen, Shape, Step, Steps


class Lone(Word):
    """When only one of the two is returned."""

    NEVER = auto()
    ONE_TILE = auto()
    """A grid of one tile comes without the thumbnail."""
    MEASURED = auto()


class Thumbnail(Step, frozen=True):
    """It says how the two are joined. The chain that has it holds the thumbnail's own."""

    name, stage = "thumbnail", "arrange"

    is_first: bool
    lone: Lone = Lone.NEVER
    seen: Seen = ()
    """For each input, 1 or 0 for whether it gave tiles, and for whether it gave the thumbnail."""

    @property
    def is_measured(self) -> bool:
        return self.lone is Lone.MEASURED

    def parts_on(self, given: Shape, grid: Shape) -> Shape:
        """As `seen` has them, for an input that this grid of tiles is chosen for."""
        return dict(self.seen).get(given, (1, int(self.lone is not Lone.ONE_TILE or grid != (1, 1))))

    def words(self, later: Steps) -> str:
        lone = {Lone.NEVER: "", Lone.ONE_TILE: ", unless there is just one", Lone.MEASURED: ", or one of the two alone"}
        return f"a thumbnail {'before' if self.is_first else 'after'} the tiles{lone[self.lone]}"

    def code(self, later: Steps, libraries: Sequence[str]) -> None:
        return None

    def gives_other_values(self, other: "Thumbnail", ours: Steps, theirs: Steps) -> bool:
        """Two are compared on an image for which both sides have one."""
        return self.is_first != other.is_first
