"""Pipelines that read their own files. All resize alike, so that only the reading differs."""

import io

import numpy as np
from PIL import Image, ImageCms, ImageOps


def resized(image):
    picture = image if isinstance(image, Image.Image) else Image.fromarray(np.ascontiguousarray(image))
    return np.asarray(picture.resize((96, 64), Image.BILINEAR))


def converted(picture):
    return resized(picture.convert("RGB"))


def converted_last(picture):
    return np.asarray(picture.resize((96, 64), Image.BILINEAR).convert("RGB"))


def only_rgb(picture):
    if picture.mode != "RGB":
        raise ValueError(f"cannot take {picture.mode}")
    return resized(picture)


def laid_on(picture, colour=(255, 255, 255)):
    return converted(Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture.convert("RGBA")))


def laid_on_green(picture):
    return laid_on(picture, (10, 200, 90))


def upright(picture):
    return converted(ImageOps.exif_transpose(picture))


def upright_but_for_mirrors(picture):
    angle = {3: 180, 6: 270, 8: 90}.get(picture.getexif().get(0x0112), 0)
    return converted(picture.rotate(angle, expand=True))


def in_srgb(picture):
    if profile := picture.info.get("icc_profile"):
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    return converted(picture)


def drafted(picture):
    picture.draft("RGB", (400, 400))
    return converted(picture)


def by_pillow(path):
    return converted(Image.open(path))


def by_opencv(path):
    import cv2

    return resized(cv2.imread(path)[:, :, ::-1])


def by_torchvision(path):
    from torchvision.io import decode_image

    return resized(decode_image(path, "RGB").permute(1, 2, 0).numpy())


def by_tensorflow(path, **settings):
    import tensorflow as tf

    return resized(tf.io.decode_jpeg(tf.io.read_file(path), channels=3, **settings).numpy())


def rgba_by_pillow(rgba):
    return resized(rgba)


def rgba_by_planes(rgba):
    return np.dstack([resized(plane) for plane in rgba.transpose(2, 0, 1)])


def rgba_dropped(rgba):
    return resized(rgba[:, :, :3])
