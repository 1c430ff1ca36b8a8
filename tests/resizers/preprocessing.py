"""Pipelines as people write them. Each imports what it needs, so that a worker loads no more than that."""

from functools import partial

import numpy as np

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PLANTED = {"bgr": "channels", "aliased": "resize", "rounded": "size", "floored": "crop", "mean": "normalize"}


def pillow(image, size, mode="BILINEAR"):
    from PIL import Image

    return np.asarray(Image.fromarray(image).resize(tuple(size[::-1]), getattr(Image, mode)))


def opencv(image, size, mode="LINEAR"):
    import cv2

    return cv2.resize(image, tuple(size[::-1]), interpolation=getattr(cv2, f"INTER_{mode}"))


def training(image):
    """torchvision's ImageNet recipe, on a PIL image."""
    from torchvision import transforms

    steps = transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()
    return transforms.Compose([*steps, transforms.Normalize(MEAN, DEVIATION)])(image)


def serving(image, planted=()):
    """On a BGR array, as OpenCV reads it. With nothing planted it does what `training` does."""
    image = np.ascontiguousarray(image if "bgr" in planted else image[:, :, ::-1])
    whole = round if "rounded" in planted else int
    size = [whole(256 * length / min(image.shape[:2])) for length in image.shape[:2]]
    image = (opencv if "aliased" in planted else pillow)(image, size)
    top, left = ((int if "floored" in planted else round)((length - 224) / 2) for length in size)
    image = image[top : top + 224, left : left + 224].astype(np.float32) * np.float32(1 / 255)
    mean = np.float32((0.45, 0.45, 0.45) if "mean" in planted else MEAN)
    return ((image - mean) / np.float32(DEVIATION)).transpose(2, 0, 1)


serving_bgr, serving_aliased, serving_rounded, serving_floored, serving_mean = (
    partial(serving, planted=[each]) for each in PLANTED
)
serving_all = partial(serving, planted=list(PLANTED))


def plain(image):
    return serving(image[:, :, ::-1])


def letterbox(image, fill=(114, 114, 114), target=640, stride=None):
    import cv2

    scale = min(target / image.shape[0], target / image.shape[1])
    size = [round(length * scale) for length in image.shape[:2]]
    tall, wide = ((target - length) % (stride or target) / 2 for length in size)
    widths = round(tall - 0.1), round(tall + 0.1), round(wide - 0.1), round(wide + 0.1)
    padded = cv2.copyMakeBorder(opencv(image, size), *widths, cv2.BORDER_CONSTANT, value=fill)
    return padded.transpose(2, 0, 1)[None].astype(np.float32) / 255


red_letterbox, tight_letterbox = partial(letterbox, fill=114), partial(letterbox, stride=32)


def with_pad(image):
    import tensorflow as tf

    return tf.image.resize_with_pad(image, 224, 224)


def fit(image):
    from PIL import ImageOps

    return ImageOps.fit(image, (224, 224))


_DALI = []


def dali(image):
    from nvidia.dali import fn, pipeline_def

    @pipeline_def(batch_size=1, num_threads=1, device_id=None, prefetch_queue_depth=1)
    def graph():
        resized = fn.resize(fn.external_source(name="image", layout="HWC"), resize_shorter=256)
        mean, deviation = ([255 * each for each in values] for values in (MEAN, DEVIATION))
        return fn.crop_mirror_normalize(resized, crop=(224, 224), mean=mean, std=deviation)

    if not _DALI:
        _DALI.append(graph())
    return np.array(_DALI[0].run(image=[image])[0].at(0))


def centre_crop(image, whole):
    top, left = (whole((length - 224) / 2) for length in image.shape[:2])
    if min(top, left) < 0:
        raise ValueError("too small")
    return image[top : top + 224, left : left + 224]


crop_floored, crop_rounded = partial(centre_crop, whole=int), partial(centre_crop, whole=round)


def cover(image, least=1):
    scale = max(2 / image.shape[0], 2 / image.shape[1])
    return pillow(image, [max(int(length * scale), least) for length in image.shape[:2]])


cover_keeping_2 = partial(cover, least=2)


def sharpened(image, percent=80):
    from PIL import Image, ImageFilter

    resized = Image.fromarray(pillow(image, (224, 224))).filter(ImageFilter.UnsharpMask(2, percent, 0))
    return np.asarray(resized, np.float32).transpose(2, 0, 1) / 255


def squashed(image):
    return pillow(image, (224, 224)).astype(np.float32).transpose(2, 0, 1) / 255


def in_lab(image):
    import cv2

    return cv2.cvtColor(pillow(image, (224, 224)), cv2.COLOR_RGB2LAB)


def in_patches(image):
    return squashed(image).reshape(3, 14, 16, 14, 16).transpose(1, 3, 0, 2, 4).reshape(196, 768)


def scrambled(image):
    """In an order that no steps describe."""
    return np.random.default_rng(0).permutation(squashed(image).ravel()).reshape(196, 768)


def flipping(image):
    return squashed(image[:, ::-1].copy() if np.random.default_rng().random() < 0.5 else image)


def hann(image, size):
    """A kernel that no library has, widened when it shrinks."""
    values = image.astype(np.float64)
    for axis, new in enumerate(size):
        step = image.shape[axis] / new
        distances = (np.arange(image.shape[axis]) + 0.5 - (np.arange(new)[:, None] + 0.5) * step) / max(step, 1)
        weights = (1 + np.cos(np.pi * distances.clip(-2, 2) / 2)) * np.sinc(distances)
        values = np.moveaxis(np.tensordot(weights / weights.sum(axis=1, keepdims=True), values, (1, axis)), 0, axis)
    return values.astype(np.float32)


def grey_square(image):
    from PIL import Image

    grey, side = np.asarray(Image.fromarray(image).convert("L")), max(image.shape[:2])
    return pillow(np.pad(grey, [((side - n) // 2, (side - n + 1) // 2) for n in grey.shape]), (160, 160))


def with_mask(image, outside=0):
    """As detectors' processors do it: normalised, then padded with 0, with a mask of where the picture is."""
    size = [max(length * 64 // max(image.shape[:2]), 1) for length in image.shape[:2]]
    widths = [(0, 64 - length) for length in size]
    values = ((pillow(image, size) / 255 - MEAN) / DEVIATION).astype(np.float32).transpose(2, 0, 1)
    mask = np.pad(np.ones(size, np.int64), widths, constant_values=outside)
    return {"pixel_values": np.pad(values, [(0, 0), *widths]), "pixel_mask": mask}


def both_halves(image):
    return list(pillow(image, (64, 32)).reshape(2, 32, 32, 3))
