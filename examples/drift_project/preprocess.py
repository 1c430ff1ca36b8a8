"""The same resize twice: with Pillow for training and with torch for serving."""

import numpy as np
import torch
from PIL import Image


def for_training(image, size):
    height, width = size
    return np.asarray(Image.fromarray(image).resize((width, height), Image.BILINEAR))


def for_serving(image, size):
    batch = torch.from_numpy(image).permute(2, 0, 1)[None]
    resized = torch.nn.functional.interpolate(batch, size, mode="bilinear", antialias=True)
    return resized[0].permute(1, 2, 0).numpy()
