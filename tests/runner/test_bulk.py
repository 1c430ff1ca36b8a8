"""Measuring in bulk finds exactly what judging every comparison in full does, on right outputs and on wrong ones."""

import pickle
import zlib
from collections import namedtuple
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, strategies as st
from releases import PROCESSES, installed

from resizecheck.adapters import Code
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.bulk import compiled
from resizecheck.bulk.abilities import can_be_compiled, can_be_planned
from resizecheck.bulk.bank import Bank
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.bulk.planning import small_among
from resizecheck.bulk.stacks import Spans, stacks_exactly
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.selection import select
from resizecheck.convention import Arithmetic, Convention
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles import input_image
from resizecheck.oracles.axis_weights import axis_weights
from resizecheck.oracles.bounds import axis_error
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import rule_in
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.grids import GRIDS, Span
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.reference.kernels import KERNELS
from resizecheck.reference.sampling import Rule
from resizecheck.reference.sizing import exact_factor
from resizecheck.resizers.names import expand
from resizecheck.runner import family_judge, in_bulk
from resizecheck.runner.callers import LocalCaller
from resizecheck.runner.calling import Calls
from resizecheck.runner.host import is_unchanged
from resizecheck.runner.job import Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.rows import build_rows
from resizecheck.runner.size_map import lengths_of
from resizecheck.runner.tally import Tally

pytestmark = [
    pytest.mark.needs("pillow", "opencv", "scipy", "skimage", "torch"),
    pytest.mark.usefixtures("compiled_code"),
]

# Between them they have ties, known bugs, borders, blurs, each way of clipping, refusals and other units.
GROUPS = {
    "nearest": "pillow:nearest opencv:nearest opencv:nearest_exact scipy:order0 skimage:order0 torch:nearest-exact "
    "torch:nearest",
    "linear": "pillow:bilinear opencv:linear scipy:order1 skimage:order1 skimage:order1,mode=edge pillow:nearest",
    "cubic": "pillow:bicubic pillow:lanczos opencv:cubic scipy:order3 skimage:order3 torch:bicubic,antialias=true",
    "area": "pillow:box opencv:area opencv:linear opencv:nearest torch:area skimage:order1,preserve_range=true",
}
SIZES = "1-8,12,26,34"
CASES = {
    "by size": select(sizes=SIZES),
    "by scale": select(sizes=SIZES, scales="0.5,0.7,1,1.05,1.5,2"),
    "long": select(cases=[f"2x{old}:3x{new}" for old in range(100, 400, 37) for new in range(101, 400, 49)]),
}


def all_pairs(names, cases, dtypes=("uint8", "float32"), channels=(1, 4)):
    subjects = tuple(installed(name)[0] for name in names.split())
    numbers = range(len(subjects))
    comparisons = (*((number, None) for number in numbers), *combinations(numbers, 2))
    return Job(subjects, comparisons, dtypes, channels, lengths_of(cases))


def kept(outputs):
    blocks = []
    return Outcomes([compiled.keep(blocks, each) for each in outputs], blocks)


def errors_apart(rows):
    """The sizes of errors, which may differ by the last digits of float64, and all the rest."""
    records = [dict(vars(each), findings=None) for row in rows for each in (row, *row.findings)]
    return [
        each.pop(name, 0) or 0 for each in records for name in ("largest_error", "mean_error", "mean_signed_error")
    ], records


def assert_bulk_finds_the_same(job, cases, monkeypatch, chunks=2):
    """Gives the rows, and the share of pairs that were judged."""
    judged, judge, whole = [], Pairs.judge, object()
    monkeypatch.setattr(Pairs, "judge", lambda *given: judged.append(1) or judge(*given))
    parts = (judge_cases(PROCESSES, job, cases[first::chunks], None, whole) for first in range(chunks))
    rows, in_bulk_count = build_rows(job, Tally.of(parts)), len(judged)
    monkeypatch.setattr(in_bulk, "IS_COMPILED", False)
    in_full = build_rows(job, judge_cases(PROCESSES, job, cases))
    (errors, records), (expected_errors, expected_records) = errors_apart(rows), errors_apart(in_full)
    for record, expected in zip(records, expected_records, strict=True):
        assert record == expected
    np.testing.assert_allclose(errors, expected_errors, rtol=2e-5, atol=1e-9)
    return rows, in_bulk_count / (len(judged) - in_bulk_count)


@pytest.mark.parametrize(("group", "kind"), list(product(GROUPS, CASES)))
def test_real_outputs_get_the_same_rows(group, kind, monkeypatch):
    cases = CASES[kind].expand()
    _, share = assert_bulk_finds_the_same(all_pairs(GROUPS[group], cases), cases, monkeypatch)
    assert share < 0.9


@pytest.mark.parametrize("group", GROUPS)
def test_other_dtypes_get_the_same_rows(group, monkeypatch):
    cases = select(sizes="1-4,6,13").expand()
    job = all_pairs(GROUPS[group], cases, ("int16", "uint16", "int64", "float16", "float64", "bool"), (3,))
    assert assert_bulk_finds_the_same(job, cases, monkeypatch, chunks=1)[1] < 0.9


@pytest.mark.slow
@pytest.mark.parametrize("library", ["pillow", "opencv", "scipy", "skimage", "torch", "torchvision"])
@pytest.mark.parametrize("kind", ["by size", "by scale"])
def test_all_modes_of_a_library_get_the_same_rows(library, kind, monkeypatch):
    cases = CASES[kind].expand()
    names = " ".join(each.name for each in expand([f"{library}:all"]) if not installed(each.name)[0].lacks())
    assert assert_bulk_finds_the_same(all_pairs(names, cases, channels=(3,)), cases, monkeypatch)[1] < 1


def one_value_off(output, random):
    """By an amount on either side of the bound."""
    spoiled, is_float = output.copy(), output.dtype.kind == "f"
    change = 10 ** random.uniform(-8, -3) if is_float else random.integers(1, 4)
    place = random.integers(output.size)
    spoiled.flat[place] = np.clip(float(output.flat[place]) + random.choice([-1, 1]) * change, 0, 255)
    return spoiled


def with_nan(output, random):
    spoiled = output.copy()
    spoiled.flat[random.integers(output.size)] = np.nan if output.dtype.kind == "f" else 7
    return spoiled


FAULTS = [
    *[one_value_off] * 5,
    with_nan,
    lambda output, random: np.concatenate([output[:, :-1], output[:, -2:][:, :1]], axis=1),
    lambda output, random: np.concatenate([output[..., :-1], np.roll(output[..., -1:], 1, 0)], axis=-1),
    lambda output, random: output[:, :-1],
    lambda output, random: output[..., 0],
    lambda output, random: output.transpose(1, 0, 2),
    lambda output, random: output.astype("int32" if output.dtype == "uint8" else "float16"),
    lambda output, random: output * 0,
    lambda output, random: Failure(Verdict.ERROR, Cause(CauseCode.RAISED, ("planted",))),
    # These only lie otherwise in memory.
    lambda output, random: np.asfortranarray(output),
    lambda output, random: output[::-1].copy()[::-1],
    lambda output, random: output.astype(output.dtype.newbyteorder()),
]


def spoil(monkeypatch, share, faults):
    """That share of all outputs gets one of these faults, and the same one each time."""
    outcomes_of = Calls.outcomes_of

    def spoiled(calls, number, batch):
        right, outcomes = outcomes_of(calls, number, batch), []
        for place, image in enumerate(batch):
            outcomes.append(right.at(place))
            random = np.random.default_rng(zlib.crc32(f"{number} {image.case} {image.format}".encode()))
            if random.random() < share and not isinstance(outcomes[place], Failure):
                outcomes[place] = faults[random.integers(len(faults))](outcomes[place], random)
        return kept(outcomes)

    monkeypatch.setattr(Calls, "outcomes_of", spoiled)


@pytest.mark.parametrize("group", GROUPS)
def test_faults_in_a_few_outputs_get_the_same_rows(group, monkeypatch):
    cases = CASES["by size"].expand()
    spoil(monkeypatch, 0.15, FAULTS)
    rows, _ = assert_bulk_finds_the_same(all_pairs(GROUPS[group], cases, channels=(1, 3)), cases, monkeypatch)
    supported = [row for row in rows if "unsupported" not in row.verdicts]
    assert all(any(each.verdict == "bug" and not each.known for each in row.findings) for row in supported)


GROW_AND_SHRINK = [Case((old, 5), (new, 8)) for old in range(2, 24) for new in range(1, old)]


def test_a_known_bug_of_a_filter_is_recognised_in_bulk(monkeypatch):
    job = all_pairs("opencv:area torch:area", GROW_AND_SHRINK)
    rows, _ = assert_bulk_finds_the_same(job, GROW_AND_SHRINK, monkeypatch)
    assert any(each.known for each in rows[0].findings)
    judged = []
    monkeypatch.setattr(in_bulk, "IS_COMPILED", True)
    monkeypatch.setattr(family_judge, "judge_output", lambda *given: judged.append(1) or judge_output(*given))
    judge_cases(PROCESSES, all_pairs("opencv:area", GROW_AND_SHRINK), GROW_AND_SHRINK)
    assert 0 < len(judged) < len(GROW_AND_SHRINK) / 4


@pytest.mark.parametrize("divisor", [1, 32, 100])
def test_a_known_bug_hides_no_other_fault_also_where_both_sides_have_it(divisor, monkeypatch):
    """In a faint image the bug is about as large as the bound."""

    def faint(image):
        return (image / divisor).astype(image.dtype)

    monkeypatch.setattr(input_image, "image_for", lambda *given: faint(image_for(*given)))
    spoil(monkeypatch, 0.5, [one_value_off])
    job = all_pairs("opencv:area opencv:area pillow:box opencv:linear", GROW_AND_SHRINK, channels=(1,))
    # The last one may have the bug, and never shows it.
    job = replace(job, subjects=(*job.subjects[:-1], replace(job.subjects[-1], behaves_as=job.subjects[:1])))
    rows, _ = assert_bulk_finds_the_same(job, GROW_AND_SHRINK, monkeypatch)
    assert {bool(each.known) for each in rows[0].findings if each.verdict == "bug"} == {False, True}


def test_two_conventions_that_both_show_a_filters_known_bug_are_compared_by_their_faulty_weights(monkeypatch):
    """Where one row is left both promise the mean of all rows, and with the bug they may still differ."""
    import cv2

    def area_then_linear(image):
        (height, width), pixels = image.case.rough_size, image.pixels
        rows = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)[:, ::2]
        return cv2.resize(rows, (width, height))[:, :, None]

    cases = [Case((height, width), scale=(0.125, 2.0)) for height in (5, 6, 7, 8) for width in range(5, 25)]
    job, outcomes_of = all_pairs("opencv:area opencv:area", cases, ("float32",), (1,)), Calls.outcomes_of
    area = job.subjects[0]
    own = area.convention()._replace(kernel="linear", shrink_kernel="area", recompute_scale=True)
    job = replace(job, subjects=(area, replace(area, fitted={"float32": own})))
    monkeypatch.setattr(
        Calls,
        "outcomes_of",
        lambda calls, number, batch: kept(map(area_then_linear, batch)) if number else outcomes_of(calls, 0, batch),
    )
    rows, _ = assert_bulk_finds_the_same(job, cases, monkeypatch)
    assert all(any(each.known for each in row.findings) for row in rows[:2])
    assert len({each.cause for each in rows[2].findings if each.verdict == "convention"}) > 1


def test_borders_that_differ_only_under_a_blur_are_a_cause_only_there(monkeypatch):
    cases = [Case((old, old), (new, new)) for old in range(5, 12) for new in range(5, 12)]
    job = all_pairs("skimage:order1,mode=symmetric skimage:order3,mode=edge", cases, ("float32",), (1,))
    rows, _ = assert_bulk_finds_the_same(job, cases, monkeypatch)
    assert {"border" in each.cause for each in rows[2].findings if each.verdict == "convention"} == {False, True}


def with_a_new_field(record, value):
    """As it would be if its class had one more field, whose default is 0."""
    fields = record._field_defaults | {"sharpening": 0}
    return namedtuple("Grown", fields, defaults=fields.values())(*record, value)


@pytest.mark.parametrize("value", [0, 1])
def test_a_new_field_takes_the_slow_path_once_it_is_set(value):
    image, model = InputImage.generated(Case((4, 4), (3, 3)), "uint8", 3), IntegerModel("linear", weight_bits=22)
    are_fast = [
        can_be_planned(with_a_new_field(Convention(), value), image),
        can_be_planned(Convention(arithmetic=with_a_new_field(Arithmetic(), value)), image),
        can_be_compiled(with_a_new_field(model, value)),
        can_be_compiled(model._replace(growing=with_a_new_field(model, value))),
    ]
    assert are_fast == [not value] * 4


@pytest.mark.parametrize("field", ["grid", "unchanged", "clip", "smoothing_cut", "light"])
def test_a_new_word_takes_the_slow_path(field):
    convention = with_a_new_field(Convention(), 0)._replace(**{field: "new"})
    assert not can_be_planned(convention, InputImage.generated(Case((4, 4), (3, 3)), "uint8", 3))


def test_outputs_in_other_units_are_equal_only_if_they_are_black(monkeypatch):
    cases = [Case((height, width), (height, width)) for height in range(1, 9) for width in range(1, 9)]
    monkeypatch.setattr(
        input_image, "image_for", lambda case, *_: np.full((*case.shape, 1), 255 * (case.shape[0] % 2), np.uint8)
    )
    job = all_pairs("skimage:order1 pillow:bilinear", cases, ("uint8",), (1,))
    rows, _ = assert_bulk_finds_the_same(job, cases, monkeypatch)
    assert rows[-1].verdicts == {"exact": 32, "convention": 32}


lengths = st.integers(1, 60)
spans = st.builds(Span.of, lengths, lengths, st.sampled_from([None, None, exact_factor(1.4), exact_factor(0.3)]))
rules = st.builds(
    Rule,
    kernel=st.sampled_from([(name, 0.0) for name in (*KERNELS, "nearest", "area", "cell_mean")] + [("cubic", -0.75)]),
    grid=st.sampled_from(list(GRIDS)),
    antialias=st.booleans(),
    pick=st.tuples(st.sampled_from(["round", "floor", "ceil"]), st.sampled_from(["either", "up", "down"])),
    border=st.sampled_from(list(BORDERS)),
    placing=st.just(Rule._field_defaults["placing"]),
    reducing_gap=st.none(),
)
ARITHMETICS = [
    Arithmetic(weight_bits=11, phase_steps=32),
    Arithmetic(weight_word=16, table_steps=1024),
    Arithmetic(weight_bits=14, weight_word=16, weight_error=1.5, least_weight=0.002, constants="float32"),
]


@given(rules, st.lists(spans, min_size=1, max_size=8, unique=True), st.sampled_from(ARITHMETICS))
def test_each_axis_of_a_stack_is_what_it_is_alone(rule, spans, arithmetic):
    weights, numbers = Bank(Spans(spans)).weights_of(rule), np.arange(len(spans))
    alone = [axis_weights(rule, span) for span in spans]
    for name in ("gain", "tap_count", "least_total", "least_margin", "reaches_outside"):
        expected = [float(getattr(axis, name)) for axis in alone]
        np.testing.assert_allclose(weights.get(numbers, name).astype(float), expected, rtol=1e-9, err_msg=name)
    errors = weights.asked(numbers, lambda stack: np.add(*axis_error(stack, arithmetic)))
    np.testing.assert_allclose(errors, [sum(axis_error(axis, arithmetic)) for axis in alone], rtol=1e-7)


conventions = st.builds(
    lambda **fields: Convention(**fields),
    kernel=st.sampled_from(["box", "linear", "cubic", "area"]),
    grid=st.sampled_from(list(GRIDS)),
    antialias=st.booleans(),
    border=st.sampled_from(list(BORDERS)),
)


@given(conventions.filter(stacks_exactly), st.lists(spans, min_size=1, max_size=30, unique=True))
def test_some_weights_have_even_their_last_digit_from_a_stack(convention, spans):
    bank = Bank(Spans(spans))
    for shrinks in (False, True):
        rule = rule_in(convention, shrinks=shrinks, whole=False)
        if numbers := [number for number, span in enumerate(spans) if span.shrinks == shrinks]:
            for number, band in zip(numbers, bank.weights_of(rule).bands(np.array(numbers)), strict=True):
                alone = axis_weights(rule, spans[number]).matrix
                np.testing.assert_array_equal(bank.bands.matrix(band), alone, strict=True)


def test_a_case_is_not_small_if_what_lies_between_its_passes_is_large():
    assert [len(small_among([Case.parse("1x400:400x1")], channels)) for channels in (1, 512)] == [1, 0]


@pytest.mark.parametrize("outside", [-1, 9])
def test_a_tap_outside_the_source_is_refused(outside):
    with pytest.raises(IndexError):
        compiled.Bands().add(np.full((3, 1), outside), np.ones((3, 1)), np.array([9]), np.array([3]))


def test_outputs_stay_as_they_were_returned():
    random, outcomes, originals = np.random.default_rng(0), Outcomes([], []), []
    for _ in range(600):
        dtype = random.choice(["uint8", "float32", "float64", ">f4", "int8", "int32", "bool", "object"])
        out = (random.random(random.choice([0, 1, 1, 3, 7, 20, 45], 3)) * 99).astype(dtype)
        out = out.transpose(random.permutation(3))[:: random.choice([1, 1, 1, 2, -1])]
        originals.append(out.copy())
        call = compiled.keeping_outputs(
            lambda *_, out=out: out, is_unchanged, lambda *had: had[2].copy(), outcomes.blocks
        )
        outcomes.items.append(call(out, None, None))
        out[...] = 7
    assert sum(isinstance(each, int) for each in outcomes.items) > 100
    assert outcomes.dtypes(None) == [original.dtype for original in originals]
    handed_over = pickle.loads(pickle.dumps(outcomes))
    for place, original in enumerate(originals):
        np.testing.assert_array_equal(outcomes.at(place), original, strict=True)
        np.testing.assert_array_equal(handed_over.at(place), original)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, -1, 1 << 32, 1 << 62])] * 3), min_size=1, max_size=200))
def test_triples_have_one_number_only_if_they_are_equal(triples):
    numbers, firsts = compiled.numbered(np.array(triples, np.int64))
    assert firsts[numbers].tolist() == list(map(triples.index, triples))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("out = np.ones((*size, 1), np.uint8); image[-1, -1] += 1", CauseCode.CHANGES_INPUT),
        ("out = image.copy(); image.shape = image.shape[::-1]", CauseCode.CHANGES_INPUT),
        ("out = image.copy(); image.dtype = 'int8'", CauseCode.CHANGES_INPUT),
        ("raise SystemExit", CauseCode.RAISED),
        ("raise ValueError(1 << 20000)", CauseCode.RAISED),  # too many digits for a message
        ("out = None", CauseCode.NOT_AN_ARRAY),
        ("out = 65", CauseCode.NOT_AN_ARRAY),
        ("out = ValueError()", CauseCode.NOT_AN_ARRAY),
    ],
)
@pytest.mark.filterwarnings("ignore:Setting the (shape|dtype) on a NumPy array")  # pytest would keep each one
def test_a_call_that_misbehaves_gets_no_ticket(body, code, assert_keeps_nothing):
    caller, image = LocalCaller(), InputImage.generated(Case((3, 4), (2, 2)), "uint8", 1)
    arguments = Code("", body), [image.pixels], [image.case]
    assert caller.call_each(*arguments, [])[0].cause.code is code
    assert caller.call(arguments[0], image.pixels, image.case).cause.code is code
    assert_keeps_nothing(lambda: caller.call_each(*arguments, []), image.pixels)


def test_an_output_too_large_to_copy_fails_only_its_own_call():
    code, case = Code("", "out = np.broadcast_to(image, (10**9, 10**9, 1))"), Case((1, 1), (2, 2))
    caller, image = LocalCaller(), np.ones((1, 1, 1), np.uint8)
    for outcome in (caller.call(code, image, case), *caller.call_each(code, [image], [case], [])):
        assert outcome.cause.code is CauseCode.RAISED


def test_measuring_keeps_no_memory_or_references(assert_keeps_nothing):
    image, output = np.ones((4, 4, 1), np.uint8), np.ones((4, 4, 1), np.int16)
    plans = np.zeros((1, 2), compiled.PLAN)

    def measure():
        bands = compiled.Bands()
        bands.add(np.arange(4)[:, None], np.ones((4, 1)), np.array([4]), np.array([4]))
        bands.matrix(0)
        return compiled.measure(
            [image], [kept([image]), kept([output])], bands, plans, np.array([[0, 1]]), (0, 255), 0
        )[0]

    assert measure()["fit"].tolist() == [[in_bulk.Explained.PROMISED] * 2]
    assert_keeps_nothing(measure, image, output, plans)
