"""From the options to the list of cases.

`--sizes 1-100` gives 10,000 cases. Each pair of an input and an output length occurs once as the height and once as the
width, and a fixed shuffle pairs them up. Up to 18 corner shapes are added, such as 1x1, one row, one column, unchanged
and exact halves. `--square` gives exactly the 10,000 square cases. Every case runs with every dtype and channel count.

Those sizes are all small. So unless you choose your own, a run that answers with yes or no adds the *everyday* cases:
`compare --allow`, the test helpers, new pins, `upgrade`, `identify` and `match`. They have icons, squares,
photos, strips of 1:20 and 20:1 with sides of 8,200, and long rows that leave every remainder of 32, where vector code
has its tails. A function of yours gets them in every command, and with them phone photos both ways up, a large
square, multiples of 64 that grow and that shrink a lot, and the sizes from the numbers in its code.

`--sizes real` is 16 cases: photo and video sizes to network inputs, ratios like 10 to 1920, and axes of several
thousand. `--scales usual` is 11 factors, among them ones that leave a length unchanged or land just under a whole
number.

`--case` takes `8x1:4x1`, a factor as in `32x32@1.8` or `32x32@1x2.4`, a signal `8:4`, a volume `4x8x8:2x4x4`, empty
input `0x4:3x3` or `4x4:2x2/empty_batch`, and a layout and values as findings print them: `8x8:4x4/batch/nonfinite`.

Images span the dtype's range, or 0 to 1 for floats, and have hard edges. Outside one flat patch in larger images, no
pixel equals a neighbour, so a wrongly picked pixel shows. They are the same on every machine.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from itertools import product, starmap
from typing import Any, TypeVar

from resizecheck.base.errors import UsageError, choose, fold
from resizecheck.cases.case import LAYOUTS, MAX_LENGTH, VALUES, Case, parse_cases, parse_scale, spell_scale
from resizecheck.cases.dtypes import DEFAULT_DTYPES, DTYPES, FLOATS, choose_dtype, is_available

DEFAULT_SIZES = "1-100"
QUICK_SIZES = "1-4,6,8,13,26,32,34,47,98"
USUAL = "usual"
TIERS = {
    # Photo and video sizes to network inputs, extreme ratios, and axes of several thousand.
    "real": "375x500:224x224 480x640:224x224 480x640:299x299 720x1280:512x512 1080x1920:640x640 1080x1920:360x640 "
    "224x224:512x512 32x32:224x224 10x10:1920x30 10x10:30x1920 1920x30:10x10 "
    "1002x4:1001x4 4000x5:3001x3 8000x3:7001x2 3x8000:2x7001 3x5000:2x3",
    "empty": "0x4:3x3 4x0:3x3 0x0:2x2 0x4:0x2 4x4:0x3 4x4:3x0 4x4:0x0 4x4:2x2/empty_batch",
}
# Beside plain ones: factors that leave a length as it is or double it, and products just under a whole number.
_USUAL_SCALES = "0.1234,0.3333333333333333,0.5,0.7,0.9999,1,1.05,1.8,2,2.4,1x2.4"
_CORNERS = (
    "1x1:1x1 1x1:2x3 2x2:1x1 3x4:1x1 1x3:1x1 1x3:2x1 1x4:1x2 1x2:1x5 4x1:2x1 2x1:5x1 "
    "3x4:3x4 3x4:3x2 4x3:2x3 4x6:2x3 2x3:4x6 2x2:4x4 32x48:16x24 32x48:32x48"
)
# Code often treats these otherwise than the small lengths of a sweep.
_EVERYDAY = (
    "8x8:4x4 7x7:12x12 32x32:224x224 256x256:224x224 512x512:256x256 480x640:224x224 500x375:299x224 1080x1920:288x512 "
    "15x15:131x131 375x500:256x341 500x375:341x256 333x777:601x1003 769x769:101x101 411x8200:67x133 8200x411:133x67 "
    "2201x131:1333x141 131x2201:141x1333 16x19:131x143"
)
_TAILS = [Case((9 + k % 5, 331 + 45 * k), (7 + k % 7, 257 + 17 * k)) for k in range(32)]
_FOR_OWN_CODE = "64x128:256x341 768x1024:112x150 2201x2201:227x227 3024x4032:224x303 4032x3023:341x263"
_MOST_EVERYDAY_VALUES = 80_000_000
MAX_CASES = 2_000_000
MAX_CHANNELS = 512

Item = TypeVar("Item")
Listed = str | int | float | Iterable[str | int | float]
"""Values as a list, or as text with commas between them."""


@dataclass(frozen=True)
class Selection:
    """Which inputs to run, in the checked and canonical form that results record."""

    sizes: str | None
    square: bool
    cases: tuple[str, ...]
    scales: tuple[str, ...]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...]
    ranks: tuple[int, ...] = ()
    layouts: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """`ranks`, `layouts` and `values` are empty for 2-D images in the usual layout with the usual values."""

    def to_dict(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    @property
    def has_everyday_cases(self) -> bool:
        """Whether it has the everyday cases of this release or of an earlier one."""
        return set(_EVERYDAY.split()[:3]) <= set(self.cases)

    def with_everyday_cases(self, *, large: bool) -> "Selection":
        sideways = [Case(case.shape[::-1], case.rough_size[::-1]) for case in _TAILS[:16]]
        cases = [*map(Case.parse, _EVERYDAY.split()), *_TAILS, *sideways]
        return self.with_cases(cases + (list(map(Case.parse, _FOR_OWN_CODE.split())) if large else []))

    def with_cases(self, cases: Sequence[Case]) -> "Selection":
        """Adds the cases that suit it. None do with scale factors, ranks, layouts or values, which multiply them."""
        if self.scales or self.ranks or self.layouts or self.values:
            return self
        most = _MOST_EVERYDAY_VALUES / max(*self.channels, 3)
        cases = [case for case in cases if case.pixels <= most and not (self.square and len(set(case.shape)) > 1)]
        return replace(self, cases=_unique([*self.cases, *map(str, cases)]))

    def expand(self) -> list[Case]:
        own = [Case.parse(text) for text in self.cases]
        lengths, ranks = _parse_lengths(self.sizes) if self.sizes else [], self.ranks or (2,)
        forms = list(product(self.layouts or (USUAL,), self.values or (USUAL,)))
        count = len(lengths) * (len(self.scales) or len(lengths)) * len(ranks) * len(forms)
        if count > MAX_CASES:
            raise UsageError(f"that makes {count:,} cases. Choose sizes that make at most {MAX_CASES:,}.")
        if self.scales:
            shapes = [shape for rank in ranks for shape in self._grouped(lengths, rank)] + [case.shape for case in own]
            swept = [Case(shape, scale=parse_scale(scale, len(shape))) for shape in shapes for scale in self.scales]
        else:
            pairs = list(product(lengths, repeat=2))
            sides = (zip(*axes, strict=True) for rank in ranks for axes in self._grouped(pairs, rank))
            swept = list(starmap(Case, sides))
            swept += _corners(max(lengths, default=0)) if 2 in ranks and not self.square else []
        cases = swept + own
        if self.layouts or self.values:
            cases = [each for case in cases for form in forms if (each := _in_form(case, *form))]
        if not cases:
            raise UsageError("1-D cases have no other axis to make tall or wide. Choose other layouts or ranks.")
        return [case.checked() for case in dict.fromkeys(cases)]

    def _grouped(self, items: Sequence[Item], rank: int) -> Iterable[tuple[Item, ...]]:
        """Each item once on each axis."""
        if self.square or rank == 1:
            return [(item,) * rank for item in items]
        pairs = list(_paired(items))
        if rank == 2:
            return pairs
        return [(pairs[number - len(pairs) // 3 - 1][0], *pair) for number, pair in enumerate(pairs)]


def select(
    *,
    sizes: Listed | None = None,
    square: bool = False,
    cases: str | Iterable[str] = (),
    scales: Listed = (),
    dtypes: Listed = (),
    channels: Listed = (),
    quick: bool = False,
    ranks: Listed = (),
    layouts: Listed = (),
    values: Listed = (),
) -> Selection:
    """Check the options and fill in the defaults. Cases given without sizes run alone."""
    own = [str(case) for case in parse_cases(cases)]
    if sizes is not None and TIERS.keys() & map(fold, words := _split(sizes)):
        own += [case for word in words for case in TIERS.get(fold(word), "").split()]
        sizes = [word for word in words if fold(word) not in TIERS] or None
    if quick and sizes is not None:
        raise UsageError("--quick is a fixed set of sizes. Give either --quick or --sizes.")
    if sizes is None and (quick or square or not own):
        sizes = QUICK_SIZES if quick else DEFAULT_SIZES
    factors = [factor for word in _split(scales) for factor in _split(_USUAL_SCALES if fold(word) == USUAL else word)]
    selection = Selection(
        sizes=None if sizes is None else _as_ranges(_parse_lengths(",".join(_split(sizes)))),
        square=square,
        cases=_unique(own),
        scales=_unique(spell_scale(parse_scale(text)) for text in factors),
        dtypes=_unique(map(choose_dtype, _all_or(dtypes, list(filter(is_available, DTYPES))))) or DEFAULT_DTYPES,
        channels=_unique(_parse_channels(text) for text in _split(channels)) or (1, 3),
        ranks=tuple(map(int, _unless_usual(ranks, ("2", "1", "3"), "rank"))),
        layouts=_unless_usual(layouts, (USUAL, *LAYOUTS[:-1]), "layout"),
        values=_unless_usual(values, (USUAL, *VALUES), "kind of values"),
    )
    if selection.values and not set(selection.dtypes) & set(FLOATS):
        raise UsageError("--values acts only on float types. Add one to --dtype.")
    if selection.ranks and selection.sizes is None:
        raise UsageError("--ranks acts only on lengths. Give --sizes some, or spell a case out, as in 4x8x8:2x4x4.")
    return selection


def as_scale_factors(cases: Iterable[Case]) -> list[Case]:
    """The same resizes, each asked for by the ratio of its lengths."""
    return [Case(case.shape, scale=case.factors) for case in cases if case.size and case.is_ordinary]


def _in_form(case: Case, layout: str, values: str) -> Case | None:
    """The case in this layout and with these values, unless it spells out its own. None if it cannot take them."""
    if layout != USUAL and not case.layout:
        case = case._replace(layout=layout)
        if len(case.shape) == 1 and case.repeated_axis is not None:
            return None
        case = case.in_layout(layout)
    return case if values == USUAL or case.values else case._replace(values=values)


def _all_or(given: Listed, choices: Sequence[str]) -> list[str]:
    return [each for word in _split(given) for each in (choices if fold(word) == "all" else [word])]


def _unless_usual(given: Listed, choices: Sequence[str], what: str) -> tuple[str, ...]:
    """The first choice is the usual one, and alone it is the same as none."""
    chosen = _unique(choose(word, choices, what) for word in _all_or(given, choices))
    return () if chosen == (choices[0],) else chosen


def _split(values: Listed) -> list[str]:
    items = [values] if isinstance(values, str | int | float) else values
    return [part.strip() for item in items for part in str(item).split(",")]


def _unique(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(items))


def _parse_channels(text: str) -> int:
    if not re.fullmatch("[0-9]{1,4}", text) or not 1 <= int(text) <= MAX_CHANNELS:
        raise UsageError(f"cannot use {text!r} as a channel count. Use whole numbers from 1 to {MAX_CHANNELS}.")
    return int(text)


def _parse_lengths(text: str) -> list[int]:
    lengths: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"([0-9]{1,12})(?:\s*[-\N{EN DASH}]\s*([0-9]{1,12}))?", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= MAX_LENGTH:
            raise UsageError(
                f"cannot use {part!r} as sizes. Write lengths or rising ranges between 1 and {MAX_LENGTH}, "
                "as in 1-100 or 8,16,30-40, or real or empty; for one input and output size use --case 8x1:4x1."
            )
        lengths.update(range(first, last + 1))
    return sorted(lengths)


def _as_ranges(lengths: Sequence[int]) -> str:
    present = set(lengths)
    firsts = [n for n in lengths if n - 1 not in present]
    lasts = [n for n in lengths if n + 1 not in present]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _paired(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Each item once in first place and once in second, partners chosen by a fixed shuffle.

    A pair is followed by its mirror image, which needs the same two sets of weights.
    """
    shuffled = sorted(items, key=lambda item: blake2b(repr(item).encode(), digest_size=8).digest())
    for first, second in zip(shuffled[::2], shuffled[1::2], strict=False):
        yield first, second
        yield second, first
    if len(shuffled) % 2:
        yield shuffled[-1], shuffled[-1]


def _corners(longest: int) -> list[Case]:
    """Shapes that take special paths in libraries, and that a shuffle would rarely produce."""
    cases = map(Case.parse, _CORNERS.split())
    return [case for case in cases if max(*case.shape, *case.rough_size) <= longest]
