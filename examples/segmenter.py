"""The resizes of a small segmentation project, with two common mistakes. It needs only Pillow and OpenCV."""

import cv2
import numpy as np
from PIL import Image


def training(image):
    return np.asarray(Image.fromarray(image).resize((224, 224), Image.BILINEAR))


def labels(mask):
    return cv2.resize(mask, (224, 224), interpolation=cv2.INTER_NEAREST)


def serving(image):
    return cv2.resize(image, (224, 224))


if __name__ == "__main__":
    for height, width in [(375, 500), (480, 640), (1080, 1920)]:
        photo = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
        training(photo), labels(photo[:, :, 0] // 64), serving(photo)
