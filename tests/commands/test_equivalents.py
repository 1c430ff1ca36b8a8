"""`identify`, `match`, and resizers outside Python."""

import json
import os
import re
import subprocess
from pathlib import Path

import honest
import numpy as np
import pytest

import resizecheck
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.image_files import decode
from resizecheck.cases.manifest import outputs_in
from resizecheck.cases.png import png_bytes

pytestmark = pytest.mark.needs("pillow", "opencv")
DOCS = Path(__file__).parents[2] / "docs"


def equivalents(results):
    return [each.name for each in results.matches if each.equivalent]


@pytest.mark.slow
def test_an_anonymous_library_call_is_identified():
    def resize(image, size):
        import cv2

        return cv2.resize(image, size[::-1], interpolation=cv2.INTER_LANCZOS4)

    results = resizecheck.identify(resize)
    found = results.identification
    assert (found.summary, found.explained) == ("lanczos4, half_pixel grid, clamp border", found.checked)
    assert equivalents(results) == ["opencv:lanczos4"]


@pytest.mark.slow
def test_an_unusual_cubic_parameter_is_recovered_and_has_no_equivalent_but_onnx():
    def resize(image, size):
        return resizecheck.onnx_resize(image, sizes=size, axes=[0, 1], mode="cubic", cubic_coeff_a=-0.37).astype("f4")

    results = resizecheck.identify(resize, dtypes="float32", channels=1)
    assert results.identification.parts["kernel"] == "cubic (a=-0.37)"
    assert set(equivalents(results)) <= {"onnxruntime:cubic,cubic_coeff_a=-0.37"}


def median(image, size):
    return honest.nearest_up(
        np.median([np.roll(image, shift, 1) for shift in (-1, 0, 1)], axis=0).astype(image.dtype), size
    )


def diagonal_blur(image, size):
    return honest.finish(honest.lerp(image / 2 + np.roll(image, (1, 1), (0, 1)) / 2, size), image)


@pytest.mark.slow
@pytest.mark.parametrize(("function", "words"), [(median, "not linear"), (diagonal_blur, "not separable")])
def test_no_match_is_claimed_for_what_no_convention_describes(function, words):
    results = resizecheck.identify(function, sizes="9-14", channels=1)
    assert (results.identification.fits, results.matches) == (False, [])
    assert words in results.identification.summary


@pytest.mark.needs("onnxruntime")
def test_the_code_that_match_prints_gives_the_same_pixels(cli):
    from PIL import Image

    said = cli("match", "pillow:bilinear", "--in", "onnxruntime").stdout
    assert said.startswith("onnxruntime:linear,antialias=1,exclude_outside=1 reproduces")
    programs = re.findall(r"import numpy as np\n.*?return out\n", said, re.DOTALL)
    image = image_for(Case((50, 41), (17, 60)), "uint8", 3)
    expected = np.asarray(Image.fromarray(image).resize((60, 17), Image.BILINEAR))
    for program, dtype in zip(programs, ("uint8", "float32"), strict=True):
        exec(program, space := {})
        np.testing.assert_allclose(space["resize"](image.astype(dtype), (17, 60)).astype(float), expected, atol=1.01)


def test_opencv_has_no_equivalent_of_pillow_except_on_sizes_that_only_grow(cli):
    ran = cli("match", "pillow:bilinear", "--in", "opencv")
    assert (ran.returncode, "no equivalent in opencv; the closest is opencv:area" in ran.stdout) == (0, True)
    narrowed = json.loads(cli("match", "pillow:bilinear", "--in=opencv", "--case=30x20:64x64", "--json").stdout)
    assert (narrowed["matches"][0]["name"][:13], narrowed["matches"][0]["equivalent"]) == ("opencv:linear", True)


@pytest.mark.programs("convert")
def test_imagemagick_goes_through_export_and_back_as_the_docs_show(tmp_path):
    loop = re.search(r"^cd exchange\n.*?^cd \.\.$", (DOCS / "outside.md").read_text(), re.DOTALL | re.MULTILINE)[0]
    resizecheck.export(tmp_path / "exchange", sizes="1,2,7,12,30")
    subprocess.run(["bash", "-ec", loop], cwd=tmp_path, check=True)
    results = resizecheck.compare(f"files:{tmp_path / 'exchange'}", "pillow:bilinear")
    assert (results.exit_status, results.results[0].verdict) == (0, "rounding")
    assert results.resizers[0].convention == "linear, half_pixel grid, antialias, drop border"


def test_missing_and_misshapen_files_are_named_and_the_others_are_used(tmp_path):
    files = json.loads(resizecheck.export(tmp_path, sizes="2,4,6", channels=1, format="npy").read_text())["files"]
    for entry in files:
        size = entry["output_height"], entry["output_width"]
        np.save(tmp_path / entry["output"], honest.nearest_down(np.load(tmp_path / entry["input"]), size))
    missing, misshapen = (tmp_path / entry["output"] for entry in files[:2])
    missing.unlink()
    misshapen.unlink()
    misshapen.with_suffix(".png").write_bytes(png_bytes(np.zeros((50, 50, 1), np.uint8)))
    results = resizecheck.compare(f"files:{tmp_path}", "pillow:nearest")
    assert (results.exit_status, results.results[0].verdict, results.results[0].verdicts["unsupported"]) == (
        2,
        "tie",
        2,
    )
    assert f"{missing.name} is missing" in results.unavailable[0].reason
    assert f"{misshapen.stem}.png is 50x50x1 in place of" in results.unavailable[0].reason


def test_match_says_so_when_the_resizer_takes_none_of_the_cases(cli):
    ran = cli("match", "pillow:bilinear", "--in=opencv", "--case=8x8:3x5", "--dtype=float64")
    assert (ran.returncode, len(ran.stderr.splitlines()), "takes no float64" in ran.stderr) == (2, 1, True)


@pytest.mark.slow
@pytest.mark.needs("pillow")
def test_a_function_that_raises_on_one_channel_is_identified_from_the_other_images(cli, tmp_path):
    (tmp_path / "rgb.py").write_text(
        "import numpy as np\nfrom PIL import Image\n"
        "resize = lambda image, size: np.asarray(Image.fromarray(image).resize(size[::-1], Image.BILINEAR))\n"
    )
    printed = cli("identify", "py:rgb.py:resize", "--sizes=2,5,9", "--dtype=uint8").stdout
    assert "Equivalent: pillow:bilinear: uint8 bit-exact" in printed
    assert "It gave no image on" in printed
    assert "the channel count is 1" in printed


def exported_with_outputs(folder):
    """The input and the output of the one case."""
    files = json.loads(resizecheck.export(folder, cases="6x6:2x2", channels=1).read_text())["files"]
    for entry in files:
        image = decode(folder / entry["input"])[0]
        size = entry["output_height"], entry["output_width"]
        (folder / entry["output"]).write_bytes(png_bytes(honest.nearest_down(image, size)))
    return folder / files[0]["input"], folder / files[0]["output"]


def complaints(folder):
    return " ".join(each.reason for each in resizecheck.compare(f"files:{folder}", "pillow:nearest").unavailable)


def test_two_outputs_of_one_case_are_used_only_if_they_agree(tmp_path):
    from PIL import Image

    _, output = exported_with_outputs(tmp_path)
    pixels, other = decode(output)[0], output.with_suffix(".bmp")
    read, image = outputs_in(str(tmp_path)), np.zeros((6, 6, 1), np.uint8)
    assert np.array_equal(read(image, (2, 2)), pixels)
    output.with_suffix(".log").write_text("done")
    Image.fromarray(pixels[:, :, 0]).save(other)
    assert complaints(tmp_path) == ""
    Image.fromarray(~pixels[:, :, 0]).save(other)
    assert f"{output} and {other} are outputs of one case and differ" in complaints(tmp_path)
    output.unlink()
    assert np.array_equal(read(image, (2, 2)), ~pixels)


def test_an_output_is_stale_once_its_input_is_exported_with_other_content(tmp_path):
    source, output = exported_with_outputs(tmp_path)
    os.utime(output, (1e9, 1e9))
    resizecheck.export(tmp_path, cases="6x6:2x2", channels=1)
    assert complaints(tmp_path) == ""
    source.write_bytes(png_bytes(~decode(source)[0]))
    for _ in range(2):
        resizecheck.export(tmp_path, cases="6x6:2x2", channels=1)
    assert f"{output} is older than its input" in complaints(tmp_path)
    output.touch()
    assert complaints(tmp_path) == ""


def test_shards_that_read_other_outputs_are_not_merged(tmp_path):
    _, output = exported_with_outputs(tmp_path)
    first = resizecheck.sweep(f"files:{tmp_path}", shard="1/2")
    output.write_bytes(png_bytes(~decode(output)[0]))
    with pytest.raises(resizecheck.UsageError, match="has other code"):
        resizecheck.merge([first, resizecheck.sweep(f"files:{tmp_path}", shard="2/2")])
