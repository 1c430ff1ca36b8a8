"""Each program of examples/serving goes from a red comparison, by its named causes, to a green one."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from serving import RAW, TRAINING, compared, levels_from, noise, verdicts, weighted

import resizecheck

pytestmark = [pytest.mark.needs("torchvision"), pytest.mark.usefixtures("examples")]

FILES = "{input}.ppm {output}.raw,raw=float32:3x224x224"
BROWSER = f"{shlex.quote(sys.executable)} browser.py"
THREE_STAGES = dict.fromkeys(("size", "crop", "resize"), "convention")


def build(name, *more):
    subprocess.run(["g++", "-std=c++17", "-O1", "-Wall", "-Werror", f"{name}.cpp", *more, "-o", name], check=True)
    return f"./{name} {FILES}"


def replace_in(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.mark.programs("g++")
def test_cpp_by_hand_does_not_antialias_and_crops_a_pixel_off():
    results, found = compared(build("by_hand"))
    assert (results.exit_status, verdicts(found)) == (1, {"crop": "convention", "resize": "convention"})
    assert "antialias on against antialias off" in found["resize"].cause
    assert found["crop"].example == "224x224 from row 16, column 80 against 224x224 from row 16, column 79"


@pytest.mark.slow
@pytest.mark.programs("g++", "cc")
def test_cpp_on_the_port_is_equal():
    assert resizecheck.port(TRAINING, to="c", out="port").exit_status == 0
    results, found = compared(build("ported", "port/preprocess.c"))
    assert (results.exit_status, found) == (0, {})


@pytest.mark.programs("node", "npm")
def test_sharp_differs_in_three_stages(npm_install):
    npm_install()
    results, found = compared(f"node serve.mjs with_sharp.mjs,{RAW}")
    assert (results.exit_status, verdicts(found)) == (1, THREE_STAGES)
    assert found["size"].example == "256x383 against 256x384"
    assert "lanczos3 when shrinking" in found["resize"].cause


@pytest.mark.slow
@pytest.mark.programs("node", "npm")
def test_the_closer_sharp_passes_a_limit_that_another_kernel_fails(npm_install):
    npm_install()
    closer = f"node serve.mjs with_sharp_closer.mjs,{RAW}"
    results, found = compared(closer, cases="427x640", max_mean=1)
    assert (results.exit_status, found) == (0, {})  # it shrinks by under 4, so only rounding is left
    replace_in("with_sharp_closer.mjs", '"linear"', '"lanczos3"')
    assert compared(closer, cases="427x640", max_mean=1)[0].exit_status == 1


@pytest.mark.slow
@pytest.mark.programs("node", "npm")
@pytest.mark.parametrize(
    ("resize", "size", "crop"),
    [
        ("224, 224", "shorter edge to 224, other edge rounded half up", "centre crop 224, odd margin rounded up"),
        ('224, 224, { fit: "fill" }', "fixed 224x224", None),
    ],
)
def test_sharps_other_fits_are_named_on_the_default_cases(npm_install, resize, size, crop):
    npm_install()
    replace_in("with_sharp.mjs", '256, 256, { fit: "outside" }', resize)
    results, _ = compared(f"node serve.mjs with_sharp.mjs,{RAW}", cases=None)
    stages = results.recipes[1].stages
    assert (stages["size"].startswith(size), stages.get("crop")) == (True, crop)
    assert ("lanczos3 when shrinking" in stages["resize"], "bug" in results.results[0].verdicts) == (True, False)


@pytest.mark.programs("chromium")
@pytest.mark.modules("playwright")
def test_a_canvas_is_bilinear_in_sixteenths_of_a_pixel_and_truncates():
    def weights(length, resized):
        places = (np.arange(224) + (resized - 224) // 2 + 0.5) * length / resized - 0.5
        return (1 - abs(np.floor(places * 16)[:, None] / 16 - np.arange(length))).clip(0)

    image, command = noise((457, 379)), [sys.executable, "browser.py", "with_canvas.mjs"]
    (levels,) = levels_from(command, [image], (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    assert abs(levels - np.floor(weighted(image, weights(457, 309), weights(379, 256)))).max() < 0.001


@pytest.mark.slow
@pytest.mark.programs("chromium", "node")
@pytest.mark.modules("playwright")
def test_a_canvas_differs_in_three_stages_and_its_port_is_equal():
    """On 480 rows every position lies on the line between two sixteenths."""
    results, found = compared(f"{BROWSER} with_canvas.mjs,{RAW}", cases="427x640,480x640,100x150")
    assert (results.exit_status, verdicts(found), "bug" in results.results[0].verdicts) == (1, THREE_STAGES, False)
    words = "bilinear, not antialiased, positions cut to 1/16 pixel, in uint8, truncated"
    assert results.recipes[1].stages["resize"] == words

    assert resizecheck.port(TRAINING, to="javascript", out="port").exit_status == 0
    results, found = compared(f"{BROWSER} with_canvas_ported.mjs,{RAW}")
    assert (results.exit_status, found) == (0, {})


@pytest.mark.slow
@pytest.mark.programs("g++", "cc", "node", "npm", "chromium", "bash")
@pytest.mark.modules("playwright")
def test_the_page_prints_what_it_shows(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text(encoding="utf-8")
    consoles = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", consoles, re.MULTILINE)
    settings = "".join(f"{command}\n" for command, _ in steps if re.match(r"\w+=", command))
    assert sum(command.startswith("resizecheck compare") for command, _ in steps) == 6
    for command, shown in (step for step in steps if not step[0].startswith("cd ")):
        ran = subprocess.run(["bash", "-c", settings + command], capture_output=True, text=True, check=False)
        assert ran.returncode == ("more than is allowed" in shown), ran.stdout + ran.stderr
        printed = " ".join(ran.stdout.split())
        assert [line for line in shown.splitlines() if line != "..." and " ".join(line.split()) not in printed] == []
