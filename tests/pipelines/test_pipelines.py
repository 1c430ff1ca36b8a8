"""`compare` and `identify` on whole pipelines."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import preprocessing
import pytest
from preprocessing import PLANTED

import resizecheck
from resizecheck import UsageError

pytestmark = pytest.mark.needs("pillow", "opencv")

FEW = "427x640,375x500,150x200"


def named(function, given=None):
    return f"pipeline:{Path(preprocessing.__file__)}:{function}" + (f",input={given}" if given else "")


def stages(results):
    """Those that differ by more than rounding, each with its one finding."""
    findings = [each for _, each in results.findings() if each.verdict not in ("rounding", "unsupported")]
    assert len(findings) == len({each.stage for each in findings})
    return {each.stage: each for each in findings}


@pytest.mark.needs("torchvision")
def test_five_planted_differences_are_five_stages_with_a_change_that_removes_them(cli, tmp_path, run_script):
    ran = cli("compare", named("training", "pil"), named("serving_all", "bgr"), "--allow=rounding", "--out=.")
    results = resizecheck.load_results(tmp_path)
    found = stages(results)
    assert (ran.returncode, set(found)) == (1, set(PLANTED.values()))
    assert {each.verdict for each in found.values()} == {"convention"}
    errors = [each.largest_error for each in found.values()]
    assert (errors == sorted(errors, reverse=True), next(iter(found))) == (True, "channels")
    assert found["normalize"].largest_error == pytest.approx((0.45 - 0.406) * 255, abs=0.01)
    assert {(each.remedy.verdict, each.remedy.largest_error < 1e-3) for each in found.values()} == {("rounding", True)}
    assert "differ in 5 stages" in ran.stdout
    assert "```python\nimage = image[:, :, ::-1]" in (tmp_path / "report.md").read_text()
    assert "they differ by at most" in run_script(found["crop"].script).stdout


@pytest.mark.slow
@pytest.mark.needs("torchvision")
def test_serving_code_with_nothing_planted_differs_only_by_rounding():
    results = resizecheck.compare(named("training", "pil"), named("serving", "bgr"), allow="rounding")
    assert (results.exit_status, stages(results), results.results[0].verdict) == (0, {}, "rounding")


@pytest.mark.slow
@pytest.mark.parametrize("planted", PLANTED)
def test_each_planted_difference_alone_is_just_its_stage(planted):
    results = resizecheck.compare(named("plain"), named(f"serving_{planted}", "bgr"))
    ((stage, finding),) = stages(results).items()
    assert (stage, finding.verdict, results.exit_status) == (PLANTED[planted], "convention", 0)
    assert finding.largest_error == pytest.approx(results.results[0].largest_error, abs=1.1)


@pytest.mark.slow
def test_the_recipe_in_words_and_as_code(cli):
    results = json.loads(cli("identify", named("plain"), "--json").stdout)
    assert results["identification"]["summary"] == (
        "RGB; shorter edge to 256, other edge truncated; bilinear, antialiased, in uint8; "
        "centre crop 224, odd margin rounded to even; "
        "/255, mean (0.485, 0.456, 0.406), deviation (0.229, 0.224, 0.225); CHW, float32"
    )
    assert results["identification"]["explained"] == results["identification"]["checked"] > 20
    exec(results["recipes"][0]["code"], names := {})
    image = np.random.default_rng(0).integers(0, 256, (333, 487, 3), np.uint8)
    np.testing.assert_allclose(names["preprocess"](image), preprocessing.plain(image), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        (named("letterbox"), "longer edge to 640, other edge rounded; bilinear, not antialiased"),
        (named("tight_letterbox"), "centre pad to a multiple of 32, odd margin floored, filled with (114, 114, 114)"),
        (named("fit", "pil"), "centre crop to the aspect ratio 1:1 before the resize, between pixels; fixed 224x224"),
        pytest.param(named("with_pad"), "floored from the unrounded size", marks=pytest.mark.needs("tensorflow")),
        pytest.param(named("dali"), "unrounded scale, in uint8; centre crop 224", marks=pytest.mark.needs("dali")),
    ],
    ids=["letterbox", "tight letterbox", "ImageOps.fit", "resize_with_pad", "DALI"],
)
def test_pipelines_in_common_use_are_identified(name, words):
    results = resizecheck.identify(name)
    assert (results.exit_status, results.identification.fits) == (0, True)
    assert words in results.identification.summary


def test_a_floored_margin_against_a_rounded_one_is_one_column_apart():
    (finding,) = stages(resizecheck.compare(named("crop_floored"), named("crop_rounded"), cases="224x227")).values()
    assert (finding.stage, finding.verdict) == ("crop", "convention")
    assert finding.example == "224x224 from row 0, column 1 against 224x224 from row 0, column 2"


@pytest.mark.slow
def test_a_letterbox_with_another_fill_differs_only_in_the_pad():
    results = resizecheck.compare(named("letterbox"), named("red_letterbox"), cases=FEW)
    (finding,) = results.results[0].findings
    assert (finding.stage, finding.cause_code, finding.largest_error) == ("pad", "pad_fill", pytest.approx(114))
    assert finding.cause_parts[0].facts == ["(114, 114, 114)", "(114, 0, 0)"]


def test_a_size_that_floating_point_makes_one_short_is_laid_to_that_side():
    results = resizecheck.compare(named("cover"), named("cover_keeping_2"), cases="49x49")
    (finding,) = results.results[0].findings
    assert (finding.stage, finding.verdict, finding.example) == ("size", "convention", "1x1 against 2x2")
    assert [part.side for part in finding.cause_parts if part.code == "one_short"] == [results.results[0].subject]
    assert results.results[0].size_mismatches == 1


def scaled(image, shorter, formula):
    return preprocessing.pillow(
        image, [int(formula(length, shorter, min(image.shape[:2]))) for length in image.shape[:2]]
    )


@pytest.mark.slow
def test_the_default_cases_gain_a_size_on_which_two_rules_part():
    exact, floating = (lambda n, to, edge: n * to / edge), (lambda n, to, edge: to / (edge / n))
    results = resizecheck.compare(*(partial(scaled, shorter=235, formula=each) for each in (exact, floating)))
    assert set(stages(results)) == {"size"}


def capped(image):
    scale = min(2000 / max(image.shape[:2]), 1)
    return preprocessing.opencv(image, [round(length * scale) for length in image.shape[:2]])


@pytest.mark.slow
def test_a_rule_that_only_large_images_reach_is_found():
    results = resizecheck.identify(capped, cases="300x400,1500x2600")
    assert (results.exit_status, "longer edge to 2000" in results.identification.summary) == (0, True)


def test_layout_and_dtype_are_a_stage_of_their_own():
    def as_keras(image):
        return {"pixel_values": preprocessing.squashed(image).transpose(1, 2, 0)[None].astype(np.float64)}

    (finding,) = resizecheck.compare(preprocessing.squashed, as_keras, cases=FEW).results[0].findings
    assert (finding.stage, finding.cause_parts[0].facts) == (
        "layout",
        ["CHW, float32", "HWC with a batch axis, float64"],
    )


def test_a_known_bug_inside_a_pipeline_is_named():
    def area(image):
        return preprocessing.opencv(image, (224, 224), "AREA")

    results = resizecheck.identify(area, cases="480x640,100x300")
    assert (results.exit_status, "opencv-area-mixed" in {each.key for each in results.known_bugs}) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "confirmed", "words"),
    [
        ("sharpened", ["channels", "size", "normalize", "layout"], "no known kernel"),
        ("in_lab", ["size", "layout"], "converts the colours"),
        ("scrambled", [], "regular arrangement of patches"),
        ("flipping", ["channels", "resize", "normalize", "layout"], "a random flip"),
    ],
)
def test_a_step_outside_the_list_is_stated_and_never_passed(function, confirmed, words, cli):
    results = resizecheck.identify(named(function), cases=FEW)
    assert (results.exit_status, results.identification.fits, list(results.recipes[0].stages)) == (1, False, confirmed)
    ran = cli("compare", named("squashed"), named(function), "--allow=convention", f"--case={FEW}")
    assert (ran.returncode, words in ran.stdout) == (1, True)


def test_a_random_pipeline_is_not_the_same_as_itself():
    with pytest.raises(AssertionError, match="it is random"):
        resizecheck.assert_same_resize(preprocessing.flipping, preprocessing.flipping, cases="64x48")


@pytest.mark.slow
def test_what_differs_only_on_upright_images_is_found():
    def other_when_upright(image):
        return preprocessing.pillow(image, (224, 224), "BICUBIC" if len(image) > image.shape[1] else "BILINEAR")

    results = resizecheck.compare(partial(preprocessing.pillow, size=(224, 224)), other_when_upright, allow="border")
    assert results.exit_status == 1
    assert {stage: each.cause for stage, each in stages(results).items()} == {
        "resize": "kernel: linear against cubic (a=-0.5)"
    }


@pytest.mark.slow
@pytest.mark.needs("torchvision")
def test_a_transform_is_taken_as_it_is_and_a_wrong_input_is_named(cli, tmp_path):
    from torchvision import transforms

    compose = transforms.Compose([transforms.Resize((224, 224)), transforms.ToTensor()])
    resizecheck.assert_same_resize(compose, preprocessing.squashed, cases=FEW)
    (tmp_path / "v2.py").write_text(
        "from torchvision.transforms import v2\nlets_arrays_through = v2.Compose([v2.Resize(64), v2.ToImage()])"
    )
    ran = cli("identify", "pipeline:v2.py:lets_arrays_through")
    assert (ran.returncode, "name it with input=pil" in ran.stderr) == (2, True)


def test_a_patch_that_cannot_travel_is_refused(monkeypatch):
    from PIL import Image

    monkeypatch.setattr(Image, "BILINEAR", Image.NEAREST)
    with pytest.raises(UsageError, match="cannot be checked as it is here"):
        resizecheck.compare(preprocessing.squashed, named("squashed"), cases=FEW)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["identify", named("plain", "pil")], "name it with input=array, or input=bgr"),
        (["identify", named("plain", "numpy")], "Choose from: array, bgr, pil, tensor, path"),
        (["identify", named("pillow")], "missing 1 required positional argument"),
        (["identify", "hf:"], "names no model"),
        (["identify", named("plain"), "--case=8x8:4x4"], "as in 480x640"),
        (["identify", named("plain"), "--sizes=1-9"], "is for resizers"),
        (["compare", named("plain"), "pillow:bilinear"], "is a resizer"),
        (["compare", "pillow:box", "pillow:bilinear", "--images=."], "is for pipelines"),
        (["sweep", named("plain")], "is a whole pipeline"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words):
    ran = cli(*arguments)
    assert (ran.returncode, len(ran.stderr.splitlines()), words in ran.stderr) == (2, 1, True), ran.stderr


@pytest.mark.slow
def test_sizes_that_both_refuse_are_no_difference_and_nothing_else_is_no_pass():
    same = resizecheck.compare(named("crop_floored"), named("crop_floored"), allow="exact", cases="300x300,32x32")
    assert (same.exit_status, same.results[0].verdicts) == (0, {"exact": 1, "unsupported": 1})
    assert resizecheck.compare(named("crop_floored"), named("crop_rounded"), cases="32x32").exit_status == 2
    assert resizecheck.compare(named("crop_floored"), named("squashed"), cases="32x32").exit_status == 1


def test_allow_holds_resizers_to_it_too(cli):
    pair = "compare", "pillow:bilinear", "opencv:linear", "--case=8x8:3x3"
    assert [cli(*pair, *more).returncode for more in ([], ["--allow=border"], ["--allow=convention"])] == [0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "smallest"),
    [("out / max(out.max(), 1)", "16x16"), ("out / 255 if out.max() > 1 else out", "375x500/nearly_black")],
)
@pytest.mark.needs("opencv")
def test_a_step_that_looks_at_the_content_is_found_and_drifts(step, smallest, tmp_path):
    source = "import cv2\ndef run(image):\n    out = cv2.resize(image, (64, 64)).astype('f4')\n    return {}\n"
    names = [f"pipeline:{tmp_path}/{name}.py:run" for name in "ab"]
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(source.format("out / 255"))
    resizecheck.pin(names[1], pins=tmp_path / "pins.json")
    (tmp_path / "b.py").write_text(source.format(step))
    compared = resizecheck.compare(*names, allow="rounding")
    for results in (compared, resizecheck.verify(pins=tmp_path / "pins.json", allow="rounding")):
        assert (results.exit_status, results.results[0].findings[0].case) == (1, smallest)


@pytest.mark.slow
@pytest.mark.needs("pillow")
def test_the_integer_reduction_of_a_thumbnail_is_part_of_its_recipe():
    def thumbnail(picture):
        picture.thumbnail((128, 128))
        return picture

    found = resizecheck.identify(resizecheck.pipeline(thumbnail, input="pil")).identification
    assert (found.fits, "never enlarged" in found.summary, "reduction with gap 2" in found.summary) == (True,) * 3


@pytest.mark.needs("opencv")
def test_two_ways_to_round_a_size_that_part_on_a_few_dozen_sizes_are_told_apart(tmp_path):
    source = """import cv2
def run(image):
    edge = max(image.shape[:2])
    return cv2.resize(image, [max(round({}), 1) for length in image.shape[1::-1]])
"""
    for name, formula in (("a", "length * 160 / edge"), ("b", "length * (160 / edge)")):
        (tmp_path / f"{name}.py").write_text(source.format(formula))
    results = resizecheck.compare(*(f"pipeline:{tmp_path}/{name}.py:run" for name in "ab"), allow="rounding")
    assert (results.exit_status, [each.stage for _, each in results.findings()]) == (1, ["size"])
