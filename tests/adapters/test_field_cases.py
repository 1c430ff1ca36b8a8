"""Cases from public bug reports, with the inputs that they give."""

from functools import cache

import numpy as np
import pytest
from releases import skip_unless_shown_here

import resizecheck
from resizecheck.base.verdicts import worst
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.ledger import LEDGER
from resizecheck.oracles.input_image import InputImage
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject
from resizecheck.runner.callers import LocalCaller


@cache
def prepared(name, kind):
    caller, resizer = LocalCaller(), parse(name)
    return caller, Subject.of(resizer, caller.describe(resizer.adapter)).program(kind)


def sides(names, case, values, dtype="float32", channels=1):
    case = Case.parse(case)
    image = InputImage(case, np.array(values, dtype).reshape(*case.shape, channels))
    found = []
    for name in names:
        caller, program = prepared(name, image.format)
        found.append(judge_output(image, program.oracle, caller.call(program.code, image.pixels, case)))
    return image, found


def row(*values):
    libraries = [name.partition(":")[0] for name in values[0].split()]
    return pytest.param(*values, id=f"{values[0]} {values[1]}", marks=pytest.mark.needs(*libraries))


@pytest.mark.parametrize(
    ("name", "case", "values", "right", "key"),
    [
        row("pillow:box", "1x13:1x6", np.eye(13)[6], [0, 0, 1 / 3, 0, 0, 0], "pillow-box-lost-pixel"),
        row("scipy:order1", "1x8:1x26", np.ones(8), np.ones(26), "scipy-last-sample"),
        row("opencv:area", "1x3:2x1", [0, 0, 90], [30, 30], "opencv-area-mixed"),
        row("opencv:area", "1x2:1x98", [0, 1], np.repeat([0, 1], 49), "opencv-area-wrong-pixel"),
        row("torch:bilinear,antialias=true", "4x1:2x1", range(4), [5 / 7, 16 / 7], "torch-antialias-width-1"),
        row(
            "torch:bilinear,antialias=true,align_corners=true",
            "1x2:1x3",
            [0, 1],
            [0, 0.5, 1],
            "torch-antialias-corners",
        ),
        row(
            "onnxruntime:nearest,nearest_mode=round_prefer_ceil",
            "1x30:1x9",
            range(30),
            [1, 5, 8, 11, 15, 18, 21, 25, 28],
            "onnxruntime-tie-rule",
        ),
        row("torch:nearest", "1x3:1x1", range(3), [1], "legacy-nearest"),
        row("torch:nearest", "1x2@200x2.4", range(2), np.tile([0, 0, 1, 1], 200), "legacy-nearest"),
        row("opencv:nearest", "1x3:1x1", range(3), [1], "legacy-nearest"),
    ],
)
def test_a_reported_bug_is_a_known_bug(name, case, values, right, key):
    skip_unless_shown_here(next(bug for bug in LEDGER if bug.key == key))
    _, (side,) = sides([name], case, values)
    assert (side.judgement.verdict, side.judgement.known) == ("bug", (key,))
    np.testing.assert_allclose(side.judgement.expected.ravel(), right, atol=1e-12)


@pytest.mark.needs("torch")
@pytest.mark.locked("torch")
def test_the_uint8_assertion_is_a_known_error():
    _, (side,) = sides(["torch:bilinear"], "2x2:1x1", [7] * 12, "uint8", 3)
    assert (side.judgement.verdict, side.judgement.known) == ("error", ("torch-uint8-1x1",))


@pytest.mark.slow_after(6)
@pytest.mark.parametrize(
    ("names", "case", "values", "dtype", "verdicts", "cause"),
    [
        # A release may move a tie, and the two then agree.
        row(
            "pillow:nearest skimage:order0,anti_aliasing=false",
            "1x32:1x10",
            range(32),
            "float32",
            "tie exact",
            "",
        ),
        row(
            "pillow:bilinear dali:linear",
            "1x3:1x2",
            [1, 5, 3],
            "float32",
            "border",
            "drop and renormalise against clamp",
        ),
        row("skimage:order1 opencv:linear", "1x2:1x4", [0, 4], "float32", "border", "mirror"),
        row("tf1:bilinear opencv:linear", "1x2:1x4", [0, 4], "float32", "convention", "grid: asymmetric"),
        row("onnxruntime:linear opencv:linear_exact", "1x2:1x4", [0, 3], "uint8", "rounding", "bound"),
        row("scipy:order0 pillow:nearest", "1x3:1x9", range(3), "float32", "convention", "grid: align_corners"),
        row(
            "pillow:bicubic tensorflow:bicubic,antialias=true",
            "2x2:4x4",
            [0, 255, 128, 128],
            "uint8",
            "convention",
            "clipping between passes",
        ),
        row(
            "torch:bilinear opencv:linear",
            "1x32@1x0.1234",
            range(32),
            "float32",
            "convention",
            "size rule: floor",
        ),
        row(
            "torch:bilinear opencv:linear",
            "1x32@1x0.9999",
            range(32),
            "float32",
            "convention",
            "size rule: floor",
        ),
        row(
            "torch:bilinear opencv:linear",
            "1x32@1x1.8",
            range(32),
            "float32",
            "convention",
            "size rule: floor",
        ),
    ],
)
def test_a_reported_difference_is_named_and_is_no_bug(names, case, values, dtype, verdicts, cause):
    image, found = sides(names.split(), case, values, dtype)
    judgement = Pairs(image, found, names.split()).judge(0, 1)
    assert judgement.verdict in verdicts.split()
    assert cause in sentence(judgement.cause)


SQUARE = {"square": True, "dtypes": "float32", "channels": 1}
MEASURED_ON = {"pillow": "13.0.0", "skimage": "0.26.0", "torch": "2.14.1", "opencv": "5.1.0.95"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "ties"),
    [
        row("pillow:nearest skimage:order0,anti_aliasing=false", 1615),
        row("torch:nearest opencv:nearest", 394),
    ],
)
def test_nearest_modes_of_one_kind_differ_only_by_ties(names, ties):
    results = resizecheck.compare(*names.split(), **SQUARE)
    (found,) = results.results
    assert set(found.verdicts) <= {"exact", "tie"}
    machine = results.environment
    if "x86_64" in machine["platform"] and all(
        MEASURED_ON[name] == each["version"] for name, each in machine["libraries"].items()
    ):
        assert found.verdicts == {"exact": 10_000 - ties, "tie": ties}


@pytest.mark.slow
@pytest.mark.needs("pillow", "dali")
def test_pillow_and_dali_bilinear_differ_only_at_the_border():
    assert resizecheck.compare("pillow:bilinear", "dali:linear", **SQUARE).results[0].verdict == "border"


@pytest.mark.needs("onnxruntime")
def test_truncation_is_rounding_with_its_bias_stated():
    (found,) = resizecheck.sweep("onnxruntime:linear", sizes="20-24", dtypes="uint8").results
    assert (found.verdict, "biased downward by 0.4" in found.findings[0].cause) == ("rounding", True)


GRID = "coordinate_transformation_mode"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "verdict"),
    [
        row(f"torch:nearest onnxruntime:nearest,{GRID}=asymmetric,nearest_mode=floor", "exact"),
        row("torch:nearest-exact onnxruntime:nearest,nearest_mode=round_prefer_ceil", "exact"),
        row("torch:bilinear onnxruntime:linear", "rounding"),
        row(f"torch:bilinear onnxruntime:linear,{GRID}=pytorch_half_pixel", "convention"),
        row(f"torch:bilinear,align_corners=true onnxruntime:linear,{GRID}=align_corners", "rounding"),
        row("torch:bicubic onnxruntime:cubic", "rounding"),
        row(f"torch:bicubic onnxruntime:cubic,{GRID}=pytorch_half_pixel", "convention"),
        row(f"torch:bicubic,align_corners=true onnxruntime:cubic,{GRID}=align_corners", "rounding"),
        row(f"tf1:nearest onnxruntime:nearest,{GRID}=asymmetric,nearest_mode=floor", "exact"),
        row(
            f"tf1:nearest,align_corners=true onnxruntime:nearest,{GRID}=align_corners,nearest_mode=round_prefer_ceil",
            "exact",
        ),
        row("tf1:nearest,half_pixel_centers=true onnxruntime:nearest,nearest_mode=round_prefer_ceil", "exact"),
        row(f"tf1:bilinear onnxruntime:linear,{GRID}=asymmetric", "rounding"),
        row(f"tf1:bilinear,align_corners=true onnxruntime:linear,{GRID}=align_corners", "rounding"),
        row("tf1:bilinear,half_pixel_centers=true onnxruntime:linear", "rounding"),
        row(f"tf1:bicubic onnxruntime:cubic,{GRID}=asymmetric", "rounding"),
        row(f"tf1:bicubic,align_corners=true onnxruntime:cubic,{GRID}=align_corners", "rounding"),
        row("tf1:bicubic,half_pixel_centers=true onnxruntime:cubic,cubic_coeff_a=-0.5,exclude_outside=1", "rounding"),
    ],
)
def test_torch_and_tf1_against_their_onnx_attributes_from_4x4_to_every_size_up_to_19x19(names, verdict):
    values, found = np.arange(16) ** 2 % 17 / 16, {}
    for height, width in np.ndindex(19, 19):
        image, both = sides(names.split(), f"4x4:{height + 1}x{width + 1}", values)
        judgement = Pairs(image, both, names.split()).judge(0, 1)
        found[judgement.verdict] = judgement
        # pytorch_half_pixel samples a lone output at 0, and torch itself samples it in the middle.
        assert judgement.verdict != "convention" or (
            0 in (height, width) and "pytorch_half_pixel" in sentence(judgement.cause)
        )
        assert judgement.verdict not in ("bug", "error") or judgement.known
    assert worst(found) == verdict


@pytest.mark.needs("opencv", "tf1")
def test_legacy_nearest_differs_only_by_ties_from_a_call_that_asks_for_that_grid():
    image, both = sides(["opencv:nearest", "tf1:nearest"], "1x6:1x34", range(6))
    assert Pairs(image, both, ["a", "b"]).judge(0, 1).verdict in ("exact", "tie")


@pytest.mark.needs("torch")
def test_a_row_that_changes_with_the_other_axis_is_a_known_bug():
    (found,) = resizecheck.sweep(
        "torch:nearest", cases="1x2@1x2.4", layouts="tall", dtypes="float32", channels=1
    ).results
    (finding,) = found.findings
    assert (finding.verdict, finding.case, finding.known_bugs) == ("bug", "1x2@200x2.4/tall", ["torch-scale-ignored"])
    assert "depends on the other axis's length" in finding.cause
