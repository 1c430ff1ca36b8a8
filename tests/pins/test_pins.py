import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import resizecheck
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.checkers.resizers import pinning
from resizecheck.pins.digests import PRIME, Digests
from resizecheck.pins.store import read_pins

RESIZERS = Path(__file__).parents[1] / "resizers"
FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"sizes": "1-7"}


class Project:
    """A file with one function in it that can be rewritten, and its pins."""

    def __init__(self, folder):
        self.file, self.pins = folder / "mine.py", folder / "pins.json"
        self.name = f"py:{self.file}:resize"

    def write(self, expression):
        self.file.write_text(
            f"import sys\nsys.path.insert(0, {str(RESIZERS)!r})\nimport numpy as np\nfrom honest import *\n"
            f"from planted import *\ndef resize(image, size):\n    return {expression}\n"
        )

    def drift(self, old, new, allow="exact", **options):
        self.write(old)
        assert resizecheck.pin(self.name, pins=self.pins, **options or SMALL).exit_status == 0
        self.write(new)
        return resizecheck.verify(pins=self.pins, allow=allow)

    def output(self, case, dtype, channels):
        namespace = {}
        exec(self.file.read_text(), namespace)
        return namespace["resize"](image_for(case, dtype, channels), case.size)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def call(name):
    return f"{name}(image, size)"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("old", "new", "verdict", "words"),
    [
        ("nearest_up", "nearest_down", "tie", "now takes the other one"),
        ("nearest_half_even", "nearest_up", "tie", "now takes the other one"),
        ("nearest_up", "nearest_left", "convention", "grid: asymmetric against half_pixel"),
        ("bilinear", "bilinear_mirrored", "border", "border: mirror against clamp"),
        ("bilinear", "antialiased", "convention", "antialias on against antialias off"),
        ("bilinear", "last_row_is_zero", "bug", "broken: wrong values"),
        ("last_row_is_zero", "bilinear", "bug", "fixed: "),
        ("bilinear", "swaps_height_and_width", "bug", "broken: wrong output shape"),
        ("nearest_up", "blends_at_ties", "bug", "broken: "),
        ("box", "box_drops_tied_pixels", "bug", "loses a source pixel"),
    ],
)
def test_drift_gets_its_verdict_and_allowing_rounding_does_not_hide_it(project, old, new, verdict, words):
    results = project.drift(call(old), call(new), allow="rounding")
    assert results.exit_status == 1
    for row in results.results:
        assert (row.against, row.verdict) == ("pin", verdict)
        assert words in row.findings[0].cause


@pytest.mark.parametrize(("old", "new"), [("nearest_half_even", "nearest_down"), ("bilinear", "bilinear_wrapped")])
def test_the_count_and_the_old_and_new_values_are_the_true_ones(project, old, new):
    (row,) = project.drift(call(old), call(new), sizes="1-9", square=True, dtypes="uint8", channels=3).results
    cases = [Case((n, n), (m, m)) for n in range(1, 10) for m in range(1, 10)]
    now = {str(case): project.output(case, "uint8", 3) for case in cases}
    project.write(call(old))
    before = {str(case): project.output(case, "uint8", 3) for case in cases}
    assert row.changed == sum(not np.array_equal(now[case], before[case]) for case in now)
    finding = row.findings[0]
    assert finding.actual == now[finding.case][tuple(finding.index)]
    assert abs(finding.expected - before[finding.case][tuple(finding.index)]) <= finding.approximate


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("new", "dtype"),
    [
        ("finish(separable(image, size, lambda n, m: weights(n, m, triangle, False, True)), image)", "float32"),
        (call("bilinear_truncating"), "uint8"),
    ],
)
def test_a_change_by_rounding_fails_unless_it_is_allowed(project, new, dtype):
    results = project.drift(call("bilinear"), new, dtypes=dtype, **SMALL)
    (row,) = results.results
    assert (results.exit_status, row.verdict) == (1, "rounding")
    assert row.findings[0].expected != row.findings[0].actual
    assert resizecheck.verify(pins=project.pins, allow="rounding").exit_status == 0


ONE_ULP = "np.nextafter(bilinear(image, size), np.float32(2)) if {} else bilinear(image, size)"


def test_one_bit_in_one_case_is_found_and_placed_however_few_digest_bits_fit(project, monkeypatch):
    monkeypatch.setattr(pinning, "_SIZE_LIMIT", 0)
    new = ONE_ULP.format("(len(image), size[0]) == (17, 5)")
    (row,) = project.drift(call("bilinear"), new, sizes="1-30", square=True, dtypes="float32", channels=1).results
    assert '"digest_bits": 1' in project.pins.read_text()
    assert (row.changed, row.changed_is_estimate, row.findings[0].case) == (1, False, "17x17:5x5")


@pytest.mark.slow
def test_short_digests_estimate_rounding_but_hide_nothing_worse(project, monkeypatch):
    monkeypatch.setattr(pinning, "_SIZE_LIMIT", 0)
    new = f"({ONE_ULP.format('size[0] % 2')}) + np.float32(0.01 * (len(image) == 9))"
    results = project.drift(call("bilinear"), new, "rounding", sizes="1-30", square=True, dtypes="float32", channels=1)
    (row,) = results.results
    assert (results.exit_status, row.verdicts["bug"], row.changed_is_estimate) == (1, 30, True)
    assert row.verdicts["rounding"] == pytest.approx(15 * 29, rel=0.2)


@pytest.mark.slow
def test_a_function_that_fits_no_convention_can_be_pinned_and_fails_safe(project):
    squared = "bilinear_as_floats(image, size) ** 2"
    assert project.drift(squared, squared).exit_status == 0
    results = project.drift(squared, f"{squared} * np.float32(1.001)", allow="rounding")
    assert results.exit_status == 1
    assert all(each.expected != each.actual for _, each in results.findings() if each.index)


def test_another_output_dtype_and_a_new_error_are_drift(project):
    results = project.drift(
        call("nearest_up"), "nearest_up(image, size).astype(float) if size != (1, 1) else 1 / 0", "rounding"
    )
    causes = [finding.cause.partition(", only")[0] for finding in results.results[1].findings]
    assert causes == ["broken: ZeroDivisionError: division by zero", "output dtype: float64 against float32"]


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv", "scipy")
def test_real_libraries_verify_and_pins_are_the_same_for_any_number_of_workers(tmp_path):
    for jobs in (1, 2):
        options = {"sizes": "1-9,13,26", "cases": ["480x640:224x224", "32x32@1.8"], "jobs": jobs}
        resizecheck.pin(["pillow", "opencv", "scipy"], pins=tmp_path / f"{jobs}.json", **options)
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()
    results = resizecheck.verify(pins=tmp_path / "1.json")
    assert (results.exit_status, {row.changed for row in results.results}) == (0, {0})


@pytest.mark.needs("opencv")
@pytest.mark.parametrize(
    ("patch", "verdict", "words"),
    [
        ("cv2.INTER_NEAREST = cv2.INTER_NEAREST_EXACT", "bug", "fixed: legacy nearest"),
        ("cv2.INTER_CUBIC = cv2.INTER_LINEAR", "convention", "kernel: linear against cubic"),
    ],
)
def test_a_library_that_changes_under_the_same_version_is_explained(tmp_path, monkeypatch, patch, verdict, words):
    resizecheck.pin(["opencv:nearest", "opencv:cubic"], pins=tmp_path / "pins.json", dtypes="float32", **SMALL)
    (tmp_path / "sitecustomize.py").write_text(f"import cv2\n{patch}\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    results = resizecheck.verify(pins=tmp_path / "pins.json", out=tmp_path)
    (row,) = [row for row in results.results if row.changed]
    assert (row.verdict, words in row.findings[0].cause) == (verdict, True)
    report = (tmp_path / "report.md").read_text()
    assert (words in report.partition("## What was fixed")[2].partition("## What did")[0]) == words.startswith("fixed")


@pytest.mark.slow
@pytest.mark.needs("pillow")
def test_updating_some_pins_leaves_the_others_alone_and_keeps_their_cases(project):
    project.write(call("nearest_up"))
    resizecheck.pin([project.name], pins=project.pins, cases="4x4:2x2")
    resizecheck.pin("pillow:box", pins=project.pins, **SMALL)
    before = json.loads(project.pins.read_text())["pins"]
    project.write(call("nearest_down"))
    resizecheck.pin(project.name, pins=project.pins)
    after = json.loads(project.pins.read_text())["pins"]
    assert after["pillow:box"] == before["pillow:box"]
    assert after["py:mine.py:resize"] != before["py:mine.py:resize"]
    assert after["py:mine.py:resize"]["cases"]["cases"] == "4x4:2x2"
    assert resizecheck.verify(pins=project.pins).exit_status == 0
    assert resizecheck.unpin("pillow", pins=project.pins) == ["pillow:box"]
    assert list(read_pins(project.pins)) == ["py:mine.py:resize"]


@pytest.mark.needs("pillow")
def test_what_is_missing_fails(project, cli, tmp_path):
    assert "there are no pins" in cli("verify").stderr
    project.write(call("nearest_up"))
    assert cli("pin", "pillow:box", "py:mine.py:resize", "--sizes=1-2").returncode == 0
    (tmp_path / "hide").mkdir()
    (tmp_path / "hide/PIL.py").write_text("raise ModuleNotFoundError('gone', name='PIL')")
    vanished = cli("verify", env=os.environ | {"PYTHONPATH": str(tmp_path / "hide")})
    unpinned = cli("verify", "pillow:lanczos")
    project.file.unlink()
    for ran, words in ((vanished, "pip install pillow"), (unpinned, "has no pin of it"), (cli("verify"), "--remove")):
        assert (ran.returncode, words in ran.stderr) == (2, True), ran.stderr


def test_a_resizer_that_never_works_is_not_pinned(project):
    project.write("1 / 0")
    assert resizecheck.pin(project.name, pins=project.pins, **SMALL).exit_status == 2
    assert not project.pins.exists()


DAMAGE = {
    "cut short": (lambda text: text[: len(text) // 2], "is damaged"),
    "empty": (lambda text: "", "is damaged"),
    "other JSON": (lambda text: "[1]", "is no pins file"),
    "edited": (lambda text: text.replace('"sizes": "1-', '"sizes": "2-'), "does not match its checksum"),
    "conflict": (
        lambda text: text.replace('\n "pins"', '\n<<<<<<< HEAD\n=======\n>>>>>>> main\n "pins"'),
        "merge conflict",
    ),
    "newer": (lambda text: text.replace('"format": 1', '"format": 99'), "Upgrade resizecheck"),
}


@pytest.mark.slow_after(2)
@pytest.mark.needs("pillow")
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_file_that_cannot_be_read_gets_one_line_and_is_replaced_only_when_asked(kind, cli, tmp_path):
    damage, words = DAMAGE[kind]
    pins, text = tmp_path / "resizecheck-pins.json", damage((FIXTURES / "pins-format-1.json").read_text())
    pins.write_text(text)
    for ran in (cli("verify"), cli("pin", "pillow:box", "--sizes=2")):
        assert (ran.returncode, len(ran.stderr.splitlines()), words in ran.stderr) == (2, 1, True), ran.stderr
    assert "Name the resizers" in cli("pin", "--force").stderr
    assert pins.read_text() == text
    resizecheck.pin("pillow:box", pins=pins, sizes=2, force=True)
    assert (tmp_path / "resizecheck-pins.json.damaged").read_text() == text
    assert list(read_pins(pins)) == ["pillow:box"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_line_ends_and_a_byte_order_mark_make_no_difference(tmp_path, encoding):
    text = (FIXTURES / "pins-format-1.json").read_text()
    (tmp_path / "pins.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_pins(tmp_path / "pins.json") == read_pins(FIXTURES / "pins-format-1.json")


@given(st.data())
def test_any_damage_is_refused_or_changes_nothing_that_verdicts_rest_on(tmp_path_factory, data):
    raw, path = (FIXTURES / "pins-format-1.json").read_bytes(), tmp_path_factory.getbasetemp() / "damaged.json"
    place = data.draw(st.integers(0, len(raw) - 1))
    path.write_bytes(raw[:place] + data.draw(st.binary(max_size=2)) + raw[place + data.draw(st.integers(0, 40)) :])
    try:
        pins = read_pins(path)
    except resizecheck.UsageError:
        return
    original = read_pins(FIXTURES / "pins-format-1.json")
    assert [replace(pin, name="", build={}) for pin in pins.values()] == [
        replace(pin, name="", build={}) for pin in original.values()
    ]


@pytest.mark.needs("pillow")
def test_pins_and_results_record_the_build_and_name_no_home(tmp_path, cli):
    (tmp_path / "mine.py").write_text(
        "def resize(image, size):\n    import PIL\n    return image[[0] * size[0]][:, [0] * size[1]]\n"
    )
    environment = os.environ | {"HOME": str(tmp_path)}
    ran = cli("pin", f"py:{tmp_path}/mine.py:resize", "pillow:box", "--sizes=1-2", "--json", env=environment)
    text = (tmp_path / "resizecheck-pins.json").read_text()
    assert str(tmp_path) not in text + ran.stdout
    library, function = (pin["build"] for pin in json.loads(text)["pins"].values())
    assert all(library[key] for key in ("version", "installer", "threads", "numpy", "python", "platform"))
    assert function["build"] == {"pillow": library["version"]}


@given(st.lists(st.integers(0, 1499), max_size=4, unique=True), st.sampled_from([0, 1, 3, 24]))
def test_the_digests_never_clear_a_case_that_changed_or_accuse_one_that_did_not(places, width):
    old = np.arange(1500) ** 3 * 48271 % PRIME
    new = old.copy()
    new[places] = (new[places] * 69621 + 12345) % PRIME
    suspect, certain = Digests.of(old, width).changes(new)
    assert set(np.flatnonzero(certain)) <= set(places) <= set(np.flatnonzero(suspect))
    assert len(places) > 1 or list(np.flatnonzero(suspect)) == places
