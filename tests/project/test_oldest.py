"""What old releases have to do. `nox -s oldest` runs these on the lowest versions that are declared."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import resizecheck
from resizecheck.adapters import BUNDLED
from resizecheck.cases.dtypes import DTYPES
from resizecheck.session.interpreters import OLDEST_MINOR, installed_pythons, uv

pytestmark = pytest.mark.oldest
MODULES = [each.name for each in pkgutil.walk_packages(resizecheck.__path__, "resizecheck.")]
NEED_A_LATER_NUMPY = {"jax": "0.4.30", "litert": "1.1.1"}
# Real faults of the releases in .ci/oldest.txt that the ledger does not have, each with the dtypes that show it.
OLD_BUGS = {
    ("tf1:area,align_corners=true", "2.8.0"): DTYPES,  # NaN where a length of 1 grows
    ("scipy:order4,grid_mode=true,mode=reflect", "1.7.2"): ("uint32", "int32", "int64"),  # off by 1, or an overflow
    ("scipy:order5,grid_mode=true,mode=reflect", "1.7.2"): ("uint32", "int32", "int64"),
}


@pytest.mark.modules("PIL", "onnx")
def test_every_module_can_be_imported():
    assert len([import_module(name) for name in MODULES if not name.endswith("__main__")]) > 200


def test_the_click_of_typer_0_12_is_allowed():
    line = next(
        each for each in (Path(__file__).parents[2] / "pyproject.toml").read_text().split('"') if "click" in each
    )
    assert "8.1.7" in Requirement(line).specifier


@pytest.mark.modules("typer")
def test_typer_works_beside_it():
    program = "import resizecheck.cli, typer\ndef greet(name: str): pass\ntyper.run(greet)"
    assert "NAME" in subprocess.check_output([sys.executable, "-c", program, "--help"], text=True).upper()


def check_nothing_new(results):
    """What a release lacks is named as that, and is no error."""
    (release,) = (each["version"] for each in results.environment["libraries"].values())
    assert [
        (row.subject, row.dtype, each.case, each.cause)
        for row, each in results.findings()
        if each.is_new and not row.is_pair
        if each.verdict == "error" or row.dtype not in OLD_BUGS.get((row.subject, release), ())
    ] == []
    assert [each for each in results.unavailable if "or later" not in each.reason] == []
    assert any(row.gave_an_image for row in results.results)


@pytest.mark.slow
@pytest.mark.parametrize(
    "adapter",
    [
        pytest.param(each, id=each.name, marks=pytest.mark.needs(each.name))
        for each in BUNDLED
        if each.name not in NEED_A_LATER_NUMPY
    ],
)
def test_every_mode_and_dtype_keeps_its_promise_or_is_unsupported(adapter):
    options = {"sizes": "1,3,13", "dtypes": "all", "channels": 3, "gradients": adapter.gradients, "jobs": 1}
    check_nothing_new(resizecheck.sweep(f"{adapter.name}:all", **options))


@pytest.mark.slow
@pytest.mark.parametrize(("library", "release"), NEED_A_LATER_NUMPY.items())
def test_a_library_that_needs_a_later_numpy(library, release):
    options = {"cases": "13x9:5x22", "dtypes": "uint8", "channels": 3, "jobs": 1}
    check_nothing_new(resizecheck.sweep(f"{library}:all@{release}", **options))


@pytest.mark.slow
def test_a_side_environment_is_built_for_a_release_without_floats():
    results = resizecheck.sweep("ffmpeg:bilinear@12.3.0", cases="13x9:5x22", jobs=1)
    verdicts = {row.dtype: row.verdict for row in results.results}
    assert (results.exit_status, verdicts["float32"], verdicts["uint8"] != "unsupported") == (0, "unsupported", True)


@pytest.mark.slow
def test_the_last_openvino_with_its_classes_in_the_module_runtime():
    check_nothing_new(resizecheck.sweep("openvino@2024.6.0", cases="13x9:5x22", jobs=1))


@pytest.fixture
def model_file(tmp_path):
    import onnx.parser

    text = """<ir_version: 8, opset_import: ["" : 13]> g (float[1, 3, 6, 8] x) => (float[1, 3, 12, 16] y) {
        kept = Constant <value = float[2] {1, 1}> ()
        doubled = Constant <value = float[2] {2, 2}> ()
        scales = Concat <axis = 0> (kept, doubled)
        y = Resize <mode = "linear"> (x, , scales)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    return f"onnx:{tmp_path / 'model.onnx'}"


@pytest.mark.needs("onnxruntime", "opencv")
def test_a_model_file_is_read(model_file):
    verdicts = [
        resizecheck.compare(model_file, call, allow="rounding", jobs=1).exit_status
        for call in ("opencv:linear", "opencv:cubic")
    ]
    assert verdicts == [0, 1]


@pytest.mark.slow
@pytest.mark.needs("onnxruntime")
def test_an_onnx_that_is_too_old_for_model_files_is_named(model_file, tmp_path):
    """`python -m` imports from its own folder first."""
    uv("pip", "install", f"--python={sys.executable}", f"--target={tmp_path}", "--no-deps", "onnx==1.14.1")
    ran = subprocess.run(
        [sys.executable, "-m", "resizecheck", "identify", model_file], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.returncode, "onnx 1.15 or later" in ran.stderr) == (2, True)


CODE = """\
import numpy as np
from PIL import Image

def resize(image, size):
    return np.asarray(Image.fromarray(image).resize(size[::-1], Image.BILINEAR))

def training(image):
    return resize(image, (16, 16))

def serving(image):
    return np.asarray(Image.fromarray(image).resize((16, 16), Image.BICUBIC))
"""


@pytest.mark.slow
def test_another_interpreter_needs_only_the_oldest_python_numpy_and_the_library(tmp_path):
    old, file = tmp_path / "old", tmp_path / "code.py"
    file.write_text(CODE)
    uv(
        "venv", "--no-project", f"--python={installed_pythons().get(OLDEST_MINOR, f'3.{OLDEST_MINOR}')}", old
    ).check_returncode()
    uv("pip", "install", f"--python={old}", "numpy==1.21.0", "pillow==8.4.0").check_returncode()
    options = {"sizes": "1-3,13", "dtypes": "uint8", "channels": 3, "jobs": 1}
    results = resizecheck.compare(f"py:{file}:resize", "pillow:bilinear", python=old, allow="exact", **options)
    builds = {(each["python"][:4], each["numpy"]) for each in results.environment["libraries"].values()}
    assert (results.exit_status, builds) == (0, {(f"3.{OLDEST_MINOR}.", "1.21.0")})
    results = resizecheck.compare(f"pipeline:{file}:training", f"pipeline:{file}:serving", python=old, cases="48x64")
    assert {each.stage for _, each in results.findings()} == {"resize"}
    assert [each.unconfirmed for each in results.recipes] == [[], []]
