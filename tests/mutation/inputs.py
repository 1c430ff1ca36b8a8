"""Sound pipelines that read files, take frames or carry targets, each with the faults of its kind.

A fault replaces one piece of the source. Subtraction tells it from the sound pipeline on inputs that are made here.
"""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from mutation.truth import MOST_LEVELS, MOST_MEAN, loaded, ordinary_sizes, parts_of, picture

_ENDINGS = {
    None: "out.astype(np.float32) / 255",
    "another float order": "out * np.float32(1 / 255)",
    "float64 inside": "(out / 255).astype(np.float32)",
    "a copy": "out.copy().astype(np.float32) / 255",
}
_HEADER = "import io\n\nimport cv2\nimport numpy as np\nfrom PIL import Image, ImageCms, ImageOps\n\n\n"

_BY_PILLOW = """\
def run(picture):
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, (255, 255, 255)), picture.convert("RGBA"))
    out = np.asarray(picture.convert("RGB").resize((160, 128), Image.BICUBIC))
    return ENDING
"""
_TURNING, _LAYING = "picture = ImageOps.exif_transpose(picture)", "picture = Image.alpha_composite"
_BY_ANGLE = "picture = picture.rotate({}.get(picture.getexif().get(274), 0), expand=True)"
_OF_PILLOW = {
    "orientation ignored": (_TURNING, "pass"),
    "mirrored orientations ignored": (_TURNING, _BY_ANGLE.format("{3: 180, 6: 270, 8: 90}")),
    "turned the wrong way": (_TURNING, _BY_ANGLE.format("{3: 180, 6: 90, 8: 270}")),
    "laid on black": ("(255, 255, 255)", "(0, 0, 0)"),
    "laid on nearly white": ("(255, 255, 255)", "(248, 248, 248)"),
    "only RGBA is laid": (_LAYING, "picture = picture if picture.mode != 'RGBA' else Image.alpha_composite"),
    "a transparent palette is not laid": (
        _LAYING,
        "picture = picture if picture.mode == 'P' else Image.alpha_composite",
    ),
    "only JPEG is turned": (_TURNING, f"if picture.format == 'JPEG':\n        {_TURNING}"),
    "a colour key is not laid": (_LAYING, "picture = picture if picture.mode == 'RGB' else Image.alpha_composite"),
    "16 bits clipped": ('startswith("I")', 'startswith("F")'),
    "grey refused": (_TURNING, f"{_TURNING}\n    if picture.mode == 'L':\n        raise ValueError('grey')"),
    "inks taken for colours": (
        _TURNING,
        f"{_TURNING}\n    picture = Image.merge('RGB', picture.split()[:3]) if picture.mode == 'CMYK' else picture",
    ),
    "profile applied": (
        _TURNING,
        f"{_TURNING}\n    if own := picture.info.get('icc_profile'):\n"
        "        picture = ImageCms.profileToProfile(picture, io.BytesIO(own), ImageCms.createProfile('sRGB'))",
    ),
    "decoded at a part of its size": (_TURNING, f"picture.draft('RGB', (160, 160))\n    {_TURNING}"),
}

_BY_OPENCV = """\
def run(path):
    image = cv2.imread(path, cv2.IMREAD_COLOR)
    out = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), (160, 128))
    return ENDING
"""
_READING = "cv2.imread(path, cv2.IMREAD_COLOR)"
_OF_OPENCV = {
    "orientation ignored": ("cv2.IMREAD_COLOR", "cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION"),
    "another decoder": (
        _READING,
        "np.array(ImageOps.exif_transpose(Image.open(path)).convert('RGB'))[:, :, ::-1].copy()",
    ),
    "16 bits kept": ("cv2.IMREAD_COLOR", "cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH"),
    "JPEG halved": ("cv2.IMREAD_COLOR", "cv2.IMREAD_REDUCED_COLOR_2 if path.endswith('jpg') else 1"),
}

_WITH_ALPHA = """\
def run(rgba):
    out = np.dstack([np.asarray(Image.fromarray(each).resize((160, 128), 2)) for each in rgba.transpose(2, 0, 1)])
    return ENDING
"""
_OF_ALPHA = {
    "premultiplied": ("    return", "    out = np.asarray(Image.fromarray(rgba).resize((160, 128), 2))\n    return"),
    "alpha made opaque": ("    return", "    out[:, :, 3] = 255\n    return"),
    "faint alpha cut": ("    out = np.dstack", "    rgba[:, :, 3] *= rgba[:, :, 3] > 31\n    out = np.dstack"),
    "alpha made binary": ("    return", "    out[:, :, 3] = 255 * (out[:, :, 3] > 127)\n    return"),
}

_ON_FRAMES = """\
def run(frame):
    height, width = len(frame) * 2 // 3, frame.shape[1]
    chroma = frame[height:].reshape(height // 2, width // 2, 2)
    yuv = np.dstack([frame[:height], cv2.resize(chroma, (width, height), interpolation=cv2.INTER_NEAREST)])
    (red, blue), black, gains = (0.299, 0.114), 16, (255 / 219, 255 / 224, 255 / 224)
    r, b = np.array([1, 0, 2 - 2 * red]), np.array([1, 2 - 2 * blue, 0])
    matrix = np.array([r, ([1, 0, 0] - red * r - blue * b) / (1 - red - blue), b]) * gains
    out = cv2.resize(cv2.transform(yuv, np.column_stack([matrix, -matrix @ (black, 128, 128)])), (160, 128))
    return ENDING
"""
_OF_FRAMES = {
    "BT.709": ("(0.299, 0.114)", "(0.2126, 0.0722)"),
    "BT.2020": ("(0.299, 0.114)", "(0.2627, 0.0593)"),
    "BT.709 for large frames": ("(0.299, 0.114)", "(0.2126, 0.0722) if height > int('576') else (0.299, 0.114)"),
    "full range": ("16, (255 / 219, 255 / 224, 255 / 224)", "0, (1, 1, 1)"),
    "chroma in full range": ("255 / 224, 255 / 224", "1, 1"),
    "U and V swapped": ("width // 2, 2)", "width // 2, 2)[:, :, ::-1].copy()"),
    "bilinear chroma": ("INTER_NEAREST", "INTER_LINEAR"),
    "read as I420": (
        "reshape(height // 2, width // 2, 2)",
        "reshape(2, height // 2, width // 2).transpose(1, 2, 0).copy()",
    ),
}

_DETECTOR = """\
def run(image, mask, boxes, keypoints):
    height, width = image.shape[:2]
    size = [max(round(length * 192 / max(height, width)), 1) for length in (width, height)]
    scale, (left, top) = np.divide(size, (width, height)), np.subtract(192, size) // 2
    margins = [(top, 192 - size[1] - top), (left, 192 - size[0] - left)]
    out = np.pad(cv2.resize(image, size), [*margins, (0, 0)], constant_values=114)
    mask = np.pad(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT), margins, constant_values=255)
    boxes = boxes * np.tile(scale, 2) + (left, top, left, top)
    keypoints = keypoints * scale + (left, top)
    return {"image": ENDING, "mask": mask, "boxes": boxes, "keypoints": keypoints}
"""
_OF_TARGETS = {
    "legacy nearest": ("INTER_NEAREST_EXACT", "INTER_NEAREST"),
    "blended labels": ("INTER_NEAREST_EXACT", "INTER_LINEAR"),
    "blended labels on icons": ("cv2.INTER_NEAREST_EXACT", "1 if max(height, width) < int('65') else 6"),
    "the mask misses the pad": ("EXACT), margins", "EXACT), [(0, sum(each)) for each in margins]"),
    "the mask is mirrored": ("cv2.resize(mask,", "cv2.resize(mask[:, ::-1].copy(),"),
    "a label is merged": ('"mask": mask', '"mask": np.where(mask == 7, 6, mask)'),
    "small boxes are dropped": ('"boxes": boxes', '"boxes": boxes[boxes[:, 2] - boxes[:, 0] > 6]'),
    "boxes miss the pad": (" + (left, top, left, top)", ""),
    "boxes miss the pad of wide images": ("(left, top, left, top)", "np.tile((left, top * (width < 3 * height)), 2)"),
    "margins swapped": ("(left, top, left, top)", "(top, left, top, left)"),
    "boxes one pixel off": ("(left, top, left, top)", "(left + 1, top, left + 1, top)"),
    "boxes truncated": ('"boxes": boxes', '"boxes": np.floor(boxes)'),
    "x and y swapped": ('"keypoints": keypoints', '"keypoints": keypoints[:, ::-1]'),
    "points from centres on large images": (
        "keypoints * scale",
        "keypoints * scale + (scale - 1) / 2 * (max(height, width) > int('2000'))",
    ),
    "a point is lost": ('"keypoints": keypoints', '"keypoints": keypoints[1:]'),
}

_ON_MASK = """\
def run(mask):
    out = cv2.resize(mask, (160, 128), interpolation=cv2.INTER_NEAREST_EXACT)
    return ENDING
"""
_OF_MASK = {
    "legacy nearest": ("INTER_NEAREST_EXACT", "INTER_NEAREST"),
    "blended labels": ("INTER_NEAREST_EXACT", "INTER_AREA"),
    "one label becomes its neighbour": ("    return", "    out[out == 19] = 18\n    return"),
}


@dataclass(frozen=True)
class Taker:
    """It stands where a `Subject` does."""

    framing: str
    input: str
    template: str
    faults: dict = field(compare=False)

    def __str__(self):
        return self.framing

    def source(self, fault=None, rewrite=None):
        old, new = self.faults[fault] if fault else ("ENDING", "ENDING")
        assert self.template.count(old) == 1, fault
        return _HEADER + self.template.replace(old, new).replace("ENDING", _ENDINGS[rewrite])

    @property
    def carries_targets(self):
        return self.template == _DETECTOR

    def first_difference(self, mutant):
        sound, changed = loaded(self.source()), loaded(mutant.source)
        most = MOST_LEVELS * (self.input != "mask") + 1e-3
        with tempfile.TemporaryDirectory() as folder:
            for label, given in self._inputs(Path(folder)):
                before, *beside = parts_of(sound(*given()))
                try:
                    after, *now_beside = parts_of(changed(*given()))
                except ValueError:
                    return f"it raises on {label}"
                if not all(map(np.array_equal, beside, now_beside)):
                    return f"other targets on {label}"
                gap = 255 * (after - before)
                if np.abs(gap).max() > most or abs(gap.mean()) > MOST_MEAN:
                    return f"up to {np.abs(gap).max():.1f} levels on {label}"
        return None

    def _inputs(self, folder):
        """Each with what makes the arguments of one call."""
        if self.input in ("pil", "path"):
            opened = Image.open if self.input == "pil" else str
            return [(path.name, lambda path=path: [opened(path)]) for path in _files(folder)]
        sizes = ordinary_sizes()[::10]
        return [(f"{height}x{width}", lambda size=(height, width): self._arguments(*size)) for height, width in sizes]

    def _arguments(self, height, width):
        image = picture(height + height % 2, width + width % 2)
        if self.input == "nv12":
            return [np.vstack([image[:, :, 0] // 2 + 60, image[::2, :, 1] // 2 + 64])]
        if self.carries_targets:
            return [
                image,
                image[:, :, 0] // 32,
                np.array([[0.2, 0.3, 0.7, 0.6], [0.4, 0.4, 0.41, 0.41]]) * width,
                np.array([[0.4, 0.1]] * 2) * width,
            ]
        return [np.dstack([image, image[::-1, :, 0] // 64 * 80 + 15]) if self.input == "rgba" else image[:, :, 0] // 8]


def _files(folder):
    """Of each kind, as Pillow writes them."""
    photo, exif = Image.fromarray(picture(375, 500)), Image.Exif()
    for orientation in range(1, 9):
        exif[274] = orientation
        photo.save(folder / f"turned{orientation}.jpg", exif=exif)
    for mode, suffix in (("RGBA", "png"), ("LA", "png"), ("L", "png"), ("CMYK", "jpg")):
        converted = photo.convert(mode)
        if "A" in mode:
            converted.putalpha(Image.linear_gradient("L").resize(photo.size))
        converted.save(folder / f"{mode}.{suffix}")
    photo.save(folder / "turned.png", exif=exif)
    photo.quantize(16).convert("RGB").save(
        folder / "key.png", transparency=photo.quantize(16).convert("RGB").getpixel((0, 0))
    )
    photo.quantize(16).save(folder / "palette.png", transparency=3)
    Image.fromarray(picture(375, 500)[:, :, 0] * np.uint16(257)).save(folder / "deep.png")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exchanged = re.sub(b"[rg]XYZ", lambda tag: b"gXYZ" if tag[0] == b"rXYZ" else b"rXYZ", profile)
    photo.save(folder / "other colours.jpg", icc_profile=exchanged)
    return sorted(folder.iterdir())


TAKERS = [
    Taker("a PIL image", "pil", _BY_PILLOW, _OF_PILLOW),
    Taker("a path", "path", _BY_OPENCV, _OF_OPENCV),
    Taker("RGBA", "rgba", _WITH_ALPHA, _OF_ALPHA),
    Taker("NV12", "nv12", _ON_FRAMES, _OF_FRAMES),
    Taker("a detector", "array", _DETECTOR, _OF_TARGETS),
    Taker("a mask", "mask", _ON_MASK, _OF_MASK),
]
