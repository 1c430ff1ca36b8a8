"""A detector's letterbox, with two of the usual mistakes. docs/detectors.md finds them."""

import cv2
import numpy as np


def letterbox(image, mask, boxes, keypoints):
    height, width = image.shape[:2]
    size = [max(round(length * 320 / max(height, width)), 1) for length in (width, height)]
    scale, (left, top) = np.divide(size, (width, height)), np.subtract(320, size) // 2
    margins = [(top, 320 - size[1] - top), (left, 320 - size[0] - left)]
    return {
        "image": np.pad(cv2.resize(image, size), [*margins, (0, 0)], constant_values=114),
        "mask": np.pad(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST), margins, constant_values=255),
        "boxes": boxes * np.tile(scale, 2),
        "keypoints": keypoints * scale + (left, top),
    }
