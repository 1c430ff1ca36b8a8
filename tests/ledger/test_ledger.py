import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from packaging.version import Version
from releases import PROCESSES, each_bug, installed, skip_unless_shown_here

import resizecheck
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.ledger import LEDGER, known_bugs
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject
from resizecheck.runner.callers import LocalCaller
from resizecheck.runner.job import Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.rows import build_rows


@pytest.mark.slow_after(45)
@each_bug
def test_each_entry_is_confirmed_by_its_script(bug, capsys):
    skip_unless_shown_here(bug)
    finding = finding_of(bug, bug.example)
    assert bug.key in finding.known_bugs
    assert "resizecheck" not in finding.script
    case = Case.parse(finding.case)
    python = installed(bug.resizer)[0].resizer.python
    if case.is_empty:
        assert subprocess.run([sys.executable, "-c", finding.script], check=False).returncode not in (0, 1)
        return
    if finding.verdict == "error":
        if python:
            said = subprocess.run([python, "-c", finding.script], capture_output=True, text=True, check=False).stderr
        else:
            with pytest.raises(Exception) as raised:  # noqa: PT011 (the entry says which)
                exec(finding.script, {})
            said = str(raised.value)
        assert bug.fails(InputImage.generated(case, bug.dtype, bug.channels), Cause(CauseCode.RAISED, (said,)))
        return
    if python:
        printed = subprocess.run([python, "-c", finding.script], capture_output=True, text=True, check=True).stdout
    else:
        exec(finding.script, {})
        printed = capsys.readouterr().out
    actual, expected = (float(line.split()[-1]) for line in printed.splitlines())
    assert (actual, expected) == pytest.approx((float(finding.actual), float(finding.expected)), abs=1e-7, nan_ok=True)
    assert actual != pytest.approx(expected, abs=1e-6, rel=0)


def finding_of(bug, case):
    """As a worker finds it, but in this process, which has imported the library already."""
    job = Job(installed(bug.resizer)[:1], ((0, None),), (bug.dtype,), (bug.channels,))
    (row,) = build_rows(job, judge_cases(PROCESSES, job, [Case.parse(case)]))
    return row.findings[0]


@each_bug
def test_a_second_fault_still_shows_on_the_very_case_that_an_entry_covers(bug):
    skip_unless_shown_here(bug)
    case = Case.parse(bug.example)
    image = InputImage.generated(case, bug.dtype, bug.channels)
    subject, caller = installed(bug.resizer)
    program = subject.program(image.format)
    caller = PROCESSES.aside(subject.resizer, program.code) if case.is_empty else caller
    outcome = caller.call(program.code, image.pixels, case)
    if isinstance(outcome, Failure):
        raised = Failure(Verdict.ERROR, Cause(CauseCode.RAISED, ("RuntimeError: something else",)))
        outcome = np.ones((*case.size, bug.channels), bug.dtype) if case.is_empty else raised
    else:
        outcome = outcome.copy() if np.isfinite(outcome).any() else np.zeros_like(outcome)
        place = tuple(np.argwhere(np.isfinite(outcome))[0])
        step = 0.05 if "float" in bug.dtype else 4 << 8 * outcome.itemsize - 8
        outcome[place] = outcome[place].item() + (-step if outcome[place] > step else step)
    judgement = judge_output(image, program.oracle, outcome).judgement
    assert judgement.verdict in ("bug", "error")
    assert not judgement.known


def test_an_entry_excuses_nothing_outside_its_versions_and_builds():
    def entries(version, simd, channels=3):
        subject = Subject(parse("torch:bilinear"), Version(version), build=(("simd", simd),))
        keys = {bug.key for bug in known_bugs("torch", subject.call(InputFormat("uint8", channels)))}
        return {key for key in keys if "uint8" in key}

    assert entries("2.0", "AVX2") == entries("2.16.0", "AVX2", 5) == entries("2.16.0", "DEFAULT") == set()
    assert entries("2.1+cpu", "AVX2") == {"torch-uint8-1x1"}
    assert entries("2.14.1", "AVX2", 5) == {"torch-uint8-1x1", "torch-uint8-width-1"}
    assert entries("2.14.1", "DEFAULT") == {"torch-uint8-width-1"}


@pytest.mark.needs("opencv")
def test_an_entry_that_stops_firing_is_reported_as_stale(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import cv2\ncv2.INTER_NEAREST = cv2.INTER_NEAREST_EXACT\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    results = resizecheck.sweep("opencv:nearest", sizes="1-4", out=tmp_path)
    assert {bug.key: bug.stale_for for bug in results.known_bugs}["legacy-nearest"] == ["opencv:nearest"]
    assert "Stale ledger entry `legacy-nearest`" in (tmp_path / "report.md").read_text()


@pytest.mark.needs("pillow")
def test_an_entry_is_not_stale_because_a_reduction_hides_its_example():
    results = resizecheck.sweep("pillow:box,reducing_gap=1", sizes="1-4", dtypes="uint8")
    assert [bug.key for bug in results.known_bugs if bug.stale_for] == []


@pytest.mark.needs("pillow", "opencv", "torch", "scipy")
@pytest.mark.locked("torch")
def test_without_the_ledger_the_ordinary_cases_find_the_bugs():
    names = ["torch:bilinear,antialias=true", "torch:nearest", "pillow:box", "opencv:area", "scipy:order1"]
    results = resizecheck.sweep(names, quick=True, ledger=False)
    found = [
        f"{row.subject} {row.dtype} {each.cause}"
        for row, each in results.findings()
        if row.against == "promise" and each.is_new
    ]
    for words in [
        ("antialias=true float32", "the output width is 1", "every output row repeats the first"),
        ("antialias=true uint8", "INTERNAL ASSERT FAILED"),
        ("pillow:box", "loses a source pixel"),
        ("opencv:area", "when enlarging"),
        ("opencv:area", "when one axis grows and the other shrinks"),
        ("scipy:order1", "in the last row or column", "the wrong values are 0"),
        ("torch:nearest", "it takes the wrong source pixel"),
    ]:
        assert any(all(word in line for word in words) for line in found), (words, found)
    assert results.exit_status == 1
    assert not any(finding.known for _, finding in results.findings())


@pytest.mark.needs("opencv")
def test_the_area_entry_predicts_the_reported_values():
    image = InputImage(Case((1, 3), (2, 1)), np.float32([0, 0, 90]).reshape(1, 3, 1))
    program = installed("opencv:area")[0].program(image.format)
    side = judge_output(image, program.oracle, LocalCaller().call(program.code, image.pixels, image.case))
    assert (side.judgement.expected.ravel().tolist(), side.match.expected.ravel().tolist()) == (
        [30, 30],
        [0, 0],
    )


def test_the_docs_page_has_every_entry():
    page = (Path(__file__).parents[2] / "docs/known-bugs.md").read_text()
    assert re.findall("^Ledger key: `(.*?)`", page, re.MULTILINE) == [bug.key for bug in LEDGER]


@pytest.mark.needs("dali", "opencv")
def test_entries_for_long_axes_predict_scale_factors_and_borderline_shares_too():
    results = resizecheck.sweep(["dali:nn", "opencv:area"], cases=["1500x4@0.7777", "1001x3:1000x3"], channels=1)
    assert results.exit_status == 0
    assert {bug.key for bug in results.known_bugs} == {"dali-nearest-drift", "opencv-area-slivers"}


@pytest.mark.needs("opencv", "onnxruntime")
def test_an_output_that_overflows_is_not_called_equal_to_the_right_one():
    names = "opencv:linear_exact", "onnxruntime:linear"
    (row,) = resizecheck.compare(*names, cases="1x3:1x1", dtypes="int32", channels=1).results
    assert (row.verdicts, row.findings[0].known_bugs) == ({"bug": 1}, ["onnxruntime-int32-overflow"])
