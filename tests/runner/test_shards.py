"""A sweep in parts, an interrupted one, and one that cannot write."""

import importlib
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
FILE = Path(__file__).parents[1] / "resizers" / "unruly.py"
NAMES = ["pillow:box", "opencv:area", f"py:{FILE}:raises"]
CASES = {"sizes": "1-13", "channels": 1}


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """There are three chunks, so the last of four shards has none."""
    folder = tmp_path_factory.mktemp("shards")
    for index in (1, 2, 3, 4):
        resizecheck.sweep(NAMES, shard=f"{index}/4", jobs=1, out=folder / str(index), **CASES)
    return folder


@pytest.mark.slow_after(1)
def test_merged_shards_equal_a_single_run(shards, cli, tmp_path):
    whole = resizecheck.sweep(NAMES, jobs=2, out=tmp_path / "whole", **CASES)
    ran = cli("merge", shards, "--out=merged", "--json")
    assert (ran.returncode, ran.stdout) == (whole.exit_status, whole.to_json())
    assert (tmp_path / "merged/report.html").read_bytes() == (tmp_path / "whole/report.html").read_bytes()


def test_a_missing_repeated_or_mismatched_shard_is_refused(shards):
    first, *others = (resizecheck.load_results(shards / str(index)) for index in (1, 2, 3, 4))
    newer = json.loads(json.dumps(first.environment).replace(first.environment["libraries"]["pillow"]["version"], "99"))
    for given, words in [
        (others, "missing: 1/4"),
        ([first, first, *others], "1/4 is given twice"),
        (
            [replace(first, settings=first.settings | {"sizes": "1-14"}), *others],
            "other cases or options .*sizes: 1-13 against 1-14",
        ),
        ([replace(first, environment=newer), *others], "other versions .*pillow: .* against 99"),
        ([replace(first, shard=None), *others], "not a shard"),
        ([replace(first, shard=first.shard | {"parts": [{}, {}]}), *others], "damaged"),
    ]:
        with pytest.raises(resizecheck.UsageError, match=words):
            resizecheck.merge(given)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"], ids=["Ctrl-C", "killed"])
def test_an_interrupted_sweep_resumes_to_the_same_results(ending, cli, start_cli, tmp_path):
    arguments = [
        "sweep",
        f"py:{FILE}:waits_at_a_gate",
        "--sizes=1-14",
        "--square",
        "--channels=1",
        "--dtype=uint8",
        "--jobs=1",
    ]
    environment = os.environ | {"CALL_LOG": str(tmp_path / "calls"), "GATE": str(tmp_path / "gate")}
    process = start_cli(*arguments, env=environment)
    checkpoint = tmp_path / "resizecheck-report/unfinished-sweep.json"
    while not checkpoint.exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.Signals[ending])
    assert ("--resume" in process.communicate()[1]) == (ending == "SIGINT")
    (tmp_path / "gate").touch()
    assert "other resizers, cases" in cli(*arguments, "--no-ledger", "--resume", env=environment).stderr

    printed, calls = [], []
    for more in (["--resume"], []):
        (tmp_path / "calls").write_text("")
        printed.append(cli(*arguments, *more, "--json", env=environment).stdout)
        calls.append(len((tmp_path / "calls").read_text()))
    assert (printed[0], calls[0], checkpoint.exists()) == (printed[1], calls[1] - 64, False)


@pytest.mark.parametrize(("command", "place"), [("sweep", "--out=."), ("pin", "--pins=pins.json")])
def test_a_full_disk_leaves_earlier_files_whole(command, place, cli, start_cli, tmp_path):
    """A limit on file size makes writes fail part of the way through, as a full disk does."""
    assert cli(command, "pillow:box", "--sizes=1-2", place).returncode == 0
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    process = start_cli(command, "pillow:box", "--sizes=1-3", place, before=limit, stdout=subprocess.PIPE)
    said = process.communicate()[1]
    assert (process.returncode, len(said.splitlines()), "Free some space" in said) == (2, 1, True)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


ONE_FORMAT = {"sizes": "1-9", "dtypes": "uint8", "channels": 1, "jobs": 1}
PROJECT = {
    "mine.py": "import eager\ndef resize(image, size):\n"
    "    if (image.shape[0], size[0]) == (999, 1):\n        from tools.late import EDGE\n"
    "    __import__('by' + 'name')\n    return eager.resize(image, size)\n",
    "eager.py": "def resize(image, size):\n    return image[[0] * size[0]][:, [0] * size[1]]\n",
    "byname.py": "",
    "tools/late.py": "from . import deeper\nEDGE = 1\n",
    "tools/deeper.py": "",
    "unused.py": "",
}


def shard_of(name, folder, monkeypatch, number=1, edited=None):
    (folder / "tools").mkdir(parents=True, exist_ok=True)
    for file, text in PROJECT.items():
        text += "# edited\n" if file == edited else ""
        (folder / file).write_text(text, newline="\r\n" if number == 2 else "\n")
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        try:
            resizer = importlib.import_module("mine").resize if name == "object" else name
            return resizecheck.sweep(resizer, shard=(number, 2), **ONE_FORMAT | {"jobs": number})
        finally:
            for module in ("mine", "eager", "byname"):
                sys.modules.pop(module, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("py:mine.py:resize", ["eager.py", "byname.py", "tools/deeper.py"]),
        ("py:mine:resize", ["mine.py"]),
        ("object", ["eager.py", "tools/late.py"]),
    ],
)
def test_shards_merge_only_if_all_the_code_that_a_function_imports_is_the_same(name, edits, tmp_path, monkeypatch):
    second = shard_of(name, tmp_path / "elsewhere", monkeypatch, 2, "unused.py")
    assert resizecheck.merge([shard_of(name, tmp_path / "here", monkeypatch), second]).results[0].cases > 81
    for number, file in enumerate(edits):
        with pytest.raises(resizecheck.UsageError, match="other code"):
            resizecheck.merge([shard_of(name, tmp_path / str(number), monkeypatch, edited=file), second])


@pytest.mark.slow
def test_shards_merge_only_if_a_function_imports_the_same_releases(tmp_path, monkeypatch):
    packages, shards = tmp_path / "site-packages", []
    (packages / "some_name.dist-info").mkdir(parents=True)
    (packages / "some_name.dist-info/RECORD").write_text("installed.py,,\n")
    (packages / "installed.py").write_text(PROJECT["eager.py"])
    monkeypatch.syspath_prepend(packages)
    for number in (1, 2):
        (packages / "some_name.dist-info/METADATA").write_text(f"Name: some-name\nVersion: {number}\n")
        shards.append(resizecheck.sweep("py:installed:resize", shard=(number, 2), **ONE_FORMAT))
    with pytest.raises(resizecheck.UsageError, match="other code"):
        resizecheck.merge(shards)


@pytest.mark.slow
def test_shards_merge_only_if_the_output_files_are_the_same(tmp_path):
    manifest = resizecheck.export(tmp_path, format="npy", cases="4x4:2x2", channels=1)
    output = tmp_path / json.loads(manifest.read_text())["files"][0]["output"]
    shards = []
    for number, value in ((1, 0), (2, 0), (2, 9)):
        output.parent.mkdir(exist_ok=True)
        np.save(output, np.full((2, 2, 1), value, np.uint8))
        shards.append(resizecheck.sweep(f"files:{tmp_path}", shard=(number, 2)))
    assert resizecheck.merge(shards[:2]).results[0].cases == 1
    with pytest.raises(resizecheck.UsageError, match="other code"):
        resizecheck.merge(shards[::2])


def test_a_shard_of_another_split_is_refused(shards, monkeypatch):
    """Some cases would be in both or in neither."""
    monkeypatch.setattr("resizecheck.runner.chunks._FEWEST_CASES", 40)
    first = resizecheck.sweep(NAMES, shard="1/4", jobs=1, **CASES)
    with pytest.raises(resizecheck.UsageError, match="other"):
        resizecheck.merge([first, *(shards / str(index) for index in (2, 3, 4))])
