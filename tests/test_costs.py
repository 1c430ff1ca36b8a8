"""What keeps runs quick and small, counted and not timed."""

import weakref

import psutil
import pytest
from releases import installed

from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.judgement import Judgement
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.runner import family_judge
from resizecheck.runner.child import Child
from resizecheck.runner.chunk_tally import ChunkTally
from resizecheck.runner.job import Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.processes import Processes
from resizecheck.runner.starting import next_worker, started_early


@pytest.mark.needs("pillow", "opencv")
def test_empty_input_starts_one_process_for_each_library_whatever_the_kernels(monkeypatch):
    names = ["pillow:nearest", "pillow:bilinear", "pillow:bicubic", "opencv:nearest", "opencv:linear", "opencv:cubic"]
    subjects, started, start = tuple(installed(name)[0] for name in names), [], Child.host
    job = Job(subjects, tuple((number, None) for number in range(len(names))), ("uint8",), (1,))
    monkeypatch.setattr(Child, "host", lambda python: started.append(start(python)) or started[-1])
    tally = judge_cases(Processes(20.0), job, [Case.parse("0x4:3x3"), Case.parse("4x4:0x3")])
    for child in started:
        child.close()
    assert sum(count.cases for count in tally.counts.values()) == 12
    assert len(started) == 2


def test_a_tally_keeps_the_example_of_a_large_case_and_not_its_arrays():
    image, tally = InputImage.generated(Case.parse("300x300:300x300"), "uint8", 1), ChunkTally([(0, None)])
    judgement = Judgement(Verdict.ROUNDING, actual=image.values.copy(), expected=image.values)
    judgement.actual[0, 7, 9] += 1
    actual = weakref.ref(judgement.actual)
    tally.add(image, [judgement], [[image.pixels]])
    del judgement
    assert actual() is None
    (count,) = tally.finish().counts.values()
    assert (count.example.place, count.example.actual - count.example.expected) == ((7, 9, 0), 1)


@pytest.mark.needs("pillow")
def test_the_values_of_one_large_image_are_let_go_before_the_next_is_judged(monkeypatch):
    earlier, alive = [], []

    def watched(*given):
        alive.append(sum(each() is not None for each in earlier))
        side = judge_output(*given)
        earlier.append(weakref.ref(side.values))
        return side

    monkeypatch.setattr(family_judge, "judge_output", watched)
    job = Job((installed("pillow:bilinear")[0],), ((0, None),), ("uint8", "float32"), (1,))
    judge_cases(Processes(20.0), job, [Case.parse("300x300:200x200"), Case.parse("300x300:250x250")])
    assert alive == [0, 0, 0, 0]


def test_a_worker_that_was_started_early_is_the_next_one_and_ends_if_nobody_takes_it():
    before = set(psutil.Process().children())
    with started_early(1, "json"):
        (early,) = set(psutil.Process().children()) - before
        next_worker().close()
        assert not early.is_running()
    with started_early(1, "json"):
        (unused,) = set(psutil.Process().children()) - before
    assert not unused.is_running()
