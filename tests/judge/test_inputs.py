"""Dtypes, channel counts, layouts, ranks, special values and empty input."""

import json
from pathlib import Path

import numpy as np
import pytest
import unusual

import resizecheck
from resizecheck.adapters import registry
from resizecheck.cases.dtypes import DTYPES

FILE = Path(unusual.__file__)
SMALL = "1-4,7,13"


def new(results):
    return [(row.subject, row.dtype, each.cause, each.case) for row, each in results.findings() if each.is_new]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        ("loses_the_sign", {"dtypes": "int16"}, "wrong values"),
        ("one_level_up", {"dtypes": "uint16"}, "too high"),
        ("loses_the_sign", {"dtypes": "int32"}, "wrong values"),
        ("keeps_8_bits", {"dtypes": "uint16"}, "too low"),
        ("difference_overflows", {"dtypes": "int8"}, "wrong values"),
        ("through_float16", {"dtypes": "float64"}, "wrong values"),
        ("nearest_through_float64", {"dtypes": "int64"}, "low bits of int64"),
        ("clips_to_unit_range", {"dtypes": "float16", "values": "extreme"}, "wrong values"),
        ("copies_the_fourth_channel", {"channels": "1,4,5"}, "the channel count is 5"),
        ("ignores_strides", {"layouts": "usual,strided"}, "the layout is strided"),
        ("ties_follow_the_height", {"layouts": "tall"}, "depends on the other axis's length"),
        ("nan_becomes_zero", {"values": "nonfinite", "dtypes": "float32"}, "is lost"),
        ("nan_fills_the_row", {"values": "nonfinite", "dtypes": "float32"}, "spreads beyond"),
        ("flips_infinity", {"values": "nonfinite", "dtypes": "float32", "sizes": "20,31"}, "wrong sign"),
        ("fills_empty_input", {"sizes": "empty"}, "although the input has none"),
    ],
)
def test_a_fault_on_unusual_input_is_a_new_bug(function, options, words):
    results = resizecheck.sweep(f"py:{FILE}:{function}", **{"sizes": SMALL, "jobs": 1} | options)
    assert any(words in cause for _, _, cause, _ in new(results)), new(results)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("function", ["bilinear", "bilinear_in_float32", "nearest_up"])
def test_an_honest_resizer_is_no_bug_on_any_input(function):
    dtypes = [dtype for dtype in DTYPES if dtype != "bool" or function == "nearest_up"]
    values = "usual,nonfinite" if function == "bilinear_in_float32" else "all"
    results = resizecheck.sweep(
        f"py:{FILE}:{function}", sizes="1,2,7", dtypes=dtypes, channels=5, layouts="usual,strided,tall", values=values
    )
    assert {row.verdict for row in results.results} <= {"exact", "rounding", "tie"}, new(results)


USUAL = [name for name, adapter in registry().items() if adapter.in_searches]
RUNTIMES = [name for name in registry() if name not in USUAL]


@pytest.mark.slow
@pytest.mark.needs(*registry())
@pytest.mark.parametrize(
    "libraries", [USUAL, pytest.param(RUNTIMES, marks=pytest.mark.slow)], ids=["usual", "runtimes"]
)
def test_every_library_on_every_kind_of_input_has_only_known_bugs_and_declares_what_it_takes(libraries):
    """The wide profile's kinds, on the usual modes and a few sizes."""
    cases = (
        "2x2:1x1,4x1:2x1,3x4:3x4,7x13:16x5,13x7:4x3,4x6@1.05,7x9@0.5,7:13,13:4,3x4x7:5x2x9,7x4x3:2x4x5,"
        "7x13:16x5/channels_first,7x13:16x5/channels_last,7x13:16x5/strided,7x13:16x5/batch,"
        "7x13:16x5/extreme,13x32:30x7/nonfinite,1x2:200x41/tall,26x2:22x200/wide"
    )
    results = resizecheck.sweep(libraries, cases=cases, dtypes="all", channels="1,5", jobs=1)
    assert new(results) == []
    ran = {
        (row.subject.partition(":")[0], row.dtype)
        for row in results.results
        if not row.is_pair and row.verdict != "unsupported"
    }
    assert ran == {(name, dtype) for name in libraries for dtype in registry()[name].dtypes}


@pytest.mark.slow
@pytest.mark.needs(*registry())
def test_what_a_library_is_measured_to_take_is_what_it_is_declared_to_take(tmp_path):
    results = resizecheck.support(USUAL, out=tmp_path, jobs=1)
    assert [each for each in results.support if each.outcome == "yes" and not each.declared] == []
    assert [each for each in results.support if each.outcome == "crash"] == []
    outcomes = {(each.resizer, each.input): each.outcome for each in results.support}
    assert outcomes["pillow:bilinear", "float64"] == "wrong result"
    assert outcomes["pillow:bilinear", "empty input"] == "yes"
    assert outcomes["torch:bilinear", "empty batch"] == "empty result"
    # Each refusal kills DALI's pipeline, and what comes after it has to work.
    in_order = [
        outcomes["dali:linear", name] for name in ("int32", "float32", "channels_between", "batch", "1-D", "3-D")
    ]
    assert in_order == ["refused", "yes"] * 3
    assert resizecheck.load_results(tmp_path) == results
    assert "| int32 |" in (tmp_path / "report.md").read_text()


@pytest.mark.needs("dali")
def test_dali_on_192_channels_refuses_int32_and_is_judged_on_float32_in_both_layouts(cli):
    options = ("--case=16x16:8x24", "--channels=192", "--dtype=int32,float32", "--layouts=channels_first,channels_last")
    ran = cli("sweep", "dali:linear", *options, "--json")
    refused, judged = json.loads(ran.stdout)["results"]
    assert (ran.returncode, refused["verdicts"], judged["verdicts"]) == (0, {"unsupported": 2}, {"rounding": 2})
    assert refused["findings"][0]["cause"] == "DALI takes no int32; it takes uint8, uint16, int16, float32"


@pytest.mark.needs("pillow", "opencv")
def test_outputs_are_compared_as_returned_where_only_one_side_weights_by_alpha(run_script):
    names, options = ("pillow:bilinear,alpha=true", "pillow:bilinear"), {"dtypes": "uint8", "channels": 4}
    (row,) = resizecheck.compare(*names, cases="3x3:3x3", **options).results
    assert (row.verdict, row.largest_error) == ("exact", 0)
    (row,) = resizecheck.compare(*names, cases="3x3:5x4", **options).results
    printed = [line.split()[-2:] for line in run_script(row.findings[0].script).stdout.splitlines()]
    assert [word for word, _ in printed] == ["gives", "gives"]
    assert abs(float(printed[0][1]) - float(printed[1][1])) == row.largest_error


@pytest.mark.parametrize(("where", "bugs"), [("[-1, -1, 0]", 1), ("[-1, -1, -1]", 1), ("[...]", 32)])
def test_weighting_by_alpha_is_no_excuse_for_a_level_in_a_nearest_mode(where, bugs, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def resize(image, size):\n"
        "    rows, columns = ((2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(image.shape, size))\n"
        "    out = image[rows][:, columns]\n"
        f"    out{where} ^= {bugs > 1} or (len(image), size[0]) == (5, 8)\n"
        "    return out\n"
    )
    (row,) = resizecheck.sweep(f"py:{tmp_path}/mine.py:resize", sizes="1,2,5,8", dtypes="uint8", channels=4).results
    assert row.verdicts.get("bug") == min(bugs, row.cases)


@pytest.mark.needs("pillow", "opencv")
def test_premultiplied_alpha_is_a_convention_and_no_bug():
    names = ["pillow:bilinear,alpha=true", "pillow:bilinear", "pillow:lanczos,alpha=true"]
    results = resizecheck.sweep(names, sizes="1-4,13,26", dtypes="uint8", channels="2,4")
    assert [row.verdict for row in results.results] == ["rounding", "rounding", "rounding", "convention"]
    assert results.results[-1].findings[0].cause.startswith("alpha: premultiplied against")


@pytest.mark.needs("pillow", "opencv", "scipy")
def test_empty_input_is_a_clean_refusal_an_empty_result_or_the_zeros_that_pillow_intends():
    results = resizecheck.sweep(
        ["opencv:linear", "scipy:order1", "pillow:bilinear"], cases=["0x4:3x3", "4x4:0x3"], dtypes="uint8", channels=1
    )
    verdicts = [row.verdicts for row in results.results if not row.is_pair]
    assert verdicts == [{"unsupported": 2}, {"exact": 1, "unsupported": 1}, {"exact": 1, "unsupported": 1}]
    assert results.exit_status == 0


def test_a_crash_on_empty_input_is_an_error_and_spoils_no_later_case():
    def resize(image, size):
        return unusual.bilinear(image, size) if image.size else __import__("os").abort()

    (row,) = resizecheck.sweep(resize, cases=["0x4:3x3", "4x4:3x3"], dtypes="float32", channels=1).results
    assert (row.verdicts.pop("error"), row.findings[0].case) == (1, "0x4:3x3")
    assert set(row.verdicts) <= {"exact", "rounding"}


@pytest.mark.needs("opencv", "onnxruntime")
def test_a_result_that_depends_on_the_thread_count_is_a_bug(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import cv2\nreal = cv2.resize\n"
        "cv2.resize = lambda image, size, **named: real(image[:, ::-1], size, **named)[:, ::-1]"
        " if cv2.getNumThreads() > 1 else real(image, size, **named)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    results = resizecheck.sweep(["opencv:nearest_exact", "onnxruntime:linear"], cases="300x4:224x2/threads", channels=1)
    assert {(name, cause.partition(" when")[0]) for name, _, cause, _ in new(results)} == {
        ("opencv:nearest_exact", "the result depends on the thread count")
    }


@pytest.mark.needs("pillow", "opencv")
def test_the_wide_profile_takes_every_mode_and_can_be_narrowed(tmp_path):
    results = resizecheck.sweep("opencv", profile="wide", dtypes="int8,float16", channels=1, out=tmp_path)
    assert (results.exit_status, {row.dtype for row in results.results}) == (0, {"int8", "float16"})
    assert "opencv-linear-exact-half" in [bug.key for bug in results.known_bugs]
    assert "What each library takes" in (tmp_path / "report.md").read_text()
    with pytest.raises(resizecheck.UsageError, match="chooses its own cases"):
        resizecheck.sweep("pillow", profile="wide", sizes="1-4")


@pytest.mark.needs("scipy")
def test_unusual_input_can_be_pinned_and_its_drift_is_named(tmp_path, monkeypatch):
    cases = ["4x2x6:2x4x3", "8:4", "8x6:4x9/nonfinite", "8x6:4x9/strided", "4x4:0x3"]
    name, pins = "scipy:order0,grid_mode=true,mode=nearest", tmp_path / "pins.json"
    resizecheck.pin(name, pins=pins, cases=cases, dtypes="int16,bool,float64")
    assert resizecheck.verify(pins=pins).exit_status == 0
    (tmp_path / "sitecustomize.py").write_text(
        "import numpy as np, scipy.ndimage as n\nreal = n.zoom\n"
        "n.zoom = lambda image, *given, **named: np.flip(real(np.flip(image), *given, **named))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    moved = resizecheck.verify(pins=pins, allow="tie")
    assert (moved.exit_status, moved.results[0].verdicts) == (0, {"exact": 2, "tie": 8})


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv")
def test_a_function_is_fitted_with_alpha_and_with_the_coarse_weights_that_few_images_show():
    def rgba(image, size):
        from PIL import Image

        return np.asarray(Image.fromarray(image).resize(size[::-1], Image.BILINEAR))

    def cubic(image, size):
        import cv2

        return cv2.resize(image, size[::-1], interpolation=cv2.INTER_CUBIC)

    assert new(resizecheck.sweep(rgba, sizes=SMALL, dtypes="uint8", channels=4)) == []
    assert new(resizecheck.sweep(cubic, quick=True, dtypes="uint8")) == []


@pytest.mark.slow
@pytest.mark.needs(*USUAL)
def test_the_whole_wide_profile_has_only_known_bugs():
    results = resizecheck.sweep(profile="wide")
    assert new(results) == []
    assert results.exit_status == 0
