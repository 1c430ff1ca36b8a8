"""How much slower a loop runs when it is watched.

Each loop runs in one watched process, in short turns with the hooks on and off, so that both meet the same machine.
The figure is the median of the turns' ratios.

Usage: python benchmarks/watching.py
"""

import tempfile
import time
from itertools import count
from statistics import median

from resizecheck.checkers.watched.logs import starting

TURNS = 301


def loops():
    import cv2
    import numpy as np
    import torch
    from PIL import Image
    from torch import nn

    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    photo = np.random.default_rng(0).integers(0, 256, (375, 500, 3), np.uint8)
    picture, tensor, numbers = Image.fromarray(photo), torch.from_numpy(photo).permute(2, 0, 1)[None].float(), count()
    layers = nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(8, 1, 1)
    model = nn.Sequential(*layers)
    optimizer, batch = torch.optim.SGD(model.parameters(), 0.01), torch.rand(8, 3, 32, 32)

    def step():
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    def cropped():
        number = next(numbers)
        return picture.crop((0, 0, 500 - number % 97, 375 - number % 89)).resize((224, 224), Image.BILINEAR)

    return {
        "OpenCV, linear": lambda: cv2.resize(photo, (224, 224)),
        "Pillow, bilinear": lambda: picture.resize((224, 224), Image.BILINEAR),
        "Pillow, on ever new sizes": cropped,
        "torch, bilinear": lambda: nn.functional.interpolate(tensor, (224, 224), mode="bilinear"),
        "a training step": step,
    }


def seconds(work):
    started = time.thread_time()
    for _ in range(20):
        work()
    return (time.thread_time() - started) / 20


def main():
    with tempfile.TemporaryDirectory() as folder:
        names = {"folder": folder}
        exec(starting(), names)
        for title, work in loops().items():
            turns = []
            for _ in range(TURNS):
                names["watcher"].switch(on=False)
                alone = seconds(work)
                names["watcher"].switch(on=True)
                turns.append((seconds(work) / alone, alone))
            ratio, alone = map(median, zip(*turns, strict=True))
            print(f"{title}: {alone * 1e6:.0f} microseconds alone, {ratio - 1:+.1%} watched")


if __name__ == "__main__":
    main()
