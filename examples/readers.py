"""Two ways to read a file for one model. docs/inputs.md compares them."""

import cv2
import numpy as np
from PIL import Image, ImageOps


def training(path):
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return cv2.resize(np.asarray(picture.convert("RGB")), (224, 224))


def serving(path):
    image = cv2.imread(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), (224, 224))
