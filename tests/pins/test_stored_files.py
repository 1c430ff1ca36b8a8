"""Pins and results that released versions wrote. The files in tests/fixtures are never written again."""

import json
import os
import pickle
import pickletools
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import preprocessing
import pytest

import resizecheck
from resizecheck.convention import Convention
from resizecheck.pins.packing import pack_behaviours
from resizecheck.pins.store import pins_text, read_pins
from resizecheck.pins.sweeps import units_of
from resizecheck.reports import markdown

FIXTURES = Path(__file__).parents[1] / "fixtures"
WITH_KNOWN_BUGS = FIXTURES / "known-bugs-pins-format-1.json"


def each_file(pattern):
    return pytest.mark.parametrize("path", sorted(FIXTURES.glob(pattern)), ids=lambda path: path.stem)


def holds(old, new):
    """Whether `new` has all of `old`. It may have more keys."""
    if isinstance(old, dict):
        return all(holds(value, new[key]) for key, value in old.items())
    return all(map(holds, old, new)) and len(old) == len(new) if isinstance(old, list) else old == new


@each_file("*pins-format-1.json")
def test_pins_open_whole(path):
    pins = read_pins(path)
    assert json.loads(pins_text(pins))["pins"] == json.loads(path.read_text())["pins"]
    for pin in pins.values():
        assert {len(each) for each in pin.held.behaviours.values()} == {sum(pin.held.dtypes["uint8"].verdicts.values())}


def leaves_of(data):
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else None
    return [data] if items is None else [leaf for each in items for leaf in leaves_of(each)]


@each_file("*pins-format-[23].json")
def test_pins_of_pipelines_open_whole_and_stay_so_when_written_again(path, tmp_path):
    pins, old = read_pins(path), json.loads(path.read_text())["pins"]
    (tmp_path / "again.json").write_text(pins_text(pins))
    assert read_pins(tmp_path / "again.json") == pins
    for name, entry in json.loads(pins_text(pins))["pins"].items():
        if "recipe" not in entry:
            assert entry == old[name]
            continue
        assert (entry["stages"], entry["build"]) == (old[name]["stages"], old[name]["build"])
        for key in ("cases", "images"):
            assert {label: case[""] for label, case in entry[key].items()} == old[name][key]
        stored = {each for each in leaves_of(old[name]["recipe"]) if each not in (None, True, False, "constant")}
        assert stored <= set(leaves_of(entry["recipe"]))


def test_a_hand_edit_of_an_old_pin_is_still_noticed(tmp_path):
    text = (FIXTURES / "pins-format-2.json").read_text()
    (tmp_path / "pins.json").write_text(text.replace("114.0", "115.0"))
    with pytest.raises(resizecheck.UsageError, match="checksum"):
        read_pins(tmp_path / "pins.json")


@pytest.fixture
def old_project(tmp_path):
    """What the pins of the second release were recorded on."""
    shutil.copy(FIXTURES / "many-pins-format-2.json", tmp_path / "resizecheck-pins.json")
    shutil.copy(preprocessing.__file__, tmp_path)
    (tmp_path / "ramp.ppm").write_bytes(b"P6 50 40 255\n" + bytes(number * 7 % 256 for number in range(6000)))
    return tmp_path


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.locked("pillow", "opencv")
def test_old_pins_of_pipelines_check_what_they_recorded_and_say_what_they_lack(old_project, cli):
    results = json.loads(cli("verify", "--allow=rounding", "--json").stdout)
    assert (results["unavailable"], len(results["results"])) == ([], 11)
    assert {verdict for row in results["results"] for verdict in row["verdicts"]} <= {"exact", "rounding"}
    (warning,) = (each for each in results["warnings"] if "with_mask" in each)
    assert "A new pin would cover its output pixel_mask too" in warning


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.parametrize(
    ("function", "old", "new", "stage"),
    [
        ("with_mask", "- MEAN) / DEVIATION).astype", "- 0.5) / DEVIATION).astype", "normalize"),
        ("grey_square", "for n in grey.shape])", "for n in grey.shape], constant_values=90)", "pad"),
        ("both_halves", "(64, 32))", "(64, 32), 'BOX')", None),
    ],
)
def test_an_old_pin_of_a_pipeline_still_fails_on_a_change(function, old, new, stage, old_project, cli):
    file = old_project / "preprocessing.py"
    file.write_text(file.read_text().replace(old, new))
    ran = cli("verify", f"pipeline:preprocessing.py:{function}", "--allow=rounding", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["results"][0]["findings"][0]["stage"]) == (1, stage)


@pytest.mark.needs("pillow", "opencv")
@pytest.mark.locked("pillow")
def test_pins_still_explain_real_drift():
    """They were recorded on Pillow 12.3.0 and OpenCV 4.14.0.94, and on a function that is kept here."""
    results = resizecheck.verify(pins=FIXTURES / "pins-format-1.json", allow="rounding")
    drift = {(row.subject, row.dtype): row.findings[0] for row in results.results if results.drifted(row)}
    assert not results.unavailable
    assert {key: finding.verdict for key, finding in drift.items()} == {
        ("opencv:nearest_exact", "uint8"): "tie",
        ("opencv:nearest_exact", "float32"): "tie",
        ("pillow:bicubic", "uint8"): "convention",
    }


@pytest.mark.needs("pillow", "opencv", "scipy")
def test_pins_of_known_bugs_still_verify():
    results = resizecheck.verify(pins=WITH_KNOWN_BUGS, allow="rounding")
    assert (results.exit_status, len(results.results), results.warnings) == (0, 8, [])


def test_what_a_pin_leaves_out_does_not_follow_the_defaults_of_a_convention(monkeypatch):
    before = read_pins(WITH_KNOWN_BUGS)
    new = Convention.__new__.__wrapped__
    monkeypatch.setattr(new, "__defaults__", tuple("wrap" if each == "clamp" else each for each in new.__defaults__))
    assert Convention().border == "wrap"
    assert read_pins(WITH_KNOWN_BUGS) == before


@pytest.mark.needs("opencv")
def test_a_known_bug_that_the_ledger_lacks_is_reported_and_excuses_no_change(cli, tmp_path):
    pin = read_pins(WITH_KNOWN_BUGS)["opencv:nearest"]
    renamed = {
        dtype: [each._replace(known=each.known.replace("legacy", "future")) for each in behaviours]
        for dtype, behaviours in pin.held.behaviours.items()
    }
    pin = replace(pin, held=replace(pin.held, packed_behaviours=pack_behaviours(renamed, units_of(pin.held.selection))))
    (tmp_path / "resizecheck-pins.json").write_text(pins_text({pin.name: pin}))
    (tmp_path / "sitecustomize.py").write_text("import cv2\ncv2.INTER_NEAREST = cv2.INTER_NEAREST_EXACT\n")
    unchanged = cli("verify")
    changed = cli("verify", "--allow=convention", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (unchanged.returncode, "names the known bug future-nearest" in unchanged.stderr) == (0, True)
    assert (changed.returncode, "pinned with the known bug future-nearest" in changed.stdout) == (1, True)


@each_file("*-results-format-1.json")
def test_results_open_whole_and_gain_their_codes(path, tmp_path):
    results = resizecheck.load_results(path)
    assert holds(
        json.loads(path.read_text()), json.loads(results.to_json()) | {"previews": asdict(results)["previews"]}
    )
    assert all((each.cause_code == "unexplained") == each.is_new for _, each in results.findings())
    assert (results.port or results.resizers[0]).name.partition(":")[0] in resizecheck.report(
        results, tmp_path
    ).read_text()
    assert resizecheck.load_results(tmp_path) == results


def test_shards_merge_into_what_the_release_that_wrote_them_made_of_them():
    merged = resizecheck.merge(sorted(FIXTURES.glob("shard*.json")))
    theirs = json.loads((FIXTURES / "merged-results-format-1.json").read_text())
    for finding in (each for row in theirs["results"] for each in row["findings"]):
        del finding["cause"]  # a sentence, which merge words anew
    assert holds(theirs, json.loads(merged.to_json()))


@pytest.mark.needs("pillow", "opencv")
def test_results_hold_only_built_in_types():
    data = asdict(resizecheck.sweep(["pillow:box", "opencv:area"], sizes="1-4", shard="1/1"))
    assert "STACK_GLOBAL" not in {operation.name for operation, _, _ in pickletools.genops(pickle.dumps(data))}


def test_a_fault_of_the_report_itself_is_not_blamed_on_the_results(monkeypatch):
    monkeypatch.setattr(markdown, "table", None)
    with pytest.raises(TypeError):
        markdown.render(resizecheck.load_results(FIXTURES / "sweep-results-format-1.json"))
