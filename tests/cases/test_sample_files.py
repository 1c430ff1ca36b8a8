"""The generated files are what they say, to every decoder, and are the same on every machine."""

import io
from hashlib import sha256

import numpy as np
import pytest

from resizecheck.base.errors import UsageError
from resizecheck.cases.habits import Way, habits_from, habits_text
from resizecheck.cases.photos import Scene, make_photo
from resizecheck.cases.sample_files import USUAL_SHAPE, SampleFile, sample_files
from resizecheck.cases.sources import parse_cases
from resizecheck.cases.targets import TARGETS, made_target
from resizecheck.cases.yuv import CODINGS, encoded

FILES = sample_files(USUAL_SHAPE)


def pixels_by(contents, *ways):
    return next(make() for habits, make in contents.other_ways if {each.way for each in habits} == set(ways))


def test_files_frames_and_targets_have_the_bytes_that_pins_hold():
    frames = [encoded(make_photo(48, 64).transpose(2, 0, 1), each).as_nv12() for each in CODINGS.values()]
    arrays = [*frames, *(made_target(name, 101, 139) for name in TARGETS), *(each.pixels() for each in FILES)]
    content = b"".join([*(each.contents().data for each in FILES), *(each.tobytes() for each in arrays)])
    assert sha256(content).hexdigest()[:16] == "68027624c31b1c3f"


@pytest.mark.needs("pillow")
@pytest.mark.parametrize("file", [*FILES, *sample_files((101, 83))], ids=str)
def test_pillow_reads_each_file_to_its_pixels(file):
    from PIL import Image, ImageOps

    contents = file.contents()
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(contents.data)))
    expected = pixels_by(contents, Way.CLIPPED) if file.name == "grey16.png" else contents.pixels
    assert np.array_equal(picture.convert("RGB"), expected)
    assert contents.pixels.shape[:2] == file.shape
    assert habits_from(habits_text(contents.habits)) == contents.habits
    if contents.alpha is not None:
        assert np.array_equal(picture.convert("RGBA").getchannel("A"), contents.alpha)
        assert len(np.unique(contents.pixels[contents.alpha == 0])) > 2


@pytest.mark.needs("pillow")
def test_little_cms_applies_the_profile_as_predicted():
    from PIL import Image, ImageCms

    contents = SampleFile(USUAL_SHAPE, "wide_gamut.jpg").contents()
    picture = Image.open(io.BytesIO(contents.data))
    applied = ImageCms.profileToProfile(
        picture, io.BytesIO(picture.info["icc_profile"]), ImageCms.createProfile("sRGB")
    )
    assert np.abs(np.asarray(applied, int) - pixels_by(contents, Way.PROFILE_APPLIED)).max() <= 3
    assert np.abs(np.asarray(applied, int) - contents.pixels).max() > 50


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize("shape", [USUAL_SHAPE, (101, 83)])
def test_each_setting_of_libjpeg_is_predicted_to_the_last_bit(shape):
    import tensorflow as tf

    contents = SampleFile(shape, "subsampled.jpg").contents()
    for habits, pixels in [(contents.habits, contents.pixels), *((own, make()) for own, make in contents.other_ways)]:
        transform, chroma = (each.way for each in habits)
        settings = {"dct_method": f"INTEGER_{transform.upper()}", "fancy_upscaling": chroma is Way.SMOOTH}
        assert np.array_equal(tf.io.decode_jpeg(contents.data, **settings), pixels)


def test_a_case_may_name_a_scene_or_a_file():
    specials = [Scene((120, 160), "bright"), SampleFile((256, 352), "rgba.png")]
    assert parse_cases(["48x64", "120x160/bright", "256x352/RGBA.png"]) == ([(48, 64)], specials)
    for text, words in {"120x160/rgba.gif": "rgba.png", "8x8/dim": "lengths from 81"}.items():
        with pytest.raises(UsageError, match=words):
            parse_cases([text])
