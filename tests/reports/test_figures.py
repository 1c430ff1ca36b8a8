"""The counts and maps of a report say what NumPy says."""

from itertools import product

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import resizecheck
from resizecheck.base.result_parts import MAP_VERDICTS
from resizecheck.cases import Case
from resizecheck.cases.photos import make_photo
from resizecheck.ledger import LEDGER
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports import terminal
from resizecheck.reports.console import Display
from resizecheck.reports.drawn_scene import drawn_scene
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.runner.size_map import unpacked


@pytest.mark.needs("torch")
@pytest.mark.locked("torch")
def test_the_map_shows_a_bug_at_the_lengths_that_set_it_off():
    results = resizecheck.sweep("torch:bilinear,antialias=true", sizes="1-6", dtypes="float32", channels=1, jobs=1)
    is_known = unpacked(results.results[0].size_map).reshape(6, 6) == MAP_VERDICTS.index("known")
    assert (is_known[:, 0].sum() >= 4, is_known[:, 1:].any()) == (True, False)


def harmed_axes(bug, lengths):
    """For each axis, and each pair of lengths of the height and of the width: whether the bug changes its weights."""
    subject = Subject(parse(bug.resizer.partition("@")[0]), NEWEST)
    harmed = np.zeros((2, len(lengths), len(lengths)), bool)
    for (row, height), (column, width) in product(enumerate(lengths), repeat=2):
        case = Case(*zip(height, width, strict=True))
        image = InputImage.generated(case, bug.dtype, bug.channels)
        right = subject.program(image.format).oracle.predict(case, case.size).weights
        if wrong := bug.alters_weights(right, image):
            harmed[:, row, column] = [
                not one.acts_like(other) for one, other in zip(wrong.axes, right.axes, strict=True)
            ]
    return harmed


@pytest.mark.slow
def test_no_known_bug_is_put_on_an_axis_whose_lengths_say_little_about_it():
    """If this fails, the entry needs `set_off_by`."""
    lengths, misplaced = list(product((1, 2, 3, 4, 6, 9), repeat=2)), []
    for bug in LEDGER:
        harmed = harmed_axes(bug, lengths)
        acts = harmed.any(axis=0)
        risks = np.stack(np.broadcast_arrays(acts.mean(axis=1)[:, None], acts.mean(axis=0)))
        on_the_map = (risks * harmed).max(axis=0) if bug.set_off_by is None else risks[bug.set_off_by]
        misplaced += [bug.key] * bool((on_the_map < risks.max(axis=0) / 2)[acts].any())
    assert misplaced == []


@pytest.mark.needs("pillow", "opencv")
def test_explain_says_how_many_values_are_over_one_level_off(tmp_path):
    import cv2

    photo = make_photo(100, 150) // 4
    Image.fromarray(photo).save(tmp_path / "photo.png")
    results = resizecheck.explain(tmp_path / "photo.png", "pillow:bilinear", "opencv:linear", size=56)
    wanted = np.asarray(Image.fromarray(photo).resize((56, 56), Image.BILINEAR)).astype(int)
    now, changed = (
        np.abs(wanted - cv2.resize(photo, (56, 56), interpolation=e)) for e in (cv2.INTER_LINEAR, cv2.INTER_AREA)
    )
    lines = terminal.render(results, Display()).splitlines()
    for start, gap in (
        ("pillow:bilinear and opencv:linear differ in", now),
        ("change opencv:linear to opencv:area", changed),
    ):
        (line,) = (each for each in lines if start in each)
        assert line.endswith(
            f"by at most {gap.max()} levels. Of all values, {(gap > 1).sum():,} differ by more than 1 level."
        )
    assert results.explanations[0].mean_error == pytest.approx(now.mean(), rel=1e-5)


@pytest.mark.needs("pillow", "opencv")
def test_markdown_has_a_matrix_of_each_family_and_folds_the_rest(tmp_path):
    names = ["pillow:bilinear", "opencv:linear", "opencv:linear_exact", "pillow:nearest", "opencv:nearest"]
    results = resizecheck.sweep(names, sizes="1-6", channels=1, jobs=1, out=tmp_path)
    shown, folded = (tmp_path / "report.md").read_text(encoding="utf-8").split("<details>", 1)
    rows = {(row.subject, row.against): row for row in results.results if row.dtype == "uint8"}
    first, second, third = (rows[names[one], names[other]].largest_error for one, other in ((0, 1), (0, 2), (1, 2)))
    assert f"| 2 `opencv:linear` | convention {first:.0f} |  |\n" in shown
    assert f"| 3 `opencv:linear_exact` | convention {second:.0f} | rounding {third:.0f} |\n" in shown
    assert f"| 2 `opencv:nearest` | known bug {rows[names[3], names[4]].largest_error:.0f} |\n" in shown
    assert MarkdownIt("commonmark").enable("table").render(shown).count("<table>") == 2
    assert [each in shown for each in ("| float32 |", "commonest cause")] == [False, False]
    assert [each in folded for each in ("| float32 |", "commonest cause")] == [True, True]


@pytest.mark.needs("pillow", "opencv")
def test_the_terminal_says_which_releases_have_a_known_bug(tmp_path):
    Image.fromarray(make_photo(20, 30)).save(photo := tmp_path / "photo.png")
    pair = "pillow:nearest", "opencv:nearest"
    for results in (
        resizecheck.sweep(pair, cases="4x4:3x3", jobs=1),
        resizecheck.compare(*pair, cases="4x4:3x3", jobs=1),
        resizecheck.explain(photo, *pair, size=7),
    ):
        said = terminal.render(results, Display())
        assert "Releases that have it: opencv from 3; torch from 1;" in said
        assert "Reported upstream: https://github.com/pytorch/pytorch/issues/34808" in said


@pytest.mark.needs("pillow")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (20, 1), (1, 20_000), (5, 5000), (57, 1135)])
def test_a_scene_can_be_drawn_at_any_size_that_a_case_has(shape):
    scene = drawn_scene(*shape)
    assert (scene.shape, scene.dtype, scene.any()) == ((*shape, 3), np.uint8, True)


def test_the_releases_of_every_entry_can_be_put_in_words():
    said = {bug.key: bug.releases for bug in LEDGER}
    assert all(said.values())
    assert said["torch-antialias-width-1"] == [
        "torch from 1.11 and before 2.16",
        "torchvision from 0.12 (on torch before 2.16)",
    ]
