"""The pages of `explain` and of two pipelines, in a real browser."""

import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
import vision_language as like
from browsing import CLIPBOARD, NASTY, PHONE, fits_the_screen, page_in
from PIL import Image, ImageOps
from playwright.sync_api import expect

import resizecheck
from resizecheck.cases.photos import make_photo
from resizecheck.reports.drawn_scene import drawn_scene

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.programs("chromium"), pytest.mark.xdist_group("html")]
PAIR = "pillow:bilinear", "opencv:linear"
MODEL = """<ir_version: 8, opset_import: ["": 13]> means (float[1, 3, 32, 32] image) => (float[1, 3] logits) {
    logits = ReduceMean<axes = [2, 3], keepdims = 0>(image)
}"""
CLASSIFIED = """\
import cv2
first = lambda image: cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA).transpose(2, 0, 1) / 255
second = lambda image: cv2.resize(image, (32, 32))[:, :, ::-1].transpose(2, 0, 1) / 255
"""


def pixels_of(locator):
    data = b64decode(locator.get_attribute("src").partition(",")[2])
    return np.asarray(Image.open(BytesIO(data)).convert("RGB")).astype(int)


def looks_like(shown, expected):
    """The page's pictures are JPEG, and may be smaller."""
    return np.abs(shown - cv2.resize(expected, shown.shape[1::-1], interpolation=cv2.INTER_AREA)).mean() < 6


def steps_of(page):
    return [[each.strip() for each in row.locator("> *").all_inner_texts()] for row in page.locator(".steps tr").all()]


def marked_stages(page):
    return [each.split()[0] for each in page.locator(".steps .differs th").all_inner_texts()]


def saved(folder, **images):
    folder.mkdir()
    for name, image in images.items():
        Image.fromarray(image).save(folder / f"{name}.png")
    return folder


def test_two_pipelines_with_tiles_have_their_names_their_steps_and_a_scene(visit, tmp_path):
    def side(**options):
        return lambda image: {"pixel_values": like.tiled(image, **options), "tile_size": 96}

    results = resizecheck.compare(side(), side(thumbnail_first=True), cases="200x300", out=tmp_path)
    page, names = visit(page_in(tmp_path), **PHONE), [each.name for each in results.recipes]
    assert page.locator("header .sides > *").all_inner_texts() == ["first", names[0], "second", names[1]]
    assert steps_of(page)[0][1:] == [f"first: {names[0]}", f"second: {names[1]}"]
    assert marked_stages(page) == ["arrange"]
    assert page.locator(".steps strong").all_inner_texts() == ["after", "before"]
    finding = page.locator(".finding").filter(has_text="arrange (convention)")
    assert "a drawn scene of 200x300" in finding.inner_text()
    first, second = map(pixels_of, finding.locator(".output img").all())
    scene = drawn_scene(200, 300)
    assert looks_like(first[:, :288], like.with_pillow(scene, (192, 288)))
    assert looks_like(second[:96, :96], like.with_pillow(scene, (96, 96)))  # the model takes it for the first tile
    left, right = (each.bounding_box() for each in finding.locator(".output img").all())
    assert (left["y"] == right["y"], fits_the_screen(page)) == (True, True)


def cropped(image):
    return cv2.resize(image, (96, 96))[16:80, 16:80]


def padded_in_bgr(image):
    return np.pad(cv2.resize(image, (96, 96)), [(8, 8), (8, 8), (0, 0)])[:, :, ::-1]


@pytest.fixture(scope="module")
def three_stages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelines")
    resizecheck.compare(cropped, padded_in_bgr, cases="200x300", out=folder)
    return folder


@pytest.fixture
def run_copied_fix(visit, run_script, tmp_path):
    """What the clipboard's code makes of a photo, where resizecheck cannot be imported."""

    def run(folder, photo):
        page = visit(page_in(folder), **CLIPBOARD)
        page.get_by_role("button", name="The whole fix").click()
        page.click("#fix .copy")
        expect(page.locator("#fix .copy")).to_have_text("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == (folder / "fixed.py").read_text()
        np.save(tmp_path / "photo.npy", photo)
        ran = run_script(f"exec({copied!r})\nnp.save('out.npy', preprocess(np.load('photo.npy')))")
        assert (ran.returncode, ran.stderr) == (0, "")
        return np.load(tmp_path / "out.npy")

    return run


def test_the_copied_fix_is_the_whole_file_and_gives_what_the_first_gives(three_stages, run_copied_fix):
    photo = make_photo(211, 457)
    np.testing.assert_array_equal(run_copied_fix(three_stages, photo), cropped(photo))


@pytest.mark.slow
def test_so_does_the_copied_fix_of_tiles_which_is_a_port(run_copied_fix, tmp_path):
    resizecheck.compare(like.tiled, lambda e: like.tiled(e, thumbnail_first=True), cases="200x300", out=tmp_path)
    photo = make_photo(211, 457)
    np.testing.assert_allclose(run_copied_fix(tmp_path, photo), like.tiled(photo), atol=1e-5)


def test_each_stage_is_shown_alone_and_a_step_that_one_side_lacks_has_its_own_line(visit, three_stages):
    page, scene = visit(page_in(three_stages)), drawn_scene(200, 300)
    assert sorted(marked_stages(page)) == ["channels", "crop", "pad"]
    lone = {row[0].split()[0]: [each == "none" for each in row[1:]] for row in steps_of(page) if "none" in row}
    assert lone == {"crop": [False, True], "pad": [True, False]}
    shown = {
        each.locator("h3").inner_text().split()[0]: list(map(pixels_of, each.locator(".output img").all()))
        for each in page.locator(".finding").all()
    }
    assert list(map(looks_like, shown["channels"], [cropped(scene), cropped(scene)[:, :, ::-1]])) == [True, True]
    assert [each.shape[:2] for each in shown["crop"]] == [(64, 64), (96, 96)]
    assert looks_like(shown["crop"][1], cv2.resize(scene, (96, 96)))


@pytest.mark.slow
def test_a_way_to_read_files_is_shown_on_a_drawn_file(visit, tmp_path):
    def stored(image):
        return np.asarray(image.convert("RGB").resize((64, 64)))

    sides = (lambda image: stored(ImageOps.exif_transpose(image)), stored)
    resizecheck.compare(
        *(resizecheck.pipeline(e, input="pil") for e in sides), cases="256x352/turned.png", out=tmp_path
    )
    page, upright = visit(page_in(tmp_path)), stored(Image.fromarray(drawn_scene(256, 352)))
    shown = list(map(pixels_of, page.locator(".finding .output img").all()))
    assert list(map(looks_like, shown, [upright, np.rot90(upright).copy()])) == [True, True]


@pytest.mark.slow
def test_a_fault_that_the_scene_does_not_show_is_shown_on_its_own_case(visit, tmp_path):
    def second(image):
        out = cv2.resize(image, (64, 64))
        out[:8] //= 2 if image.shape[:2] == (201, 301) and image[0].std(axis=0).min() > 20 else 1
        return out

    resizecheck.compare(lambda image: cv2.resize(image, (64, 64)), second, cases="201x301", out=tmp_path)
    assert "The real outputs for the generated case 201x301." in visit(page_in(tmp_path)).inner_text(".finding")


@pytest.mark.slow
def test_a_step_that_acts_only_among_the_second_sides_others_is_shown_on_that_side(visit, tmp_path):
    def covering(image):
        scale = 64 / min(image.shape[:2])
        height, width = (int(length * scale + 0.5) for length in image.shape[:2])
        top, left = (height - 64) // 2, (width - 64) // 2
        return cv2.resize(image, (width, height))[top : top + 64, left : left + 64]

    resizecheck.compare(lambda image: cv2.resize(image, (64, 64)), covering, cases="200x300", out=tmp_path)
    finding = visit(page_in(tmp_path)).locator(".finding").filter(has_text="crop (convention)")
    assert finding.locator(".output figcaption").first.inner_text() == "The second, with just the first's crop, 64x96"
    assert looks_like(pixels_of(finding.locator(".output img").last), covering(drawn_scene(200, 300)))


@pytest.mark.slow
def test_a_second_resize_has_a_line_of_its_own(visit, tmp_path):
    def twice(image):
        return cv2.resize(cv2.resize(image, (128, 128), interpolation=cv2.INTER_AREA), (64, 64))

    resizecheck.compare(lambda image: cv2.resize(image, (64, 64)), twice, cases="200x300", out=tmp_path)
    sizes = [row[1:] for row in steps_of(visit(page_in(tmp_path))) if row[0].startswith("size")]
    assert sizes == [["none", "fixed 128x128"], ["fixed 64x64", "fixed 64x64"]]


@pytest.mark.needs("onnxruntime")
def test_the_photo_on_which_a_model_flips_comes_first_by_name(visit, tmp_path, monkeypatch):
    import onnx.parser

    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.parser.parse_model(MODEL), "means.onnx")
    Path("sides.py").write_text(CLASSIFIED)
    green = make_photo(90, 120) // 2 + np.uint8([0, 127, 0])
    reddish = np.full((90, 120, 3), (130, 120, 120), np.uint8)
    saved(Path("photos"), green=green, **{NASTY: reddish}, grey=np.full((90, 120, 3), 80, np.uint8))
    resizecheck.explain("photos", "pipeline:sides.py:first", "pipeline:sides.py:second", model="means.onnx", out="out")
    page, worst = visit(page_in(tmp_path / "out"), **PHONE), f"photos/{NASTY}.png"
    header = page.inner_text("header")
    assert "means.onnx changes its top-1 class on 1 of 3 images." in header
    assert f"The worst of the 3 images is {worst}: convention, by up to 10 levels" in header
    rows = [row.locator("td").all_inner_texts()[:2] for row in page.locator("#images tr").all()[1:]]
    assert rows == [[worst, "changes"], ["photos/green.png", "stays"], ["photos/grey.png", "stays"]]
    first = page.locator(".image").first
    assert first.locator("h3").inner_text() == worst
    assert [each.split("\n")[1] for each in first.locator(".zoom figcaption").all_inner_texts()] == [
        "130, 120, 120",
        "120, 120, 130",
    ]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert fits_the_screen(page)


@pytest.fixture(scope="module")
def folder_of_photos(tmp_path_factory):
    """Five differ by up to more than the worst does, though in few pixels; one hardly differs."""
    folder = tmp_path_factory.mktemp("explained")
    dot = np.zeros((96, 96, 3), np.uint8)
    dot[1, 1] = 255
    images = {f"dot{number}": dot for number in range(5)} | {"faint": make_photo(96, 96) // 64}
    photos = saved(folder / "photos", **images, busy=make_photo(96, 96))
    resizecheck.explain(photos, *PAIR, size=32, out=folder)
    return folder


def test_the_worst_photo_is_named_and_has_its_close_up(visit, folder_of_photos):
    page = visit(page_in(folder_of_photos), **PHONE)
    assert re.search(r"The worst of the 7 images is \S*busy.png", page.inner_text("header"))
    first = page.locator(".image").first
    assert (first.locator("h3").inner_text().endswith("busy.png"), first.locator(".zoom img").count()) == (True, 2)
    assert re.search(r"resizecheck explain PHOTOS pipeline:.* --model MODEL", page.inner_text("#impact"))
    assert "--model MODEL" in (folder_of_photos / "report.md").read_text()
    assert fits_the_screen(page)


def test_every_difference_is_drawn_on_the_scale_of_its_legend(visit, tmp_path):
    images = {"strong": make_photo(96, 96), "faint": make_photo(96, 96) // 32}
    resizecheck.explain(saved(tmp_path / "photos", **images), *PAIR, size=32, out=tmp_path)
    page = visit(page_in(tmp_path))
    for section, image in zip(page.locator(".image").all(), images.values(), strict=True):
        assert section.locator(".bands span").all_inner_texts() == [
            "none", "up to 1", "up to 4", "up to 16", "up to 64", "more",
        ]  # fmt: skip
        legend = section.locator(".bands i").evaluate_all("(all) => all.map((each) => each.style.backgroundColor)")
        colours = np.array([re.findall(r"\d+", each) for each in legend], int)
        gap = np.abs(like.with_pillow(image, (32, 32)).astype(int) - like.with_opencv(image, (32, 32))).max(axis=2)
        bands = sum(gap > limit for limit in (0, 1, 4, 16, 64))
        np.testing.assert_array_equal(pixels_of(section.locator(".difference img")), colours[bands])


def test_pictures_of_an_earlier_release_keep_their_own_caption(visit, folder_of_photos, tmp_path):
    results = resizecheck.load_results(folder_of_photos)
    old = [replace(each, difference=each.outputs[0], is_in_bands=False) for each in results.previews]
    resizecheck.report(replace(results, previews=old), tmp_path)
    page = visit(page_in(tmp_path))
    assert ("black is that" in page.locator(".difference").first.inner_text(), page.locator(".bands").count()) == (
        True,
        0,
    )
