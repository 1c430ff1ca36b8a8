"""`explain` on a photo of 2.4 megapixels and on one of 24, for two resizers and for two pipelines.

Usage: python benchmarks/large_photo.py
"""

import tempfile
from pathlib import Path

from PIL import Image
from whole_run import measure

from resizecheck.cases.photos import make_photo

PIPELINES = """\
import numpy as np


def with_pillow(image):
    from PIL import Image

    return np.asarray(Image.fromarray(image).resize((256, 256), Image.BICUBIC))[16:240, 16:240] / 255


def with_opencv(image):
    import cv2

    return cv2.resize(image, (256, 256))[16:240, 16:240] / 255
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        source, photos = Path(folder, "pipelines.py"), [Path(folder, name) for name in ("small.jpg", "large.jpg")]
        source.write_text(PIPELINES)
        for photo, shape in zip(photos, ((1265, 1897), (4000, 6000)), strict=True):
            Image.fromarray(make_photo(*shape)).save(photo)
        kinds = {
            "resizers": ["pillow:bicubic", "opencv:linear", "--size=224"],
            "pipelines": [f"pipeline:{source}:with_{library}" for library in ("pillow", "opencv")],
        }
        for kind, names in kinds.items():
            runs = [measure(["explain", str(photo), *names, f"--out={folder}/report"]) for photo in photos]
            for photo, (status, seconds, peak) in zip(photos, runs, strict=True):
                print(f"{kind}, {photo.stem}: exit {status}, {seconds:.1f} s, {peak / 1e9:.2f} GB")
            print(f"{kind}: {runs[1][1] / runs[0][1]:.1f} times as long")


if __name__ == "__main__":
    main()
