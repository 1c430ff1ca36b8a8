"""Pipelines that read files. Each finding is also checked by subtraction, on a file that Pillow wrote."""

from functools import partial

import numpy as np
import pytest

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("pillow", "opencv")
Image, cv2 = map(pytest.importorskip, ("PIL.Image", "cv2"))
import readers  # noqa: E402
from PIL import ImageOps  # noqa: E402

ON_PICTURE, ON_PATH, ON_RGBA = (partial(resizecheck.pipeline, input=each) for each in ("pil", "path", "rgba"))


def compared(first, second, **options):
    """The results, and the findings beyond rounding by their cause."""
    results = resizecheck.compare(first, second, allow="rounding", **options)
    return results, {each.cause_code: each for _, each in results.findings() if each.verdict != "rounding"}


def saved(path, mode="RGB", orientation=None, **settings):
    picture, exif = Image.fromarray(make_photo(120, 160)).convert(mode), Image.Exif()
    exif.update({0x0112: orientation} if orientation else {})
    if "A" in mode:
        picture.putalpha(Image.linear_gradient("L").resize(picture.size))
    picture.save(path, exif=exif, **settings)
    return str(path)


def gap(one, other):
    return np.abs(np.asarray(one, int) - np.asarray(other)).max()


def fixed(finding, **given):
    exec(finding.remedy.code, given)
    return readers.resized(np.asarray(given["image"]))


def test_transparency_on_white_against_dropped_is_alpha(tmp_path):
    """Qwen3-VL 661."""
    results, found = compared(ON_PICTURE(readers.laid_on), ON_PICTURE(readers.converted))
    ((code, finding),) = found.items()
    assert (code, finding.stage, finding.cases, results.exit_status) == ("transparency", "alpha", 5, 1)
    assert finding.cause == "alpha: the first lays transparency on white and the second drops transparency"
    assert 250 < finding.largest_error <= 255
    picture = Image.open(saved(tmp_path / "a.png", "RGBA"))
    assert gap(readers.laid_on(picture), readers.converted(picture)) > 200
    assert gap(readers.laid_on(picture), fixed(finding, image=picture)) == 0


def test_pillow_and_opencv_differ_in_orientation_and_in_16_bit_grey(tmp_path):
    results, found = compared(ON_PATH(readers.by_opencv), ON_PATH(readers.by_pillow))
    assert {code: (each.stage, each.cases) for code, each in found.items()} == {
        "exif_rotation": ("decode", 9),
        "bit_depth": ("decode", 1),
    }
    assert "the first turns photos upright and the second does not" in found["exif_rotation"].cause
    assert (
        results.recipes[1].stages["decode"] == "does not turn photos upright; clips 16-bit values at 255 (16-bit grey)"
    )
    Image.fromarray(make_photo(120, 160)[:, :, 0] * np.uint16(256)).save(deep := str(tmp_path / "deep.png"))
    for code, path in {"exif_rotation": saved(tmp_path / "a.jpg", orientation=6), "bit_depth": deep}.items():
        assert gap(readers.by_opencv(path), readers.by_pillow(path)) > 100
        assert gap(readers.by_opencv(path), fixed(found[code], path=path)) == 0


@pytest.mark.needs("tensorflow")
def test_tensorflow_decodes_with_the_fast_transform(tmp_path):
    """tensorflow 24893."""
    _, found = compared(ON_PATH(readers.by_pillow), ON_PATH(readers.by_tensorflow))
    finding, path = found["jpeg_transform"], saved(tmp_path / "a.jpg")
    assert (finding.stage, finding.verdict, set(found)) == ("decode", "convention", {"jpeg_transform", "bit_depth"})
    assert finding.cause.endswith("the second uses the fast JPEG transform")
    assert 'dct_method="INTEGER_ACCURATE"' in finding.remedy.change
    assert gap(readers.by_pillow(path), readers.by_tensorflow(path)) > 0
    assert gap(readers.by_pillow(path), fixed(finding, path=path)) == 0


@pytest.mark.slow
@pytest.mark.needs("tensorflow")
def test_the_first_is_changed_where_the_second_has_no_such_way_also_on_a_file_of_the_users(tmp_path):
    rough = ON_PATH(partial(readers.by_tensorflow, fancy_upscaling=False))
    results = resizecheck.explain(path := saved(tmp_path / "a.jpg"), rough, ON_PATH(readers.by_pillow))
    found = {each.cause_code: each for _, each in results.findings()}
    assert {code: each.remedy.replaces for code, each in found.items()} == dict.fromkeys(
        ["jpeg_transform", "jpeg_chroma"], results.results[0].subject
    )
    assert gap(readers.by_pillow(path), fixed(found["jpeg_chroma"], path=path)) == 0


@pytest.mark.slow
@pytest.mark.needs("torchvision")
def test_torchvision_is_told_to_turn_photos_and_to_scale_16_bits(tmp_path):
    _, found = compared(ON_PATH(readers.by_opencv), ON_PATH(readers.by_torchvision))
    assert set(found) == {"exif_rotation", "refused_file"}
    assert found["refused_file"].cause.endswith("16-bit grey and 16-bit RGB")
    exec(found["exif_rotation"].remedy.code, names := {"path": (path := saved(tmp_path / "a.jpg", orientation=8))})
    assert gap(readers.by_opencv(path), readers.by_torchvision(path)) > 100
    assert gap(readers.by_opencv(path), readers.resized(names["image"].permute(1, 2, 0).numpy())) == 0


@pytest.mark.parametrize(
    ("reader", "case", "code", "words"),
    [
        (readers.laid_on_green, "256x352/grey_alpha.png", "transparency", "lays transparency on (10, 200, 90)"),
        (readers.converted_last, "256x352/rgba.png", "transparency", "premultiplies by alpha"),
        (readers.converted_last, "256x352/grey16.png", "decoder", "decodes the file to other pixels"),
        (readers.upright_but_for_mirrors, "256x352/orientation_3.jpg", "exif_rotation", "turns photos upright"),
        (readers.in_srgb, "256x352/wide_gamut.jpg", "colour_profile", "converts colour profiles to sRGB"),
        (readers.drafted, "1280x1760/large.jpg", "jpeg_reduction", "at 1/2 of its size"),
        (readers.resized, "256x352/cmyk.jpg", "cmyk", "returns an array of 64x96x4"),
        (readers.only_rgb, "256x352/grey.jpg", "refused_file", "it refuses what the other takes"),
    ],
)
def test_each_way_to_read_a_file_is_named(reader, case, code, words):
    results, found = compared(ON_PICTURE(readers.converted), ON_PICTURE(reader), cases=case)
    assert (list(found), found[code].case, results.exit_status) == ([code], case, 1)
    assert words in found[code].cause


def test_what_both_refuse_is_said_and_is_no_difference():
    results, found = compared(ON_PICTURE(readers.only_rgb), ON_PICTURE(readers.only_rgb))
    assert (found, results.exit_status) == ({}, 0)
    assert (
        "refuses a palette, grey PNG, grey JPEG, black and white, 16-bit grey and CMYK"
        in results.recipes[0].stages["decode"]
    )


def test_another_resize_is_not_put_down_to_reading():
    def bicubic(picture):
        return np.asarray(picture.convert("RGB").resize((96, 64), Image.BICUBIC))

    results, _ = compared(ON_PICTURE(readers.converted), ON_PICTURE(bicubic), cases="256x352/orientation_6.jpg")
    assert [each.stage for _, each in results.findings()] == ["resize"]


def test_the_users_own_file_reaches_a_pil_side_as_it_is(tmp_path):
    files = [saved(tmp_path / "a.png", "RGBA"), saved(tmp_path / "b.webp", orientation=6, lossless=True)]
    results = resizecheck.explain(files, ON_PICTURE(readers.laid_on), ON_PICTURE(readers.upright))
    assert [(each.cause_code, each.conversions) for each in results.explanations] == [
        ("transparency", []),
        ("exif_rotation", []),
    ]


def test_a_path_against_an_array_passes_and_says_once_what_was_not_compared(tmp_path):
    turned = saved(tmp_path / "a.jpg", orientation=6)
    results, found = compared(ON_PATH(readers.by_pillow), readers.resized, cases="120x160", images=turned)
    (warning,) = results.warnings
    assert (found, results.exit_status) == ({}, 0)
    assert "were not compared" in warning
    assert "does not turn photos upright" in warning


@pytest.mark.slow
def test_the_fix_for_opencv_both_turns_and_lays_on_white(tmp_path):
    def both(path):
        return readers.laid_on(ImageOps.exif_transpose(Image.open(path)))

    finding = compared(ON_PATH(both), ON_PATH(readers.by_opencv))[1]["transparency"]
    path = saved(tmp_path / "a.png", "RGBA", orientation=7)
    assert ("cv2.imread" in finding.remedy.code, gap(both(path), fixed(finding, path=path)) <= 1) == (True, True)


def test_rgba_arrays_are_premultiplied_by_pillow_alone():
    cases = "256x352/rgba.png,120x160"
    _, found = compared(ON_RGBA(readers.rgba_by_planes), ON_RGBA(readers.rgba_by_pillow), cases=cases)
    assert [(each.stage, each.cases) for each in found.values()] == [("alpha", 1)]
    assert "the second premultiplies by alpha" in found["transparency"].cause
    assert not compared(ON_RGBA(readers.rgba_dropped), ON_PICTURE(readers.converted), cases=cases)[1]


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_an_alpha_channel_that_is_returned_counts_in_any_units(scale):
    def sound(rgba):
        return readers.rgba_by_planes(rgba) * scale

    def faint_alpha_cut(rgba):
        rgba[:, :, 3] *= rgba[:, :, 3] > 31
        return sound(rgba)

    _, found = compared(ON_RGBA(sound), ON_RGBA(faint_alpha_cut), cases="256x352/rgba.png")
    assert [(code, each.stage, each.output) for code, each in found.items()] == [("alpha_channel", "alpha", "alpha")]
    assert 10 < found["alpha_channel"].largest_error < 32


def test_ignoring_the_resize_does_not_hide_a_lost_alpha_channel():
    def opaque(rgba):
        return np.dstack([cv2.resize(rgba[:, :, :3], (96, 64)), np.full((64, 96), 255, np.uint8)])

    for second, status in ((opaque, 1), (lambda rgba: cv2.resize(rgba, (96, 64)), 0)):
        sides = ON_RGBA(readers.rgba_by_planes), ON_RGBA(second)
        assert resizecheck.compare(*sides, ignore="resize", cases="256x352/rgba.png").exit_status == status


SERVING = """
import cv2
def run(path):
    return cv2.resize(cv2.imread(path, {flags})[:, :, ::-1], (64, 48)) {ending}
"""


def test_a_pin_fails_with_the_cause_when_reading_changes(tmp_path):
    file, pins = tmp_path / "serving.py", tmp_path / "pins.json"

    def verified(flags, ending):
        file.write_text(SERVING.format(flags=flags, ending=ending))
        results = resizecheck.verify(pins=pins, allow="rounding")
        return results.exit_status, [(f.stage, f.cause) for _, f in results.findings() if f.verdict != "rounding"]

    file.write_text(SERVING.format(flags="cv2.IMREAD_COLOR", ending="/ 255"))
    assert resizecheck.pin(f"pipeline:{file}:run,input=path", pins=pins).warnings == []
    assert verified("cv2.IMREAD_COLOR", "* (1 / 255)") == (0, [])
    cause = "EXIF orientation: it now does not turn photos upright and its pin turns photos upright"
    assert verified("cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION", "/ 255") == (1, [("decode", cause)])
