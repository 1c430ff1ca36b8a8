"""Adapters from other packages. The one here is that of docs/adapters.md, for the library in tests/plugin."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

import resizecheck
from resizecheck.adapters import Code
from resizecheck.convention import Convention

LIBRARY = Path(__file__).parents[1] / "plugin"
SOURCE = re.search("```python\n(.*?)```", (LIBRARY.parent.parent / "docs/adapters.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def adapter(monkeypatch):
    monkeypatch.syspath_prepend(LIBRARY)
    exec(SOURCE, namespace := {})
    return namespace["ADAPTER"]


def installed(folder, source):
    """An environment in which a package adds the `ADAPTER` of this source."""
    (folder / "tiny_adapter.py").write_text(source)
    (folder / "tiny-1.dist-info").mkdir()
    (folder / "tiny-1.dist-info/METADATA").write_text("Name: tiny\nVersion: 1\n")
    (folder / "tiny-1.dist-info/entry_points.txt").write_text("[resizecheck.adapters]\ntiny = tiny_adapter:ADAPTER\n")
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (folder, LIBRARY)))}


@pytest.mark.needs("opencv")
def test_an_entry_point_adds_a_library_to_the_commands(cli, tmp_path):
    ran = cli("compare", "tiny:smooth", "opencv:linear", "--sizes=1-5", "--json", env=installed(tmp_path, SOURCE))
    on_uint8, on_floats = (row["verdicts"] for row in json.loads(ran.stdout)["results"])
    assert (ran.returncode, set(on_uint8), set(on_floats)) == (0, {"unsupported"}, {"exact", "rounding"})


def test_a_sound_adapter_passes_its_check(adapter):
    results = resizecheck.check_adapter(adapter)
    assert {(row.subject, row.gave_an_image) for row in results.results} == {
        ("tiny:nearest", True),
        ("tiny:smooth", True),
    }


def calling(line):
    return lambda call: Code("import tinyresize", line.format(f"tinyresize.{call.mode}"))


@pytest.mark.parametrize(
    ("lines", "are_right"),
    [
        ("new, out = out, buffer[: out.size].reshape(out.shape); out[...] = new", True),
        ("out = np.ma.array(out.copy()); out[0, 0] += 0.5; out[0, 0] = np.ma.masked", False),
    ],
    ids=["a reused buffer", "a masked fault"],
)
def test_outputs_are_judged_by_the_values_that_were_returned(lines, are_right, cli, tmp_path):
    source = SOURCE.replace('"import tinyresize"', '"import tinyresize; buffer = np.zeros(999, np.float32)"')
    environment = installed(tmp_path, source.replace("*size)", f"*size); {lines}"))
    # Compiled code reads through a mask anyway.
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['resizecheck.base._loops'] = None")
    ran = cli("sweep", "tiny", "--sizes=2-5", "--dtype=float32", "--json", env=environment)
    verdicts = {verdict for row in json.loads(ran.stdout)["results"] for verdict in row["verdicts"]}
    assert verdicts <= {"exact", "rounding", "tie"} if are_right else verdicts == {"bug"}
    assert ran.returncode == (not are_right)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"promise": lambda call: Convention(grid="align_corners")}, "New bug in tiny:smooth"),
        ({"promise": lambda call: Convention("bilinear")}, "Did you mean linear"),
        ({"promise": lambda call: None}, "returns NoneType in place of Convention"),
        ({"code": calling("out = {}(image, *size[::-1])")}, "wrong output shape"),
        ({"code": calling("match 1:\n case _: out = {}(image, *size)")}, "is not Python 3.8"),
        ({"dtypes": ("float32", "uint8")}, "New bug in tiny:smooth.* cases of uint8,"),
        ({"refuses": lambda call: "no" if call.mode == "smooth" else None}, "tiny:smooth gave no image"),
        ({"usual": ("smoth",)}, "Did you mean smooth"),
        ({"distributions": "tinyresize"}, "no bare string"),
        ({"module": "not_installed"}, "pip install tinyresize"),
    ],
)
def test_a_faulty_adapter_fails_its_check(adapter, fault, words):
    with pytest.raises(AssertionError, match=words):
        resizecheck.check_adapter(replace(adapter, **fault))


def test_a_check_on_input_that_the_adapter_does_not_take_fails(adapter):
    with pytest.raises(AssertionError, match="gave no image"):
        resizecheck.check_adapter(adapter, dtypes="uint8")


@pytest.mark.slow_after(1)
@pytest.mark.needs("pillow")
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("ADAPTER = 3", "has to be an Adapter"),
        (SOURCE.replace('"linear"', '"bilinear"'), "Did you mean linear?"),
    ],
    ids=["import", "exit", "no adapter", "promise"],
)
def test_a_broken_plugin_costs_only_its_own_resizers(source, words, cli, tmp_path):
    environment = installed(tmp_path, source)
    others, own = (cli("sweep", name, "--sizes=1-2", env=environment) for name in ("pillow:box", "tiny:smooth"))
    assert (others.returncode, "No new bugs" in others.stdout) == (0, True)
    assert (own.returncode, len(own.stderr.splitlines()), words in own.stderr) == (2, 1, True), own.stderr
