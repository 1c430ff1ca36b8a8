"""`size`, by tiles: the grid of tiles whose aspect ratio is closest to the image's, which is stretched to it. Or the
grid that keeps the most pixels and wastes the fewest, with the image inside it. The grids are all up to a count of
tiles, or come from a list."""

from enum import auto

from resizecheck.base.words import Word
from resizecheck.pipelines.steps.sizing import AXES, Size
from resizecheck.pipelines.steps.step import Shape, Steps, spelled_shape


class Best(Word):
    """What makes a grid of tiles the best."""

    CLOSEST_ASPECT, MOST_PIXELS = auto(), auto()


# `tall` and `wide` are a grid's size in pixels. The lines set `cost`, and `wins_tie` for a cost equal to the best.
_COSTS = {
    Best.CLOSEST_ASPECT: [
        "cost = abs(width / height - columns / rows)",
        "wins_tie = height * width > 0.5 * tall * wide",
    ],
    Best.MOST_PIXELS: [
        "scale = min(tall / height, wide / width)",
        "cost = -min(1.0 * int(height * scale) * int(width * scale), height * width)",
        "wins_tie = tall * wide < scaled_height * scaled_width",
    ],
}
_INSIDE = [
    "by_width = scaled_width / width < scaled_height / height",
    "new_height = int(min(math.ceil(height * (scaled_width / width)), scaled_height) if by_width else scaled_height)",
    "new_width = int(scaled_width if by_width else min(math.ceil(width * (scaled_height / height)), scaled_width))",
]


class ByTiles(Size, frozen=True):
    """Its size before it is made whole is that of the grid, for a pad to fill."""

    name = "by_tiles"

    tile: Shape
    best: Best
    counts: tuple[int, int]
    """The fewest and the most tiles."""
    grids: tuple[Shape, ...] = ()
    """Rows and columns of tiles, if only these are allowed."""
    wide_first: bool = False
    """Grids are tried by their count of tiles, and then from the widest or from the tallest. That settles ties."""

    @property
    def aimed_at(self) -> Shape:
        return self.tile

    def arithmetic(self) -> list[str]:
        looped, other = ("rows", "columns") if self.wide_first else ("columns", "rows")
        listed = " or ".join(f"(rows == {rows} and columns == {columns})" for rows, columns in self.grids)
        choice = [
            f"tall = rows * {float(self.tile[0])}",
            f"wide = columns * {float(self.tile[1])}",
            *_COSTS[self.best],
            "if cost < least_cost or (cost == least_cost and wins_tie):",
            *("    least_cost = cost", "    scaled_height = tall", "    scaled_width = wide"),
        ]
        return [
            *(f"scaled_{axis} = 0.0" for axis in AXES),
            "least_cost = 1e30",
            f"for count in range({self.counts[0]}, {self.counts[1] + 1}):",
            f"    for {looped} in range(1, count + 1):",
            f"        {other} = count // {looped}",
            f"        if rows * columns == count{f' and ({listed})' if listed else ''}:",
            *(f"            {line}" for line in choice),
            *(_INSIDE if self.best is Best.MOST_PIXELS else [f"new_{axis} = int(scaled_{axis})" for axis in AXES]),
        ]

    def words(self, later: Steps) -> str:
        listed = ", ".join(f"{rows}x{columns}" for rows, columns in self.grids)
        which = f"tiles of {spelled_shape(self.tile)}"
        which = f"{which}, among {listed}," if listed else "{} to {} {}".format(*self.counts, which)
        ties = ", the widest of equals" * self.wide_first
        if self.best is Best.CLOSEST_ASPECT:
            return f"stretched to the grid of {which} that has the closest aspect ratio{ties}"
        return f"just inside the grid of {which} that keeps the most pixels{ties}"
