"""`curve`, before or after the resize: a gamma, sRGB to linear light or back, or a clip. In floats, or stored as whole
levels."""

from collections.abc import Sequence
from enum import auto

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.words import Word
from resizecheck.convention import Rounding
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Place, Step, Steps, first_of, spelled
from resizecheck.reference.light import from_linear, to_linear

_LEVELS = np.arange(256.0)
_ON_THE_TABLE = 3e-4  # levels: what undoing a normalising in float32 can add


class Bend(Word):
    GAMMA, TO_LINEAR, FROM_LINEAR, CLIP = auto(), auto(), auto(), auto()


_FORMULAS = {
    Bend.TO_LINEAR: "np.where(image <= 0.04045, image / 12.92, ((image + 0.055) / 1.055) ** 2.4)",
    Bend.FROM_LINEAR: "np.where(image <= 0.0031308, image * 12.92, 1.055 * image ** (1 / 2.4) - 0.055)",
}
_STORED = {"none": "", "nearest": ".round().astype(np.uint8)", "truncate": ".astype(np.uint8)"}


class Curve(Step, frozen=True):
    """One function of each value. But for a clip, it keeps black and white."""

    name, stage = "curve", "curve"

    bend: Bend
    exponent: float = 1.0
    low: tuple[float, ...] = (0.0,)
    high: tuple[float, ...] = (255.0,)
    """The limits of a clip, for each colour."""
    rounding: Rounding = "none"

    @property
    def _is_steep(self) -> bool:
        """It brightens, so near black one level of its input is many of its result."""
        return self.bend is Bend.FROM_LINEAR or self.exponent < 1

    @property
    def can_be_undone(self) -> bool:
        return self.bend is not Bend.CLIP and (self.rounding == "none" or self._is_steep)

    def applied(self, planes: Image, place: Place | None = None) -> Image:
        if planes.dtype == np.uint8:  # a photo is large, so it is looked up, and kept small
            tables = self.applied(np.tile(_LEVELS, (len(planes), 1, 1)))[:, 0]
            tables = tables.astype(np.float32 if (tables % 1).any() else np.uint8)
            return np.stack([table[plane] for table, plane in zip(tables, planes, strict=True)])
        if self.bend is Bend.CLIP:
            return np.asarray(planes.clip(*(np.resize(e, len(planes))[:, None, None] for e in (self.low, self.high))))
        bent = self._bent(planes, forwards=True)
        return bent if self.rounding == "none" else np.floor(bent + (0.5 if self.rounding == "nearest" else 1e-9))

    def undone(self, planes: Floats, place: Place | None = None) -> Floats:
        if self.bend is Bend.CLIP:
            return planes
        straight = self._bent(planes + 0.5 * (self.rounding == "truncate"), forwards=False)
        whole = np.rint(straight)
        return np.where(np.abs(self._bent(whole, forwards=True) - planes) < _ON_THE_TABLE, whole, straight)

    def _bent(self, planes: Image, *, forwards: bool) -> Floats:
        shares = np.maximum(planes, 0) / 255
        if self.bend is Bend.GAMMA:
            return np.asarray(255 * shares ** (self.exponent if forwards else 1 / self.exponent))
        return 255 * (to_linear if forwards == (self.bend is Bend.TO_LINEAR) else from_linear)(shares, "srgb")

    def bound(self, later: Steps) -> float:
        if first_of(later, Resize) or self.bend is Bend.CLIP:
            return 2e-3
        slope = 2.3 if self.bend is not Bend.GAMMA else max(self.exponent, 1 / self.exponent)
        return {"none": 0.02}.get(self.rounding, slope / 2 if self._is_steep else slope)

    def words(self, later: Steps) -> str:
        what = {
            Bend.GAMMA: f"a gamma of {self.exponent:.4g}",
            Bend.TO_LINEAR: "sRGB to linear light",
            Bend.FROM_LINEAR: "linear light to sRGB",
            Bend.CLIP: f"clipped to the levels {spelled(self.low, 5)} to {spelled(self.high, 5)}",
        }[self.bend]
        example = (
            "" if self.bend is Bend.CLIP else f" (128 becomes {self.applied(np.full((1, 1, 1), 128.0)).item():.0f})"
        )
        stored = {"none": "", "nearest": ", rounded to levels", "truncate": ", truncated to levels"}[self.rounding]
        return f"{what}{example}{stored}, {'before' if first_of(later, Resize) else 'after'} the resize"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        if self.bend is Bend.CLIP:
            is_whole = not np.any(np.mod([*self.low, *self.high], 1))
            clip = f"image = image.clip({spelled(self.low, 7)}, {spelled(self.high, 7)})"
            return [clip + ".astype(image.dtype)" * is_whole]
        formula = _FORMULAS.get(self.bend, f"image ** {self.exponent!r}")
        return ["image = np.maximum(image, 0) / 255", f"image = (255 * {formula}){_STORED[self.rounding]}"]

    def gives_other_values(self, other: "Curve", ours: Steps, theirs: Steps) -> bool:
        """Before the resize, a curve gives another result than after it."""
        places = [bool(first_of(steps[steps.index(each) :], Resize)) for each, steps in ((self, ours), (other, theirs))]
        return self != other or places[0] != places[1]
