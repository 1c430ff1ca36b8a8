"""The runtimes that people deploy on, by name and inside functions."""

from functools import partial

import numpy as np
import pytest
import runtimes

import resizecheck
from resizecheck.adapters import registry

SIZES = {"sizes": "1-3,8,13,47", "channels": 1, "jobs": 1}


def on(library, function, *rest, slow=False):
    return pytest.param(function, *rest, marks=[pytest.mark.needs(library), *[pytest.mark.slow] * slow])


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("function", "words", "bugs"),
    [
        on("vips", runtimes.vips, "lanczos3 when shrinking", {"vips-enlarging-shift", "vips-other-axis-shift"}),
        on("vips", partial(runtimes.vips, kernel="linear"), "1/64", {"vips-enlarging-shift"}, slow=True),
        on("vips", partial(runtimes.vips, kernel="nearest"), "nearest", {"vips-nearest-subsample"}, slow=True),
        on("ffmpeg", runtimes.ffmpeg, "cubic (a=-0.6)", {"ffmpeg-short-window"}),
        on("ffmpeg", partial(runtimes.ffmpeg, interpolation="AREA"), "area when shrinking", set(), slow=True),
        on("kornia", runtimes.kornia, "smoothing first, cut at two sigma", set()),
        on("pillow", runtimes.reducing, "integer reduction first (gap 3)", set()),
        on("pillow", partial(runtimes.reducing, gap=1.5), "(gap 1.5)", set(), slow=True),
    ],
)
def test_a_wrapped_runtime_has_no_new_bug(function, words, bugs):
    results = resizecheck.sweep(function, **SIZES)
    assert [each.cause for _, each in results.findings() if each.is_new] == []
    assert words in results.resizers[0].convention
    assert bugs <= {each.key for each in results.known_bugs}


USUAL_CALLS = [
    on(library, f"{library}:{mode}", slow=True)
    for library in ("kornia", "vips", "ffmpeg", "openvino", "litert")
    for mode in registry()[library].usual
]


@pytest.mark.parametrize("name", [*USUAL_CALLS, on("jax", "jax:lanczos3", slow=True)])
def test_a_usual_call_inside_a_function_has_no_new_bug_on_the_quick_sizes(name):
    dtypes = [each for each in ("uint8", "float32") if each in registry()[name.partition(":")[0]].dtypes]
    results = resizecheck.sweep(partial(runtimes.pasted, name=name), quick=True, dtypes=dtypes, channels=1, jobs=1)
    assert [each.cause for _, each in results.findings() if each.is_new] == []
    assert all(row.gave_an_image for row in results.results)


@pytest.mark.slow
@pytest.mark.needs("vips")
def test_a_fault_beside_the_bugs_of_a_wrapped_runtime_is_new():
    def spoiled(image, size):
        out = runtimes.vips(image, size).copy()
        out[-1, -1] += 0.01 * (size[1] == 13)
        return out

    results = resizecheck.sweep(spoiled, dtypes="float32", **SIZES)
    assert {each.case[-3:] for _, each in results.findings() if each.is_new} == {"x13"}


@pytest.mark.slow
@pytest.mark.needs("kornia", "skimage")
def test_the_short_blur_of_kornia_is_a_convention(tmp_path):
    from skimage import data

    np.save(tmp_path / "a.npy", data.astronaut().astype(np.float32) / 255)
    (found,) = resizecheck.explain(
        tmp_path / "a.npy", "kornia:bilinear,antialias=true", "skimage:order1", size=224
    ).explanations
    assert (found.verdict, found.cause_code) == ("convention", "smoothing")
    assert "at least 3 taps" in found.cause
    assert max(share.largest_error for share in found.shares) * 255 < 2


@pytest.mark.slow
@pytest.mark.needs("torchvision", "pillow")
def test_torchvision_takes_pil_images_masks_and_v1():
    def verdicts(first, second):
        return {row.verdict for row in resizecheck.compare(first, second, cases="9x14:4x31", jobs=1).results}

    assert verdicts("torchvision:nearest,input=pil", "pillow:nearest") == {"exact"}
    assert verdicts("torchvision:bilinear,input=mask", "torch:nearest") == {"exact"}
    assert verdicts("torchvision:bicubic,api=v1", "torchvision:bicubic") == {"exact", "convention"}


@pytest.mark.needs("openvino")
def test_openvino_runs_without_its_telemetry(run_script):
    (row, *_) = resizecheck.sweep("openvino:linear", cases="5x7:3x3", dtypes="float32").results
    check = "import sys\nassert not any(sys.modules[n] for n in sys.modules if n.startswith('openvino_telemetry'))"
    assert run_script(f"{row.findings[0].script}\n{check}").returncode == 0


@pytest.mark.needs("openvino", "pillow")
def test_match_takes_the_call_that_promises_it_over_one_that_does_it_by_a_bug():
    best, *_ = resizecheck.match("pillow:bicubic", "openvino", cases="48x64:22x22", dtypes="float32").matches
    assert (best.name, best.equivalent) == ("openvino:bicubic_pillow,cube_coeff=-0.5", True)
