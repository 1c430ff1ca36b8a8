"""`targets`: a mask, boxes or points, against where the picture's own steps send each point.

| They are | Verdict in `identify` |
|---|---|
| Where the picture is. They may be clipped to its frame, or dropped if a crop cuts them | None |
| Points that are counted from pixel centres, or from corners | None. The convention is named |
| In another format, of mixed conventions, or without the small boxes | `convention` |
| Off by less than a pixel, or by less than half a pixel of an input that is enlarged | `convention` |
| A mask that is half a pixel off through legacy nearest | A known `bug` |
| Labels that are blended; a step that is left out; x and y swapped; further off | `bug` |

Offsets are in pixels of the picture. Where the steps are random or not confirmed, waves show where each point goes, on
a few sizes. A random pipeline is seeded for that, with 8 seeds. Targets are not held to a picture whose
geometry bends straight lines or has a perspective.
"""

from collections.abc import Mapping
from enum import auto
from typing import NamedTuple

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.base.words import Word


class Put(Word):
    """Pins store these words, so they are never renamed."""

    RIGHT, FROM_CORNERS, FROM_CENTRES, RELABELLED, UNCHECKED = auto(), auto(), auto(), auto(), auto()
    AS_INDICES, FLIPPED_AS_INDICES, OTHER_FORMAT, ROUNDED, SLIGHTLY_OFF = auto(), auto(), auto(), auto(), auto()
    LEGACY_NEAREST, BLENDED, MISSES, MIRRORED, SWAPPED = auto(), auto(), auto(), auto(), auto()
    CORNERS_CROSSED, OTHER_SIZE, SMALL_ONES_LOST, ONE_LABEL, LOST, OFF = auto(), auto(), auto(), auto(), auto(), auto()


_SOUND = {
    Put.RIGHT: "on the picture",
    Put.FROM_CORNERS: "counted from pixel corners",
    Put.FROM_CENTRES: "counted from pixel centres",
    Put.RELABELLED: "on the picture, with other labels",
    Put.UNCHECKED: "not held to the picture",
}
_CONVENTIONS = {
    Put.AS_INDICES: "counted from pixel centres, though they were given from corners",
    Put.FLIPPED_AS_INDICES: "scaled from pixel corners, but flipped from pixel centres",
    Put.OTHER_FORMAT: "returned as {}",
    Put.ROUNDED: "rounded to whole pixels",
    Put.SLIGHTLY_OFF: "slightly off the picture",
    Put.SMALL_ONES_LOST: "dropped where they are small or many, though the picture shows them whole",
    Put.ONE_LABEL: "of one label throughout",
}
_FAULTS = {
    Put.LEGACY_NEAREST: "half a pixel off the picture, through legacy nearest",
    Put.BLENDED: "blended into new labels",
    Put.MISSES: "off the picture, missing {}",
    Put.MIRRORED: "mirrored against the picture",
    Put.SWAPPED: "off the picture, with x and y swapped",
    Put.CORNERS_CROSSED: "flipped, with x0 past x1 or y0 past y1",
    Put.OTHER_SIZE: "of another shape than the picture",
    Put.LOST: "dropped, though the picture shows them whole",
    Put.OFF: "off the picture",
}
STAGE = "targets"


class Placement(NamedTuple):
    """How one target lies against the picture, on one input."""

    put: Put
    offset: tuple[float, float] = (0.0, 0.0)
    """In pixels of the picture, to the right and down, where that is largest."""
    detail: str = ""
    relabels: Mapping[int, float] = {}
    """For a mask with other labels, what each given one was seen to become."""

    @property
    def words(self) -> str:
        return (_SOUND | _CONVENTIONS | _FAULTS)[self.put].format(self.detail or "another thing")

    @property
    def verdict(self) -> Verdict:
        return Verdict.EXACT if self.put in _SOUND else Verdict.CONVENTION if self.put in _CONVENTIONS else Verdict.BUG

    @property
    def code(self) -> CauseCode:
        if self.put in (Put.FROM_CORNERS, Put.FROM_CENTRES, Put.AS_INDICES, Put.FLIPPED_AS_INDICES):
            return CauseCode.POINT_CONVENTION
        return CauseCode.BLENDED_LABELS if self.put is Put.BLENDED else CauseCode.TARGET_PLACEMENT
