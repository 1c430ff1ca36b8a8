"""For each library that reads files, the lines that read one in a chosen way. They turn `path` into RGB in `image`."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from resizecheck.cases.habits import Way

Ways = Mapping[Way, tuple[int, ...]]
"""Those that are wanted, each with its numbers."""

_PLAIN = {Way.AS_STORED, Way.DROPPED, Way.AS_COLOURS, Way.SCALED, Way.INKS_MULTIPLIED, Way.PROFILE_IGNORED}
_PLAIN |= {Way.ACCURATE, Way.SMOOTH, Way.FULL_SIZE}
OPENING = "image = Image.open(path)"


class Loader(NamedTuple):
    title: str
    decoders: tuple[str, ...]
    """How the module and the name of a function that decodes begin."""
    lines: Callable[[Ways], Iterator[str]]
    ways: set[Way]
    """All that it can read in."""
    settings: Mapping[Way, str]
    """What it takes to get a way, for a sentence."""
    as_array: str = "np.asarray(image)"


def _pillow(ways: Ways) -> Iterator[str]:
    modules = "Image" + ", ImageCms" * (Way.PROFILE_APPLIED in ways) + ", ImageOps" * (Way.UPRIGHT in ways)
    yield from ["import io"] * (Way.PROFILE_APPLIED in ways) + ["import numpy as np"] * (Way.SCALED in ways)
    yield from (f"from PIL import {modules}", OPENING)
    if Way.UPRIGHT in ways:
        yield "image = ImageOps.exif_transpose(image)"
    if Way.PROFILE_APPLIED in ways:
        yield 'if image.mode in ("RGB", "RGBA") and (profile := image.info.get("icc_profile")):'
        yield '    image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))'
    if Way.SCALED in ways:
        yield 'if image.mode.startswith("I"):'
        yield "    image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))"
    if Way.LAID_ON in ways:
        yield f'ground = Image.new("RGBA", image.size, {ways[Way.LAID_ON]})'
        yield 'image = Image.alpha_composite(ground, image.convert("RGBA"))'
    yield 'image = image.convert("RGB")'


def _opencv(ways: Ways) -> Iterator[str]:
    flags = "cv2.IMREAD_COLOR" + " | cv2.IMREAD_IGNORE_ORIENTATION" * (Way.UPRIGHT not in ways)
    yield from ["import numpy as np"] * (Way.LAID_ON in ways and Way.UPRIGHT in ways)
    yield from ("import cv2", f"image = cv2.imread(path, {flags})")
    if Way.LAID_ON in ways:
        yield "whole = cv2.imread(path, cv2.IMREAD_UNCHANGED)"
        yield "if whole.ndim == 3 and whole.shape[2] == 4:"
        yield '    whole = whole >> 8 if whole.dtype == "uint16" else whole'
        if Way.UPRIGHT in ways:
            yield "    turns = (np.rot90(each, count) for each in (whole, whole[::-1]) for count in range(4))"
            yield "    whole = next(each for each in turns if np.array_equal(each[:, :, :3], image))  # upright too"
        yield "    alpha = whole[:, :, 3:] / 255"
        yield f'    image = (whole[:, :, :3] * alpha + (1 - alpha) * {ways[Way.LAID_ON][::-1]}).round().astype("uint8")'
    yield "image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)  # from here on it is RGB"


def _torchvision(ways: Ways) -> Iterator[str]:
    yield from ("import torch", "from torchvision.io import decode_image, read_file")
    yield from ("from torchvision.transforms.v2.functional import to_dtype", "data = read_file(path)")
    mode = '"RGBA" if bytes(data[1:4]) == b"PNG" else "RGB"' if Way.LAID_ON in ways else '"RGB"'
    yield f"image = decode_image(data, {mode}, apply_exif_orientation={Way.UPRIGHT in ways})"
    yield "image = to_dtype(image, torch.uint8, scale=True)"
    if Way.LAID_ON in ways:
        yield "if len(image) == 4:"
        yield f"    alpha, ground = image[3:] / 255, torch.tensor({ways[Way.LAID_ON]})[:, None, None]"
        yield "    image = (image[:3] * alpha + ground * (1 - alpha)).round().byte()"


def _tensorflow(ways: Ways) -> Iterator[str]:
    method = "INTEGER_FAST" if Way.FAST in ways else "INTEGER_ACCURATE"
    settings = f'dct_method="{method}"' + ", fancy_upscaling=False" * (Way.REPEATED in ways)
    yield from ("import tensorflow as tf", "data = tf.io.read_file(path)")
    yield f"image = tf.io.decode_jpeg(data, channels=3, {settings})  # it reads PNG too"
    if Way.LAID_ON in ways:
        yield "if not tf.io.is_jpeg(data):"
        yield "    alpha = tf.cast(tf.io.decode_png(data, channels=4)[:, :, 3:], tf.float32) / 255"
        yield f"    laid = tf.cast(image, tf.float32) * alpha + (1 - alpha) * {ways[Way.LAID_ON]}"
        yield "    image = tf.cast(tf.round(laid), tf.uint8)"


LOADERS = (
    Loader(
        "Pillow",
        ("PIL.Image.open",),
        _pillow,
        _PLAIN | {Way.UPRIGHT, Way.LAID_ON, Way.PROFILE_APPLIED},
        {
            Way.UPRIGHT: "ImageOps.exif_transpose",
            Way.LAID_ON: "Image.alpha_composite",
            Way.PROFILE_APPLIED: "ImageCms.profileToProfile",
            Way.FULL_SIZE: "no call of draft",
            Way.DROPPED: 'convert("RGB") before all else',
            Way.AS_COLOURS: 'convert("RGB") before all else',
        },
    ),
    Loader(
        "OpenCV",
        ("cv2.imread", "cv2.imdecode"),
        _opencv,
        _PLAIN | {Way.UPRIGHT, Way.LAID_ON},
        {
            Way.UPRIGHT: "cv2.IMREAD_COLOR",
            Way.AS_STORED: "cv2.IMREAD_IGNORE_ORIENTATION",
            Way.LAID_ON: "cv2.IMREAD_UNCHANGED",
        },
    ),
    Loader(
        "torchvision",
        ("torchvision.io.image.decode_", "torchvision.io.image.read_image"),
        _torchvision,
        _PLAIN | {Way.UPRIGHT, Way.LAID_ON},
        {
            Way.UPRIGHT: "apply_exif_orientation=True",
            Way.AS_STORED: "apply_exif_orientation=False",
            Way.SCALED: "to_dtype",
        },
        "image.permute(1, 2, 0).numpy()",
    ),
    Loader(
        "TensorFlow",
        ("tensorflow.python.ops.gen_image_ops.decode_", "tensorflow.python.ops.image_ops_impl.decode_image"),
        _tensorflow,
        _PLAIN | {Way.LAID_ON, Way.FAST, Way.REPEATED},
        {
            Way.ACCURATE: 'dct_method="INTEGER_ACCURATE"',
            Way.FAST: 'dct_method="INTEGER_FAST"',
            Way.SMOOTH: "fancy_upscaling=True",
            Way.REPEATED: "fancy_upscaling=False",
        },
    ),
)
