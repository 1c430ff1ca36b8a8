"""A ledger entry excuses its own behaviour, and nothing beside it."""

import random

import numpy as np
import pytest
from releases import each_bug, installed, skip_unless_shown_here

import resizecheck
from resizecheck.adapters.interface import spell
from resizecheck.base.loops import planar
from resizecheck.cases import Case
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage

# These touch every pixel of a case that they act on, up to a limit that they name. Each with a call and its level.
TOLERATING = {
    "skimage-truncates-blur": ("skimage:order1,clip=false@0.18.3", 1 / 255),
    "skimage-blurs-labels": ("skimage:order0@0.19.3", 1),
}
# These send every pixel through a second resize, whose rounding it has even where its value stays.
RESIZING_TWICE = {"vips-other-axis-shift", "ffmpeg-two-steps"}


def names_in_scope(bug):
    """One for each scope and mode, but for torch's lanczos, which takes few options."""
    for scope in bug.scopes:
        options = "".join(f",{name}={spell(values[0])}" for name, values in scope.options.items())
        for mode in scope.modes:
            if (scope.library, mode) != ("torch", "lanczos"):
                yield f"{scope.library}:{mode}{options}" + (f"@{bug.release}" if bug.release else "")


def inputs_for(bug, dtypes, chance):
    """The entry's own examples, cases like them, and others, some of them large and some with a scale factor."""
    examples = [Case.parse(text) for text in (bug.example, *bug.other_examples)]
    yield from ((case, bug.dtype, bug.channels) for case in examples if not case.is_empty)
    for number in range(max(48 // len(list(names_in_scope(bug))), 9)):
        longest = chance.choice([5, 12, 40, 130])
        shape, size = (tuple(chance.randint(1, longest) for _ in "hw") for _ in "io")
        like = chance.choice(examples)
        if number % 3 == 0 and like.size and not like.is_empty:  # the example on one axis
            axis = chance.randrange(2)
            shape, size = (
                (own[0], new[1]) if axis else (new[0], own[1]) for new, own in ((like.shape, shape), (like.size, size))
            )
        case = Case(shape, scale=like.scale) if like.scale and number % 2 else Case(shape, size)
        yield case, chance.choice([bug.dtype, chance.choice(dtypes)]), chance.choice([bug.channels, 1, 2, 3, 4, 5])


def spoiled(image, side, output, chance):
    """With one value that the bugs leave alone moved by twice the clean bound, away from the right one.

    Where they leave none alone, one is moved by twice their own bound, away from what they predict.
    """
    oracle = side.oracle
    right, actual = oracle.predict(image.case, output.shape[:-1]), oracle.read(image, output)
    bound, expected = right.bound(image).widest, right.plainest_values(image)
    left_alone = np.abs(side.match.expected - expected) <= 1e-12 * image.limits[1]
    if not left_alone.any() or RESIZING_TWICE & set(side.match.known):
        left_alone, bound, expected = True, side.match.bound.widest, side.match.expected
        bound *= 2 if RESIZING_TWICE & set(side.match.known) else 1  # libvips' table of phases has ties as wide
    untouched = np.argwhere(left_alone & (np.abs(actual - expected) <= bound)).tolist()
    unit = image.limits[1] if oracle.convention.unit_range else 1
    for channel, *pixel in chance.sample(untouched, min(len(untouched), 20)):
        place, away = (*pixel, channel), np.sign(actual - expected)[(channel, *pixel)] or chance.choice([-1, 1])
        least = 1 if output.dtype.kind in "iu" else 0
        value = planar(output)[(channel, *pixel)]
        value += away * max(2 * bound / unit, least, abs(value) * 2.0**-7 if not bound else 0, 1e-30)
        value = np.ceil(away * value) * away if least else value
        if not least or image.limits[0] <= value < image.limits[1]:
            changed = output.copy()
            changed[place] = value
            if changed[place] != output[place]:  # float16 cannot hold the least step from 0
                return changed
    return None


@pytest.mark.slow_after(3)
@each_bug
def test_a_second_fault_on_pixels_that_the_bug_leaves_alone_is_new(bug):
    skip_unless_shown_here(bug)
    chance, tried, fired = random.Random(bug.key), 0, 0
    for name in names_in_scope(bug):
        subject, caller = installed(name)
        dtypes = ["uint8", "uint16", "float32"] if bug.release else sorted({*subject.resizer.adapter.dtypes} - {"bool"})
        for case, dtype, channels in inputs_for(bug, dtypes, chance):
            image = InputImage.generated(case, dtype, channels)
            program = subject.program(image.format)
            if program.refusal_of(image):
                continue
            output = caller.call(program.code, image.pixels, case)
            side = judge_output(image, program.oracle, output)
            before = side.judgement
            assert before.known or before.verdict not in ("bug", "error"), (name, str(case), dtype, channels)
            fired += bug.key in before.known
            if side.match and (changed := spoiled(image, side, output, chance)) is not None:
                after = judge_output(image, program.oracle, changed).judgement
                is_named = TOLERATING.keys() & after.known
                assert is_named or (after.verdict, after.known) == ("bug", ()), (name, str(case), dtype, channels)
                tried += 1
    assert tried >= 8
    assert fired or bug.key in ("torch-nearest-path", "litert-empty-input")  # only between two layouts; no pixels


def judged(name, case, dtype, channels, spoil):
    (subject, caller), image = installed(name), InputImage.generated(Case.parse(case), dtype, channels)
    program = subject.program(image.format)
    return judge_output(image, program.oracle, spoil(caller.call(program.code, image.pixels, image.case))).judgement


@pytest.mark.parametrize("key", TOLERATING)
@pytest.mark.parametrize("levels", [0, -3, 3])
def test_an_entry_that_only_tolerates_error_keeps_to_its_limit(key, levels):
    name, level = TOLERATING[key]

    def spoil(out):
        out = out.copy()
        out[9, 9, 0] = out[9, 9, 0].item() + levels * level
        return out

    judgement = judged(name, "40x31:17x13", "uint8", 3, spoil)
    assert (judgement.verdict, judgement.known) == ("bug", () if levels else (key,))


@pytest.mark.needs("scipy")
@pytest.mark.parametrize(("levels", "verdict"), [(0, "exact"), (1, "bug"), (3, "bug")])
def test_the_prefilter_entry_excuses_nothing_on_long_axes(levels, verdict):
    name = "scipy:order5,grid_mode=true,mode=reflect"
    judgement = judged(name, "64x64:96x96", "uint8", 3, lambda out: np.minimum(out, 255 - levels) + np.uint8(levels))
    assert (judgement.verdict, judgement.known) == (verdict, ())


@pytest.mark.slow
@pytest.mark.needs("onnxruntime")
@pytest.mark.parametrize("length", range(96, 112))
def test_the_int8_entry_predicts_the_real_output_and_takes_no_noise(length):
    def noise(out):
        return np.random.default_rng(length).integers(-128, 128, out.shape, np.int8)

    real, noisy = (
        judged("onnxruntime:cubic,antialias=true", f"{length}x100:150x150", "int8", 3, spoil)
        for spoil in (np.copy, noise)
    )
    assert (real.known, noisy.verdict, noisy.known) == (("onnxruntime-int8-antialias",), "bug", ())


@pytest.mark.needs("torch")
def test_a_pick_that_depends_on_the_layout_is_not_blamed_on_legacy_nearest():
    results = resizecheck.sweep(
        "torch:nearest", cases="200x2@1x1.4", layouts="usual,tall", dtypes="float32", channels=1, gradients=True
    )
    found = {each.cause_code: each.known_bugs for _, each in results.findings()}
    assert found["depends_on_layout"] == found["not_transpose"] == ["torch-scale-ignored"]


@pytest.mark.needs("opencv")
def test_opencv_picks_other_rows_once_the_width_changes_because_it_copies_an_unchanged_image():
    results = resizecheck.sweep("opencv:nearest", cases="2x9@1.05x23/wide", dtypes="uint8", channels=1)
    assert [(each.cause_code, each.known_bugs) for _, each in results.findings()] == [
        ("depends_on_layout", ["opencv-scale-ignored"])
    ]
    assert not any(bug.stale_for for bug in results.known_bugs)


@pytest.mark.needs("opencv")
def test_between_linear_and_legacy_nearest_the_first_cause_is_the_kernel():
    (row,) = resizecheck.compare("opencv:linear", "opencv:nearest", quick=True, dtypes="float32", channels=1).results
    kernel = [each for each in row.findings if each.cause_code == "kernel"]
    assert {each.verdict for each in kernel} == {"convention"}
    assert any("legacy nearest" in each.cause for each in kernel)
    # What is left is where linear lands on pixel centres, and so would equal a sound nearest.
    assert 0 < row.verdicts["bug"] < row.verdicts["convention"] / 10


@pytest.mark.needs("scipy", "opencv")
def test_wrong_values_stay_a_bug_beside_another_convention_and_both_are_named():
    (row,) = resizecheck.compare(
        "scipy:order1", "opencv:linear", cases="1x8:1x26", dtypes="float32", channels=1
    ).results
    (finding,) = row.findings
    assert (finding.known_bugs, [part.code for part in finding.cause_parts]) == (
        ["scipy-last-sample"],
        ["known_bug", "grid"],
    )


@pytest.mark.needs("opencv", "onnxruntime")
def test_ignoring_a_scale_factor_is_the_same_bug_in_opencv_and_onnx_runtime():
    results = resizecheck.sweep(["opencv:linear", "onnxruntime:linear"], cases="4x4@1.1", dtypes="float32", channels=1)
    assert [row.verdict for row in results.results] == ["bug", "bug", "exact"]
    assert {bug.key for bug in results.known_bugs} == {"opencv-scale-ignored", "onnxruntime-scale-ignored"}
