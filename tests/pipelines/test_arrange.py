"""Flips and quarter turns are found, compared, pinned and ported like any other step."""

import itertools
from functools import partial

import numpy as np
import pytest
from preprocessing import letterbox, opencv, pillow
from test_pipeline_pins import Project
from test_pipelines import stages

import resizecheck
from resizecheck.pipelines.steps.arrange import Arrange
from resizecheck.pipelines.steps.step import placed, point_map

pytestmark = pytest.mark.needs("pillow", "opencv")

CASES = "120x161,97x64"
WAYS = {
    "mirrored left to right": np.fliplr,
    "turned a quarter anticlockwise": np.rot90,
    "turned a quarter clockwise": partial(np.rot90, k=-1),
    "flipped upside down": np.flipud,
    "turned by half a turn": partial(np.rot90, k=2),
    "rows and columns exchanged": partial(np.swapaxes, axis1=0, axis2=1),
}


def cropped(image):
    """Its odd margins, rounded to even, tell a flip before it from one after it."""
    size = [80 * length // min(image.shape[:2]) for length in image.shape[:2]]
    top, left = round((size[0] - 64) / 2), round((size[1] - 72) / 2)
    return pillow(np.ascontiguousarray(image), size)[top : top + 64, left : left + 72]


def arranged(way, first, inner=cropped):
    return lambda image: inner(np.ascontiguousarray(way(image))) if first else way(inner(image)).copy()


@pytest.mark.parametrize("fields", list(itertools.product((False, True), repeat=3))[1:])
def test_its_map_its_code_and_its_undoing_agree_with_what_it_does(fields):
    step, image = Arrange(*fields), np.arange(15).reshape(3, 5, 1)
    (place,) = placed([step], (3, 5))
    result = step.applied(image.transpose(2, 0, 1), place)
    exec(step.code((), ())[0], names := {"np": np, "image": image})
    assert np.array_equal(names["image"][:, :, 0], result[0])
    assert np.array_equal(step.undone(result, place)[0], image[:, :, 0])
    for pixel in np.ndindex(place.after.shape):
        source = {
            axis: origin + stride * index
            for (axis, origin, stride), index in zip(point_map([place]), pixel, strict=True)
        }
        assert result[0][pixel] == image[int(source[0]), int(source[1]), 0]


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("words", "first"),
    list(zip(WAYS, itertools.cycle((True, False)))) + list(zip(WAYS, itertools.cycle((False, True)))),
)
def test_it_is_the_one_difference_and_the_fix_removes_it(words, first):
    results = resizecheck.compare(arranged(WAYS[words], first), cropped, cases=CASES)
    assert results.recipes[0].stages["arrange"] == f"{words} {'before' if first else 'after'} the resize"
    ((stage, finding),) = stages(results).items()
    assert (stage, finding.verdict, finding.remedy.verdict, results.exit_status) == (
        "arrange",
        "convention",
        "exact",
        0,
    )


def test_a_turn_before_the_resize_and_one_after_it_differ_only_by_rounding():
    before, after = (
        arranged(np.rot90, True, partial(opencv, size=(48, 64))),
        arranged(np.rot90, False, partial(opencv, size=(64, 48))),
    )
    assert resizecheck.compare(before, after, cases=CASES).results[0].verdict == "rounding"


@pytest.mark.slow
def test_a_pad_does_not_hide_it():
    found = resizecheck.identify(arranged(np.rot90, True, partial(letterbox, target=96)), cases=CASES).identification
    assert (found.fits, "arrange" in found.parts) == (True, True)


@pytest.mark.slow
def test_a_flip_of_only_some_images_is_a_bug():
    def upright_ones_flipped(image):
        return cropped(image[:, ::-1] if len(image) > image.shape[1] else image)

    assert resizecheck.compare(upright_ones_flipped, cropped, cases=CASES).results[0].verdict == "bug"


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [("", "[:, :, ::-1]"), ("[:, ::-1]", "")])
def test_a_pin_names_it(old, new, tmp_path):
    results = Project(tmp_path).drift(f"squashed(image){old}", f"squashed(image){new}", cases=CASES)
    assert (results.exit_status, list(stages(results))) == (1, ["arrange"])


@pytest.mark.slow_after(1)
@pytest.mark.programs("cc", "node")
@pytest.mark.parametrize("language", ["c", "numpy", "javascript", "onnx"])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("inner", [cropped, partial(opencv, size=(48, 64))])
def test_a_port_of_it_is_equal(language, first, inner, tmp_path):
    port = resizecheck.port(arranged(np.rot90, first, inner), to=language, out=tmp_path, cases="120x161").port
    assert port.equal == port.cases > 0
