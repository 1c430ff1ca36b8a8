"""A planned port in a camera loop: any pixel format and stride, no allocation, and bad arguments refused."""

import os
import re
import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest
import test_ported_steps as steps
from test_ports import FLAGS, check, letterbox

import resizecheck
from resizecheck.convention import Convention
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.arrange import Arrange
from resizecheck.pipelines.steps.channels import ChannelOrder, Grey
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.layout import AxisOrder, Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.pad import Pad, PadMode
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Aim, Sizing
from resizecheck.pipelines.steps.window import Extent, Split
from resizecheck.ports.onnx_runtimes import RUNTIMES
from resizecheck.ports.plan import GREYS, Language, Plan
from resizecheck.ports.writing import port_files
from resizecheck.resizers.alike import integer_models

pytestmark = [pytest.mark.programs("cc", "c++", "node"), pytest.mark.needs("pillow", "opencv")]

HERE = Path(__file__).parent
PLANNED = ["c", "javascript"]


def rgba(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    pixels[: shape[0] // 2, : shape[1] // 2, 3] = 0
    return pixels


class Loop:
    """The port in a folder, run by planned.c or planned.mjs."""

    def __init__(self, folder, language):
        self.folder, self.command = folder, ["node", "--single-threaded", HERE / "planned.mjs"]
        (interface,) = folder.glob("*.h" if language == "c" else "*.d.ts")
        self.dtype = np.float32 if re.search(r"float \*dst|Float32Array", interface.read_text()) else np.uint8
        if language == "c":
            flags = [f"-DVALUE={'float' if self.dtype is np.float32 else 'uint8_t'}", "-I.", "-o", "planned", "-lm"]
            flags += ["-DPIPELINE"] if interface.stem == "preprocess" else []
            subprocess.run(["cc", *FLAGS, "-O1", HERE / "planned.c", *flags], cwd=folder, check=True)
            self.command = [folder / "planned"]

    def printed(self, check, shape, *more):
        env = os.environ | {"VALUES": "Float32Array" if self.dtype is np.float32 else "Uint8Array"}
        command = [*self.command, check, *map(str, (*shape, *more))]
        return subprocess.check_output(command, input=rgba(shape).tobytes(), cwd=self.folder, env=env)

    def assert_gives(self, expected, shape, *more, tolerance=0):
        """In each format and with each stride. In C no run may allocate, and any allocation of a plan may fail."""
        results = np.frombuffer(self.printed("formats", shape, *more), self.dtype).reshape(-1, expected.size)
        assert len(results) == (6 if more[:1] == (4,) else 12)
        assert (results == results[0]).all()
        np.testing.assert_allclose(results[0].astype(float), expected.ravel(), rtol=0, atol=tolerance)


def classifier(image):
    height, width = (int(64 * length / min(image.shape[:2])) for length in image.shape[:2])
    top, left = (height - 56) // 2, (width - 56) // 2
    middle = steps.pillow(image, (height, width))[top : top + 56, left : left + 56].astype(np.float32) / 255
    return ((middle - np.float32([0.485, 0.456, 0.406])) / np.float32([0.229, 0.224, 0.225])).transpose(2, 0, 1)


def thumbnail(image):
    from PIL import Image

    picture = Image.fromarray(image)
    picture.thumbnail((48, 48))
    return np.asarray(picture)


def grey_and_flipped(image):
    from PIL import Image

    return np.asarray(Image.fromarray(image).convert("L").resize((64, 48), Image.BILINEAR))[:, ::-1]


@pytest.fixture(scope="module")
def loop_of(tmp_path_factory):
    @cache
    def loop(name, language):
        folder, case = tmp_path_factory.mktemp("port"), "4x4:3x3" if isinstance(name, str) else "75x100"
        subject = resizecheck.pipeline(name, input="bgr") if name is letterbox else name
        assert resizecheck.port(subject, to=language, out=folder, cases=case, jobs=1).exit_status == 0
        return Loop(folder, language)

    return loop


PIPELINES = [classifier, letterbox, thumbnail, grey_and_flipped, *steps.PIPELINES]


@pytest.mark.parametrize("language", PLANNED)
@pytest.mark.parametrize(
    "function", [pytest.param(each, marks=[] if each is classifier else [pytest.mark.slow]) for each in PIPELINES]
)
def test_a_pipeline_gives_the_original_from_each_format_and_stride(function, language, loop_of):
    for shape in (75, 101), (331, 227):
        image = rgba(shape)[:, :, 2::-1] if function is letterbox else rgba(shape)[:, :, :3]
        tolerance = 1e-4 if function in (steps.standardised, steps.by_the_input) else 1e-6
        loop_of(function, language).assert_gives(function(image.copy()), shape, tolerance=tolerance)


@pytest.mark.parametrize("language", PLANNED)
def test_a_resizer_gives_pillows_rgb_and_rgba_from_each_format_and_stride(language, loop_of):
    from PIL import Image

    loop = loop_of("pillow:bicubic,alpha=true,reducing_gap=2", language)
    for shape, size in ((75, 101), (11, 13)), ((90, 21), (40, 21)), ((9, 7), (9, 7)), ((5, 6), (14, 30)):
        for channels in (3, 4):
            picture = Image.fromarray(rgba(shape)[:, :, :channels].copy())
            expected = np.asarray(picture.resize(size[::-1], Image.BICUBIC, reducing_gap=2))
            loop.assert_gives(expected, shape, channels, *size)


def test_c_reads_only_what_survives_the_crop(loop_of):
    loop = loop_of(classifier, "c")
    loop.printed("middle", (120, 256))
    with pytest.raises(subprocess.CalledProcessError):  # of a square image it needs more than the middle half
        loop.printed("middle", (128, 128))


def test_c_refuses_bad_arguments_and_writes_nothing(loop_of):
    printed = loop_of(classifier, "c").printed("refusals", (75, 101)).decode().splitlines()
    causes = {1: "null", 3: "another size", 4: "format", 5: "stride is under", 6: "too short for", 7: "dst is too"}
    assert [int(line[0]) for line in printed] == [1, 3, 3, 4, 5, 5, 6, 6, 1, 1, 1, 7]
    assert all(causes[int(line[0])] in line for line in printed)


def test_javascript_refuses_bad_arguments_and_writes_nothing(loop_of):
    printed = loop_of(classifier, "javascript").printed("refusals", (75, 101)).decode().splitlines()
    starts = ["TypeError: image.data", "RangeError: the image is 74x101, and the plan is for 75x101"]
    starts += ["RangeError: the image is 75x102", 'RangeError: there is no format "argb"']
    starts += [f"RangeError: the stride is {each}" for each in (403, 2**31, 408.5)]
    starts += ["RangeError: image.data has 30669 bytes", "TypeError: image.data", "TypeError: dst"]
    starts += ["RangeError: dst has 9407 values: give it 9408"]
    assert [line[: len(start)] for line, start in zip(printed, starts, strict=True)] == starts


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("function", PIPELINES)
def test_a_run_in_javascript_allocates_nothing(function, loop_of):
    """The smallest object has 12 bytes. Measuring takes a few hundred, which many runs share."""
    assert float(loop_of(function, "javascript").printed("allocated", (40, 50))) < 6


@pytest.mark.parametrize("name", [classifier, "pillow:bicubic,alpha=true,reducing_gap=2"])
def test_the_types_declare_what_the_module_exports(name, loop_of):
    folder = loop_of(name, "javascript").folder
    (module,) = folder.glob("[pr]*.mjs")
    script = f"console.log(...Object.keys(await import('./{module.name}')))"
    exported = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=folder, text=True).split()
    for suffix in (".d.ts", ".d.mts"):
        assert set(re.findall(r"export (?:class|function) (\w+)", module.with_suffix(suffix).read_text())) == {
            *exported
        }


@pytest.mark.slow
@pytest.mark.programs("chromium")
@pytest.mark.modules("playwright")
def test_a_browser_hands_over_the_image_data_of_a_canvas(loop_of):
    from playwright.sync_api import sync_playwright

    pixels = rgba((75, 101)) | np.uint8([0, 0, 0, 255])
    script = """async ([source, bytes]) => {
        const port = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
        const context = new OffscreenCanvas(101, 75).getContext("2d");
        context.putImageData(new ImageData(Uint8ClampedArray.from(bytes), 101), 0, 0);
        return [...port.preprocess(context.getImageData(0, 0, 101, 75))];
    }"""
    source = (loop_of(classifier, "javascript").folder / "preprocess.mjs").read_text()
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        found = browser.new_page().evaluate(script, [source, pixels.ravel().tolist()])
    np.testing.assert_allclose(found, classifier(pixels[:, :, :3].copy()).ravel(), rtol=0, atol=1e-6)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("language", ["numpy", *PLANNED])
def test_a_thumbnail_is_ported_with_its_reduction(language, tmp_path):
    port = check(thumbnail, language, tmp_path, cases="375x500,641x427,33x20")
    assert (port.largest_error, "24-bit reciprocal" in port.recipe) == (0, True)


def random_plan(random):
    """Windows and turns in any order around one or two resizes, each with any library's arithmetic."""
    choose, models = random.choice, [each.model for each in integer_models(3)]

    def lengths():
        return random.randint(1, 40), random.randint(1, 40)

    def moves():
        splits = [Split.FLOOR, Split.HALF_EVEN, Split.START, Split.END]
        fill = tuple(random.randint(0, 255) for _ in range(3))
        pad = Pad(Extent.MARGIN, lengths(), split=choose(splits), mode=choose(list(PadMode)), fill=fill)
        turn = Arrange(*(random.random() < 0.5 for _ in range(3)))
        return random.sample([Crop(Extent.FIXED, lengths(), split=choose(splits)), pad, turn], random.randint(1, 3))

    count, in_levels, is_grey = choose([1, 2]), Convention("linear"), random.random() < 0.2
    found = [*([Grey((0.299, 0.587, 0.114))] if is_grey else []), *moves()[:1]]
    for _ in range(count):
        size = Sizing(choose([Aim.FIXED, Aim.INSIDE]), (random.randint(8, 50), random.randint(8, 50)))
        found += [size, Resize(in_levels, in_levels), *moves()]
    normalize = choose([Normalize(), Normalize((0.01, 0.02, 0.03), (-1.0, 0.0, 1.0))])
    found += [ChannelOrder((0, 0, 0) if is_grey else tuple(random.sample(range(3), 3))), normalize]
    found += [Layout(choose([AxisOrder.HWC, AxisOrder.CHW]), dtype="uint8" if normalize == Normalize() else "float32")]
    *earlier, last = random.choices(models, k=count)
    return Plan(last, Chain(tuple(found)), random.random() < 0.3, GREYS[0] if is_grey else (), tuple(earlier))


@pytest.mark.needs("onnxruntime")
@pytest.mark.slow_after(2)
@pytest.mark.parametrize("seed", range(60))
def test_the_needed_part_equals_that_of_whole_pictures(seed, tmp_path):
    """The NumPy port computes all of each step. The ONNX model for any size is held to it too."""
    random = Random(seed)
    plan = random_plan(random)
    for language in Language:
        for name, text in port_files(plan, language, [], None, 3).items():
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    whole, loops = runpy.run_path(str(tmp_path / "preprocess.py"))["preprocess"], [Loop(tmp_path, e) for e in PLANNED]
    exec(RUNTIMES[0].lines, model := {"file": str(tmp_path / "preprocess.onnx")})
    for most in (5, 60, 250):
        shape = random.randint(1, most), random.randint(1, most)
        image = np.ascontiguousarray(rgba(shape)[:, :, 2::-1] if plan.takes_bgr else rgba(shape)[:, :, :3])
        np.testing.assert_allclose(model["function"](image), whole(image), rtol=0, atol=2e-6)
        for loop in loops:
            loop.assert_gives(whole(image), shape)
