"""The inputs of pipelines, as options name them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from resizecheck.base.errors import UsageError
from resizecheck.cases.image_folders import find_images
from resizecheck.cases.photos import SCENES, default_shapes
from resizecheck.cases.sources import Special, is_case, label_of, parse_cases, shapes_among
from resizecheck.pins.photos import PinnedPhotos
from resizecheck.pins.pin import Pin
from resizecheck.pipelines.steps.step import Shape
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.resizers.resizer import Resizer, file_from
from resizecheck.session.options import CASE_OPTIONS, Options, RunOptions, RunSettings, items_of, split_options

_AS_GIVEN_ANYWAY = {"dtypes": "uint8", "channels": "3"}


@dataclass(frozen=True)
class Inputs:
    own_shapes: tuple[Shape, ...] = ()
    has_defaults: bool = True
    files: tuple[Path, ...] = ()
    unused: tuple[str, ...] = ()
    """A sentence for each kind of picture in the given folders that is not among the files."""
    own_specials: tuple[Special, ...] = ()

    @property
    def specials(self) -> tuple[Special, ...]:
        return tuple(dict.fromkeys([*(SCENES if self.has_defaults else ()), *self.own_specials]))

    @property
    def shapes(self) -> list[Shape]:
        return list(dict.fromkeys([*self.own_shapes, *(default_shapes() if self.has_defaults else ())]))


def split_pipeline_options(options: RunOptions, pipelines: Sequence[Resizer] = ()) -> tuple[Inputs, RunSettings]:
    """`quick` keeps the default sizes beside the user's own, as it does for resizers.

    A pipeline that takes only some inputs has those in place of the default ones.
    """
    given: dict[str, Any] = dict(options)
    for name in (*CASE_OPTIONS, "gradients"):
        value = given.get(name)
        if value and name not in ("cases", "quick", "images") and items_of(value) != [_AS_GIVEN_ANYWAY.get(name)]:
            advice = "A pipeline is given uint8 RGB images; choose their sizes with --case, as in 480x640."
            raise UsageError(f"the option {name} is for resizers. {advice}")
    shapes, specials = parse_cases(items_of(given.get("cases")))
    inputs = Inputs(tuple(shapes), bool(given.get("quick")) or not (shapes or specials), own_specials=tuple(specials))
    limited = [own for each in pipelines if isinstance(each, Pipeline) and (own := each.own_inputs())]
    for own in limited:
        if strange := next((each for each in (*shapes, *specials) if each not in own), None):
            taken = ", ".join(map(label_of, own[:4])) + (" and others" if own[4:] else "")
            raise UsageError(f"a side takes only {taken}, and not {label_of(strange)}. Leave out that --case.")
    if inputs.has_defaults and limited:
        shared = [each for each in limited[0] if each in limited[-1]] or limited[0]
        specials += [each for each in shared if isinstance(each, Special)]
        inputs = Inputs((*shapes, *shapes_among(shared)), has_defaults=False, own_specials=tuple(specials))
    if given.get("images"):
        files, unused = find_images(given["images"])
        inputs = replace(inputs, files=tuple(files), unused=tuple(unused))
    return inputs, split_options(cast(RunOptions, {k: v for k, v in given.items() if k not in CASE_OPTIONS}))[1]


def own_options(options: RunOptions) -> Options:
    kept: dict[str, Any] = {k: v for k, v in options.items() if k not in CASE_OPTIONS or k in ("quick", "images")}
    shapes = list(filter(is_case, items_of(options.get("cases"))))
    return cast(Options, kept | ({"cases": shapes} if shapes else {}))


def with_quick_cases(subjects: Sequence[Resizer], options: Options) -> Options:
    """The default cases are quick enough."""
    return options


def lacks_inputs(pin: Pin[PinnedPhotos], options: Options, folder: Path, *, with_defaults: bool) -> bool:
    """The default sizes are not asked of a pin, since they grow from release to release."""
    asked = split_pipeline_options(options)[0]
    has_sizes = set(map(label_of, (*asked.own_shapes, *asked.own_specials))) <= pin.held.cases.keys()
    return not (has_sizes and {file_from(folder, file) for file in asked.files} <= pin.held.images.keys())
