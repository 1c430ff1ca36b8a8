"""Which processors and transforms there are, and their names for resizecheck."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image

_SUFFIX = "ImageProcessor"
_PROCESSOR = """\
from transformers import {kind}

processor = {kind}()


def run(image):
    return processor(images=image, return_tensors="pt")
"""
_TRANSFORM = """\
import timm.data

run = timm.data.create_transform(**{settings!r})
"""


def outputs_of(kind, image):
    import transformers

    return getattr(transformers, kind)()(images=Image.fromarray(image), return_tensors="pt")


def _runs(kind):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return outputs_of(kind, np.zeros((240, 320, 3), np.uint8)) is not None
    except Exception:  # it needs a pair of images, a mask, boxes, a tokenizer or an optional package
        return False


def processors():
    """For each that is made with default arguments and runs on one image: its class, and that of its PIL back end."""
    import transformers

    transformers.logging.set_verbosity_error()
    kinds = [each for each in dir(transformers) if each.endswith(_SUFFIX) and not each.startswith(("Auto", "Base"))]
    known = set(dir(transformers))
    return {
        kind.removesuffix(_SUFFIX): (kind, f"{kind}Pil" if f"{kind}Pil" in known and _runs(f"{kind}Pil") else None)
        for kind in kinds
        if _runs(kind)
    }


def transforms():
    """One for each size, kernel and crop that timm's RGB models have, under the first model's name."""
    import timm

    found = {}
    for name in timm.list_pretrained():
        config = timm.get_pretrained_cfg(name)
        settings = {
            key: getattr(config, key) for key in ("input_size", "interpolation", "mean", "std", "crop_pct", "crop_mode")
        }
        if config.input_size[0] == 3:
            way = tuple(config.input_size), config.interpolation, config.crop_mode, config.crop_pct
            found.setdefault(way, (name, settings))
    return dict(found.values())


def processor_in(folder, kind):
    return _written(Path(folder, f"{kind}.py"), _PROCESSOR.format(kind=kind))


def transform_in(folder, name, settings):
    return _written(Path(folder, f"{name.replace('.', '_')}.py"), _TRANSFORM.format(settings=settings))


def _written(file, source):
    file.write_text(source)
    return f"pipeline:{file}:run,input=pil"
