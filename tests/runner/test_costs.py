"""What keeps runs quick and small, counted and not timed."""

import weakref

import numpy as np
import psutil
import pytest
from releases import installed

from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.judge.judgement import Judgement
from resizecheck.judge.output import judge_output
from resizecheck.oracles.expected_values import Clipping, expected_values
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import weights_for
from resizecheck.reference.weights import evaluate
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
    monkeypatch.setattr(Child, "host", lambda *given, **named: started.append(start(*given, **named)) or started[-1])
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


@pytest.mark.parametrize("first_pass", ["height", "width"])
def test_a_large_image_is_read_only_where_the_kernel_reaches_and_gives_the_same(first_pass, monkeypatch):
    case, convention = Case.parse("1001x403:37x53"), Convention(kernel="cubic", grid="half_pixel")
    image, weights = InputImage.generated(case, "uint8", 3), weights_for(convention, case, case.size)
    read, planes_of = [], image.planes_of
    monkeypatch.setattr(image, "planes_of", lambda part: read.append(part.size) or planes_of(part))
    found = expected_values(image, weights, Clipping(first_pass), weights.axes)
    assert 0 < sum(read) < 0.6 * image.pixels.size
    first, second = [(weights.axes[place], place) for place in Clipping(first_pass).places(2)]
    whole = evaluate(evaluate(planes_of(image.pixels), [first]).clip(0, 255), [second])
    np.testing.assert_allclose(found, whole, rtol=0, atol=1e-9)
