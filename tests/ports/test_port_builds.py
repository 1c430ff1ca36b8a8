"""A C port gives the same pixels with any flags, or does not compile. A build that is wrong fails its vectors."""

import platform
import subprocess
from functools import cache
from random import Random

import numpy as np
import pytest

import resizecheck
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.sizing import Aim, Cap, Formula, Only, Sizing, Whole
from resizecheck.pipelines.steps.step import placed
from resizecheck.pipelines.steps.window import Extent
from resizecheck.ports.fragile_sizes import fragile_shapes
from resizecheck.ports.plan import Language, Plan
from resizecheck.ports.writing import port_files
from resizecheck.reference.integer_model import IntegerModel, Pick

pytestmark = [
    pytest.mark.programs("cc", "c++"),
    pytest.mark.needs("pillow", "opencv"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the flags are those of x86"),
]


def shorter_edge(image):
    import cv2

    scale = 96 / min(image.shape[:2])
    return cv2.resize(image, [int(length * scale) for length in image.shape[1::-1]], interpolation=cv2.INTER_NEAREST)


def longer_edge(image):
    import cv2

    size = [max(int(length * 112 / max(image.shape[:2])), 1) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def cropped_by_a_share(image):
    from PIL import Image

    height, width = (max(int(length * 0.9), 1) for length in image.shape[:2])
    top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    return np.asarray(Image.fromarray(image[top : top + height, left : left + width]).resize((100, 100), Image.NEAREST))


FRAGILE = ["opencv:area", shorter_edge, "opencv:nearest", "opencv:nearest_exact", "opencv:cubic,ipp=false"]
FRAGILE += [longer_edge, cropped_by_a_share]
OTHERS = ["opencv:linear", "opencv:linear_exact", "opencv:lanczos4", "pillow:box", "pillow:lanczos"]
LOOSE_FLAGS = [
    "-Ofast -march=native",
    "-O2 -funsafe-math-optimizations",
    "-O2 -freciprocal-math",
    "-O3 -fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-O2 -march=native -ffp-contract=fast",
]


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    @cache
    def folder_of(name):
        folder, case = tmp_path_factory.mktemp("port"), "4x4:3x3" if isinstance(name, str) else "375x500"
        assert resizecheck.port(name, to="c", out=folder, cases=case, jobs=1).exit_status == 0
        return folder

    return folder_of


def build(folder, command):
    sources = [each.name for each in folder.glob("*.c")]
    return subprocess.run([*command.split(), *sources, "-lm"], cwd=folder, capture_output=True, text=True, check=False)


def passes_its_vectors(folder, command):
    build(folder, command).check_returncode()
    with (folder / "vectors.txt").open() as vectors:
        ran = subprocess.run([folder / "a.out"], stdin=vectors, capture_output=True, text=True, check=False)
    assert "vectors agree" in ran.stdout
    return ran.returncode == 0


def test_a_port_built_with_fast_math_equals_the_original(cli, monkeypatch):
    monkeypatch.setenv("CC", "cc -ffast-math")
    ran = cli("port", "opencv:area", "--to=c", "--out=p", "--case=6x6:34x34", "--case=2x2:98x98", "--jobs=1")
    assert (ran.returncode, "byte for byte" in ran.stdout) == (0, True)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("name", FRAGILE)
def test_vectors_fail_a_build_whose_floats_round_otherwise(name, ported):
    assert passes_its_vectors(ported(name), "cc -Ofast -march=native")
    assert not passes_its_vectors(ported(name), "cc -Ofast -march=native -Dvolatile=")


@pytest.mark.slow
@pytest.mark.parametrize(
    "compiler",
    [
        "cc",
        "c++ -x c++",
        *(pytest.param(each, marks=pytest.mark.programs("clang")) for each in ("clang", "clang -xc++")),
    ],
)
@pytest.mark.parametrize("name", [*FRAGILE, *OTHERS])
def test_no_flag_changes_a_pixel(name, compiler, ported):
    assert [flags for flags in LOOSE_FLAGS if not passes_its_vectors(ported(name), f"{compiler} {flags}")] == []


PRINT_SIZES = """
#include <stdio.h>
#include "preprocess.h"
int main(void) {
    for (int h, w; scanf("%d %d", &h, &w) == 2 && !preprocess_size(h, w, &h, &w);) printf("%d %d\\n", h, w);
}
"""


def random_chain(random):
    choose, wholes = random.choice, [each for each in Whole if each not in (Whole.NONE, Whole.CLOSEST_ASPECT)]
    fit = choose([Aim.FACTOR, Aim.HEIGHT, Aim.WIDTH, *[Aim.COVER, Aim.INSIDE] * 2])
    size = Sizing(fit, (224, choose([224, 224, 300])), 0.7, choose(wholes), choose(list(Formula)), choose([0, 1]))
    if fit is Aim.COVER and size.target == (224, 224):
        size = size.but(cap=333, cap_rule=choose(list(Cap)))
    size = size.but(only=choose(list(Only)), multiple=choose([1, 1, 14]), to_multiple=choose(wholes))
    if fit is Aim.INSIDE and random.random() < 0.5:
        size = Sizing(fit, size.target, whole=Whole.CLOSEST_ASPECT, only=choose([Only.BOTH, Only.SHRINKS]))
    crops = [Crop(each, (3, 7), 0.9, choose(wholes)) for each in (Extent.ASPECT, Extent.SHARE)]
    crops += [Crop(Extent.TRIMMED, share=0.9), None, None]
    resize, *rest = Chain().steps[1:]
    steps = choose(crops), size, resize, choose([None, None, Pad(Extent.MULTIPLE, (7, 7))]), *rest
    return Chain(tuple(filter(None, steps)))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("seed", range(60))
def test_no_flag_changes_the_size_that_a_rule_gives(seed, tmp_path):
    random = Random(seed)
    chain = random_chain(random)
    plan = Plan(IntegerModel(picks=(Pick.LEFT_64,)), chain)
    for name, text in (port_files(plan, Language.C, [], None, 3) | {"sizes.c": PRINT_SIZES}).items():
        (tmp_path / name).write_text(text)
    build(tmp_path, "cc -Ofast -march=native -Wall -Wextra -Werror").check_returncode()
    shapes = [*fragile_shapes(plan), *((random.randint(60, 900), random.randint(60, 900)) for _ in range(2000))]
    given = "".join(f"{height} {width}\n" for height, width in shapes)
    printed = subprocess.run([tmp_path / "a.out"], input=given, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["{} {}".format(*placed(chain.steps, shape)[-1].after.shape) for shape in shapes]


@pytest.mark.programs("gcc")
@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-mfpmath=387", "-msse2 -mfpmath=sse"),
        ("-mfpmath=both", "-msse2 -mfpmath=sse"),
        ("-x c++ -std=c++98 -mfpmath=387", "-msse2 -mfpmath=sse"),
        ("-fsingle-precision-constant", "build_without_fsingle_precision_constant"),
    ],
)
def test_floats_of_another_width_are_refused(flags, advice, ported):
    ran = build(ported("opencv:area"), f"gcc {flags}")
    assert (ran.returncode, advice in ran.stderr) == (1, True)
