"""Masks, boxes and points, against the picture and between two pipelines."""

import inspect
import random
from functools import partial

import numpy as np
import pytest

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("opencv")
cv2 = pytest.importorskip("cv2")
import detectors  # noqa: E402

CASES = "500x333,120x161,35x47"


def on_targets(results):
    return {each.output: each for _, each in results.findings() if each.stage == "targets" and each.verdict != "tie"}


def identified(function, cases=CASES):
    results = resizecheck.identify(function, cases=cases)
    return results, on_targets(results)


def test_points_from_corners_and_from_centres_are_half_of_one_less_the_scale_apart():
    """AlbumentationsX 529."""
    results = resizecheck.compare(detectors.letterbox, detectors.from_centres, cases="480x640", allow="rounding")
    ((_, finding),) = results.findings()
    assert (finding.stage, finding.output, finding.verdict) == ("targets", "keypoints", "convention")
    assert finding.largest_error == pytest.approx(0.5 * (1 - detectors.SIDE / 640))
    assert "corners in the first, and counted from pixel centres in the second" in finding.cause
    assert results.exit_status == 1


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (detectors.letterbox, "mask: on the picture; boxes: on the picture; keypoints: counted from pixel corners"),
        (detectors.from_centres, "keypoints: counted from pixel centres"),
        (partial(detectors.letterbox, mistake="relabelled"), "mask: on the picture, with other labels"),
        (detectors.cropped, "boxes: on the picture"),
        (partial(detectors.cropped, tidies=False), "boxes: on the picture"),
    ],
)
def test_sound_targets_are_no_finding_on_any_default_case(function, words):
    results, found = identified(function, None)
    assert (found, results.exit_status, words in results.recipes[0].stages["targets"]) == ({}, 0, True)


@pytest.mark.parametrize(
    ("mistake", "output", "verdict", "words", "pixels"),
    [
        ("legacy", "mask", "bug", "through legacy nearest", 0.5),
        ("blended", "mask", "bug", "blended into new ones", 0),
        ("mask pad", "mask", "bug", "missing the pad", 26),
        ("boxes pad", "boxes", "bug", "missing the pad", 26),
        ("swapped", "boxes", "bug", "x and y swapped", None),
        ("shifted", "boxes", "bug", "off the picture", 3),
        ("sizes", "boxes", "convention", "x, y, width and height", 0),
        ("lost", "boxes", "convention", "dropped where they are small", 0),
    ],
)
def test_a_mistake_is_named_with_its_offset(mistake, output, verdict, words, pixels):
    results, found = identified(partial(detectors.letterbox, mistake=mistake))
    assert (list(found), found[output].verdict, words in found[output].cause) == ([output], verdict, True)
    assert pixels is None or found[output].largest_error == pytest.approx(pixels, abs=0.01)
    assert results.exit_status == int(verdict == "bug" and mistake != "legacy")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "found"),
    [
        ("", {}),
        ("mask flip", {"mask": "off the picture, missing the flip or turn"}),
        ("boxes flip", {"boxes": "off the picture, missing the flip or turn"}),
        ("crossed", {"boxes": "flipped, with x0 past x1 or y0 past y1"}),
        ("index flip", {"keypoints": "scaled from pixel corners, but flipped from pixel centres"}),
    ],
)
def test_targets_have_to_follow_a_flip(mistake, found):
    _, findings = identified(partial(detectors.letterbox, mistake=mistake, flips=True))
    assert {name: each.cause for name, each in findings.items()} == found


@pytest.mark.parametrize("forgets", [False, True])
def test_a_random_flip_is_measured_for_each_seed(forgets):
    def augmented(image, boxes):
        boxes = boxes * np.tile(np.divide((128, 96), image.shape[1::-1]), 2)
        image = cv2.resize(image, (128, 96))
        if random.random() < 0.5:
            image, boxes = image[:, ::-1], boxes if forgets else boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [128, 0] * 2
        return {"image": image, "boxes": boxes}

    results, found = identified(augmented, "120x161")
    assert [each.cause for each in found.values()] == ["off the picture, missing the flip"] * forgets
    assert forgets or results.recipes[0].stages["targets"] == "boxes: on the picture"


def changed(change, image, mask, boxes, keypoints):
    result = detectors.letterbox(image, mask, boxes, keypoints)
    return result | {name: each(result[name]) for name, each in change.items()}


@pytest.mark.parametrize(
    "change",
    [
        {"mask": lambda mask: np.where(mask == 13, 12, mask)},
        {"mask": lambda mask: np.where(mask == 255, 0, mask)},
        {"boxes": lambda boxes: boxes[boxes[:, 2] - boxes[:, 0] > 1]},
        {"boxes": lambda boxes: boxes.clip(0, detectors.SIDE - 1)},
        {"boxes": lambda boxes: boxes[:100]},
        {"keypoints": lambda points: points * (points > 0).all(axis=1, keepdims=True)},
    ],
)
def test_a_change_to_one_label_or_to_unusual_boxes_and_points_is_a_difference(change):
    results = resizecheck.compare(detectors.letterbox, partial(changed, change), cases="300x300", allow="tie")
    assert ({name: each.verdict for name, each in on_targets(results).items()}, results.exit_status) == (
        dict.fromkeys(change, "convention"),
        1,
    )


@pytest.mark.parametrize("mirrors", [False, True])
@pytest.mark.parametrize("classes", [lambda mask: mask == 1, lambda mask: np.stack([mask == n for n in range(9)])])
def test_a_mask_of_some_classes_is_still_held_to_the_picture(classes, mirrors):
    function = partial(changed, {"mask": lambda mask: classes(mask[:, ::-1] if mirrors else mask)})
    assert [each.verdict for each in identified(function, "500x333")[1].values()] == ["bug"] * mirrors


def test_two_sides_that_clip_otherwise_differ_without_a_fault():
    results = resizecheck.compare(detectors.cropped, partial(detectors.cropped, tidies=False), cases=CASES)
    assert {name: each.verdict for name, each in on_targets(results).items()} == dict.fromkeys(
        ["boxes", "keypoints"], "convention"
    )


def test_a_target_that_only_one_side_takes_is_said_and_one_that_it_loses_is_a_difference():
    def picture_alone(image):
        return detectors.cropped(image, np.zeros((0, 4)), np.zeros((0, 2)))[0]

    def losing(image, boxes, keypoints):
        return picture_alone(image)

    results = resizecheck.compare(detectors.cropped, picture_alone, cases=CASES, allow="exact")
    assert (results.exit_status, len(results.warnings)) == (0, 2)
    results = resizecheck.compare(detectors.cropped, losing, cases=CASES, allow="exact")
    assert {(each.output, each.cause_code) for _, each in results.findings()} == {
        ("boxes", "missing_output"),
        ("keypoints", "missing_output"),
    }


@pytest.mark.modules("albumentations")
@pytest.mark.needs("torchvision")
def test_albumentations_against_torchvision_differ_only_in_what_they_drop_and_flip_points_by_index():
    import albumentations as alb
    import torch
    from torchvision import tv_tensors
    from torchvision.transforms import v2

    ours = detectors.by_albumentations(alb.CenterCrop(150, 150), alb.HorizontalFlip(p=1), boxes="yolo", keypoints="yx")
    theirs = detectors.by_torchvision(v2.CenterCrop(150), v2.RandomHorizontalFlip(1))
    results = resizecheck.compare(ours, resizecheck.pipeline(theirs, input="tensor"), cases="389x521")
    words = (
        "mask: half a pixel off the picture, through legacy nearest; boxes: on the picture; "
        "keypoints: scaled from pixel corners, but flipped from pixel centres"
    )
    assert [each.stages["targets"] for each in results.recipes] == [words] * 2
    assert list(on_targets(results)) == ["boxes"]
    assert "clipped, dropped or ordered otherwise" in on_targets(results)["boxes"].cause

    # The same by hand. The point is the image's centre, and the box lies in a corner that the crop removes.
    image, rows = make_photo(400, 900), np.indices((400, 900))[1].astype(np.int32)
    own = ours(image=image, mask=rows, bboxes=[(0.05, 0.05, 0.05, 0.05)], classes=[0], keypoints=[(200, 450)])
    boxes = tv_tensors.BoundingBoxes([[20.0, 10, 60, 30]], format="XYXY", canvas_size=(400, 900))
    points = tv_tensors.KeyPoints([[450.0, 200]], canvas_size=(400, 900))
    _, mask, boxes, points = theirs(torch.from_numpy(image).permute(2, 0, 1), tv_tensors.Mask(rows), boxes, points)
    assert own["keypoints"][0][1] == points[0, 0] == 150 / 2 - 1
    assert own["mask"][0, -1] == mask[0, -1] == 75 * 3  # the left edge of that cell, whose centre is at 226
    assert (len(own["bboxes"]), len(boxes)) == (0, 1)


@pytest.mark.slow
@pytest.mark.modules("albumentations")
@pytest.mark.needs("torchvision")
def test_training_transforms_that_turn_and_mirror_are_not_accused():
    import albumentations as alb
    from torchvision.transforms import v2

    for transform in (
        detectors.by_albumentations(alb.RandomResizedCrop((128, 128)), alb.Rotate(), alb.RandomBrightnessContrast()),
        detectors.by_albumentations(alb.PadIfNeeded(128, 168, border_mode=cv2.BORDER_REFLECT_101), alb.VerticalFlip()),
        detectors.by_torchvision(v2.RandomResizedCrop(150), v2.RandomHorizontalFlip(), v2.RandomRotation(20)),
        detectors.by_torchvision(v2.RandomZoomOut(), v2.RandomIoUCrop(), v2.SanitizeBoundingBoxes()),
    ):
        results, _ = identified(transform, "120x161")
        assert [each.cause for _, each in results.findings() if each.stage == "targets" and each.is_new] == []
        assert "boxes: on the picture" in results.recipes[0].stages["targets"]


def test_the_page_draws_the_targets_and_keeps_them(tmp_path):
    results = resizecheck.compare(detectors.letterbox, detectors.missing_the_pad, cases="480x640", out=tmp_path)
    right, wrong = results.previews[0].overlays
    assert np.subtract(right.boxes, wrong.boxes).round(1).tolist() == [[0, 20, 0, 20]] * 12
    assert right.outline == wrong.outline != ""
    assert (tmp_path / "report.html").read_text().count("<polygon") == 24
    assert resizecheck.load_results(tmp_path).previews == results.previews


def test_a_letterboxed_mask_is_one_plane_of_labels_and_a_blended_one_is_a_bug():
    results, found = identified(resizecheck.pipeline(detectors.mask_letterbox, input="mask"))
    assert (found, results.exit_status, results.recipes[0].stages["channels"]) == ({}, 0, "one plane of labels")
    blending = resizecheck.pipeline(partial(detectors.mask_letterbox, kernel=cv2.INTER_LINEAR), input="mask")
    assert [each.cause_code for each in identified(blending)[1].values()] == ["blended_labels"]


def test_labels_that_are_one_apart_are_no_rounding():
    kernels = (cv2.INTER_LINEAR, cv2.INTER_LINEAR_EXACT)
    sides = (resizecheck.pipeline(partial(detectors.mask_letterbox, kernel=each), input="mask") for each in kernels)
    results = resizecheck.compare(*sides, cases="500x333", allow="rounding")
    assert (results.exit_status, results.results[0].largest_error) == (1, 1)


def test_a_pin_says_how_a_target_now_lies(tmp_path):
    file, pins = tmp_path / "data.py", tmp_path / "pins.json"
    file.write_text(source := inspect.getsource(detectors))
    resizecheck.pin(f"pipeline:{file}:letterbox", pins=pins, cases="500x333")
    assert resizecheck.verify(pins=pins).exit_status == 0
    file.write_text(source.replace('mistake=""', 'mistake="legacy"'))
    found = on_targets(resizecheck.verify(pins=pins))
    assert {name: each.cause for name, each in found.items()} == {
        "mask": "now half a pixel off the picture, through legacy nearest, and before on the picture"
    }
