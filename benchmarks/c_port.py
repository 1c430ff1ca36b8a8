"""The planned C and JavaScript ports against the Python that they replace, from 1080x1920 to ResNet-50's input.

    python benchmarks/c_port.py

The three take turns on one thread, and each times its own call. It needs `cc` (or $CC, with -O2) and Node.js. The exit
status is 1 if a port misses its target.
"""

import ctypes
import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from PIL import Image

import resizecheck
from resizecheck.cases.photos import make_photo

HEIGHT, WIDTH, TURNS, WARMING = 1080, 1920, 201, 20
TARGETS = {"C": 0.5, "JavaScript": 1.5}
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])

# For each byte that it reads it runs the plan on a canvas's RGBA, and prints the seconds. Then it saves the result.
NODE = f"""
import {{ readFileSync, readSync, writeFileSync, writeSync }} from "node:fs";
import {{ PreprocessPlan }} from "./preprocess.mjs";
const image = {{ data: new Uint8ClampedArray(readFileSync("frame")), height: {HEIGHT}, width: {WIDTH} }};
const plan = new PreprocessPlan(image.height, image.width), dst = new Float32Array(plan.length);
while (readSync(0, new Uint8Array(1))) {{
  const started = performance.now();
  plan.run(image, dst);
  writeSync(1, `${{(performance.now() - started) / 1000}}\\n`);
}}
writeFileSync("result", dst);
"""


class SourceImage(ctypes.Structure):
    _fields_ = (
        *(("data", ctypes.c_void_p), ("length", ctypes.c_size_t), ("height", ctypes.c_int), ("width", ctypes.c_int)),
        *(("stride", ctypes.c_size_t), ("format", ctypes.c_int)),
    )


def resnet(image, kernel):
    shorter = min(image.shape[:2])
    height, width = (int(256 * length / shorter) for length in image.shape[:2])
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    picture = Image.fromarray(image).resize((width, height), kernel).crop((left, top, left + 224, top + 224))
    planes = np.ascontiguousarray(np.asarray(picture).transpose(2, 0, 1), np.float32)
    return (planes / 255 - MEAN[:, None, None]) / DEVIATION[:, None, None]


def bilinear(image):
    """As torchvision's weights ask."""
    return resnet(image, Image.BILINEAR)


def bicubic(image):
    """As microsoft/resnet-50 asks."""
    return resnet(image, Image.BICUBIC)


def seconds_of(call):
    started = perf_counter()
    call()
    return perf_counter() - started


def planned_in_c(folder, frame, out):
    """The function that runs the plan on the frame."""
    build = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-shared", "-fPIC", "preprocess.c", "-o", "port.so"]
    subprocess.run([*build, "-lm"], cwd=folder, check=True)
    library, plan = ctypes.CDLL(str(folder / "port.so")), ctypes.c_void_p()
    assert library.preprocess_plan_create(HEIGHT, WIDTH, ctypes.byref(plan)) == 0
    image = ctypes.pointer(SourceImage(frame.ctypes.data, frame.size, HEIGHT, WIDTH, 0, 0))
    return partial(library.preprocess_run, plan, image, ctypes.c_void_p(out.ctypes.data), ctypes.c_size_t(out.size))


def medians(pipeline, folder):
    """Seconds for each contender, once their results are seen to be equal."""
    for language in ("c", "javascript"):
        assert resizecheck.port(pipeline, to=language, out=folder, cases=f"{HEIGHT}x{WIDTH}").exit_status == 0
    frame, from_c = np.ascontiguousarray(make_photo(HEIGHT, WIDTH)), np.empty((3, 224, 224), np.float32)
    np.dstack([frame, np.full((HEIGHT, WIDTH), 255, np.uint8)]).tofile(folder / "frame")
    command = ["node", "--single-threaded", "--input-type=module", "-e", NODE]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as node:

        def in_javascript():
            node.stdin.write(b".")
            return float(node.stdout.readline())

        contenders = {
            "Python": partial(seconds_of, partial(pipeline, frame)),
            "C": partial(seconds_of, planned_in_c(folder, frame, from_c)),
            "JavaScript": in_javascript,
        }
        turns = [[each() for each in contenders.values()] for _ in range(WARMING + TURNS)]
    for result in (from_c.ravel(), np.fromfile(folder / "result", np.float32)):
        np.testing.assert_allclose(result, pipeline(frame).ravel(), rtol=0, atol=1e-6)  # a level is 0.017
    return dict(zip(contenders, map(median, zip(*turns[WARMING:], strict=True)), strict=True))


def main():
    is_missed = False
    for pipeline in (bilinear, bicubic):
        with TemporaryDirectory() as folder:
            seconds = medians(pipeline, Path(folder))
        print(f"{pipeline.__name__}: Python {1000 * seconds['Python']:.2f} ms")
        for name, target in TARGETS.items():
            ratio = seconds[name] / seconds["Python"]
            print(f"  {name} {1000 * seconds[name]:.2f} ms: {ratio:.2f} times, for a target of {target}")
            is_missed |= ratio > target
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
