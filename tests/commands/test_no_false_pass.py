"""Green means that something was checked, and agreed."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import unrelated

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")

HARMLESS = ("exact", "rounding")
RGB = {"dtypes": "uint8", "channels": 3}


def function(name):
    return f"py:{Path(unrelated.__file__)}:{name}"


def test_another_mean_is_no_rounding():
    with pytest.raises(AssertionError, match="differ by more than"):
        resizecheck.assert_same_resize(function("mean_45"), function("mean_485"), cases="400x600:224x224", **RGB)


@pytest.mark.slow
def test_the_same_normalising_in_another_order_is_rounding():
    results = resizecheck.compare(function("mean_45"), function("mean_45_by_multiplying"), quick=True, dtypes="uint8")
    assert results.results[0].verdict == "rounding"


@pytest.fixture
def dark(tmp_path):
    """Most of its values are 0 or 1, where any two outputs are near each other."""
    levels = np.random.default_rng(0).random((90, 120, 3)) ** 8 * 255
    np.save(tmp_path / "dark.npy", levels.astype(np.uint8))
    return tmp_path / "dark.npy"


@pytest.mark.slow
def test_a_fixed_size_function_is_fitted_on_that_size_and_is_not_near_zeros(dark):
    names = function("always_224_over_255"), function("zeros")
    (found,) = resizecheck.explain(dark, *names, size=224).explanations
    assert (found.verdict, {share.verdict for share in found.shares}) == ("bug", {"bug"})
    assert names[0] not in found.cause
    (found,) = resizecheck.explain(dark, names[0], "pillow:bilinear", size=224).explanations
    assert (found.cause_code, [share.verdict for share in found.shares]) in [
        ("value_range", each) for each in ([], ["rounding"])
    ]


def test_output_from_minus_1_to_1_is_not_described_as_0_to_1(dark):
    (found,) = resizecheck.explain(dark, function("signed"), "pillow:bilinear", size=(90, 100)).explanations
    (note,) = found.conversions
    assert "follows no convention, and its values here go from -1 to" in note


def drawn_pairs(seed, count):
    chance = random.Random(seed)
    return [chance.sample(unrelated.UNRELATED, 2) for _ in range(count)]


def drawn_options(first, second):
    chance = random.Random(first + second)
    shape, size = (f"{chance.randint(9, 60)}x{chance.randint(9, 60)}" for _ in "io")
    dtype = chance.choice(["uint8", "uint8", "float32", "uint16", "int16", "float64"])
    return {"cases": f"{shape}:{size}", "dtypes": dtype, "channels": chance.choice([1, 3]), "jobs": 1}


def by_compare(first, second, options, folder):
    return [row.verdict for row in resizecheck.compare(first, second, **options).results]


def by_assertion(first, second, options, folder):
    try:
        return [resizecheck.assert_same_resize(first, second, **options).results[0].verdict]
    except AssertionError:
        return ["failed"]


def by_sweep(first, second, options, folder):
    results = resizecheck.sweep([first, second], **options)
    return [row.verdict for row in results.results if row.is_pair] + [results.exit_status or "exact"]


def by_bench(first, second, options, folder):
    return [each.verdict for each in resizecheck.bench(second, against=first, repeats=1, **options).timings[1:]]


def by_explain(first, second, options, folder):
    shape, size = (tuple(map(int, each.split("x"))) for each in options["cases"].split(":"))
    levels = np.random.default_rng(0).random((*shape, options["channels"])) ** 4 * 255
    np.save(folder / "a.npy", levels.astype(options["dtypes"]))
    (found,) = resizecheck.explain(folder / "a.npy", first, second, size=size).explanations
    return [found.verdict, *(share.verdict for share in found.shares)]


def by_verify(first, second, options, folder):
    def become(name):
        (folder / "mine.py").write_text(f"from unrelated import {name.rpartition(':')[2]} as resize")

    become(first)
    if resizecheck.pin(f"py:{folder}/mine.py:resize", pins=folder / "pins.json", **options).exit_status:
        return ["refused"]
    become(second)
    results = resizecheck.verify(pins=folder / "pins.json", allow="rounding")
    return [*(row.verdict for row in results.results), results.exit_status or "exact"]


def by_match_and_identify(first, second, options, folder):
    """Here the other side is a library, so the function is the one of the two that is no resize."""
    name = second if first == function("bilinear") else first
    results = [resizecheck.match(name, "opencv", **options), resizecheck.identify(name, **options)]
    return ["exact" if any(found.equivalent for found in each.matches) else "none" for each in results]


JUDGES = {
    by_compare: 14,
    by_explain: 8,
    by_verify: 5,
    by_sweep: 3,
    by_assertion: 3,
    by_bench: 2,
    by_match_and_identify: 2,
}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("judge", "first", "second"),
    [(judge, *pair) for judge, count in JUDGES.items() for pair in drawn_pairs(judge.__name__, count)],
)
def test_two_unrelated_functions_are_never_rounding_or_better(judge, first, second, tmp_path):
    verdicts = judge(function(first), function(second), drawn_options(first, second), tmp_path)
    assert verdicts
    assert not set(verdicts) & set(HARMLESS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second"), [("zeros", "ones"), ("mask", "whole_zeros"), ("tiny", "zeros"), ("zeros", "near_zero")]
)
def test_unrelated_outputs_within_one_level_of_each_other_are_a_bug(first, second):
    (row,) = resizecheck.compare(function(first), function(second), cases="20x30:11x17", **RGB).results
    assert row.verdicts == {"bug": 1}


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    "command",
    [
        "compare pillow:bilinear opencv:linear --dtype=float64",
        "sweep pillow --dtype=float64",
        "sweep pillow:box --gradients",
        "identify pillow:box --dtype=float64",
        "match opencv:linear --in=pillow --dtype=float64",
        "bench pillow:box --dtype=float64",
        "upgrade pillow:box 12.3.0 13.0.0 --dtype=float64",
    ],
)
def test_a_run_that_checks_nothing_has_status_2(command, cli):
    ran = cli(*command.split(), "--case=8x8:3x3")
    assert (ran.returncode, "Traceback" in ran.stderr, "No new bugs" in ran.stdout) == (2, False, False)


def test_shards_that_check_nothing_fail_when_they_are_merged(cli):
    assert cli("sweep", "pillow", "--dtype=float64", "--sizes=1-3", "--shard=1/1", "--out=part").returncode == 0
    ran = cli("merge", "part", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["shard"]) == (2, None)


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.parametrize(("name", "other"), [("in_float16_and_black_on_photos", "bilinear"), ("in_float16", "bicubic")])
def test_float16_does_not_make_a_bound_as_wide_as_the_range(name, other):
    results = resizecheck.compare(function(name), f"torch:{other}", cases="480x640:224x224", dtypes="float16")
    assert results.results[0].verdicts.keys().isdisjoint(HARMLESS)
    assert results.resizers[0].convention.startswith(("linear", "cubic"))


@pytest.mark.slow
def test_nan_on_both_sides_is_no_agreement():
    results = resizecheck.compare(function("only_nan"), function("only_nan"), sizes="2-4", **RGB)
    assert {each.cause_code for _, each in results.findings()} == {"stray_nonfinite"}
    assert results.exit_status == 1


def test_explain_does_not_call_a_factor_of_255_rounding(cli, dark):
    said = cli("explain", dark, function("always_224_over_255"), "pillow:bilinear", "--size=224").stdout
    assert "convention: only one side divides" in said
    assert "only rounding" not in said


@pytest.mark.parametrize("mark", [-3.4028235e38, -9999])
def test_a_no_data_value_does_not_widen_the_bound(tmp_path, mark):
    heights = np.random.default_rng(0).random((40, 60), np.float32)
    heights[3, 4] = mark
    np.save(tmp_path / "heights.npy", heights)
    (found,) = resizecheck.explain(
        tmp_path / "heights.npy", "pillow:nearest", "opencv:linear", size="17x23"
    ).explanations
    assert (found.verdict, found.shares[0].verdict, "no data" in found.conversions[0]) == (
        "convention",
        "convention",
        True,
    )
    assert all(share.largest_error < 1e-5 for share in found.shares if share.verdict == "rounding")


def test_a_file_with_the_name_of_the_checkpoint_is_kept(tmp_path):
    (notes := tmp_path / "unfinished-sweep.json").write_text("my notes")
    with pytest.raises(resizecheck.UsageError, match="not a file that resizecheck wrote"):
        resizecheck.sweep("pillow:nearest", cases="4x4:2x2", out=tmp_path)
    assert notes.read_text() == "my notes"


def test_float16_at_one_size_does_not_widen_the_bound_of_the_others(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import cv2\n"
        "def resize(image, size):\n"
        "    out, heights = cv2.resize(image, size[::-1]), (len(image), size[0])\n"
        "    return out.astype('float16') if heights == (14, 17) else out + 5e-4 * (heights == (13, 20))\n"
    )
    cases = ["14x2:17x13", "13x13:20x14", "20x7:13x17"]
    (row,) = resizecheck.sweep(f"py:{file}:resize", cases=cases, dtypes="float32", channels=3).results
    assert row.verdicts["bug"] == 2


@pytest.mark.parametrize("layout", ["strided", "channels_first"])
def test_a_change_to_the_input_is_seen_in_any_memory_order(layout):
    def wipes_unless_contiguous(image, size):
        out = image.copy()
        if not image.flags.c_contiguous:
            image[...] = 0
        return out

    results = resizecheck.sweep(wipes_unless_contiguous, cases=f"4x5:4x5/{layout}", channels=3, jobs=1)
    assert (results.exit_status, {each.cause_code for _, each in results.findings()}) == (1, {"changes_input"})
