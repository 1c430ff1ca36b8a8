"""What a pin holds of a pipeline: its recipe, and for each photo a digest and a few values of each output."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from typing_extensions import Self

from resizecheck.base.arrays import Floats, Image
from resizecheck.convention import Convention
from resizecheck.oracles.expected_values import Clipping
from resizecheck.pins.sweeps import convention_from, convention_text
from resizecheck.pipelines.recipe import Chain, Recipe
from resizecheck.pipelines.steps import STEPS
from resizecheck.pipelines.steps.step import Step

SAMPLES, _SUMS = 32, 4
_KINDS = {kind.name: kind for kind in STEPS}


class PinnedOutput(NamedTuple):
    digest: str = ""
    """Empty if it gave no array."""
    samples: str = ""
    levels: str = ""
    """The digest of its picture in input levels. Empty if the recipe did not explain the output."""
    clipping: Clipping = Clipping()
    is_tied: bool = False
    """A position was on the line between two pixels, so the recipe does not say which was taken."""
    file: str = ""
    pixels: str = ""
    on_pixels: str = ""
    """For a picture, the digests of its file, of what that was decoded to, and of the output on those pixels."""
    errors: str = ""
    """In input levels, the least, the greatest and the mean of its picture minus the recipe's."""
    known: str = ""
    """The keys of the known bugs that it shows, with + between them. `errors` leaves out what those do."""
    colours: str = ""
    """The digest of its whole levels before the normalising, for an output that nothing explains."""
    form: str = ""
    """For an output that no steps explain, its dtype and shape."""
    sums: str = ""
    """For such floats, a scale and the `weighted_sums` at it. Those bound how far later values are from these."""
    habits: str = ""
    """For the main picture of a file, the ways in which that was read."""
    put: str = ""
    """For a mask, boxes or points, how they lay against the picture."""


PinnedCase = dict[str, PinnedOutput]
"""By the name of the output. A call that failed has one without a name or a digest."""


@dataclass(frozen=True)
class PinnedPhotos:
    CHECKED: ClassVar[tuple[str, ...]] = ("recipe", "cases", "images", "picture_only")

    recipe: Recipe
    cases: dict[str, PinnedCase]
    images: dict[str, PinnedCase]
    """By their path from the folder of the pins."""
    picture_only: bool = False
    """An earlier release recorded it, which left out all other outputs."""

    def entry(self) -> dict[str, Any]:
        recipe = {name: _chain_entry(chain) for name, chain in self.recipe.items()}
        cases, images = (
            {label: {name: _line(output) for name, output in case.items()} for label, case in each.items()}
            for each in (self.cases, self.images)
        )
        stages = next(iter(self.recipe.values())).stages_in_words()
        return {"stages": stages, "recipe": recipe, "cases": cases, "images": images, "picture_only": self.picture_only}

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> Self:
        cases, images = (
            {label: {name: _output(line) for name, line in case.items()} for label, case in entry[key].items()}
            for key in ("cases", "images")
        )
        return cls({name: _chain(each) for name, each in entry["recipe"].items()}, cases, images, entry["picture_only"])


def has_pixels(case: PinnedCase) -> bool:
    return any(output.digest for output in case.values())


def digest_of(array: Image | bytes) -> str:
    content = array if isinstance(array, bytes) else f"{array.dtype.name}{array.shape}".encode() + array.tobytes()
    return sha256(content).hexdigest()[:16]


def sampled(output: Image) -> Floats:
    """Values from all over it."""
    places = (np.arange(1, SAMPLES + 1) * 0.6180339887 % 1 * output.size).astype(np.int64)
    return output.ravel()[places].astype(np.float64) if output.size else np.zeros(SAMPLES)


def weighted_sums(output: Image, scale: float) -> Floats:
    """Each value counts in units of the scale, or of itself if it is larger, so that a large one hides no small one.

    The weights lie evenly between -1 and 1, and come from a generator that NumPy never changes.
    """
    values = np.nan_to_num(np.arcsinh(output.ravel().astype(np.float64) / scale), nan=900, posinf=800, neginf=-800)
    generator = np.random.RandomState(0)
    return np.array([values @ generator.uniform(-1, 1, values.size) for _ in range(_SUMS)])


def _line(output: PinnedOutput) -> str:
    values = output._asdict() | {"clipping": "/".join(each or "" for each in output.clipping).rstrip("/")}
    return " ".join(f"{name}={value}" for name, value in values.items() if value)


def _output(line: str) -> PinnedOutput:
    values: dict[str, Any] = dict(pair.split("=") for pair in line.split())
    clipping = msgspec.convert([each or None for each in values.get("clipping", "").split("/")], Clipping)
    values |= {"clipping": clipping, "is_tied": "is_tied" in values}
    return PinnedOutput(**values)


def _chain_entry(chain: Chain) -> dict[str, Any]:
    """Every field is written, so that no default of a later release can change what a pin means."""

    def plain(value: object) -> object:
        return convention_text(value) if isinstance(value, Convention) else msgspec.to_builtins(value)

    steps = [{"step": s.name} | {k: plain(v) for k, v in msgspec.structs.asdict(s).items()} for s in chain.steps]
    entry = {"steps": steps, "unconfirmed": list(chain.unconfirmed), "obstacle": chain.obstacle}
    return entry | ({"thumbnail": _chain_entry(chain.thumbnail)} if chain.thumbnail else {})


def _chain(entry: Mapping[str, Any]) -> Chain:
    thumbnail = _chain(entry["thumbnail"]) if "thumbnail" in entry else None
    return Chain(tuple(map(_step, entry["steps"])), tuple(entry["unconfirmed"]), entry["obstacle"], thumbnail)


def _step(entry: Mapping[str, Any]) -> Step:
    kind = _KINDS[entry["step"]]
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    fields = {name: value for name, value in entry.items() if name != "step"}
    return kind(
        **{k: convention_from(v) if types[k] is Convention else msgspec.convert(v, types[k]) for k, v in fields.items()}
    )
