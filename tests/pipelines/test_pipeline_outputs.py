"""Everything that a pipeline returns is compared and pinned, under its name."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import preprocessing
import pytest
from preprocessing import hann, opencv, pillow, with_mask
from test_pipeline_pins import Project

import resizecheck
from resizecheck.adapters.returned import outputs_of
from resizecheck.pipelines.outputs import by_value, main_output

pytestmark = pytest.mark.needs("pillow", "opencv")

CASES = "120x160,97x64"
MASK = "np.tri(40, dtype='f4') * np.finfo('f4').min"
BRIGHT = "pillow(image, (32, 32)) / np.float32(255), np.full((32, 32), 1e5, 'f4')"


def found(results):
    return {(each.output, each.stage, each.verdict) for _, each in results.findings()}


def compared(first, second, allow="exact"):
    return resizecheck.compare(first, second, cases=CASES, allow=allow)


def letterbox(image, shift=0):
    ratio = min(64 / length for length in image.shape[:2])
    pad = [(64 - round(length * ratio)) / 2 + shift for length in image.shape[1::-1]]
    return preprocessing.letterbox(image, target=64), ratio, tuple(pad)


def warp(image, dtype=np.float32):
    import cv2

    turn = cv2.getRotationMatrix2D((40, 30), 17, 0.8)
    return (cv2.warpAffine(image, turn, (64, 64)) / 255).astype(dtype)


def one_step_up(values):
    return np.nextafter(values, values.dtype.type(2))


@dataclass(slots=True)
class Meta:
    scale: float
    name: str


@pytest.mark.parametrize(
    ("result", "shapes"),
    [
        (np.zeros((2, 3)), {"": (2, 3)}),
        ([np.zeros((2, 3))], {"": (1, 2, 3)}),
        ([[1, 2], [3, 4]], {"": (2, 2)}),
        ([np.zeros(2), np.zeros(2)], {"0": (2,), "1": (2,)}),
        ((np.zeros(2), 0.5, (1, 2)), {"0": (2,), "1": (), "2": (2,)}),
        ({"a": [np.zeros(2), np.zeros(3)], "b": {"c": None}}, {"a.0": (2,), "a.1": (3,), "b.c": ()}),
        ({"a": {"b": 1}, "a.b": [2], "c": {}}, {"a.b": (), "a.b'": (1,), "c": ()}),
        ({"names": np.array(["cat", "dog"]), "file": Path("a.png")}, {"names.0": (), "names.1": (), "file": ()}),
        ({"boxes": [], "meta": Meta(0.5, "x")}, {"boxes": (0,), "meta.scale": (), "meta.name": ()}),
    ],
)
def test_what_is_returned_gets_names(result, shapes):
    assert {name: each.shape for name, each in outputs_of(result, None).items()} == shapes


def test_the_path_of_the_input_is_no_part_of_an_output():
    one, other = (outputs_of({"file": path}, path)["file"] for path in ("/a/image.png", "/b/image.png"))
    assert one == other != outputs_of({"file": "/c/labels.txt"}, "/a/image.png")["file"]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([1.5, np.nan], [1.5, np.nan], []),
        ([1.5, np.nan], [1.5, 0.0], ["bug"]),
        ([1.5, np.inf], [1.5, -np.inf], ["bug"]),
        (0.1 + 0.2, 0.3, ["rounding"]),
        ([1e7, 0.5], [1e7, 0.501], ["bug"]),
        (1.7e9, 1.7e9 + 1, ["bug"]),
        ([2**60], [2**60 + 1], ["bug"]),
        ([3, 4], [3, 5], ["bug"]),
        ([3, 4], [[3, 4]], ["convention"]),
        ([3, 4], [3.0, 4.0], ["convention"]),
        ([3, 4], [3, 4, 5], ["bug"]),
        ("'cat'", "'dog'", ["bug"]),
    ],
)
def test_plain_values_are_equal_or_get_their_verdict(ours, theirs, expected):
    assert [each.verdict for each in by_value(np.array(ours), np.array(theirs))] == expected


def test_another_mask_beside_equal_pixels_fails():
    results = compared(with_mask, partial(with_mask, outside=1), "convention")
    assert (results.exit_status, found(results)) == (1, {("pixel_mask", None, "bug")})
    assert (results.recipes[0].output, list(results.recipes[0].other_outputs)) == ("pixel_values", ["pixel_mask"])


def test_a_letterbox_with_its_ratio_and_pad_is_taken_and_each_item_counts(cli, tmp_path):
    (tmp_path / "boxes.py").write_text(
        "import numpy as np\ndef one(image, pad=0): return image[:32, :32].copy(), 0.5, (pad, 8)\n"
        "def other(image): return one(image, 2)"
    )
    ran = cli("compare", "pipeline:boxes.py:one", "pipeline:boxes.py:other", f"--case={CASES}")
    assert (ran.returncode, "differ in the values of the output 2" in ran.stdout) == (1, True)
    assert "by up to 2, 1 on average" in ran.stdout
    assert "(0, 8) against (2, 8)" in ran.stdout
    ran = cli("identify", "pipeline:boxes.py:one,output=3")
    assert (ran.returncode, "it has no output 3, only 0, 1, 2" in ran.stderr) == (2, True)


def test_an_output_that_cannot_be_compared_is_refused_unless_another_is_chosen():
    def with_a_function(image):
        return pillow(image, (32, 32)), lambda boxes: boxes * len(image)

    results = compared(with_a_function, with_a_function)
    assert (results.exit_status, "its output 1 is an object" in results.unavailable[0].reason) == (2, True)
    assert compared(*[resizecheck.pipeline(with_a_function, output=0)] * 2).exit_status == 0


def test_a_larger_mask_is_not_taken_for_the_picture():
    outputs = {"0": np.ones((64, 64), np.uint8), "1": np.ones((3, 24, 32), np.float32), "2": np.ones((9, 3))}
    assert main_output(outputs, (389, 521)) == "1"


def test_a_small_picture_that_no_kernel_explains_is_said_to_be_so():
    results = resizecheck.identify(
        lambda image: np.sort(pillow(image, (24, 64)).reshape(24, 32, 2, 3), 2)[:, :, 0], cases=CASES
    )
    assert (results.exit_status, results.recipes[0].unconfirmed) == (1, ["resize"])


def test_a_channel_of_large_values_hides_no_change_in_the_others():
    def with_depth(gain):
        return lambda image: np.dstack([warp(image) * np.float32(gain), np.full((64, 64), 1e5, np.float32)])

    assert compared(with_depth(1), with_depth(0.99), "rounding").exit_status == 1


def test_a_key_that_only_some_images_get_is_named():
    def tagging(image):
        return {"image": pillow(image, (32, 32))} | ({"tall": 1} if len(image) > image.shape[1] else {})

    with pytest.raises(AssertionError, match="in the output tall"):
        resizecheck.assert_same_resize(tagging, lambda image: {"image": pillow(image, (32, 32))}, cases=CASES)


def test_one_output_can_be_chosen():
    def chosen(output):
        return [resizecheck.pipeline(each, output=output) for each in (letterbox, partial(letterbox, shift=1))]

    assert compared(*chosen(0)).exit_status == 0
    assert found(compared(*chosen(2))) == {("2", None, "bug")}


def test_a_lone_array_pairs_with_the_picture_and_the_other_keys_are_a_layout():
    results = compared(lambda image: with_mask(image)["pixel_values"][::-1], with_mask)
    assert ("pixel_mask", "layout", "convention") in found(results)
    assert ("pixel_values", "channels", "convention") in found(results)


@pytest.mark.parametrize(("key", "expected"), [("image", set()), ("input", {("pixel_values", "layout", "convention")})])
def test_only_the_usual_names_of_a_picture_are_interchangeable(key, expected):
    def under(key):
        return lambda image: {key: pillow(image, (32, 32))}

    assert found(compared(under("pixel_values"), under(key))) == expected


def test_each_picture_has_its_own_steps():
    def two(resize):
        return lambda image: {"image": pillow(image, (64, 64)), "thumbnail": resize(image, (24, 32))}

    results = compared(two(pillow), two(opencv), "convention")
    assert (results.exit_status, ("thumbnail", "resize", "convention") in found(results)) == (0, True)
    assert {output for output, _, _ in found(results)} == {"thumbnail"}
    assert "fixed 24x32; bilinear, not antialiased" in results.recipes[1].other_outputs["thumbnail"]


def test_a_random_number_beside_the_picture_is_named():
    def with_noise(image):
        return pillow(image, (32, 32)), np.random.default_rng().random()

    (finding, _) = compared(with_noise, partial(with_noise)).results[0].findings
    assert (finding.output, finding.cause_code) == ("1", "random")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_last_bit_of_a_warp_is_rounding_and_one_level_is_not(dtype):
    def spoiled(image):
        out = warp(image, dtype)
        out[40, 40] += 1 / 255
        return out

    assert compared(partial(warp, dtype=dtype), lambda i: one_step_up(warp(i, dtype))).results[0].verdict == "rounding"
    assert compared(partial(warp, dtype=dtype), spoiled).results[0].verdict == "bug"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("stored", [lambda values: values, lambda values: values.round().clip(0, 255).astype(np.uint8)])
def test_a_kernel_without_a_name_is_measured_as_for_a_function(stored):
    results = resizecheck.identify(lambda image: stored(hann(image, (96, 112))), cases="480x640,50x70")
    assert (results.exit_status, "measured (radius 2" in results.identification.summary) == (0, True)


@pytest.mark.slow
def test_a_measured_kernel_differs_from_a_named_one_in_the_resize_and_hides_no_fault():
    def with_hann(image):
        return hann(image, (96, 112))

    def with_a_repeated_row(image):
        return with_hann(image)[[*range(40), *range(39, 95)]]

    results = compared(with_hann, lambda image: pillow(image, (96, 112), "BICUBIC").astype(np.float32))
    assert {(stage, verdict) for _, stage, verdict in found(results)} == {("resize", "convention")}
    assert resizecheck.identify(with_a_repeated_row, cases=CASES).exit_status == 1


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("with_mask(image)", "with_mask(image, 1)", ("pixel_mask", None, "bug")),
        (f"squashed(image), {MASK}", f"squashed(image), {MASK} - np.eye(40, k=39, dtype='f4')", ("1", None, "bug")),
        (f"np.dstack([{BRIGHT}])", f"np.dstack([{BRIGHT}]) * np.float32([0.99, 1, 1, 1])", (None, None, "bug")),
        ("squashed(image), 0.3", "squashed(image), 0.1 + 0.2", ("1", None, "rounding")),
        ("squashed(image), 0.3", "squashed(image), 0.31", ("1", None, "bug")),
        ("squashed(image), 'cat'", "squashed(image), 'dog'", ("1", None, "bug")),
        ("squashed(image), [3, 4]", "squashed(image), np.int32([3, 4])", ("1", "layout", "convention")),
        (
            "with_mask(image)",
            "{'pixel_values': with_mask(image)['pixel_values']}",
            ("pixel_mask", "layout", "convention"),
        ),
        ("{'image': squashed(image)}", "{'image': squashed(image), 'more': 1}", ("more", "layout", "convention")),
        ("{'image': squashed(image)}", "{'pixel_values': squashed(image)}", ("pixel_values", "layout", "convention")),
        ("scrambled(image)", "np.nextafter(scrambled(image), np.float32(2))", (None, None, "rounding")),
        ("scrambled(image)", "scrambled(image) + np.eye(196, 768, 767, 'f4') / 255", (None, None, "bug")),
    ],
)
@pytest.mark.slow_after(5)
def test_a_pin_holds_every_output(old, new, expected, tmp_path):
    results = Project(tmp_path).drift(old, new, cases=CASES)
    assert (found(results), results.exit_status) == ({expected}, int(expected[2] != "rounding"))


@pytest.mark.slow
def test_a_port_says_which_outputs_it_leaves_out(tmp_path):
    port = resizecheck.port(resizecheck.pipeline(letterbox), to="numpy", out=tmp_path, cases=CASES).port
    assert (port.equal == port.cases > 0, port.caveats[0]) == (True, "It gives only the output 0, and not 1 or 2.")
