"""What the tests of programs that serve a model share."""

import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

import resizecheck

TRAINING = "pipeline:training.py:preprocess,input=pil"
RAW = "formats=png:raw,raw=float32:3x224x224"
CASES = "427x640,100x150"


def compared(program, first=TRAINING, cases=CASES, **gate):
    """The results, and the findings beyond rounding by their stage."""
    results = resizecheck.compare(first, f"command:{program}", cases=cases, **(gate or {"allow": "rounding"}))
    assert [each.unconfirmed for each in results.recipes] == [[], []]
    return results, {each.stage: each for _, each in results.findings() if each.verdict != "rounding"}


def verdicts(found):
    return {stage: each.verdict for stage, each in found.items()}


def noise(shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


def levels_from(command, images, mean, deviation):
    """What a program that stays running makes of each image, with its normalising undone and the channels last."""
    for number, image in enumerate(images):
        Image.fromarray(image).save(f"{number}.png")
    lines = "".join(f"{number}.png {number}.raw\n" for number in range(len(images)))
    subprocess.run(command, input=lines, text=True, check=True, timeout=120)
    tensors = (np.frombuffer(Path(f"{number}.raw").read_bytes(), np.float32) for number in range(len(images)))
    return [(each.reshape(3, 224, 224).transpose(1, 2, 0) * deviation + mean) * 255 for each in tensors]


def weighted(image, rows, columns):
    """The image under a matrix of weights for each axis."""
    return (rows @ image.transpose(2, 0, 1) @ columns.T).transpose(1, 2, 0)
