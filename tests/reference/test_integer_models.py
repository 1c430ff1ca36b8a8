"""The integer models against the real libraries."""

import numpy as np
import pytest
from releases import installed

import resizecheck
from resizecheck.base.loops import planar
from resizecheck.cases import Case
from resizecheck.cases.photos import make_photo
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_engine import predict_levels

CASES = {"quick": True, "dtypes": "uint8", "channels": "1,3,4", "cases": "2x2:141x47,310x3:29x7,375x500:224x224"}
OPENCV = ["opencv:" + mode for mode in ("nearest", "nearest_exact", "linear", "linear_exact", "area", "lanczos4")]
MODELLED = {
    "pillow": ["pillow:all"],
    "opencv": [*OPENCV, "opencv:cubic,ipp=false"],
    "torch": ["torch:all"],
    "torchvision": ["torchvision:all,api=v2"],
}


def check(names, **cases):
    for name in names:
        for row in resizecheck.sweep(name, jobs=1, **cases).results:
            if row.against == "promise" and row.verdict != "unsupported":
                assert (row.bit_exact + row.left_out, row.left_out) == (row.cases, row.verdicts.get("error", 0)), row


@pytest.mark.slow
@pytest.mark.parametrize("library", [pytest.param(each, marks=pytest.mark.needs(each)) for each in MODELLED])
def test_every_mode_is_predicted_to_the_bit(library):
    check([MODELLED[library]], **CASES)


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.parametrize("name", ["pillow:bicubic@12.3.0", "opencv:nearest_exact@4.14.0.94"])
def test_a_model_follows_the_release(name):
    check([name], **CASES)


@pytest.mark.needs("torch")
def test_torchs_bits_depend_on_an_edge_weight_before_its_last_tap_is_added():
    subject, caller = installed("torch:bicubic")
    image = InputImage.generated(Case((24, 351), (24, 350)), "uint8", 3)
    predicted = predict_levels(subject.integer_model(image.format), image.values, image.case.size)
    np.testing.assert_array_equal(predicted, planar(caller.call(subject.code(image.format), image.pixels, image.case)))


@pytest.mark.needs("opencv")
def test_a_miss_of_the_model_inside_the_bound_is_rounding(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import cv2\ncv2.INTER_LINEAR_EXACT = cv2.INTER_LINEAR\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    levels, floats = resizecheck.sweep("opencv:linear_exact", cases="40x40:27x29", channels=1).results
    assert (levels.verdict, levels.bit_exact, floats.bit_exact) == ("rounding", 0, None)


@pytest.mark.slow
@pytest.mark.needs("pillow", "torchvision")
def test_identify_tells_the_arithmetics_apart_and_explain_names_the_step(tmp_path):
    def with_pillow(image, size):
        from PIL import Image

        return np.asarray(Image.fromarray(image).resize(size[::-1], Image.BILINEAR))

    def with_torchvision(image, size):
        import torch
        from torchvision.transforms.v2.functional import resize

        return resize(torch.from_numpy(image).permute(2, 0, 1).contiguous(), size).permute(1, 2, 0).numpy()

    for function, words in [(with_pillow, "pillow:bilinear. Weights: 22"), (with_torchvision, "under 2^15")]:
        found = resizecheck.identify(function, cases="9x14:5x20", dtypes="uint8", channels=3).identification
        assert words in found.parts["uint8 arithmetic"]
    np.save(tmp_path / "a.npy", make_photo(300, 90))
    (found,) = resizecheck.explain(tmp_path / "a.npy", with_pillow, "torchvision:bilinear", size=50).explanations
    assert found.rounding_steps == {
        "weights": ["22 fractional bits", "17 and 15 fractional bits"],
        "pass order": ["the height first", "the width first"],
    }
