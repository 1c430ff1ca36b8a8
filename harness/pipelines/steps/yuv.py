"""`channels`, for `input=nv12` and `i420`: the matrix (BT.601, BT.709 or BT.2020), the range, whether U and V are
swapped, how they are enlarged, and arithmetic that makes the picture darker."""

from collections.abc import Sequence
from enum import auto

import numpy as np
from typing_extensions import Self

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode, joined
from resizecheck.base.words import Word
from resizecheck.cases.yuv import MATRIX_NAMES, Coding, encoded
from resizecheck.pipelines.steps.step import Place, Step, Steps, first_of


class Enlarging(Word):
    """How the chroma gets twice its length along one axis."""

    REPEATED, LINEAR, LINEAR_FROM_FIRST, CUBIC, SOFT_CUBIC = auto(), auto(), auto(), auto(), auto()


class Known(Word):
    """How much of the conversion a pipeline's output shows."""

    ALL, COLOURS, BRIGHTNESS, NOTHING = auto(), auto(), auto(), auto()


_HIDDEN = {
    Known.NOTHING: tuple(CauseCode),
    Known.ALL: (),
    Known.COLOURS: (CauseCode.YUV_CHROMA,),
    Known.BRIGHTNESS: (CauseCode.YUV_MATRIX, CauseCode.YUV_ORDER, CauseCode.YUV_CHROMA, CauseCode.OVERSHOOT),
}
# The weights of five samples for the first of the two pixels that the middle one covers.
_WEIGHTS = {
    Enlarging.LINEAR: (0, 0.25, 0.75, 0, 0),
    Enlarging.CUBIC: (-9 / 256, 67 / 256, 225 / 256, -27 / 256, 0),
    Enlarging.SOFT_CUBIC: (-6 / 256, 58 / 256, 222 / 256, -18 / 256, 0),
}
_WORDS = {
    Enlarging.REPEATED: "repeated",
    Enlarging.LINEAR: "bilinear",
    Enlarging.LINEAR_FROM_FIRST: "bilinear, sited on the first pixel",
    Enlarging.CUBIC: "bicubic (a=-0.75)",
    Enlarging.SOFT_CUBIC: "bicubic (a=-0.5)",
}
_DARKER = 0.75  # levels


class Yuv(Step, frozen=True):
    """The photo is sent as a frame, and the pipeline makes RGB of that."""

    name, stage = "yuv", "channels"

    coding: Coding = Coding()
    enlarging: tuple[Enlarging, Enlarging] = (Enlarging.REPEATED, Enlarging.REPEATED)
    """Down the columns, and along the rows."""
    clips: bool = True
    bias: float = 0.0
    error: float = 0.0
    """In levels, what its arithmetic adds on average, and how far a value may be from that."""
    sent: Coding = Coding()
    """That of the frames which it is given."""
    known: Known = Known.ALL

    @property
    def can_be_undone(self) -> bool:
        return False

    def applied(self, planes: Image, place: Place | None = None) -> Image:
        frame, to_rgb = encoded(planes, self.sent), np.linalg.inv(self.coding.from_rgb).astype(np.float32)
        luma = (frame.y - np.float32(self.coding.zero[0])) * to_rgb[0, 0] + np.float32(self.bias)
        chroma = np.array([frame.u, frame.v], np.float32) - np.float32(128)
        colours = np.empty(planes.shape, np.uint8 if self.clips else np.float32)
        for colour, weights in zip(colours, to_rgb, strict=True):
            shift = weights[1] * chroma[0] + weights[2] * chroma[1]
            values = doubled(doubled(shift.T, self.enlarging[1]).T, self.enlarging[0]) + luma
            colour[:] = np.rint(values.clip(0, 255, out=values), out=values) if self.clips else values
        return colours

    def bound(self, later: Steps) -> float:
        return self.error

    def _parts(self) -> dict[CauseCode, str]:
        down, along = (_WORDS[each] for each in self.enlarging)
        parts = {
            CauseCode.YUV_MATRIX: MATRIX_NAMES[self.coding.matrix],
            CauseCode.YUV_RANGE: "full range" if self.coding.is_full else "limited range",
            CauseCode.YUV_ORDER: "U and V swapped" if self.coding.is_swapped else "U first",
            CauseCode.YUV_CHROMA: f"chroma {down}" + (f" vertically and {along} horizontally" if down != along else ""),
            CauseCode.OVERSHOOT: "clipped" if self.clips else "not clipped to 0 to 255",
            CauseCode.ARITHMETIC: f"too dark by {-self.bias:.2f} levels" if self.bias <= -_DARKER else "accurate",
        }
        return {code: words for code, words in parts.items() if code not in _HIDDEN[self.known]}

    def words(self, later: Steps) -> str:
        plain = ("U first", "clipped", "accurate")
        told = ", ".join(each for each in self._parts().values() if each not in plain)
        return f"Y alone, in {told}" if self.known is Known.BRIGHTNESS else f"YUV by {told}"

    def code(self, later: Steps, libraries: Sequence[str]) -> None:
        return None

    def _differences(self, other: Self) -> list[Cause]:
        pairs = {code: (ours, other._parts()[code]) for code, ours in self._parts().items() if code in other._parts()}
        if abs(self.bias - other.bias) < _DARKER:
            del pairs[CauseCode.ARITHMETIC]
        return [Cause(code, pair) for code, pair in pairs.items() if pair[0] != pair[1]]

    def gives_other_values(self, other: Self, ours: Steps, theirs: Steps) -> bool:
        return bool(self._differences(other))

    @classmethod
    def cause(cls, ours: Steps, theirs: Steps, *, in_place: bool, in_values: bool) -> Cause:
        one, other = first_of(ours, cls), first_of(theirs, cls)
        if one and other:
            return joined(one._differences(other))
        return super().cause(ours, theirs, in_place=in_place, in_values=in_values)


def doubled(lines: Image, way: Enlarging) -> Image:
    """Along the first axis."""
    if way is Enlarging.REPEATED:
        return lines.repeat(2, axis=0)
    first = _WEIGHTS.get(way, (0, 0, 1, 0, 0))
    second = first[::-1] if way in _WEIGHTS else (0, 0, 0.5, 0.5, 0)
    padded = np.pad(lines, [(2, 2), (0, 0)], "edge")
    pair = (sum(w * padded[n : n + len(lines)] for n, w in enumerate(weights) if w) for weights in (first, second))
    return np.stack(list(map(np.asarray, pair)), axis=1).reshape(2 * len(lines), -1)
