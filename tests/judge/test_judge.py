"""The engine on outputs that are written out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.convention import Arithmetic, Convention, Placing
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.judge.swaps import _weight_swaps
from resizecheck.oracles.axis_weights import axis_weights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.grids import Span
from resizecheck.reference.kernels import KERNELS
from resizecheck.reference.sampling import Rule

NEAREST, BOX = Convention("nearest"), Convention("box", antialias=True, border="drop")


def line(values, dtype="float32"):
    return np.array(values, dtype).reshape(1, -1, 1)


def side(convention, source, output, dtype="float32"):
    image = InputImage(Case((1, len(source)), (1, len(output))), line(source, dtype))
    return image, judge_output(image, ConventionOracle(convention), line(output, dtype))


@pytest.mark.parametrize(
    ("convention", "source", "output", "verdict"),
    [
        (NEAREST, [1, 2, 3, 4], [2, 4], "exact"),
        (NEAREST, [1, 2, 3, 4], [1, 4], "tie"),
        (NEAREST, [1, 2, 3, 4], [1.5, 4], "bug"),
        (NEAREST, [1, 2, 3, 4], [3, 4], "bug"),
        (NEAREST, [1, 2, 3], [1], "bug"),
        (NEAREST._replace(ties="up"), [1, 2, 3, 4], [1, 4], "bug"),
        (NEAREST._replace(ties="down"), [1, 2, 3, 4], [1, 3], "exact"),
        (BOX, [0, 6, 12], [3, 12], "exact"),
        (BOX, [0, 6, 12], [0, 9], "tie"),
        (BOX, [0, 6, 12], [3, 9], "tie"),
        (BOX, [0, 6, 12], [0, 12], "bug"),
        (Convention(), [0, 1], [0, 0.25, 0.75, 1], "exact"),
        (Convention(), [0, 1], [0, 0.2500002, 0.75, 1], "rounding"),
        (Convention(), [0, 1], [0, 0.25001, 0.75, 1], "bug"),
        (Convention(), [0, 1], [0, np.nan, 0.75, 1], "bug"),
        (Convention(), [0, 1], [0.25, 0.25, 0.75, 0.75], "bug"),
    ],
)
def test_an_output_against_a_promise(convention, source, output, verdict):
    assert side(convention, source, output)[1].judgement.verdict == verdict


@pytest.mark.parametrize(
    ("rounding", "output", "verdict"),
    [
        ("nearest", [0, 1, 2, 3], "exact"),
        ("nearest", [0, 0, 2, 3], "bug"),
        ("truncate", [0, 0, 2, 3], "rounding"),
        ("truncate", [0, 0, 3, 3], "bug"),
    ],
)
def test_the_bound_follows_the_declared_rounding(rounding, output, verdict):
    convention = Convention(arithmetic=Arithmetic(rounding=rounding))
    assert side(convention, [0, 3], output, "uint8")[1].judgement.verdict == verdict


def test_coarse_weights_buy_no_slack_where_they_are_exact():
    coarse = Convention(arithmetic=Arithmetic(weight_bits=8))
    assert side(coarse, [0, 200], [0, 51, 150, 200], "uint8")[1].judgement.verdict == "bug"


def test_a_wrong_dtype_is_a_bug():
    image = InputImage(Case((1, 1), (1, 1)), line([7], "uint8"))
    assert "float32 in place of uint8" in sentence(
        judge_output(image, ConventionOracle(NEAREST), line([7])).judgement.cause
    )


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [([7 / 3, 11 / 3], "border"), ([2.4, 11 / 3], "bug")],
    ids=["the other border rule's values", "other values at the same pixels"],
)
def test_lying_at_the_edge_is_no_evidence_of_a_border_effect(theirs, verdict):
    image, first = side(Convention(antialias=True, border="drop"), [1, 5, 3], [2.5, 3.75])
    second = judge_output(image, ConventionOracle(Convention(antialias=True)), line(theirs))
    assert Pairs(image, [first, second], ["a", "b"]).judge(0, 1).verdict == verdict


def test_a_field_that_does_not_act_on_the_case_is_not_named():
    image, first = side(Convention(antialias=True, border="drop"), [0, 4], [0, 1, 3, 4])
    second = judge_output(image, ConventionOracle(Convention(border="mirror")), line([1, 1, 3, 3]))
    judgement = Pairs(image, [first, second], ["a", "b"]).judge(0, 1)
    assert (judgement.verdict, sentence(judgement.cause)) == ("border", "border: drop and renormalise against mirror")


RULES = st.builds(
    Rule,
    st.sampled_from([*((name, 0.0) for name in (*KERNELS, "area", "nearest")), ("cubic", -0.5), ("cubic", -0.75)]),
    st.sampled_from(["half_pixel", "align_corners", "pytorch_half_pixel"]),
    st.booleans(),
    st.just(("round", "either")),
    st.sampled_from(list(BORDERS)),
    st.just(Placing()),
    st.none(),
)


@settings(max_examples=400)
@given(st.integers(1, 24), st.integers(1, 24), RULES, RULES)
def test_the_short_way_to_a_cause_agrees_with_swapping_each_field(source, target, one, other):
    span = Span.of(source, target)
    axes = [axis_weights(rule._replace(antialias=rule.antialias and span.shrinks), span) for rule in (one, other)]
    # The short way trusts no axis whose weights are not its rule's.
    assert _weight_swaps(*axes) == _weight_swaps(*(replace(axis, follows_rule=False) for axis in axes))
