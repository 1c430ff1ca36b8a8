"""The C port of Pillow's bicubic at -O2 against Pillow itself, in turn, on 1080x1920 to 224x224 RGB."""

import ctypes
import subprocess
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from PIL import Image

import resizecheck
from resizecheck.cases.photos import make_photo

with TemporaryDirectory() as folder:
    resizecheck.port("pillow:bicubic", to="c", out=folder, cases="1080x1920:224x224", channels=3)
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "resize.c", "-o", "resize.so", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(f"{folder}/resize.so")

pixels, out = make_photo(1080, 1920), np.empty((224, 224, 3), np.uint8)
picture, (source, target) = Image.fromarray(pixels), (ctypes.c_void_p(each.ctypes.data) for each in (pixels, out))
calls = {
    "Pillow": lambda: picture.resize((224, 224), Image.BICUBIC),
    "port": lambda: library.resize_u8(source, 1080, 1920, 3, target, 224, 224),
}
times = {name: [] for name in calls}
for _ in range(101):
    for name, call in calls.items():
        started = perf_counter()
        call()
        times[name].append(perf_counter() - started)
assert np.array_equal(out, calls["Pillow"]())
theirs, ours = (1000 * median(each) for each in times.values())
print(f"Pillow {theirs:.1f} ms, port {ours:.1f} ms: {ours / theirs:.2f} times")
