"""Whatever a parser is given, it reads it or refuses it with a UsageError."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from resizecheck import UsageError, load_results
from resizecheck.cases.selection import select
from resizecheck.checkers.resizers.explaining import parse_size
from resizecheck.commands.merge import parse_shard
from resizecheck.pins.store import read_pins
from resizecheck.resizers.names import expand, parse
from resizecheck.session.options import split_options
from resizecheck.session.settings import find_settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
LIBRARIES = ["pillow", "torch", "onnxruntime", "scipy", "py", "files"]
WORDS = [*LIBRARIES, "all", "bilinear", "linear", "order3", "antialias", "cval", "true", "1", "-0.5", "nan", "x.py"]
NAMES = st.lists(st.sampled_from([*WORDS, *":,=@ ", "::"]), max_size=9).map("".join)
SIZES = st.text("0123456789x-,/ e.\N{EN DASH}\N{SUPERSCRIPT TWO}", max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(NAMES)
def test_a_name_that_is_read_is_written_back_as_the_same_call(text):
    with suppress(UsageError):
        for resizer in expand([text]):
            assert parse(resizer.name).identity == resizer.identity


@given(SIZES)
def test_sizes_that_are_read_are_written_back_the_same(text):
    with suppress(UsageError):
        assert select(sizes=select(sizes=text).sizes) == select(sizes=text)
    with suppress(UsageError):
        assert parse_size("{}x{}".format(*parse_size(text))) == parse_size(text)
    with suppress(UsageError):
        assert 1 <= parse_shard(text)[0] <= parse_shard(text)[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


@given(
    key=st.sampled_from(["sizes", "cases", "scales", "dtypes", "channels", "layouts", "jobs", "timeout", "quick"]),
    value=JSON | SIZES,
)
def test_settings_give_cases_or_are_refused(folder, key, value):
    (folder / "pyproject.toml").write_text(f"[tool.resizecheck]\n{key} = {json.dumps(value)}\n")
    with suppress(UsageError):
        found = find_settings(folder)
        assert split_options(found.case_options | found.run_options)[0].dtypes


def spoiled(document, data):
    """The document with one value, at any depth, replaced."""
    parent, key = None, None
    value = document
    while isinstance(value, dict | list) and value and (parent is None or data.draw(st.integers(0, 5))):
        parent, key = value, data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = parent[key]
    parent[key] = data.draw(JSON)
    return json.dumps(document)


@given(data=st.data())
def test_spoiled_pins_are_refused_or_keep_their_recording(folder, data):
    whole = FIXTURES / "pins-format-1.json"
    (folder / "pins.json").write_text(spoiled(json.loads(whole.read_text()), data))
    with suppress(UsageError):
        for name, pin in read_pins(folder / "pins.json").items():
            assert pin.held.dtypes == read_pins(whole)[name].held.dtypes


@pytest.mark.slow
@settings(max_examples=400)
@given(data=st.data())
def test_spoiled_results_are_refused_or_can_be_reported(folder, data):
    from resizecheck.reports.markdown import render

    whole = data.draw(st.sampled_from(sorted(FIXTURES.glob("*-results-*.json"))))
    (folder / "results.json").write_text(spoiled(json.loads(whole.read_text()), data))
    with suppress(UsageError):
        assert render(load_results(folder)).startswith("# resizecheck report")
