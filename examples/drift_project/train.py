"""Stands for the project's training. Its resizes were pinned with: resizecheck watch --pin -- python train.py"""

import numpy as np
from preprocess import for_serving, for_training

for height, width in [(375, 500), (500, 375), (480, 640), (1280, 720)]:
    photo = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    for_training(photo, (224, 224))
    for_serving(photo, (224, 224))
