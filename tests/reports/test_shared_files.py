"""What is written can be shared: it has no absolute path, and only the page has the user's pictures."""

import json
import os
import pickle
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import resizecheck
from resizecheck.base.relative_paths import relative_paths, with_relative_paths
from resizecheck.cases.png import png_bytes
from resizecheck.runner.checkpoint import Checkpoint

pytestmark = pytest.mark.needs("pillow")
OWNER = "alice"
CODE = """\
import numpy as np
from PIL import Image

def resize(image, size):
    if size[0] == 3:
        open(__file__ + '.missing')
    return np.zeros((*size, image.shape[2]), image.dtype)

def training(image):
    return np.asarray(Image.fromarray(image).resize((16, 16), Image.BILINEAR))

def serving(image):
    return np.asarray(Image.fromarray(image).resize((16, 16), Image.BICUBIC))
"""
PAIR = ("pillow:bilinear", "pillow:box")
FEW = {"cases": "4x4:2x2,4x4:3x3", "dtypes": "uint8", "channels": 1, "jobs": 1}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A folder with code and pictures, beside the one in which commands run."""
    folder, project = tmp_path / OWNER / "my things", tmp_path / OWNER / "project"
    for each in (folder / "photos", project):
        each.mkdir(parents=True)
    (folder / "code.py").write_text(CODE)
    for number in (1, 2):
        pixels = np.random.default_rng(number).integers(0, 60 * number, (40, 50, 3), dtype=np.uint8)
        (folder / f"photos/{number}.png").write_bytes(png_bytes(pixels))
    monkeypatch.chdir(project)
    return folder


def written():
    """The text of each file in the current folder, with that of any pickle in it."""
    texts = {str(file): file.read_text("latin-1") for file in Path().rglob("*") if file.is_file()}
    for name, text in texts.items():
        texts[name] += "".join(b64decode(each).decode("latin-1") for each in re.findall(r"b64decode\('(.*?)'", text))
    return texts


def check_names_nobody(*expected):
    texts = written()
    assert set(expected) <= texts.keys()
    assert {
        name: found for name, text in texts.items() if (found := re.findall(f".{{,60}}{OWNER}.{{,40}}", text))
    } == {}


def pipelines(mine):
    return [f"pipeline:{mine}/code.py:{name}" for name in ("training", "serving")]


def run(*arguments):
    command = [sys.executable, "-m", "resizecheck", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def pictures_in(text):
    return re.findall(r"(?:/9j/|iVBOR)[\w+/=]+", text)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("command", ["explain resizers", "compare pipelines", "explain pipelines"])
def test_pictures_are_in_the_page_alone_and_stay_there(command, mine):
    (mine / "photos/cut.png").write_bytes(b"\x89PNG")
    (mine / "photos/other.jxl").touch()
    photos, out = mine / "photos", Path("out").absolute()
    if command == "compare pipelines":
        results = resizecheck.compare(*pipelines(mine), images=photos, cases="8x8", out=out)
    elif command == "explain pipelines":
        results = resizecheck.explain(photos, *pipelines(mine), out=out)
    else:
        results = resizecheck.explain(photos, *PAIR, size=16, out=out)
    page = (out / "report.html").read_text()
    assert len(pictures_in(page)) == 5 * len(results.previews) > 0
    assert pictures_in(results.to_json()) == []
    assert resizecheck.load_results(out) == results.with_relative_paths()
    run("report", out, "--out", out)
    run("report", out, "--out", out, "--csv")
    assert (out / "report.html").read_text() == page
    check_names_nobody("out/results.json", "out/report.md", "out/findings.csv")
    with_pictures = {name.removesuffix(".previous") for name, text in written().items() if pictures_in(text)}
    assert with_pictures == {"out/report.html"}
    assert "../my things/photos/cut.png" in written()["out/results.json"]


def test_stored_pictures_open_and_move_to_the_page_and_a_damaged_page_costs_only_them(mine):
    results = resizecheck.explain(mine / "photos", *PAIR, size=16, out="out")
    Path("out/report.html").unlink()
    Path("out/results.json").write_text(json.dumps({"format": 1, **asdict(results)}))
    assert resizecheck.load_results("out") == results
    run("report", "out", "--out", "out")
    check_names_nobody("out/report.html")
    assert pictures_in(written()["out/results.json"]) == []
    assert resizecheck.load_results("out").previews == results.with_relative_paths().previews
    Path("out/report.html").write_text(written()["out/report.html"].replace("place", "lost"))
    assert resizecheck.load_results("out").previews == []


def test_names_scripts_errors_shards_and_checkpoints_have_relative_paths(mine, monkeypatch):
    (mine / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (mine / "python").chmod(0o755)
    monkeypatch.setattr(Checkpoint, "remove", Checkpoint.save)
    names = [f"py:{mine}/code.py:resize", *([f"pillow:box@{mine}/python"] if os.name == "posix" else [])]
    resizecheck.sweep(names, shard="1/1", out=Path("shard").absolute(), **FEW)
    resizecheck.merge(Path("shard").absolute(), out="whole")
    check_names_nobody("shard/unfinished-sweep.json", "whole/report.html")
    findings = {each.verdict: each for row, each in resizecheck.load_results("whole").findings() if not row.is_pair}
    assert "'../my things/code.py.missing'" in findings["error"].cause
    ran = subprocess.run([sys.executable, "-c", findings["bug"].script], capture_output=True, text=True, check=True)
    assert ran.stdout.startswith("py:../my things/code.py:resize gives 0")


def test_the_script_of_a_function_object_hides_no_path_and_runs(mine):
    namespace = {"__name__": "__main__", "__file__": str(mine / "code.py")}
    exec(compile(CODE, mine / "code.py", "exec"), namespace)
    resizecheck.compare(namespace["resize"], "pillow:box", out="out", **FEW | {"cases": "4x4:2x2"})
    check_names_nobody("out/results.json")
    script = next(resizecheck.load_results("out").findings())[1].script
    function = pickle.loads(b64decode(re.search(r"b64decode\('(.*?)'", script)[1]))
    assert function.__globals__["__file__"] == "../my things/code.py"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pins_exports_and_reports_of_drift_have_relative_paths(mine, monkeypatch):
    exchange, pins = Path("exchange").absolute(), Path("tests/pins.json").absolute()
    resizecheck.export(exchange, expected="pillow:box", format="npy", **FEW)
    for file in (exchange / "expected").iterdir():
        file.rename(exchange / "outputs" / file.name)
    with pytest.raises(resizecheck.UsageError):
        resizecheck.verify(pins=pins, out="failed")
    resizecheck.pin([f"py:{mine}/code.py:resize", f"files:{exchange}"], pins=pins, **FEW)
    resizecheck.pin(pipelines(mine)[0], pins=pins, images=mine / "photos", cases="8x8")
    out = Path("out").absolute()
    monkeypatch.chdir(exchange)
    results = resizecheck.verify(pins=pins, out=out, jobs=1)
    assert (results.exit_status, len(results.results)) == (0, 3)
    monkeypatch.chdir(out.parent)
    check_names_nobody("tests/pins.json", "failed/report.md", "out/report.html", "exchange/manifest.json")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("language", ["numpy", "c", "javascript", "onnx"])
def test_a_port_has_relative_paths(language, mine):
    results = resizecheck.port(pipelines(mine)[0], to=language, out=Path("port").absolute(), cases="20x30")
    Path("printed.json").write_text(results.to_json())
    check_names_nobody("port/port.json")
    assert any("my things/code.py" in " ".join(text.split()) for name, text in written().items() if "port" in name)


@pytest.mark.slow
@pytest.mark.modules("transformers", "onnx")
def test_models_in_folders_and_files_have_relative_paths(mine):
    import onnx.parser

    settings = {"image_processor_type": "ViTImageProcessor", "size": 16, "do_normalize": False}
    (mine / "preprocessor_config.json").write_text(json.dumps(settings))
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]> doubled (float[1, 3, 16, 16] x) => (float[1, 3, 32, 32] y)
        <float[4] scales = {1, 1, 2, 2}> { y = Resize(x, , scales) }""")
    node = model.graph.node[0].name = f"/{mine.parts[1]}/Resize"
    onnx.save(model, file := mine / "model.onnx")
    resizecheck.identify(f"onnx:{file}", out="model")
    resizecheck.compare(f"onnx:{file},node={node}", "pillow:nearest", out="node")
    resizecheck.pin([f"onnx:{file},node={node}"])
    resizecheck.pin(f"hf:{mine}", cases="8x8")
    resizecheck.explain(mine / "photos", f"hf:{mine}", pipelines(mine)[0], model=str(file), out="impact")
    check_names_nobody("model/results.json", "node/report.html", "impact/report.html", "resizecheck-pins.json")
    assert resizecheck.load_results("model").nodes[0].name == node
    assert resizecheck.load_results("node").resizers[0].name == f"onnx:../my things/model.onnx,node={node}"


@pytest.mark.parametrize(
    ("text", "relative"),
    [
        ("py:{here}/a.py:f@{here}/.venv", "py:a.py:f@.venv"),
        ("no file '{mine}/a b.png' in {here}.", "no file '../my things/a b.png' in .."),
        ("{here}2/a.py, {here}-old and {here}.zip", "../project2/a.py, ../project-old and ../project.zip"),
        ("file://{here}/a.png", "file://a.png"),
        ("~/project/a.py and ~/b.py, ~3 levels", "a.py and ../b.py, ~3 levels"),
        ("https://host{here} 3x3:2x2/nonfinite '/CPU:0' x / 255 /9j/4AAQ+{here}", None),
    ],
)
def test_paths_in_a_text(text, relative, mine, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: mine.parent)
    text = text.format(here=Path.cwd().as_posix(), mine=mine.as_posix())
    assert relative_paths(text) == (relative or text)


def test_a_path_into_the_home_folder_does_not_spell_it_out_and_any_other_still_leads_there(mine, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: mine)
    assert relative_paths(f"{mine.as_posix()}/photos") == "~/photos"
    assert Path(far := relative_paths(os.__file__)).samefile(os.__file__)
    assert far.startswith("..")


def test_a_link_to_the_current_folder_is_that_folder(mine, monkeypatch):
    (link := mine / "link").symlink_to(Path.cwd())
    monkeypatch.setenv("PWD", str(link))
    assert relative_paths(str(link / "a.png")) == "a.png"


def test_a_word_that_only_looks_like_a_path_can_be_kept(mine):
    node = f"/{mine.parts[1]}/Resize"
    named = {f"{mine}/m.onnx,node={node}": [node]}
    assert with_relative_paths(named, [node]) == {f"../my things/m.onnx,node={node}": [node]}
