"""A quick part of the mutation benchmark. `nox -s mutants` runs the whole."""

from itertools import islice

import pytest
from mutation.inputs import TAKERS
from mutation.mutants import Mutant, mutants_of, subjects
from mutation.subjects import CLASSES, FAULTS, FRAMINGS, OUTPUTS, Fault, Subject
from mutation.trial import Trial
from mutation.truth import first_difference

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.modules("ml_dtypes")]


def test_the_generator_is_seeded_and_draws_every_kind():
    chosen = list(islice(subjects(0), 28))
    faults = [mutant.fault for subject in chosen for mutant in islice(mutants_of(subject, 0), 8)]
    assert chosen == list(islice(subjects(0), 28)) != list(islice(subjects(1), 28))
    assert {(each.framing, each.output) for each in chosen} == {(f, o) for f in (*FRAMINGS, None) for o in OUTPUTS}
    assert ({each.kind for each in faults}, {each.input_class for each in faults}) == (set(FAULTS), set(CLASSES))


@pytest.mark.parametrize(("levels", "is_seen"), [(1, False), (5, True)])
def test_subtraction_tells_a_fault_from_rounding(levels, is_seen):
    mutant = Mutant(Subject("pillow", "BICUBIC", "uint8", "stretch"), Fault("bias", levels, "icons", "height < 20"))
    assert bool(first_difference(mutant)) == is_seen


@pytest.mark.parametrize(
    "subject",
    [Subject("opencv", "INTER_LINEAR", "bfloat16", "stretch"), Subject("opencv", "INTER_LINEAR", "float16")],
    ids=str,
)
def test_mutants_fail_and_a_harmless_rewrite_passes(subject, tmp_path):
    trial = Trial(subject, tmp_path, rgb_alone=True)
    assert set(trial.passes(Mutant(subject, rewrite="another float order")).values()) == {True}
    for mutant in islice(filter(first_difference, mutants_of(subject, 0)), 2):
        assert set(trial.passes(mutant).values()) == {False}, mutant


@pytest.mark.parametrize("subject", TAKERS, ids=str)
def test_subtraction_sees_every_fault_in_reading_and_in_targets(subject):
    assert [str(each) for each in mutants_of(subject, 0) if not first_difference(each)] == []


TAIL, ICON = ("wrong tail columns", 8), "max(height, width) < int('65')"


@pytest.mark.parametrize(
    ("subject", "fault", "condition"),
    [
        (("INTER_AREA", "uint8"), TAIL, ICON),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in [
                (("INTER_AREA", "uint8", "letterbox"), TAIL, ICON),
                (("INTER_LINEAR", "uint8", "letterbox"), ("other output beside the picture", 1), ICON),
                (("INTER_LINEAR", "uint8", "text line"), ("other output beside the picture", -1), "height == width"),
                (("INTER_LINEAR", "float16", "stretch"), ("mirrored", 1), "True"),
                (("INTER_LINEAR", "uint8", "stretch"), ("tint", 2), "True"),
                (("INTER_LINEAR", "bfloat16", "stretch"), ("tint", 2), "width > int('1500')"),
                (("INTER_CUBIC", "uint8"), ("tint", -2), "width > int('1500')"),
                (("INTER_LINEAR", "uint8", "text line"), ("wrong tail columns", 16), "width > int('4096')"),
                (("INTER_LINEAR", "uint8", "text line"), ("other size rule", 2), "not (height | width) % int('8')"),
                (
                    ("INTER_CUBIC", "uint8", "shorter edge and crop"),
                    ("reduction first", 3),
                    "width > int('3') * height",
                ),
            ]
        ),
    ],
    ids=str,
)
def test_a_fault_that_needs_two_things_of_its_input_is_caught(subject, fault, condition, tmp_path):
    mutant = Mutant(Subject("opencv", *subject), Fault(*fault, "", condition))
    assert first_difference(mutant)
    assert set(Trial(mutant.subject, tmp_path, rgb_alone=True).passes(mutant).values()) == {False}
