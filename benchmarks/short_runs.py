"""What `--help`, one `compare` and a `verify` of two quick pins cost, beside importing and calling their libraries.

Usage: python benchmarks/short_runs.py
"""

import subprocess
import sys
import tempfile
import time
from statistics import median

NAMES = ["pillow:bilinear", "opencv:linear"]
BARE = """\
import cv2, numpy as np
from PIL import Image
image = np.zeros((480, 640, 3), np.uint8)
cv2.resize(image, (224, 224)), Image.fromarray(image).resize((224, 224), Image.BILINEAR)
"""


def seconds(folder, *arguments):
    started = time.monotonic()
    subprocess.run([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def main():
    commands = [["--help"], ["compare", *NAMES, "--case=480x640:224x224"], ["verify"]]
    runs = {"the bare calls": ["-c", BARE]} | {each[0]: ["-m", "resizecheck", *each] for each in commands}
    with tempfile.TemporaryDirectory() as folder:
        seconds(folder, "-m", "resizecheck", "pin", *NAMES, "--quick")
        for name, arguments in runs.items():
            print(f"{name}: {median(seconds(folder, *arguments) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
