import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.needs("pillow", "opencv")
PLANTED = Path(__file__).parents[1] / "resizers" / "planted.py"


MISSING = "raise ModuleNotFoundError('not here', name=__name__)"


def shadowing(tmp_path, modules, source):
    """An environment in which importing one of the modules runs `source`."""
    (tmp_path / "shadow").mkdir()
    for module in modules.split():
        (tmp_path / "shadow" / f"{module}.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(tmp_path / "shadow")}


def test_sweep_prints_a_summary_and_writes_its_files(cli, tmp_path):
    ran = cli("sweep", "pillow:nearest", "opencv:nearest", "--sizes", "1-4")
    assert ran.returncode == 0
    assert "opencv:nearest [1]" in ran.stdout
    assert ran.stdout.count("[1] legacy nearest") == ran.stdout.count("legacy nearest") == 1
    assert "height x width" in ran.stdout
    assert {path.name for path in (tmp_path / "resizecheck-report").iterdir()} == {
        "report.html",
        "report.md",
        "results.json",
    }


def test_json_has_the_fixed_keys(cli):
    data = json.loads(
        cli("sweep", "pillow:box", "--case", "1x13:1x6", "--dtype=float32", "--channels=1", "--json").stdout
    )
    (row,) = data["results"]
    assert (data["format"], bool(data["environment"]["libraries"]["pillow"]["version"])) == (1, True)
    assert [row[key] for key in ("subject", "against", "dtype", "cases", "verdicts")] == [
        "pillow:box",
        "promise",
        "float32",
        1,
        {"bug": 1},
    ]
    assert [row["findings"][0][key] for key in ("verdict", "known", "case")] == ["bug", True, "1x13:1x6"]


def test_a_new_bug_exits_1_and_is_named(cli):
    ran = cli("compare", f"py:{PLANTED}:last_row_is_zero", "opencv:linear", "--sizes", "1-4")
    assert ran.returncode == 1
    assert "NEW bug" in ran.stdout


def test_without_the_ledger_a_known_bug_exits_1(cli):
    assert cli("sweep", "opencv:nearest", "--case", "1x3:1x1", "--no-ledger").returncode == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sweep pilow", "Did you mean pillow?"),
        ("sweep pillow --dtype unit8", "Did you mean uint8?"),
        ("sweep pillow --size 1-4", "--sizes"),
        ("sweep pillow --jobs 0", "from 1 to"),
        ("sweep pillow --jobs many", "--jobs"),
        ("sweep pillow --timeout nan", "above 0"),
        ("sweep pillow --out taken", "cannot write into taken"),
        ("compare pillow:box", "Missing argument"),
        ("compare pillow:box py:json:nothing --sizes 2", "cannot be loaded"),
        ("swep", "sweep"),
        ("report taken", "not a whole results file"),
        ("report nowhere.json", "cannot read nowhere.json"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(cli, tmp_path, arguments, words):
    (tmp_path / "taken").write_text("{")
    ran = cli(*arguments.split())
    assert (ran.returncode, ran.stdout, len(ran.stderr.splitlines())) == (2, "", 1)
    assert words in ran.stderr


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            MISSING,
            "OpenCV is not installed. Install it with: pip install opencv-python-headless",
        ),
        (
            "raise ImportError('libGL.so.1')",
            "libGL.so.1). Repair it with: pip install --force-reinstall opencv-python-headless",
        ),
        ("import os; os.abort()", "OpenCV fails to import (the process died"),
    ],
    ids=["missing", "broken", "crashing"],
)
def test_a_library_that_cannot_be_imported_is_named_and_the_others_run(cli, tmp_path, source, words):
    ran = cli(
        "sweep",
        "opencv",
        "pillow:nearest",
        "--sizes",
        "1-2",
        "--json",
        env=shadowing(tmp_path, "cv2", source),
    )
    assert ran.returncode == 2
    assert words in ran.stderr
    assert {row["subject"] for row in json.loads(ran.stdout)["results"]} == {"pillow:nearest"}


def test_a_sweep_without_names_passes_over_missing_libraries(cli, tmp_path):
    environment = shadowing(tmp_path, "torch torchvision tensorflow skimage nvidia", MISSING)
    ran = cli("sweep", "--sizes", "1-2", env=environment)
    assert ran.returncode == 0
    assert "pip install tensorflow" in ran.stderr


@pytest.mark.needs("torch")
def test_without_a_gpu_its_resizers_are_unavailable_and_never_pass(cli):
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    ran = cli("sweep", "torch:bilinear,device=gpu", "--sizes", "2", "--json", env=no_gpu)
    assert (ran.returncode, json.loads(ran.stdout)["results"]) == (2, [])
    assert "no usable GPU" in ran.stderr
    assert "unavailable: torch,device=gpu: no usable GPU" in cli("list", "torch", env=no_gpu).stdout


def test_list_shows_versions_modes_and_reasons(cli, tmp_path):
    ran = cli("list", "pillow", "opencv", "--json", env=shadowing(tmp_path, "cv2", "raise ImportError('broken')"))
    pillow, opencv = json.loads(ran.stdout)["libraries"]
    assert (pillow["available"], "hamming" in pillow["modes"], "uint8" in pillow["dtypes"]) == (
        True,
        True,
        True,
    )
    assert (opencv["available"], "broken" in opencv["reason"]) == (False, True)
