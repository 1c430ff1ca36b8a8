"""Patches, tiles and thumbnails are put back together, and what is irregular in them is a bug with its place."""

from functools import partial

import numpy as np
import pytest
from PIL import Image
from test_todays_reports import CASES, compared, like

import resizecheck
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.finding.patch_order import order_of

pytestmark = pytest.mark.needs("pillow", "opencv")


def patched(image, spoil=lambda patches: patches):
    return spoil(like.in_rows(like.sized(image)))


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_axes_is_found(seed):
    order = np.random.default_rng(seed).permutation(8)

    def arranged(picture):
        frames = np.stack([picture, picture]).reshape(2, 3, 6, 2, 8, 5, 2, 8)
        return frames.transpose(order).reshape(60, -1)

    def run(image):
        return arranged(like.with_pillow(image, (96, 80)).transpose(2, 0, 1))

    with np.errstate(all="ignore"):
        found = order_of(run, (307, 401), run(make_photo(307, 401)))
    picture = make_photo(96, 80).transpose(2, 0, 1)
    assert found.thumbnail is None
    assert np.array_equal(found.tiles.packed(picture), arranged(picture).ravel())
    exec("\n".join(found.tiles.code((), ())), names := {"np": np, "image": picture.transpose(1, 2, 0)})
    assert np.array_equal(names["image"], arranged(picture).ravel())


def test_tiles_and_their_thumbnail_are_identified_with_the_rule_for_the_grid():
    results = resizecheck.identify(like.tiled, cases="120x161,50x50,90x400")
    (recipe,) = results.recipes
    assert (results.exit_status, recipe.unconfirmed, recipe.measured) == (0, [], [])
    assert recipe.stages["size"] == "stretched to the grid of 1 to 6 tiles of 96 that has the closest aspect ratio"
    assert (
        "a thumbnail after the tiles, unless there is just one (the thumbnail: fixed 96x96" in recipe.stages["arrange"]
    )


@pytest.mark.slow
def test_a_thumbnail_at_the_other_end_is_an_arrangement():
    _, found = compared(like.tiled, partial(like.tiled, thumbnail_first=True))
    assert {stage: each.verdict for stage, each in found.items()} == {"arrange": "convention"}
    assert "a thumbnail before the tiles" in found["arrange"].cause


@pytest.mark.slow
def test_another_kernel_for_the_thumbnail_alone_is_named_with_its_line():
    _, found = compared(like.tiled, partial(like.tiled, small=like.with_opencv))
    assert list(found) == ["resize"]
    assert found["resize"].cause.startswith("in the thumbnail: widening on downscale")
    assert found["resize"].source.endswith(f":{like.with_opencv.__code__.co_firstlineno + 1}")


@pytest.mark.slow
def test_tiles_that_only_come_in_one_row_or_one_column_are_confirmed():
    def strip(image):
        size = (192, 96) if len(image) > image.shape[1] else (96, 192)
        return np.concatenate([like.tiles_of(like.with_pillow(image, each)) for each in (size, (96, 96))])

    results = resizecheck.identify(strip, cases="120x161,200x90,50x50")
    assert (results.exit_status, results.recipes[0].unconfirmed) == (0, [])


def repeats_a_patch(patches):
    patches[5] = patches[4]
    return patches


def repeats_a_row(image):
    picture = like.sized(image).copy()
    picture[37] = picture[36]
    return like.in_rows(picture)


def test_a_repeated_patch_is_a_bug_with_its_place():
    results, found = compared(patched, partial(patched, spoil=repeats_a_patch), "120x161")
    assert {stage: each.verdict for stage, each in found.items()} == {"arrange": "bug"}
    assert "the patch in row 0, column 5 holds the values of the patch in row 0, column 4" in found["arrange"].cause
    assert results.exit_status == 1


def test_a_repeated_row_is_a_bug_with_its_place():
    results = resizecheck.identify(repeats_a_row, cases="120x161")
    ((_, finding),) = results.findings()
    assert (finding.verdict, finding.example) == ("bug", "row 37 of the picture repeats row 36")


def padded(image, stray=0.0):
    patches = np.zeros((300, 2, 768), np.float32)
    own = patched(image)[:300]
    patches[: len(own)] = own[:, None]
    patches[0, 0, 0] += stray
    return patches[None]


@pytest.mark.slow
@pytest.mark.parametrize("stray", [0.2, np.nan])
def test_copies_and_padding_to_a_count_are_confirmed_and_a_copy_that_differs_is_a_bug(stray):
    results, found = compared(padded, partial(padded, stray=stray))
    assert (results.recipes[0].unconfirmed, results.recipes[0].departures) == ([], [])
    assert results.recipes[0].stages["layout"] == "1 x 300 x 2 x 768, float32"
    assert (found["arrange"].verdict, list(found)) == ("bug", ["arrange"])
    assert "[0, 0, 0, 0]" in found["arrange"].example


def numbered(image, stray=1):
    picture = like.sized(image)
    numbers = np.indices((len(picture) // 16, picture.shape[1] // 16), np.float32).reshape(2, -1).T + 1
    numbers[-1, 0] *= stray
    return np.concatenate([numbers, like.in_rows(picture)], axis=1)


@pytest.mark.slow
def test_the_row_and_column_before_each_patch_are_checked():
    results, found = compared(numbered, partial(numbered, stray=2), "120x161")
    assert "each after its row and column" in results.recipes[0].stages["arrange"]
    assert {stage: each.verdict for stage, each in found.items()} == {"arrange": "bug"}


def test_explain_shows_patches_as_the_picture_that_they_were_cut_from(tmp_path):
    Image.fromarray(make_photo(120, 161)).save(tmp_path / "photo.png")
    second = lambda image: like.in_rows(like.sized(image, like.with_opencv))  # noqa: E731
    results = resizecheck.explain(tmp_path / "photo.png", patched, second, out=tmp_path / "out")
    (explanation,) = results.explanations
    assert explanation.case == "120x161:128x160"
    assert [each.label for each in results.previews] == [explanation.image]


@pytest.mark.slow
def test_a_pin_of_tiles_names_what_has_changed(tmp_path):
    file, pins = tmp_path / "tiles.py", tmp_path / "pins.json"
    source = f"exec(open({like.__file__!r}).read())\nrun = lambda image: tiled(image, thumbnail_first={{}})\n"
    file.write_text(source.format(False))
    assert resizecheck.pin(f"pipeline:{file}:run", cases=CASES, pins=pins).exit_status == 0
    assert resizecheck.verify(pins=pins).exit_status == 0
    file.write_text(source.format("True "))
    changed = resizecheck.verify(pins=pins, allow="rounding")
    assert changed.exit_status == 1
    assert [(each.stage, each.verdict) for _, each in changed.findings()] == [("arrange", "convention")]
