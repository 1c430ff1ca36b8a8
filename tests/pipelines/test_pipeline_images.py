"""`explain` on pipelines: folders, decoding, and a model in an ONNX file."""

import json

import numpy as np
import pytest
from test_pipelines import named, stages

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("pillow", "opencv")


def save(path, shape, seed=0, orientation=None, mode="RGB"):
    from PIL import Image

    exif = Image.Exif()
    exif.update({0x0112: orientation} if orientation else {})
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(make_photo(*shape, seed)).convert(mode).save(path, exif=exif)
    return path


def test_a_folder_gets_one_summary_with_its_worst_images(cli, tmp_path):
    for number in range(8):
        save(tmp_path / "photos" / f"{number}.jpg", (300, 400), number, mode="L" if number < 2 else "RGB")
    (tmp_path / "photos" / "broken.jpg").write_text("no picture")
    ran = cli("explain", "photos", named("plain"), named("serving_bgr", "bgr"), "--out=out")
    results = resizecheck.load_results(tmp_path / "out")
    assert (ran.returncode, "broken.jpg" in ran.stderr, len(results.explanations)) == (2, True, 8)
    assert (stages(results)["channels"].cases, results.results[0].verdicts) == (6, {"exact": 2, "convention": 6})
    worst = max(results.explanations, key=lambda each: each.mean_error)
    assert f"The worst images:\n  {worst.image}" in ran.stdout
    assert ran.stdout.count("Picture:") == len(list((tmp_path / "out").glob("*.explained.png"))) == 5
    assert "and 1 more: its grey was repeated" in ran.stdout


@pytest.fixture
def model(tmp_path):
    """Its logits are the means of the three channels."""
    import onnx

    text = """<ir_version: 8, opset_import: ["": 13]>
    means (float[1, 3, 224, 224] image) => (float[1, 3] logits) {
        logits = ReduceMean<axes = [2, 3], keepdims = 0>(image)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "means.onnx")
    return tmp_path / "means.onnx"


@pytest.mark.slow
@pytest.mark.needs("onnxruntime")
def test_top1_flips_are_counted_in_all_and_for_each_stage(cli, tmp_path, model):
    (tmp_path / "photos").mkdir()
    for name, strong in {"red": 0, "green": 1, "blue": 2}.items():
        np.save(tmp_path / "photos" / name, make_photo(300, 400) // 4 + np.uint8(180) * (np.arange(3) == strong))
    ran = cli("explain", "photos", named("plain"), named("serving_all", "bgr"), f"--model={model}", "--json")
    impact = json.loads(ran.stdout)["impact"]
    assert (ran.returncode, impact["images"], impact["top1_flips"]) == (0, 3, 2)
    assert {stage: each["top1_flips"] for stage, each in impact["stages"].items() if each["top1_flips"]} == {
        "channels": 2
    }
    assert sorted(impact["worst_images"][:2]) == ["photos/blue.npy", "photos/red.npy"]
    assert "top-1 class on 2 of 3 images" in (tmp_path / "resizecheck-report/report.md").read_text()


@pytest.mark.slow
@pytest.mark.needs("onnxruntime")
def test_a_model_that_does_not_take_the_output_is_no_pass(cli, tmp_path, model):
    ran = cli(
        "explain", save(tmp_path / "a.png", (50, 60)), named("letterbox"), named("red_letterbox"), f"--model={model}"
    )
    assert (ran.returncode, "does not take what the pipelines give" in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([named("plain"), named("plain"), "--size=224"], "Leave out --size"),
        ([named("plain"), named("plain"), "--model=model.pt"], "hf:REPO, timm:MODEL or"),
        (["pillow:box", "pillow:bilinear"], "Give --size"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, arguments, words):
    ran = cli("explain", save(tmp_path / "a.png", (8, 8)), *arguments)
    assert (ran.returncode, len(ran.stderr.splitlines()), words in ran.stderr) == (2, 1, True), ran.stderr
