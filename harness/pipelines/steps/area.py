"""`size`, by area: both edges to a multiple, and the whole scaled if its area is under a least or over a greatest one.
Or always scaled to the greatest, as for a budget of patches."""

from resizecheck.pipelines.steps.sizing import AXES, WHOLE_WORDS, WHOLES, Size, Whole
from resizecheck.pipelines.steps.step import Steps


class ByArea(Size, frozen=True):
    name = "by_area"

    multiple: int
    to_multiple: Whole = Whole.HALF_EVEN
    least: int = 0
    most: int = 0
    """Areas in pixels; 0 for no limit."""
    never_empty: bool = False
    """An edge counts as one multiple at least when the area is tested."""
    always: bool = False
    """Every image is scaled to the greatest area."""
    by_factor: bool = False
    """An edge is multiplied by the scale, and not divided by its inverse. That decides where it lands on a multiple."""

    def arithmetic(self) -> list[str]:
        step, whole = self.multiple, WHOLES[self.to_multiple].format
        rounded = {axis: f"{whole(f'{axis} / {step}')} * {step}" for axis in AXES}
        lines = [f"scaled_{axis} = {axis}" for axis in AXES]
        lines += [
            f"new_{axis} = {f'max({text}, {step})' if self.never_empty else text}" for axis, text in rounded.items()
        ]
        lines += [] if self.always or not (self.least or self.most) else ["area = 1.0 * new_height * new_width"]
        if self.most:
            shrink = f"/ math.sqrt(height * width / {float(self.most)})"
            shrink = f"* math.sqrt({float(self.most)} / (height * width))" if self.by_factor else shrink
            scaled = self._scaled(shrink, "floor")
            lines += scaled if self.always else [f"if area > {self.most}:", *(f"    {line}" for line in scaled)]
        if self.least:
            scaled = self._scaled(f"* math.sqrt({float(self.least)} / (height * width))", "ceil")
            lines += [f"if area < {self.least}:", *(f"    {line}" for line in scaled)]
        return lines + [f"new_{axis} = max(new_{axis}, {step})" for axis in AXES]

    def _scaled(self, scaling: str, whole: str) -> list[str]:
        lines = [f"scaled_{axis} = {axis} {scaling}" for axis in AXES]
        return lines + [f"new_{a} = math.{whole}(scaled_{a} / {self.multiple}) * {self.multiple}" for a in AXES]

    def words(self, later: Steps) -> str:
        return self._rule_words + ", computed as length * scale" * self.by_factor

    @property
    def _rule_words(self) -> str:
        if self.always:
            return f"scaled to an area of {self.most:,} pixels, both edges truncated to a multiple of {self.multiple}"
        limits = {f"at least {self.least:,}": self.least, f"at most {self.most:,}": self.most}
        area = " and ".join(text for text, holds in limits.items() if holds)
        rounded = f"both edges {WHOLE_WORDS[self.to_multiple]} to a multiple of {self.multiple}"
        return rounded + ", never to 0" * self.never_empty + f", the area {area} pixels" * bool(area)
