"""Ports of pipelines with patches, tiles, several resizes, curves and statistics, against those pipelines."""

import math
import runpy
import subprocess
from functools import cache

import numpy as np
import pytest
from test_ports import FLAGS, LANGUAGES, check

import resizecheck

pytestmark = [pytest.mark.programs("cc", "c++", "node"), pytest.mark.needs("pillow", "opencv")]

CASES = "75x100,241x127,33x20"


def pillow(image, size, kernel=3):
    from PIL import Image

    return np.asarray(Image.fromarray(image).resize(size[::-1], kernel))


def opencv(image, size):
    import cv2

    return cv2.resize(image, size[::-1])


def by_area(image, step=16, least=48 * 48, most=160 * 160):
    height, width = image.shape[:2]
    size = [max(round(each / step), 1) * step for each in (height, width)]
    if math.prod(size) > most:
        size = [max(int(each / math.sqrt(height * width / most) / step), 1) * step for each in (height, width)]
    elif math.prod(size) < least:
        size = [math.ceil(each * math.sqrt(least / (height * width)) / step) * step for each in (height, width)]
    return pillow(image, size)


def cut(image, side):
    """Patches or tiles, each with the channels first."""
    blocks = image.reshape(len(image) // side, side, -1, side, 3)
    return blocks.transpose(0, 2, 4, 1, 3).reshape(-1, 3, side, side)


def patches(image):
    return cut(by_area(image).astype(np.float32) / 255, 8).reshape(-1, 192)


def padded_patches(image):
    rows = cut(by_area(image).astype(np.float32) / 255, 16).reshape(-1, 768)
    return np.pad(rows, [(0, 128 - len(rows)), (0, 0)], constant_values=-1)[None]


def grid_of_patches(image):
    image = by_area(image)
    return image.reshape(len(image) // 8, 8, -1, 8, 3).transpose(0, 2, 1, 3, 4).reshape(len(image) // 8, -1, 192)


def grids(most):
    counts = range(1, most + 1)
    return [(count // wide, wide) for count in counts for wide in counts if count % wide == 0]


def tiles(image, *, side=96):
    """As InternVL does it."""
    height, width = image.shape[:2]
    best, least = (1, 1), math.inf
    for rows, columns in grids(6):
        cost = abs(width / height - columns / rows)
        if cost < least or (cost == least and height * width > 0.5 * side * side * rows * columns):
            best, least = (rows, columns), cost
    parts = [pillow(image, (best[0] * side, best[1] * side)), pillow(image, (side, side))][: 1 + (best != (1, 1))]
    return np.concatenate([cut(each, side) for each in parts]).astype(np.float32) / 255


def canvas(image, *, side=96):
    """As LLaVA-NeXT does it, but that the thumbnail has another resize."""
    height, width = image.shape[:2]

    def cost(size):
        scale = min(size[0] / height, size[1] / width)
        return -min(int(height * scale) * int(width * scale), height * width), math.prod(size)

    tall, wide = min(((rows * side, columns * side) for rows, columns in grids(4)), key=cost)
    size = min(math.ceil(height * (wide / width)), tall), wide
    if wide / width >= tall / height:
        size = tall, min(math.ceil(width * (tall / height)), wide)
    margins = [((new - old) // 2, (new - old + 1) // 2) for old, new in zip(size, (tall, wide), strict=True)]
    parts = opencv(image, (side, side)), np.pad(pillow(image, size), [*margins, (0, 0)])
    return np.concatenate([cut(each, side) for each in parts]).astype(np.float32) / 127.5 - 1


def twice(image):
    return opencv(by_area(image), (56, 72))


def twice_in_floats(image):
    return opencv(opencv(image.astype(np.float32), (90, 80)), (56, 72)) / 255


def dead_channel(image):
    planes = opencv(image, (48, 64)).astype(np.float32) / 255 * np.float32([1, 0, 1]) + np.float32([0, 0.5, 0])
    return planes.transpose(2, 0, 1)[None, None]


def linear(shares):
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def gamma(image):
    return np.uint8(np.round(255 * (np.arange(256) / 255) ** (1 / 2.2)))[image]


def linear_first(image):
    return opencv(linear(image.astype(np.float32) / 255), (48, 64))


def gamma_first(image):
    return opencv(gamma(image), (48, 64))


def gamma_last(image):
    return gamma(opencv(image, (48, 64)))


def clipped(image):
    shares = opencv(image, (48, 64)).astype(np.float32) / 255
    return ((shares - np.float32([0.48, 0.45, 0.4])) / np.float32(0.26)).clip(-1.5, 1.5)


def standardised(image):
    image = opencv(image, (48, 64)).astype(np.float32)
    return (image - image.mean(axis=(0, 1))) / np.maximum(image.std(axis=(0, 1)), 1e-3)


def stretched(image):
    image = opencv(image, (48, 64)).astype(np.float32)
    return (image - image.min()) / max(np.ptp(image), 1e-3)


def by_the_input(image):
    return (opencv(image, (48, 64)).astype(np.float32) - image.mean()) / max(image.std(), 1e-3)


PIPELINES = [patches, padded_patches, grid_of_patches, tiles, canvas, twice, twice_in_floats, dead_channel]
PIPELINES += [linear_first, gamma_first, gamma_last, clipped, standardised, stretched, by_the_input]
OFTEN = [(dead_channel, "javascript"), (stretched, "c")]

PRINT_SHAPE = """
#include <stdio.h>
#include "preprocess.h"
int main(void) {
    for (int h, w, shape[PREPROCESS_RANK]; scanf("%d %d", &h, &w) == 2; puts("")) {
        for (int k = 0; k < PREPROCESS_RANK && !preprocess_shape(h, w, shape); k++) printf("%d ", shape[k]);
    }
}
"""


def shapes_in_c(folder, sizes):
    (folder / "shapes.c").write_text(PRINT_SHAPE)
    subprocess.run(["cc", *FLAGS, "shapes.c", "preprocess.c", "-lm"], cwd=folder, check=True)
    given = " ".join(str(length) for size in sizes for length in size)
    ran = subprocess.run([folder / "a.out"], input=given, capture_output=True, text=True, check=True)
    return [tuple(map(int, line.split())) for line in ran.stdout.splitlines()]


def assert_has_its_shapes(function, language, folder):
    sizes = [(75, 100), (90, 90), (400, 130)]
    images = [np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8) for size in sizes]
    wanted = [function(each).shape for each in images]
    if language == "numpy":
        assert [runpy.run_path(str(folder / "preprocess.py"))["preprocess"](each).shape for each in images] == wanted
    elif language == "c" and "preprocess_shape" in (folder / "preprocess.h").read_text():
        assert shapes_in_c(folder, sizes) == wanted
    elif language == "javascript" and "preprocessShape" in (folder / "preprocess.mjs").read_text():
        script = "const port = await import('./preprocess.mjs');"
        script += "".join(f"console.log(port.preprocessShape{size}.join());" for size in sizes)
        printed = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=folder, text=True)
        assert [tuple(map(int, line.split(","))) for line in printed.split()] == wanted


@pytest.mark.parametrize(
    ("function", "language"),
    [
        pytest.param(function, language, marks=[] if (function, language) in OFTEN else [pytest.mark.slow])
        for function in PIPELINES
        for language in LANGUAGES
    ],
)
def test_a_port_equals_the_original(function, language, tmp_path):
    most = 1e-4 if function in (standardised, by_the_input) else 1e-6
    assert check(function, language, tmp_path, cases=CASES).largest_error < most
    assert_has_its_shapes(function, language, tmp_path)


@pytest.mark.slow
def test_patches_that_overflow_their_array_or_the_limits_are_bad_arguments(tmp_path):
    """An edge is never under one patch, so a long image has more than the 128 that there is room for."""
    check(padded_patches, "c", tmp_path, cases=CASES)
    sizes = [(75, 100), (16, 6000), (16, 65535), (65535, 65535), (0, 5), (-1, 2**31 - 1)]
    assert shapes_in_c(tmp_path, sizes) == [(1, 128, 768), *[()] * 5]


@pytest.mark.slow
def test_javascript_is_still_checked_after_a_size_that_it_refuses(tmp_path):
    assert check(padded_patches, "javascript", tmp_path, cases="16x6000,75x100").left_out == ["16x6000"]


@cache
def processor(name):
    import transformers

    if name == "Qwen2VL":
        return transformers.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 224 * 224})
    return transformers.Idefics3ImageProcessor(size={"longest_edge": 384}, max_image_size={"longest_edge": 128})


def qwen(picture):
    return processor("Qwen2VL")(images=picture, return_tensors="np")["pixel_values"]


def idefics(picture):
    return processor("Idefics3")(images=picture, return_tensors="np")["pixel_values"]


@pytest.mark.slow
@pytest.mark.modules("transformers")
@pytest.mark.parametrize("function", [qwen, idefics])
def test_a_published_processor_with_patches_is_ported(function, tmp_path):
    assert check(resizecheck.pipeline(function, input="pil"), "c", tmp_path, cases=CASES).largest_error < 1e-6


def by_no_rule(image):
    return pillow(image, [int(each**0.8) + 8 for each in image.shape[:2]])


def fitted(image, *, centering=(0.5, 0.5)):
    from PIL import Image, ImageOps

    return np.asarray(ImageOps.fit(Image.fromarray(image), (64, 64), centering=centering))


def off_centre(image):
    return fitted(image, centering=(0.3, 0.25))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("function", "language", "why"),
    [
        (stretched, "onnx", "no ONNX model has its own statistics step: the image from its own least"),
        (patches, "onnx", "no ONNX model has its patches step: patches of 8x8"),
        (gamma_first, "onnx", "no ONNX model has its curve step: a gamma of 0.4545"),
        (by_no_rule, "numpy", "its size step is only measured: sized by no known rule"),
        (off_centre, "c", "no port has its grid step: on a measured grid"),
        (fitted, "javascript", "no port has its crop step: centre crop .* between pixels"),
    ],
)
def test_a_step_that_a_language_lacks_is_refused_by_name(function, language, why, tmp_path):
    with pytest.raises(resizecheck.UsageError, match=f"cannot be ported, since {why}"):
        resizecheck.port(function, to=language, out=tmp_path, cases="75x100")
    assert not list(tmp_path.iterdir())


def other_on_the_vectors(image):
    return opencv(image, (48, 64)) ^ np.uint8(image[0, 0].tolist() == [149, 241, 217])


@pytest.mark.slow
def test_a_ported_pipeline_that_would_fail_its_own_vectors_is_not_exact(tmp_path):
    results = resizecheck.port(other_on_the_vectors, to="numpy", out=tmp_path, cases="75x100")
    assert (results.exit_status, results.port.worst_case[:8]) == (1, "noise of")
