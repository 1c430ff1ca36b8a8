"""`explain` on real files."""

import json
import struct
import zlib

import numpy as np
import pytest

import resizecheck
from resizecheck.cases.image_files import decode
from resizecheck.cases.png import png_bytes
from resizecheck.checkers.resizers.explaining import parse_size

pytestmark = pytest.mark.needs("pillow", "opencv")
NOISE = np.random.default_rng(0).integers(0, 65536, (40, 30, 4), dtype=np.uint16)
RGB = (NOISE[:, :, :3] >> 8).astype(np.uint8)


def picture(array=RGB):
    from PIL import Image

    return Image.fromarray(array)


@pytest.mark.needs("dali", "skimage")
def test_the_astronaut_between_pillow_and_dali(cli, tmp_path):
    from skimage import data

    picture(data.astronaut()).save(tmp_path / "astronaut.png")
    results = resizecheck.explain(tmp_path / "astronaut.png", "pillow:bilinear", "dali:linear", size=224, out=tmp_path)
    (found,) = results.explanations
    border, rounding = found.shares
    assert (border.verdict, border.values, border.largest_error, border.inset) == ("border", 597, 9, 1)
    assert (rounding.verdict, rounding.largest_error) == ("rounding", 1)
    assert (border.values + rounding.values) / found.values == pytest.approx(0.12, abs=0.005)
    assert (decode(tmp_path / "astronaut.png.explained.png")[0] == (0, 158, 115)).all(axis=2).any()
    assert resizecheck.load_results(tmp_path) == results.with_relative_paths()

    said = cli("explain", "astronaut.png", "pillow:bilinear", "dali:linear,antialias=false", "--size=224x224").stdout
    assert "by at most 85 levels" in said
    assert "antialias on against antialias off" in said
    assert "change dali:linear,antialias=false to dali:linear (antialias=true)" in said


def test_a_planted_pixel_is_a_bug_and_the_rest_is_not(tmp_path):
    def resize(image, size):
        import cv2

        out = cv2.resize(image, size[::-1])
        out[5, 6, 0] ^= 64 * (image.shape[:2] == (40, 30))
        return out

    np.save(tmp_path / "a.npy", RGB)
    results = resizecheck.explain(tmp_path / "a.npy", resize, "opencv:linear", size=(17, 19))
    assert [(each.verdict, each.values, each.box) for each in results.explanations[0].shares] == [
        ("bug", 1, [5, 6, 5, 6])
    ]
    assert results.exit_status == 1


@pytest.mark.parametrize(
    ("first", "verdict", "remedy"),
    [("opencv:nearest", "bug", "opencv:nearest_exact"), ("opencv:linear", "convention", "opencv:nearest_exact")],
)
def test_a_remedy_is_measured_on_the_image(first, verdict, remedy, tmp_path):
    np.save(tmp_path / "a.npy", RGB[:39, :29])
    (found,) = resizecheck.explain(tmp_path, first, "pillow:nearest", size=(14, 12)).explanations
    assert (found.shares[0].verdict, found.remedies[0].name, found.remedies[0].verdict) == (verdict, remedy, "exact")


def test_each_kind_of_file_gives_its_pixels_and_states_what_was_converted(tmp_path):
    import cv2

    exif = picture().getexif()
    exif[0x0112] = 6
    palette = picture().quantize(16)
    palette.save(tmp_path / "palette.png")
    picture().save(tmp_path / "turned.png", exif=exif)
    picture().convert("CMYK").save(tmp_path / "print.tif")
    picture().save(tmp_path / "really webp.jpg", "WEBP", lossless=True)
    picture(NOISE[:, :, 0]).save(tmp_path / "grey16.png")
    (tmp_path / "rgba16.png").write_bytes(png_bytes(NOISE))
    cv2.imwrite(str(tmp_path / "rgb16.tiff"), NOISE[:, :, 2::-1])
    np.save(tmp_path / "chw.npy", RGB.transpose(2, 0, 1).astype(">f4"))
    expected = {
        "palette.png": (palette.convert("RGB"), "palette"),
        "turned.png": (np.rot90(RGB, -1), "EXIF"),
        "print.tif": (RGB, "CMYK"),
        "really webp.jpg": (RGB, None),
        "grey16.png": (NOISE[:, :, :1], None),
        "rgba16.png": (NOISE, None),
        "rgb16.tiff": (NOISE[:, :, :3], None),
        "chw.npy": (RGB, "channels x height x width"),
    }
    for name, (pixels, word) in expected.items():
        image, notes = decode(tmp_path / name)
        assert np.array_equal(image, pixels), name
        assert word in notes[0] if word else not notes, name


def test_bad_files_are_refused_and_the_rest_of_a_folder_runs(cli, tmp_path):
    folder = tmp_path / "my photos"
    folder.mkdir()
    picture().save(folder / "Caf\N{LATIN SMALL LETTER E WITH ACUTE} <b>|1.JPG")
    np.save(folder / "signed.npy", RGB.astype(np.int16))
    whole = png_bytes(RGB)
    (folder / "cut.png").write_bytes(whole[:200])
    header = b"IHDR" + struct.pack(">II", 90_000, 90_000) + whole[24:29]
    (folder / "huge.png").write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
    np.save(folder / "objects.npy", np.array([{}]), allow_pickle=True)
    ran = cli("explain", folder, "pillow:bilinear", "opencv:linear", "--size", "9,11", "--json")
    results = json.loads(ran.stdout)
    assert (ran.returncode, "Traceback" in ran.stderr) == (2, False)
    assert [each["case"] for each in results["explanations"]] == ["40x30:9x11"] * 2
    assert "because pillow:bilinear takes no int16" in results["explanations"][1]["conversions"][0]
    cut, huge, objects = (each["reason"] for each in results["unavailable"])
    assert ("damaged" in cut, "past the limit of 50,000,000" in huge, "damaged" in objects) == (True, True, True)


@pytest.mark.parametrize(
    "text", ["224x224", "224X224", "224\N{MULTIPLICATION SIGN}224", "224,224", "224", " 224 x 224", 224]
)
def test_sizes_as_people_type_them(text):
    assert parse_size(text) == (224, 224)


@pytest.mark.parametrize("text", ["", "0", "224x", "1x2x3", "-5", "2.5", "999999x999999"])
def test_a_bad_size_is_refused(text):
    with pytest.raises(resizecheck.UsageError):
        parse_size(text)


def test_the_figures_are_those_of_the_real_outputs_with_alpha_and_with_a_rescaled_result(tmp_path):
    import cv2

    rgba = (NOISE >> 8).astype(np.uint8)
    np.save(tmp_path / "a.npy", rgba)
    (found,) = resizecheck.explain(tmp_path, "pillow:bilinear,alpha=true", "opencv:linear", size=50).explanations
    gap = np.abs(np.asarray(picture(rgba).resize((50, 50), 2)).astype(int) - cv2.resize(rgba, (50, 50)))
    assert (sum(each.values for each in found.shares), found.shares[0].cause[:5]) == ((gap > 0).sum(), "alpha")
    assert max(each.largest_error for each in found.shares) == gap.max()

    def normalised(image, size):
        return cv2.resize(image, size[::-1]).astype("f4") / 255

    results = resizecheck.explain(tmp_path, normalised, "opencv:linear", size=50)
    assert (results.exit_status, "returns 0 to 1" in results.explanations[0].conversions[-1]) == (0, True)
