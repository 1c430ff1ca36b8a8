"""What makes a sweep fast changes nothing that it finds."""

import json
import sys
from itertools import combinations

import pytest
from releases import PROCESSES, installed

import resizecheck
from resizecheck.cases.selection import select
from resizecheck.resizers.names import expand
from resizecheck.results import Command
from resizecheck.runner.handover import Handover, hand_over
from resizecheck.runner.job import Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.size_map import lengths_of
from resizecheck.runner.tasks import task
from resizecheck.session.options import RunSettings
from resizecheck.session.session import start

pytestmark = pytest.mark.needs("pillow", "opencv", "scipy", "skimage", "torch")

NAMES = (
    "pillow:nearest opencv:nearest skimage:order0 torch:nearest-exact pillow:bilinear opencv:linear scipy:order1 "
    "skimage:order1 pillow:bicubic opencv:cubic scipy:order3 pillow:box opencv:area"
)
SIZES = "1-8,12,26,34"


def all_pairs(names, cases, channels=(1, 4)):
    subjects = tuple(installed(name)[0] for name in names.split())
    numbers = range(len(subjects))
    comparisons = (*((number, None) for number in numbers), *combinations(numbers, 2))
    return Job(subjects, comparisons, ("uint8", "float32"), channels, lengths_of(cases))


def without_means(results):
    """And without the value that an example shows, since the last digit chooses among equally wrong ones."""
    loose = {"mean_error", "mean_signed_error", "index", "expected", "actual", "script"}
    return json.loads(results, object_hook=lambda record: {k: v for k, v in record.items() if k not in loose})


def test_an_install_without_the_compiled_code_finds_the_same(tmp_path, monkeypatch):
    names = NAMES.split()
    compiled = resizecheck.sweep(names, sizes=SIZES, jobs=1)
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, pathlib\npathlib.Path(__file__ + '.ran').touch()\n"
        "sys.modules['resizecheck.base._loops'] = sys.modules['resizecheck.bulk._measure'] = None"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    plain = resizecheck.sweep(names, sizes=SIZES, jobs=1)
    assert (tmp_path / "sitecustomize.py.ran").exists()
    assert without_means(plain.to_json()) == without_means(compiled.to_json())


def frameworks_in(processes):
    return {"torch", "tensorflow"} & set(sys.modules)


@pytest.mark.needs("torch", "tensorflow")
def test_each_framework_is_imported_by_one_of_two_workers_and_the_rows_are_the_same():
    names = ["torch:bilinear", "tensorflow:bilinear", "pillow:bilinear", "torch:nearest", "tensorflow:nearest"]
    comparisons, rows, imported = [(0, None), (1, None), (0, 1), (1, 2), (0, 2), (3, 4)], [], []
    for jobs in (1, 2):
        with start(expand(names), select(sizes="1-16"), RunSettings(jobs=jobs), in_teams=True) as session:
            job = session.with_size_maps().job(comparisons)
            rows.append(session.with_ledger_checked(session.results(Command.SWEEP, session.rows(job)), job))
            imported.append(session.pool.on_all(task(frameworks_in)))
    assert imported == [[{"torch", "tensorflow"}], [{"tensorflow"}, {"torch"}]]
    assert rows[0] == rows[1]
    assert {row.cases for row in rows[0].results} == {len(session.cases) * 2}


def test_a_fault_in_outputs_that_were_handed_over_is_found(tmp_path):
    cases = select(sizes="1-5").expand()
    right, wrong = (all_pairs(f"{name} opencv:linear", cases, (1,)) for name in ("pillow:bilinear", "pillow:bicubic"))
    handover = Handover(tmp_path / "outputs", frozenset({0}))
    assert hand_over(PROCESSES, wrong, select(sizes="1-9").expand() * 2, handover)  # the file is used again
    for called, is_right in ((right, True), (wrong, False)):
        assert hand_over(PROCESSES, called, cases, handover)
        verdicts = {key.verdict for key in judge_cases(PROCESSES, right, cases, handover).counts}
        assert ("bug" not in verdicts) == is_right


def test_a_handover_that_cannot_be_written_says_so(tmp_path):
    cases = select(sizes="2").expand()
    job = all_pairs("pillow:bilinear", cases)
    assert not hand_over(PROCESSES, job, cases, Handover(tmp_path / "missing/outputs", frozenset({0})))
