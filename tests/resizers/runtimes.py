"""The deployment runtimes, called as a user would write it."""

from functools import cache

import numpy as np

from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import NEWEST, Subject


@cache
def _set_up(name, dtype, channels):
    code, names = Subject(parse(name), NEWEST).code(InputFormat(dtype, channels)), {"np": np}
    exec(code.setup, names)
    return compile(code.body, name, "exec"), names


def pasted(image, size, name):
    """The code that `match` prints for a library call, in a function that promises nothing."""
    body, names = _set_up(name, image.dtype.name, image.shape[2])
    names |= {"image": image, "size": size}
    exec(body, names)
    return names["out"]


def vips(image, size, kernel="lanczos3"):
    import pyvips

    picture = pyvips.Image.new_from_array(image)
    picture = picture.resize(size[1] / image.shape[1], vscale=size[0] / image.shape[0], kernel=kernel)
    return picture.numpy().reshape(*size, -1)


def ffmpeg(image, size, interpolation="BICUBIC"):
    import av

    form = "gray" if image.dtype == np.uint8 else "grayf32le"
    frames = [av.VideoFrame.from_ndarray(image[:, :, at].copy(), format=form) for at in range(image.shape[2])]
    return np.dstack([each.reformat(*size[::-1], interpolation=interpolation).to_ndarray() for each in frames])


def kornia(image, size):
    import kornia
    import torch

    tensor = torch.from_numpy(image).float().permute(2, 0, 1)
    return kornia.geometry.resize(tensor, size, antialias=True).permute(1, 2, 0).numpy()


def reducing(image, size, gap=3):
    from PIL import Image

    planes = [Image.fromarray(image[:, :, at]) for at in range(image.shape[2])]
    return np.dstack([each.resize(size[::-1], Image.BICUBIC, reducing_gap=gap) for each in planes])
