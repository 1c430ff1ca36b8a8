"""One model's preprocessing, as it was trained and as it is served. They are meant to be the same."""

import cv2
import numpy as np
from torchvision import transforms

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

training = transforms.Compose(
    [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
)


def serving(image):
    """It is given a BGR array, as cv2.imread returns it."""
    image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    height, width = (256 * length // min(image.shape[:2]) for length in image.shape[:2])
    top, left = (height - 224) // 2, (width - 224) // 2
    image = cv2.resize(image, (width, height))[top : top + 224, left : left + 224]
    return ((image / 255 - MEAN) / STD).astype(np.float32).transpose(2, 0, 1)
