"""Curves, statistics, measured grids and sizes, random steps, and what is beyond all steps."""

from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from test_pipeline_pins import Project
from test_todays_reports import CASES, as_pipeline, compared, like

import resizecheck
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.mismatch import Change

pytestmark = pytest.mark.needs("pillow", "opencv")
slow = partial(pytest.param, marks=pytest.mark.slow)


def small(image):
    return like.with_opencv(image, (64, 72))


def identified(pipeline, cases=CASES):
    results = resizecheck.identify(as_pipeline(pipeline), cases=cases)
    assert (results.recipes[0].unconfirmed, results.exit_status) == ([], 0)
    return results.recipes[0]


def gamma_table(image):
    return np.uint8(np.round(255 * (np.arange(256) / 255) ** (1 / 2.2)))[image]


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (lambda image: gamma_table(small(image)), "a gamma of 0.4545 (128 becomes 186), rounded to levels, after the"),
        slow(lambda image: small(gamma_table(image)), "a gamma of 0.4545 (128 becomes 186), rounded to levels, before"),
        slow(
            lambda image: small(np.float32(like.to_linear(image / 255))), "sRGB to linear light (128 becomes 55), bef"
        ),
        slow(lambda image: (small(image) / 255) ** 2.2, "a gamma of 2.2 (128 becomes 56), after"),
        slow(lambda image: small(image).clip(16, 235), "clipped to the levels 16 to 235, after"),
    ],
)
def test_a_curve_is_found_on_its_side_of_the_resize(pipeline, words):
    assert identified(pipeline).stages["curve"].startswith(words)


@pytest.mark.parametrize("cast", [(2, 0, -2), slow((2, 0, 0)), (2, 2, 2)], ids=str)
def test_a_colour_cast_of_two_levels_is_named_and_is_no_rounding(tmp_path, cast):
    new = f"np.uint8((opencv(image, (48, 64)) + np.array({cast})).clip(0, 255))"
    project = Project(tmp_path)
    verified = project.drift("opencv(image, (48, 64))", new, cases="120x160,1x20")
    (tmp_path / "old.py").write_text(project.file.read_text().replace(new, "opencv(image, (48, 64))"))
    names = f"pipeline:{tmp_path}/old.py:run", f"pipeline:{project.file}:run"
    for results in verified, resizecheck.compare(*names, allow="rounding", cases="120x160,1x20"):
        found = {(each.stage, each.verdict) for _, each in results.findings()}
        assert (results.exit_status, found) == (1, {("normalize", "convention"), ("curve", "convention")})


@pytest.mark.parametrize(("side", "cast", "is_small"), [(8, 2, False), (8, 1, True), (2, 2, True)])
def test_channels_that_lean_opposite_ways_do_not_cancel(side, cast, is_small):
    before = np.zeros((3, side, side))
    assert Change(before, before + np.array([cast, 0, -cast])[:, None, None], (1,)).is_small() == is_small


@pytest.mark.slow
def test_autocontrast_is_not_taken_for_a_shift():
    def plain(image):
        return np.asarray(Image.fromarray(image).resize((64, 64), Image.BILINEAR))

    def contrasted(image):
        return np.asarray(ImageOps.autocontrast(Image.fromarray(plain(image))))

    results = resizecheck.compare(as_pipeline(plain), as_pipeline(contrasted), allow="rounding", cases="480x640")
    assert (results.exit_status, [each.stage for _, each in results.findings()]) == (1, [None])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("new", "status"),
    [
        ("(opencv(image, (48, 64), 'LINEAR_EXACT') / 255) ** (1 / 2.2)", 1),
        ("(opencv(np.float64(image), (48, 64)) / 255) ** (1 / 2.2)", 1),
        ("np.sqrt(opencv(image, (48, 64)) / 255) ** (1 / 1.1)", 0),
    ],
)
def test_a_pin_does_not_take_for_rounding_what_a_gamma_makes_large(tmp_path, new, status):
    changed = Project(tmp_path).drift("(opencv(image, (48, 64)) / 255) ** (1 / 2.2)", new, cases="120x160,200x90")
    assert changed.exit_status == status
    assert {each.stage for _, each in changed.findings()} <= {"curve", "resize", "normalize"}


def standardised(image, axis=None, less=0):
    values = np.float32(image)
    return (values - values.mean(axis)) / np.maximum(values.std(axis, ddof=less), 1e-3)


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (lambda image: standardised(small(image)), "the image minus its own mean, divided by its own deviation"),
        slow(lambda image: standardised(small(image), (0, 1)), "each channel minus its own mean, divided by"),
        slow(lambda image: small(standardised(image)), "its own deviation, as it is before the resize"),
        slow(lambda image: small(standardised(image, less=1)), "its own deviation (by n - 1), as it is before the"),
        slow(lambda image: small(image) / max(image.max(), 1), "its own greatest value, as it is before the resize"),
        slow(lambda image: small(image) / max(small(image).max(), 1), "the image divided by its own greatest value"),
        slow(lambda image: standardised(like.with_numpy(image, (64, 72))), "the image minus its own mean, divided by"),
    ],
)
def test_normalising_by_the_images_own_statistics_is_found(pipeline, words):
    assert words in identified(pipeline).stages["normalize"]


@pytest.mark.slow
def test_own_statistics_against_fixed_ones_are_a_difference_in_normalising():
    _, found = compared(lambda image: like.normalised(small(image)), lambda image: standardised(small(image)))
    assert {stage: each.verdict for stage, each in found.items()} == {"normalize": "convention"}


@pytest.mark.slow
def test_statistics_that_are_not_known_are_no_fault_of_the_resize():
    def softened(image):
        values = np.float32(small(image))
        return (values - values.mean()) / (values.std() + 1)

    results = resizecheck.identify(softened, cases=CASES)
    assert "normalize" in results.recipes[0].unconfirmed
    assert "bug" not in results.results[0].verdicts


def fitted(image, centering):
    return np.asarray(ImageOps.fit(Image.fromarray(image), (64, 64), Image.BILINEAR, centering=centering))


def boxed(image):
    height, width, _ = image.shape
    box = 0.1 * width, 0.05 * height, 0.85 * width, 0.95 * height
    return np.asarray(Image.fromarray(image).resize((96, 96), Image.BILINEAR, box))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (partial(fitted, centering=(0.3, 0.25)), "the largest box in the image, with (0.25, 0.3) of the margin before"),
        (boxed, "a box of (0.9, 0.75) of each edge, with (0.5, 0.4) of the margin before it"),
    ],
)
def test_a_box_between_pixels_is_a_measured_grid(pipeline, words):
    assert words in identified(pipeline).stages["resize"]


@pytest.mark.slow
@pytest.mark.needs("vips")
def test_a_grid_that_no_formula_gives_is_still_measured_apart_from_its_kernel():
    """libvips enlarges half a pixel off, and its resize is not known once it is sharpened."""

    def cover(image):
        import pyvips

        small = pyvips.Image.new_from_array(image).thumbnail_image(224, height=224, crop="centre").numpy()
        return np.asarray(Image.fromarray(small).filter(ImageFilter.SHARPEN))

    def square(image):
        return np.asarray(ImageOps.fit(Image.fromarray(image), (224, 224), Image.BICUBIC))

    results, found = compared(square, cover, "140x140")
    assert "shifted by 0.5 pixels down and 0.5 to the right" in found["resize"].cause
    assert "pixels lower and" in results.recipes[1].obstacle


@pytest.mark.slow
def test_rounding_that_own_statistics_make_large_is_named(tmp_path):
    Image.fromarray(make_photo(120, 161) // 32).save(tmp_path / "dark.png")
    first, second = (
        (lambda image: standardised(small(image))),
        (lambda image: standardised(like.with_numpy(image, (64, 72)))),
    )
    _, found = compared(first, second, "120x161", images=[tmp_path / "dark.png"])
    assert (found["normalize"].verdict, found["normalize"].cause_code) == ("convention", "magnified_rounding")


def oddly_sized(image, more=0.0, resize=like.with_pillow):
    return resize(image, (int(len(image) ** 0.6 + more) + 8, int(image.shape[1] ** 0.6) + 8))


@pytest.mark.parametrize("resize", [like.with_opencv, slow(like.with_numpy)])
def test_sizes_that_follow_no_rule_are_measured_and_the_later_steps_are_still_compared(resize):
    first = partial(oddly_sized, resize=like.with_opencv)
    results, found = compared(
        first, lambda image: oddly_sized(image, 0.5, resize)[:, :, ::-1], "120x161,100x100,131x70"
    )
    assert {stage: each.cases for stage, each in found.items()} == {"size": 3, "channels": 3}
    assert found["size"].example == "25x29 against 26x29"
    assert [(each.unconfirmed, each.measured) for each in results.recipes] == [([], ["size"])] * 2
    assert not any(each.remedy for each in found.values())


@pytest.mark.slow
def test_sizes_on_which_two_unknown_rules_part_are_searched_for():
    def rarely_apart(image):
        return oddly_sized(image, len(image) == int("576"))

    results, found = compared(oddly_sized, rarely_apart, None)
    assert (results.exit_status, list(found)) == (1, ["size"])
    assert found["size"].case.startswith("576x")
    assert "common sizes" in found["size"].example


@pytest.mark.needs("torchvision")
def test_a_training_transform_has_its_random_steps_named_and_its_resize_compared():
    from torchvision import transforms

    ending = [transforms.ToTensor()]
    training = transforms.Compose([transforms.RandomResizedCrop(64), transforms.RandomHorizontalFlip(), *ending])
    bicubic = transforms.Resize(72, transforms.InterpolationMode.BICUBIC)
    results, found = compared(training, transforms.Compose([bicubic, transforms.CenterCrop(64), *ending]))
    assert found["crop"].cause.endswith("it is random: a crop of random size and place")
    assert found["arrange"].cause.endswith("it is random: a random flip left to right")
    assert found["resize"].cause.startswith("kernel: linear against cubic")
    assert results.exit_status == 1


def beyond_all_steps(image, resize, before=lambda image: image, after=lambda image: image):
    return np.sort(after(resize(before(image), (64, 72))), axis=1)


def with_torch(image, size):
    import torch

    planes = torch.from_numpy(image.copy()).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(planes, size, mode="bilinear", antialias=True)[0].permute(1, 2, 0).numpy()


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ({}, "rounding"),
        ({"resize": like.with_opencv}, "convention"),
        ({"after": lambda image: image | 1}, "bug"),
        ({"before": lambda image: image | 1}, "bug"),
    ],
)
def test_pipelines_that_no_steps_describe_are_told_apart_by_exchanging_the_results_of_their_resizes(other, verdict):
    second = partial(beyond_all_steps, **{"resize": with_torch, **other})
    results = resizecheck.compare(partial(beyond_all_steps, resize=like.with_pillow), second, cases="500x333,480x640")
    assert all(each.unconfirmed for each in results.recipes)
    assert results.results[0].verdict == verdict


@pytest.mark.slow
def test_a_step_that_is_not_known_is_no_bug_but_values_that_no_kernel_gives_are():
    def sharpened(image):
        return np.asarray(Image.fromarray(small(image)).filter(ImageFilter.SHARPEN))

    unknown, wrong = (
        resizecheck.identify(each, cases=CASES)
        for each in (partial(beyond_all_steps, resize=like.with_pillow), sharpened)
    )
    assert [(each.results[0].verdict, each.exit_status) for each in (unknown, wrong)] == [
        ("unsupported", 1),
        ("bug", 1),
    ]
