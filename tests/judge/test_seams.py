"""What can be added without changing the judge, and the closed sets of words."""

from typing import get_args

import numpy as np
import pytest

from resizecheck import UsageError, convention
from resizecheck.base.loops import planar
from resizecheck.cases import Case
from resizecheck.convention import Arithmetic, Convention
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.grids import GRIDS
from resizecheck.reference.kernels import KERNELS
from resizecheck.reference.sizing import SIZE_RULES


class Negative:
    """An oracle that is no convention: nearest, and then 1 - x."""

    faults, near_miss = (), None

    def __init__(self):
        inner = ConventionOracle(Convention("nearest"))
        self.convention, self.output_sizes, self.predict = inner.convention, inner.output_sizes, inner.predict
        self.explain = inner.explain

    def read(self, image, output):
        return 1 - planar(output)


@pytest.mark.parametrize(("output", "verdict"), [([0.75, 0], "exact"), ([0.25, 1], "bug")])
def test_the_judge_takes_another_kind_of_oracle(output, verdict):
    image = InputImage(Case((1, 6), (1, 2)), np.float32([0, 0.25, 0, 0.5, 1, 0]).reshape(1, 6, 1))
    assert judge_output(image, Negative(), np.float32(output).reshape(1, 2, 1)).judgement.verdict == verdict


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Convention("bilinear"), "Did you mean linear"),
        (lambda: Convention(clip="between-passes"), "Did you mean between_passes"),
        (lambda: Convention(ties="Up"), "Did you mean up"),
        (lambda: Convention()._replace(border="edge"), "Choose from: clamp"),
        (lambda: Convention(grid=None), "unknown grid"),
        (lambda: Arithmetic(rounding="floor"), "Choose from: none, nearest, truncate"),
    ],
)
def test_a_word_outside_its_set_is_refused(make, words):
    with pytest.raises(UsageError, match=words):
        make()


def test_every_word_has_its_row_in_the_reference():
    assert set(get_args(convention.KernelName)) == {*KERNELS, "cubic", "nearest", "area", "cell_mean", "measured"}
    assert set(get_args(convention.GridName)) == {*GRIDS, "corner_ratio"}
    assert set(get_args(convention.BorderName)) == set(BORDERS)
    assert set(get_args(convention.SizeRule)) == set(SIZE_RULES)
