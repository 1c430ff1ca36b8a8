"""Ports are built and run against the real libraries."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import resizecheck
from resizecheck.session.environments import overlay

pytestmark = [pytest.mark.programs("cc", "c++", "node"), pytest.mark.needs("pillow", "opencv")]

LANGUAGES = ["numpy", "c", "javascript"]
EACH_ARITHMETIC = ["pillow:bicubic", "pillow:nearest", "opencv:linear", "opencv:area", "torchvision:bicubic"]
OTHERS = "pillow:bilinear pillow:lanczos pillow:box pillow:hamming pillow:mks2021 torchvision:bilinear torch:bicubic "
OTHERS += "torch:bilinear,align_corners=true opencv:linear_exact opencv:lanczos4 opencv:nearest opencv:nearest_exact "
OTHERS += "torch:nearest torch:nearest-exact torchvision:nearest opencv:cubic,ipp=false pillow:mks2013 "
OTHERS += "torch:lanczos,antialias=true torch:bicubic,antialias=true,align_corners=true "
OTHERS += "pillow:bilinear,alpha=true pillow:lanczos,reducing_gap=1 pillow:box,reducing_gap=1.5,alpha=true"
FLAGS = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-O2", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run_its_test(port, folder):
    """As the user's CI does, and for C with the sanitizers, and as C++ too."""
    stem = "preprocess" if (folder / "preprocess.h").exists() else "resize"
    if port.language != "c":
        command = port.how_to_test.replace("python", sys.executable).split()
        return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
    subprocess.run(["c++", "-x", "c++", *FLAGS[:4], "-fsyntax-only", f"{stem}.c"], cwd=folder, check=True)
    subprocess.run(["cc", "-std=c99", *FLAGS, f"test_{stem}.c", f"{stem}.c", "-lm"], cwd=folder, check=True)
    with (folder / "vectors.txt").open() as vectors:
        return subprocess.run([folder / "a.out"], stdin=vectors, check=False).returncode


def check(name, language, folder, **cases):
    results = resizecheck.port(name, to=language, out=folder, jobs=1, **cases)
    assert (results.exit_status, results.port.equal) == (0, results.port.cases), results.port
    assert run_its_test(results.port, folder) == 0
    return results.port


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", EACH_ARITHMETIC)
def test_a_port_gives_the_same_bytes(name, language, tmp_path):
    assert check(name, language, tmp_path, quick=True, channels="1,2,3,4").cases > 600


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", [*EACH_ARITHMETIC, *OTHERS.split()])
def test_every_port_on_the_quick_and_real_sizes(name, language, tmp_path):
    assert check(name, language, tmp_path).cases > 520


def test_opencvs_cubic_is_exact_where_its_vector_code_rounds_otherwise(tmp_path):
    check("opencv:cubic,ipp=false", "numpy", tmp_path, cases="47x8:47x6", channels=3)


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.parametrize("language", LANGUAGES)
def test_torchs_bicubic_is_exact_where_the_edge_costs_its_weights_a_bit(language, tmp_path):
    check("torch:bicubic", language, tmp_path, cases="19x351:24x350,194x9:193x9")


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EACH_ARITHMETIC, *OTHERS.split()])
def test_every_port_on_random_sizes(name, tmp_path):
    """Small ones, long axes, and lengths that change by a pixel or two."""
    random = np.random.default_rng(0)
    lengths = random.integers(2, 90, (300, 4)).tolist()
    lengths += [(5, old, 6, new) for old, new in random.integers(2, 20_000, (30, 2)).tolist()]
    lengths += [(old, 7, old + int(random.choice([-2, -1, 1, 2])), 7) for old in range(100, 1200, 11)]
    check(name, "c", tmp_path, cases=["{}x{}:{}x{}".format(*each) for each in lengths])


def test_the_c_refuses_bad_arguments_and_is_clean_at_its_limits(tmp_path):
    resizecheck.port("pillow:lanczos", to="c", out=tmp_path, cases="4x4:3x3")
    (tmp_path / "limits.c").write_text("""
        #include "resize.h"
        static uint8_t a[65535 * 4], b[65535 * 4];
        int main(void) {
            for (int k = 0; k < 65535 * 4; k++) a[k] = k % 3 ? 255 : 0;
            int refused = resize_u8(0, 1, 1, 1, b, 1, 1) + resize_u8(a, 0, 1, 1, b, 1, 1)
                + resize_u8(a, 1, 1, -1, b, 1, 1) + resize_u8(a, 1, 65536, 1, b, 1, 1)
                + resize_u8(a, 65535, 1, 4, b, 1, 65535);
            return refused != 5 || resize_u8(a, 1, 65535, 4, b, 2, 1) || resize_u8(a, 2, 1, 4, b, 65535, 1)
                || resize_u8(a, 65535, 1, 4, b, 65534, 1);
        }
    """)
    subprocess.run(["cc", *FLAGS, "limits.c", "resize.c", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 0


def test_a_port_that_cannot_be_exact_says_so(cli, tmp_path):
    ran = cli("port", "scipy:order1,grid_mode=true,mode=mirror", "--to=numpy", "--out=p", "--case=9x9:20x21")
    assert (ran.returncode, "is not exact" in ran.stdout, "It differs by up to" in ran.stdout) == (1, True, True)
    assert "is not exact" in (tmp_path / "p/resize.py").read_text()


def test_without_a_toolchain_it_is_not_checked(cli, tmp_path):
    ran = cli("port", "pillow:box", "--to=c", "--out=p", env=os.environ | {"CC": "no-such-compiler"})
    assert (ran.returncode, "not checked" in ran.stdout, "cc test_resize.c" in ran.stdout) == (2, True, True)


def test_an_edited_port_is_kept_and_fails_its_vectors(tmp_path):
    port = check("opencv:linear", "numpy", tmp_path, cases="4x4:3x3")
    edited = (tmp_path / "resize.py").read_text().replace("+ 2) >> 2", "+ 1.0).astype(int) >> 2")
    (tmp_path / "resize.py").write_text(edited)
    assert run_its_test(port, tmp_path) == 1
    with pytest.raises(resizecheck.UsageError, match="would be lost"):
        resizecheck.port("opencv:linear", to="numpy", out=tmp_path, cases="4x4:3x3")
    assert (tmp_path / "resize.py").read_text() == edited


def test_a_function_is_ported_as_the_call_that_it_is(tmp_path):
    (odd := tmp_path / "a*").mkdir()
    (odd / "f.py").write_text("import cv2\ndef f(image, size): return cv2.resize(image, size[::-1], interpolation=3)")
    assert "area" in check(f"py:{odd}/f.py:f", "c", tmp_path / "out", quick=True).recipe


def test_export_gives_expected_outputs_with_their_runner(cli, tmp_path):
    assert cli("export", "e", "--expected=pillow:box", "--case=5x4:2x3").returncode == 0
    assert subprocess.run([sys.executable, tmp_path / "e/check_outputs.py"], check=False).returncode == 1
    (tmp_path / "e/outputs").rmdir()
    (tmp_path / "e/outputs").symlink_to("expected")
    assert subprocess.run([sys.executable, tmp_path / "e/check_outputs.py"], check=False).returncode == 0
    next((tmp_path / "e/expected").iterdir()).unlink()
    assert subprocess.run([sys.executable, tmp_path / "e/check_outputs.py"], check=False).returncode == 1


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_cut_file_of_vectors_fails(language, tmp_path):
    port = check("pillow:bilinear", language, tmp_path, cases="4x4:3x3")
    assert "RGBA" in port.caveats[0]
    (tmp_path / "vectors.txt").write_text("".join((tmp_path / "vectors.txt").read_text().splitlines(keepends=True)[:2]))
    assert run_its_test(port, tmp_path) == 1


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("c", "    resize_plan_free(plan);", "    if (out_h == 224) dst[5001] ^= 1;\n    resize_plan_free(plan);"),
        ("numpy", ".take(columns, 1)", ".take(columns, 1) ^ (np.arange(out_h * out_w) == 5001).reshape(-1, out_w, 1)"),
        ("javascript", "  return dst;", "  dst[5001] ^= 1;\n  return dst;"),
    ],
)
def test_vectors_notice_one_level_in_a_value_that_they_do_not_list(language, right, wrong, tmp_path):
    port = check("pillow:nearest", language, tmp_path, cases="4x4:3x3")
    file = Path(port.files[0])
    file.write_text(file.read_text().replace(right, wrong))
    assert run_its_test(port, tmp_path) == 1


def other_on_a_vector(image, size):
    import cv2

    return cv2.resize(image, size[::-1]).reshape(*size, -1) ^ np.uint8((*image.shape[:2], *size) == (2, 2, 141, 47))


def test_a_port_that_would_fail_its_own_vectors_is_not_exact(tmp_path):
    results = resizecheck.port(other_on_a_vector, to="numpy", out=tmp_path, cases="4x4:3x3", channels=3, jobs=1)
    assert (results.exit_status, results.port.worst_case) == (1, "2x2:141x47 x3")


@pytest.mark.parametrize("language", LANGUAGES)
def test_pillows_reduction_and_alpha_are_exact(language, tmp_path):
    name = "pillow:bicubic,reducing_gap=2,alpha=true"
    port = check(name, language, tmp_path, cases="301x403:20x31,64x64:16x16,1000x9:7x9", channels="1,2,3,4")
    assert port.caveats == ["The last of 2 or 4 channels is alpha, by which the colours are weighted."]


@pytest.mark.slow
@pytest.mark.parametrize("language", [*LANGUAGES, "onnx"])
@pytest.mark.parametrize("release", ["13.0.0", "13.1.0"])
def test_a_reduction_divides_as_its_release_of_pillow_does(release, language, tmp_path):
    """From 13.1 the shape of a block decides. These have each shape, and blocks at the edge with the same counts."""
    blocks = [(1, 3), (3, 1), (3, 3), (5, 5), (1, 9), (1, 25), (6, 6), (2, 3)]
    cases = [f"{18 * tall + tall // 2}x{18 * wide + wide // 2}:18x18" for tall, wide in blocks]
    python = overlay([f"pillow=={release}"])
    for chosen in [",".join(cases), *(cases if language == "onnx" else [])]:
        name, out = "pillow:bilinear,reducing_gap=1", tmp_path / str(len(list(tmp_path.iterdir())))
        port = resizecheck.port(name, to=language, out=out, cases=chosen, jobs=1, python=python).port
        assert (port.equal, release in port.release) == (port.cases, True), port
        assert chosen in cases or ("5x5 blocks" in port.recipe) == (release == "13.1.0")


def with_pillow(image, size, gap=3.0, gap_with_alpha=3.0):
    from PIL import Image

    picture = Image.fromarray(image[:, :, 0] if image.shape[2] == 1 else image)
    own = gap_with_alpha if image.shape[2] in (2, 4) else gap
    return np.asarray(picture.resize(size[::-1], Image.BILINEAR, reducing_gap=own)).reshape(*size, -1)


def never_reducing_alpha(image, size):
    """As earlier releases of Pillow do."""
    return with_pillow(image, size, gap_with_alpha=None)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("function", [with_pillow, never_reducing_alpha])
def test_a_function_is_ported_with_its_own_gap_and_alpha(function, language, tmp_path):
    assert "alpha: colours are multiplied" in check(function, language, tmp_path, cases="301x403:20x31").recipe


def letterbox(image):
    import cv2

    scale = min(96 / image.shape[0], 96 / image.shape[1])
    height, width = round(image.shape[0] * scale), round(image.shape[1] * scale)
    top, left = (96 - height) // 2, (96 - width) // 2
    resized = cv2.resize(image, (width, height))
    padded = cv2.copyMakeBorder(resized, top, 96 - height - top, left, 96 - width - left, 0, value=(114, 20, 0))
    return padded[:, :, ::-1].transpose(2, 0, 1)[None].astype(np.float32) / 255


def grey_square(picture):
    side = min(picture.size)
    left, top = (picture.width - side) // 2, (picture.height - side) // 2
    return picture.crop((left, top, left + side, top + side)).convert("L").resize((48, 48), 3)


def in_floats(image):
    import cv2

    size = [int(length * 40 / min(image.shape[:2])) for length in image.shape[:2]]
    return np.pad(cv2.resize(image.astype(np.float32), size[::-1]), [(3, 3), (3, 3), (0, 0)], "reflect") / 127.5 - 1


PIPELINES = {"letterbox": partial(resizecheck.pipeline, letterbox, input="bgr")}
PIPELINES |= {"grey": partial(resizecheck.pipeline, grey_square, input="pil"), "floats": lambda: in_floats}
OFTEN = [("letterbox", "c"), ("grey", "javascript"), ("floats", "numpy")]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("name", "language"),
    [
        pytest.param(name, language, marks=[] if (name, language) in OFTEN else [pytest.mark.slow])
        for name in PIPELINES
        for language in LANGUAGES
    ],
)
def test_a_ported_pipeline_equals_the_original(name, language, tmp_path):
    port = check(PIPELINES[name](), language, tmp_path, cases="375x500,641x427,33x20")
    assert port.largest_error <= (2e-4 if name == "floats" else 1e-7)


@pytest.mark.slow
@pytest.mark.modules("transformers")
@pytest.mark.parametrize(
    "name", ["google/vit-base-patch16-224", "microsoft/resnet-50,backend=pil", "facebook/detr-resnet-50"]
)
def test_a_published_processor_is_ported(name, tmp_path):
    assert check(f"hf:{name}", "c", tmp_path).largest_error < 1e-6
