"""CLIP's image processor in transformers.js on Node.js, against the same settings in transformers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from serving import compared, levels_from, noise, weighted

pytestmark = [
    pytest.mark.slow,
    pytest.mark.needs("pillow"),
    pytest.mark.modules("transformers"),
    pytest.mark.programs("node", "npm"),
]

PYTHON = "hf:.,backend=pil"
NODE = "node serve.mjs processor.mjs"


@pytest.fixture(autouse=True)
def installed(examples, npm_install):
    shutil.copytree(Path(__file__).with_name("transformers_js"), examples, dirs_exist_ok=True)
    npm_install()


def catmull_rom(length, resized, *, centred=False, widened=False, phases=64, repeats_edge=False):
    """The weights of the middle 224 outputs. The defaults are what is found: what lies outside the image is black."""
    step, outputs, pixels = length / resized, np.arange(224) + (resized - 224) // 2, np.arange(-20, length + 20)
    places = np.floor(((outputs + centred / 2) * step - centred / 2) * phases + 0.5) / phases
    far = abs(places[:, None] - pixels) / (max(step, 1) if widened else 1)
    weights = np.where(far < 1, (1.5 * far - 2.5) * far**2 + 1, (((2.5 - far / 2) * far - 4) * far + 2) * (far < 2))
    sources = pixels.clip(0, length - 1) if repeats_edge else pixels
    return weights / weights.sum(axis=1, keepdims=True) @ (sources[:, None] == np.arange(length))


def in_levels(*shapes):
    settings = json.loads(Path("preprocessor_config.json").read_text())
    return levels_from(NODE.split(), list(map(noise, shapes)), settings["image_mean"], settings["image_std"])


def error(levels, shape, size, **rules):
    rows, columns = (catmull_rom(*pair, **rules) for pair in zip(shape, size, strict=True))
    return abs(levels - weighted(noise(shape), rows, columns).clip(0, 255)).max()


def test_only_its_resize_differs_and_each_part_that_is_named_is_needed():
    results, found = compared(f"{NODE},formats=png:raw,raw=float32:1x3x224x224", PYTHON, "480x640")
    assert (results.exit_status, list(found), found["resize"].verdict) == (1, ["resize"], "convention")
    assert results.recipes[1].stages["resize"] == (
        "bicubic (a=-0.5), not antialiased, asymmetric grid, positions rounded to 1/64 pixel, constant border, in uint8"
    )

    shrunk, enlarged = in_levels((480, 640), (100, 150))
    assert max(error(shrunk, (480, 640), (224, 298)), error(enlarged, (100, 150), (224, 336))) < 1.5
    assert error(shrunk, (480, 640), (224, 298), centred=True) > 100
    assert error(shrunk, (480, 640), (224, 298), widened=True) > 100
    assert error(shrunk, (480, 640), (224, 298), phases=2**20) > 3
    assert error(enlarged, (100, 150), (224, 336), repeats_edge=True) > 100


def test_a_length_just_under_a_whole_number_is_rounded_up_and_fails():
    """576 x 224 / 397 is 324.997. transformers.js rounds that to two decimals before it truncates, and no rule does."""
    results, _ = compared(f"{NODE},formats=png:raw,raw=float32:1x3x224x224", PYTHON, "397x576")
    assert (results.exit_status, "bug" in results.results[0].verdicts) == (1, True)
    assert results.recipes[1].stages["size"] == "shorter edge to 224, other edge truncated"

    (levels,) = in_levels((397, 576))
    assert error(levels, (397, 576), (224, 325)) < 1.5 < 100 < error(levels, (397, 576), (224, 324))
