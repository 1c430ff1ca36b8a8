"""What was read in the GPU code of torch and DALI, redone here step by step and given to the judge.

This shows that the entries predict that reading. It says nothing of a real GPU, which `nox -s gpu` needs.
"""

from math import ceil

import numpy as np
import pytest
from packaging.version import Version

from resizecheck.cases import Case
from resizecheck.cases.selection import select
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject


def program_of(name, version, image):
    return Subject(parse(name), Version(version)).program(image.format)


@pytest.mark.parametrize(("spoil", "known"), [(0, ("torch-cuda-nearest-gradient",)), (0.25, ())])
def test_the_backward_pass_of_nearest_on_cuda(spoil, known):
    source, target = 22, 1
    image = InputImage.generated(Case.parse("22x2:1x2"), "float32", 1)
    picks = np.floor((np.arange(target, dtype=np.float32) + 0.5) * (np.float32(source) / target)).astype(int)
    upstream = np.float32([0.5, 0.75]).reshape(1, 2, 1)
    gradient, scale = np.zeros_like(image.pixels), np.float64(np.float32(target) / np.float32(source))
    for row in range(source):
        first, after = (min(ceil(np.float32(each * scale - 0.5)), target) for each in (row, row + 1))
        gradient[row] = upstream[first:after].sum(axis=0) * (1 + spoil)
    side = judge_output(
        image, program_of("torch:nearest-exact,device=gpu", "2.14.1", image).oracle, image.pixels[picks]
    )
    judgement = judge_adjoint(image, side, upstream, gradient, lambda pixels: pixels[picks])
    assert (judgement.verdict, judgement.known) == ("bug", known)


def lanczos3_with_one_table(row, target):
    """Each of 32 threads writes every 32nd weight of the table, for its own output's position."""
    step = len(row) / target
    radius, count = 3 * step, ceil(6 * step)
    starts = [(column + 0.5) * step - radius - 0.5 for column in range(32)]
    distances = np.array([(round(starts[tap % 32]) - starts[tap % 32] + tap - radius) / step for tap in range(count)])
    table = np.sinc(distances) * np.sinc(distances / 3) * (abs(distances) < 3)
    taps = [row.take(round(start) + np.arange(count), mode="clip") for start in starts[:target]]
    return np.float32(taps @ table / table.sum())


@pytest.mark.parametrize(("spoil", "known"), [(0, ("dali-gpu-shared-weights",)), (0.002, ())])
def test_the_shared_weights_of_dali(spoil, known):
    image = InputImage.generated(Case.parse("1x87:1x2"), "float32", 1)
    output = lanczos3_with_one_table(image.pixels.ravel(), 2).reshape(1, 2, 1) + np.float32(spoil)
    on_gpu, on_cpu = (program_of(f"dali:lanczos3,device={each}", "2.4.0", image) for each in ("gpu", "cpu"))
    judgement = judge_output(image, on_gpu.oracle, output).judgement
    assert (judgement.verdict, judgement.known) == ("bug", known)
    assert judge_output(image, on_cpu.oracle, output).judgement.known == ()


@pytest.mark.parametrize(("mode", "sizes", "refused"), [("bicubic", "1-100", 17), ("bilinear", "real", 2)])
def test_cuda_refuses_to_antialias_at_large_ratios(mode, sizes, refused):
    program = Subject(parse(f"torch:{mode},antialias=true,device=gpu"), Version("2.14.1")).program(InputFormat())
    assert sum(bool(program.refuses_case(case)) for case in select(sizes=sizes).expand()) == refused
