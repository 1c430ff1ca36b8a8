"""Pipelines that carry a mask, boxes and points along, with the mistakes that people make in them."""

from functools import partial

import cv2
import numpy as np

SIDE = 160


def letterbox(image, mask, boxes, keypoints, mistake="", flips=False):
    height, width = image.shape[:2]
    size = [max(round(length * SIDE / max(height, width)), 1) for length in (width, height)]
    scale, margins = np.divide(size, (width, height)), np.subtract(SIDE, size) // 2
    widths = [(first, SIDE - first - length) for first, length in zip(margins, size, strict=True)][::-1]
    image = np.pad(cv2.resize(image, size), [*widths, (0, 0)], constant_values=114)
    kernel = {"legacy": cv2.INTER_NEAREST, "blended": cv2.INTER_LINEAR}.get(mistake, cv2.INTER_NEAREST_EXACT)
    mask = cv2.resize(mask, size, interpolation=kernel)
    at_the_end = [(0, sum(each)) for each in widths]
    mask = np.pad(mask, at_the_end if mistake == "mask pad" else widths, constant_values=255)
    boxes = boxes.reshape(-1, 2, 2) * scale + (0 if mistake == "boxes pad" else margins)
    keypoints = ((keypoints + 0.5) * scale - 0.5 if mistake == "centres" else keypoints * scale) + margins
    if flips:
        image, mask = image[:, ::-1], mask if mistake == "mask flip" else mask[:, ::-1]
        keypoints[:, 0] = SIDE - (mistake == "index flip") - keypoints[:, 0]
        if mistake != "boxes flip":
            boxes[:, :, 0] = SIDE - boxes[:, :: 1 if mistake == "crossed" else -1, 0]
    mask = mask // 2 + 1 if mistake == "relabelled" else mask
    boxes = (boxes[:, :, ::-1] if mistake == "swapped" else boxes).reshape(-1, 4)
    boxes = {"sizes": np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]), "shifted": boxes + 3}.get(mistake, boxes)
    return {"image": image, "mask": mask, "boxes": boxes[1:] if mistake == "lost" else boxes, "keypoints": keypoints}


from_centres = partial(letterbox, mistake="centres")
missing_the_pad = partial(letterbox, mistake="boxes pad")


def cropped(image, boxes, keypoints, tidies=True):
    """To cover a square, whose middle half is kept. What that cuts is clipped or dropped."""
    height, width = image.shape[:2]
    size = [round(length * 2 * SIDE / min(height, width)) for length in (width, height)]
    scale, (left, top) = np.divide(size, (width, height)), (margins := np.subtract(size, SIDE) // 2)
    boxes, keypoints = (boxes.reshape(-1, 2, 2) * scale - margins).reshape(-1, 4), keypoints * scale - margins
    if tidies:
        boxes = boxes.clip(0, SIDE)
        boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
        keypoints = keypoints[((keypoints >= 0) & (keypoints < SIDE)).all(axis=1)]
    return cv2.resize(image, size)[top : top + SIDE, left : left + SIDE], boxes, keypoints


def mask_letterbox(mask, kernel=cv2.INTER_NEAREST_EXACT):
    size = [max(round(length * SIDE / max(mask.shape)), 1) for length in mask.shape]
    resized = cv2.resize(mask, size[::-1], interpolation=kernel)
    return np.pad(resized, [(0, SIDE - length) for length in size], constant_values=255).astype(np.int64)


def by_albumentations(*steps, boxes="pascal_voc", keypoints="xy"):
    import albumentations as alb

    return alb.Compose(
        [alb.Resize(200, 300), *steps],
        bbox_params=alb.BboxParams(boxes, label_fields=["classes"]),
        keypoint_params=alb.KeypointParams(keypoints, remove_invisible=False),
    )


def by_torchvision(*steps):
    from torchvision.transforms import v2

    return v2.Compose([v2.Resize((200, 300), antialias=False), *steps])
