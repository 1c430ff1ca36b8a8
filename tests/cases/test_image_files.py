"""Each kind of image file gives its right values, and a note for each conversion."""

import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

import resizecheck
from resizecheck.cases.file_formats import FileFormat, format_of
from resizecheck.cases.image_files import decode, decode_rgb
from resizecheck.cases.pictures import pillow_is_before
from resizecheck.cases.png import png_bytes

pytestmark = pytest.mark.needs("pillow")
imagecodecs, tifffile = pytest.importorskip("imagecodecs"), pytest.importorskip("tifffile")
DEEP = np.random.default_rng(0).integers(0, 65536, (18, 22, 5), dtype=np.uint16)
BYTES = (DEEP >> 8).astype(np.uint8)
RGB, GREY = BYTES[:, :, :3].copy(), BYTES[:, :, 0].copy()
RAMP = np.dstack(np.broadcast_arrays(np.arange(64)[:, None] * 2, np.arange(80) * 2, 90)).astype(np.uint8)
needs_avif = pytest.mark.skipif(pillow_is_before("11.3"), reason="this Pillow reads no AVIF")
needs_12_bits = pytest.mark.skipif(imagecodecs.__version__ < "2026", reason="this imagecodecs cannot write the file")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "picture"


@pytest.fixture
def pillow_alone(monkeypatch):
    for name in ("tifffile", "imagecodecs", "netpbmfile", "pi_heif"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture(params=["with the extra", "pillow alone"])
def either_way(request):
    if request.param == "pillow alone":
        request.getfixturevalue("pillow_alone")


def picture(array=RGB):
    from PIL import Image

    return Image.fromarray(array)


def check(file, pixels, *words, within=0):
    """There is one note for each of the words."""
    image, notes = decode(file)
    pixels = np.atleast_3d(pixels)
    assert (image.shape, image.dtype) == (pixels.shape, pixels.dtype)
    np.testing.assert_allclose(image.astype(float), pixels.astype(float), rtol=0, atol=within)
    assert (len(notes), [word for word in words if word not in " ".join(notes)]) == (len(words), []), notes


def with_chunk(png, chunk, at=33, checksum=zlib.crc32):
    """By default in front of the pixels."""
    return png[:at] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", checksum(chunk)) + png[at:]


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f2", "f4", "f8"])
def test_tiff_values_whatever_the_layout(dtype, file):
    values = (DEEP / 99 - 7 if "f" in dtype else DEEP.astype("u8") * 0x9E3779B97F4A7C15).astype(dtype)
    for options in ({}, {"byteorder": ">"}, {"bigtiff": True}, {"compression": "lzw"}, {"tile": (16, 16)}):
        tifffile.imwrite(file, values[:, :, 0], **options)
        check(file, values[:, :, 0])
        for channels, colours in ((2, "minisblack"), (3, "rgb"), (4, "rgb"), (5, "minisblack")):
            part = values[:, :, :channels]
            for layout, stored in (("contig", part), ("separate", part.transpose(2, 0, 1))):
                tifffile.imwrite(file, stored, photometric=colours, planarconfig=layout, **options)
                check(file, part)


PALETTE = np.random.default_rng(1).integers(0, 65536, (3, 256), dtype=np.uint16)
INKS = np.rint((65535.0 - DEEP[:, :, :3]) * (65535.0 - DEEP[:, :, 3:4]) / 65535).astype(np.uint16)
TIMES_ALPHA = {"photometric": "rgb", "extrasamples": ["assocalpha"]}


@pytest.mark.parametrize(
    ("stored", "options", "pixels", "word"),
    [
        (BYTES[:, :, :4], TIMES_ALPHA, BYTES[:, :, :4], "times alpha"),
        (DEEP[:, :, :4], TIMES_ALPHA, DEEP[:, :, :4], "times alpha"),
        (DEEP[:, :, 0], {"photometric": "miniswhite"}, 65535 - DEEP[:, :, 0], "inverted"),
        (GREY, {"photometric": "palette", "colormap": PALETTE}, PALETTE.T[GREY], "palette"),
        (DEEP[:, :, :4], {"photometric": "separated"}, INKS, "CMYK"),
        pytest.param(DEEP[:, :, 0] >> 4, {"bitspersample": 12}, DEEP[:, :, 0] >> 4, "0 to 4095", marks=needs_12_bits),
    ],
)
def test_tiff_that_pillow_alone_would_misread(stored, options, pixels, word, file, request):
    tifffile.imwrite(file, stored, **options)
    check(file, pixels, word)
    request.getfixturevalue("pillow_alone")
    if word == "palette":
        check(file, (pixels >> 8).astype(np.uint8), word, "reduced to 8 bits")
    else:
        with pytest.raises(resizecheck.UsageError, match="pip install tifffile"):
            decode(file)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_ordinary_tiff(compression, file, either_way):
    from PIL import Image

    inks = Image.frombytes("CMYK", (22, 18), BYTES[:, :, :4].tobytes())
    for image, mode, words in [
        (picture(), "RGB", ()),
        (picture(BYTES[:, :, :4]), "RGBA", ()),
        (picture().quantize(16), "RGB", ["palette"]),
        (picture(GREY > 99), "L", ["black and white"]),
        (inks, "RGB", ["CMYK"]),
    ]:
        image.save(file, "TIFF", compression=compression)
        check(file, np.asarray(image.convert(mode)), *words)
    luma_chroma = picture().convert("YCbCr")
    luma_chroma.save(file, "TIFF", compression=compression)
    check(file, np.asarray(luma_chroma.convert("RGB")), "YCbCr", within=2)
    picture().save(file, "TIFF", compression=compression, save_all=True, append_images=[picture(GREY)])
    check(file, RGB, "first")
    tifffile.imwrite(file, GREY, photometric="miniswhite")
    check(file, 255 - GREY, "inverted")
    tifffile.imwrite(file, GREY > 99, photometric="miniswhite")
    check(file, np.where(GREY > 99, 0, 255).astype(np.uint8), "inverted", "black and white")


def upright(array, orientation):
    """The table of the EXIF standard."""
    turned = np.rot90(array, {1: 0, 2: 0, 3: 2, 4: 2, 5: -1, 6: -1, 7: 1, 8: 1}[orientation])
    return turned[:, ::-1] if orientation in (2, 4, 5, 7) else turned


def exif_of(orientation):
    exif = picture().getexif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_of_ordinary_pictures(orientation, file, either_way):
    note = ["upright"] if orientation > 1 else []
    kinds = [("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"}), ("PNG", {}), ("JPEG", {}), ("WEBP", {})]
    kinds += [] if pillow_is_before("11.3") else [("AVIF", {})]
    images = [(each, *kind) for each in (picture(), picture(GREY)) for kind in kinds]
    for image, format, options in [*images, (picture().convert("YCbCr"), *kinds[0])]:
        image.save(file, format, **options)
        level, notes = decode(file)
        image.save(file, format, exif=exif_of(orientation), **options)
        try:
            check(file, upright(level, orientation), *notes, *note)
        except resizecheck.UsageError as error:
            if not (pillow_is_before("11.2") and "turns it wrongly" in str(error)):
                raise


@pytest.mark.parametrize("orientation", range(2, 9))
def test_every_orientation_of_deep_pictures(orientation, file):
    tifffile.imwrite(file, DEEP[:, :, :3], extratags=[(0x0112, "H", 1, orientation)])
    check(file, upright(DEEP[:, :, :3], orientation), "upright")
    file.write_bytes(with_chunk(png_bytes(DEEP[:, :, :3]), b"eXIf" + exif_of(orientation).tobytes()[6:]))
    check(file, upright(DEEP[:, :, :3], orientation), "upright")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_of_16_bits(channels, file):
    file.write_bytes(png_bytes(DEEP[:, :, :channels]))
    check(file, DEEP[:, :, :channels])


@pytest.mark.parametrize("pixels", [BYTES[:, :, :1], RGB, DEEP[:, :, :1], DEEP[:, :, :3]])
def test_a_transparent_colour_becomes_alpha(pixels, file):
    file.write_bytes(with_chunk(png_bytes(pixels), b"tRNS" + pixels[0, 0].astype(">u2").tobytes()))
    alpha = (pixels != pixels[0, 0]).any(axis=2) * np.iinfo(pixels.dtype).max
    check(file, np.dstack([pixels, alpha]).astype(pixels.dtype), "transparent")


@pytest.mark.parametrize(("kind", "channels"), [("P2", 1), ("P3", 3), ("P5", 1), ("P6", 3)])
@pytest.mark.parametrize("white", [15, 255, 256, 1023, 65535])
def test_pnm_of_any_depth(kind, channels, white, file):
    values = (DEEP[:, :, :channels].astype(int) % (white + 1)).astype("u2" if white > 255 else "u1")
    text, binary = " ".join(map(str, values.ravel())).encode(), values.astype(values.dtype.newbyteorder(">")).tobytes()
    file.write_bytes(f"{kind}\n# 3 4 5\n22 18\n{white}\n".encode() + (text if kind in ("P2", "P3") else binary))
    check(file, values * 17 if white == 15 else values, *([] if white in (255, 65535) else [f"0 to {white}"]))


def test_pbm_as_text(file):
    file.write_bytes(b"P1 3 2\n0 1 1\n1 0 1\n")
    check(file, np.array([[255, 0, 0], [0, 255, 0]], np.uint8), "black and white")


@needs_avif
@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_avif(bits, channels, file):
    values = (DEEP[:, :, :channels] >> 16 - bits).astype("u1" if bits == 8 else "u2")
    file.write_bytes(imagecodecs.avif_encode(values, level=100, bitspersample=bits))
    check(file, values, *([f"0 to {2**bits - 1}"] if bits > 8 else []))


@pytest.mark.programs("convert")
def test_heic_is_read_or_gets_the_install_command(file, request):
    subprocess.run(["convert", "png:-", "-quality", "100", f"heic:{file}"], input=png_bytes(RAMP), check=True)
    check(file, RAMP, within=5)
    request.getfixturevalue("pillow_alone")
    with pytest.raises(resizecheck.UsageError, match=r"pip install .*pi_heif"):
        decode(file)


@pytest.mark.programs("convert")
def test_integers_of_24_bits_are_refused(file):
    subprocess.run(["convert", "png:-", "-depth", "24", f"tiff:{file}"], input=png_bytes(RGB), check=True)
    with pytest.raises(resizecheck.UsageError, match="24 bits"):
        decode(file)


def tiff_bytes(array, **options):
    tifffile.imwrite(buffer := BytesIO(), array, **options)
    return buffer.getvalue()


def saved(array, format, **options):
    picture(array).save(buffer := BytesIO(), format, **options)
    return buffer.getvalue()


def deepened(white, levels=RGB):
    return np.rint(levels * (white / 255)).astype(np.uint16)


def ppm_bytes(white):
    return f"P6 22 18 {white} ".encode() + deepened(white).astype(">u2").tobytes()


def avif_bytes(bits):
    return imagecodecs.avif_encode(deepened(2**bits - 1), level=100, bitspersample=bits)


@pytest.mark.parametrize(
    "make",
    [
        *(pytest.param(partial(ppm_bytes, white), id=f"ppm to {white}") for white in (256, 1000, 1023, 4095, 65535)),
        *(pytest.param(partial(avif_bytes, bits), id=f"avif of {bits} bits", marks=needs_avif) for bits in (10, 12)),
        pytest.param(partial(tiff_bytes, deepened(4095), bitspersample=12), id="tiff of 12 bits", marks=needs_12_bits),
        pytest.param(partial(tiff_bytes, deepened(65535)), id="tiff of 16 bits"),
        pytest.param(partial(png_bytes, deepened(65535)), id="png of 16 bits"),
    ],
)
def test_a_pipeline_gets_a_deep_picture_as_bright_as_it_is(make, file):
    file.write_bytes(make())
    image, notes = decode_rgb(file)
    np.testing.assert_array_equal(image, RGB)
    assert (image.dtype, len(notes), "kept" in notes[0]) == (np.uint8, 1, False)


@needs_12_bits
def test_deep_grey_is_scaled_too_and_nothing_is_brighter_than_white(file):
    file.write_bytes(tiff_bytes(4095 - deepened(4095, GREY), bitspersample=12, photometric="miniswhite"))
    np.testing.assert_array_equal(decode_rgb(file)[0], np.dstack([GREY] * 3))
    file.write_bytes(b"P5 2 1 1023 " + np.array([1023, 1100], ">u2").tobytes())
    assert decode_rgb(file)[0].tolist() == [[[255] * 3] * 2]


@pytest.mark.parametrize("bits", [10, 12])
def test_a_pipeline_gets_a_deep_heic_as_bright_as_it_is(bits):
    """The files hold `RAMP`. ImageMagick writes HEIC only in 8 bits."""
    image, notes = decode_rgb(Path(__file__).parents[1] / f"fixtures/ramp-{bits}-bits.heic")
    np.testing.assert_allclose(image.astype(int), RAMP, rtol=0, atol=3)
    assert notes == [f"its values of 0 to {2**bits - 1} were scaled to 0 to 255"]


@needs_avif
def test_heic_and_avif_are_told_apart_when_they_start_alike(file):
    heic = (Path(__file__).parents[1] / "fixtures/ramp-10-bits.heic").read_bytes()
    for content, format in ((heic, FileFormat.HEIC), (avif_bytes(10), FileFormat.AVIF)):
        file.write_bytes(content[:8] + b"mif1" + content[12:])
        assert format_of(file) is format


def test_pam_is_read_or_gets_the_install_command(file, request):
    file.write_bytes(b"P7\nWIDTH 22\nHEIGHT 18\nDEPTH 3\nMAXVAL 255\nTUPLTYPE RGB\nENDHDR\n" + RGB.tobytes())
    check(file, RGB)
    request.getfixturevalue("pillow_alone")
    with pytest.raises(resizecheck.UsageError, match=r"pip install .*netpbmfile"):
        decode(file)


@pytest.mark.parametrize("content", [b"", b"P", b"Plain words, and no picture."])
def test_a_file_of_no_known_format_is_refused(content, file):
    file.write_bytes(content)
    with pytest.raises(resizecheck.UsageError, match="is none of PNG"):
        decode(file)


@pytest.mark.slow
def test_two_pipelines_that_part_on_bright_pixels_do_so_on_a_deep_picture(tmp_path):
    (file := tmp_path / "deep.ppm").write_bytes(ppm_bytes(1023))
    results = resizecheck.explain(file, lambda image: image.copy(), lambda image: np.minimum(image, 200))
    assert results.explanations[0].largest_error == pytest.approx(55, abs=1)


LARGE = zlib.compress(b" " * 1_500_000)
FLAWED_CHUNKS = {
    "exif that is none": {"chunk": b"eXIfnot exif"},
    "exif cut short": {"chunk": b"eXIfMM"},
    "exif as text": {"chunk": b"tEXtRaw profile type exif\0\nexif\n 5\nzz"},
    "large xmp": {"chunk": b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + LARGE},
    "large comment": {"chunk": b"zTXtComment\0\0" + LARGE},
    "large profile": {"chunk": b"iCCPprofile\0\0" + LARGE},
    "resolution cut short": {"chunk": b"pHYs\0\0"},
    "wrong checksum": {"chunk": b"tEXtComment\0text", "checksum": len},
    "exif with a wrong checksum": {"chunk": b"eXIfMM", "checksum": len},
}


@pytest.mark.parametrize("flaw", FLAWED_CHUNKS)
def test_flawed_or_large_metadata_changes_nothing_in_a_png(flaw, file):
    for pixels in (RGB, DEEP[:, :, :3]):
        for place in (33, -12):
            file.write_bytes(with_chunk(png_bytes(pixels), at=place, **FLAWED_CHUNKS[flaw]))
            check(file, pixels)


def test_large_xmp_does_not_cost_a_png_its_orientation(file):
    turned = with_chunk(png_bytes(RGB), b"eXIf" + exif_of(6).tobytes()[6:])
    file.write_bytes(with_chunk(turned, **FLAWED_CHUNKS["large xmp"]))
    check(file, upright(RGB, 6), "upright")


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_exif_that_is_none_changes_nothing_in_other_formats(format, file):
    file.write_bytes(saved(RGB, format))
    clean, _ = decode(file)
    file.write_bytes(saved(RGB, format, exif=b"Exif\0\0not exif"))
    check(file, clean)


def test_a_png_that_lacks_pixels_is_refused_whatever_its_metadata(file):
    for pixels in (RGB, DEEP[:, :, :3]):
        file.write_bytes(with_chunk(png_bytes(pixels), **FLAWED_CHUNKS["large xmp"])[:-99])
        with pytest.raises(resizecheck.UsageError, match="damaged"):
            decode(file)


DOT = np.pad(np.full((6, 6), 200, np.uint8), (34, 0), constant_values=128)


@pytest.mark.parametrize("pixels", [RGB, DOT], ids=["noise", "grey but for its last corner"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"optimize": True, "restart_marker_blocks": 2}], ids=" ".join
)
def test_a_jpeg_may_lack_its_end_marker_and_no_pixel(pixels, options, file):
    """With a thumbnail, whose own end marker must not count."""
    whole = saved(pixels, "JPEG", exif=exif_of(6).tobytes() + saved(GREY[:2, :2], "JPEG"), **options)
    file.write_bytes(whole)
    clean, accepted = decode(file), []
    for lacking in range(1, len(whole) - whole.index(b"\xff\xd9")):
        file.write_bytes(whole[:-lacking])
        with suppress(resizecheck.UsageError):
            np.testing.assert_equal(decode(file), clean)
            accepted.append(lacking)
    assert accepted[:2] == [1, 2]


@pytest.mark.parametrize(
    "make",
    [
        lambda: png_bytes(DEEP[:, :, :2]),
        lambda: b"P6 22 18 65535 " + DEEP[:, :, :3].tobytes(),
        pytest.param(partial(avif_bytes, 10), marks=needs_avif),
        lambda: tiff_bytes(GREY.view(np.int8)),
    ],
    ids=["png", "ppm", "avif", "tiff"],
)
def test_pillow_alone_gives_the_install_command_and_never_wrong_values(make, file, request):
    file.write_bytes(make())
    request.getfixturevalue("pillow_alone")
    with pytest.raises(resizecheck.UsageError, match=f"pip install tifffile imagecodecs .* numpy=={np.__version__}"):
        decode(file)


def test_a_size_is_refused_from_the_header_and_a_cut_file_is_damaged(file):
    tifffile.imwrite(file, shape=(9000, 9000), dtype="u1")
    with file.open("r+b") as stream:
        stream.truncate(500)
    for content, words in [
        (file.read_bytes(), "past the limit"),
        (b"P6 9000 9000 65535 ", "past the limit"),
        (tiff_bytes(DEEP[:, :, :3])[:-9], "damaged"),
        (b"P6 22 18 65535 " + DEEP[:9].tobytes(), "damaged"),
    ]:
        file.write_bytes(content)
        with pytest.raises(resizecheck.UsageError, match=words):
            decode(file)


@needs_avif
def test_every_picture_of_a_folder_is_used_or_counted_and_named(tmp_path):
    (tmp_path / ".cache").mkdir()
    for name in ("a.png", "no suffix", ".cache/c.png", "mine.explained.png"):
        picture().save(tmp_path / name, "PNG")
    picture().save(tmp_path / "b.AVIF")
    for name in ("cut.heic", "d.jxl", "e.CR2", "notes.txt"):
        (tmp_path / name).write_text("x")
    results = resizecheck.explain(tmp_path, "pillow:bilinear", "pillow:box", size=9)
    assert [each.image for each in results.explanations] == [str(tmp_path / "a.png"), str(tmp_path / "b.AVIF")]
    assert [each.name for each in results.unavailable] == [str(tmp_path / "cut.heic")]
    assert {(warning.split()[0], warning.rpartition(": ")[2]) for warning in results.warnings} == {
        ("1", ".cache."),
        ("2", "d.jxl, e.CR2."),
        ("1", "mine.explained.png."),
        ("1", "no suffix."),
    }
