"""The list of files that `export` writes, and the outputs that a resizer outside Python puts beside them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.case import Case, Size
from resizecheck.cases.image_files import decode
from resizecheck.cases.selection import Selection, select

FORMAT = 1
MANIFEST = "manifest.json"

FileKey = tuple[Case, str, int]
"""A case with its dtype and channel count."""


@dataclass(frozen=True)
class Manifest:
    folder: Path
    selection: Selection
    outputs: dict[FileKey, str]
    """Each one's file, from the folder."""


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    try:
        data = json.loads(file.read_bytes())
        if (format := data["format"]) > FORMAT:
            raise UsageError(f"{file} has format {format}, which is newer than this release. Upgrade resizecheck.")
        outputs = {_key_of(entry): str(entry["output"]) for entry in data["files"]}
        return Manifest(folder, select(**data["cases"]), outputs)
    except OSError as error:
        advice = "Name a folder that resizecheck export wrote."
        raise UsageError(f"cannot read {file}: {error.strerror}. {advice}") from error
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        advice = "Export into another folder."
        raise UsageError(f"{file} is not a manifest of resizecheck's ({brief(error)}). {advice}") from error


def _key_of(entry: dict[str, Any]) -> FileKey:
    case = Case((int(entry["height"]), int(entry["width"])), (int(entry["output_height"]), int(entry["output_width"])))
    return case, entry["dtype"], entry["channels"]


def read_output(manifest: Manifest, key: FileKey) -> Image:
    """Raises an error that names the file, unless it holds an image of the size that was asked for."""
    (case, dtype, channels), listed = key, manifest.folder / manifest.outputs[key]
    file = listed if listed.is_file() else _by_stem(listed.parent).get(listed.stem, listed)
    wanted = (*case.rough_size, channels)
    if not file.is_file():
        raise FileNotFoundError(f"{file} is missing")
    try:
        if file.suffix.lower() in (".raw", ".bin"):
            image: Image = np.fromfile(file, np.dtype(dtype).newbyteorder("<")).astype(dtype)
            image = image.reshape(wanted) if image.size == np.prod(wanted) else image
        elif file.suffix.lower() == ".npy":
            image = np.load(file, allow_pickle=False)
            image = image[:, :, None] if image.ndim == 2 else image
        else:
            image = _as_given(decode(file)[0], channels, dtype)
    except (ValueError, OSError, EOFError) as error:
        raise UsageError(f"{file} cannot be used: {str(error).partition('. ')[0]}") from error
    if image.shape != wanted:
        raise UsageError(f"{file} is {'x'.join(map(str, image.shape))} in place of {'x'.join(map(str, wanted))}")
    return image


@cache
def _by_stem(folder: Path) -> dict[str, Path]:
    """An output may be in another format than its input."""
    return {file.stem: file for file in sorted(folder.glob("*.*"))}


def _as_given(image: Image, channels: int, dtype: str) -> Image:
    """Undoes what encoders do without loss: grey for equal colours, a palette, opaque alpha, fewer bits."""
    if dtype == "uint16" and image.dtype == np.uint8:
        image = image.astype(np.uint16) * 257
    if image.dtype.kind != "u" or image.shape[2] > 4:
        return image
    opaque = np.iinfo(image.dtype).max
    colours, alpha = np.split(image, [3 if image.shape[2] > 2 else 1], axis=2)
    if channels > 2:
        colours = np.broadcast_to(colours, (*image.shape[:2], 3))
    elif (colours == colours[:, :, :1]).all():
        colours = colours[:, :, :1]
    if channels % 2 == 0 and not alpha.size:
        alpha = np.full_like(colours[:, :, :1], opaque)
    return np.concatenate([colours, alpha[:, :, :0] if channels % 2 and (alpha == opaque).all() else alpha], axis=2)


def problems(manifest: Manifest) -> dict[FileKey, str]:
    """What is wrong with each output that cannot be used. A misshapen file is the rarer news, so it comes first."""
    misshapen, missing = {}, {}
    for key in manifest.outputs:
        try:
            read_output(manifest, key)
        except FileNotFoundError as error:
            missing[key] = str(error)
        except UsageError as error:
            misshapen[key] = str(error)
    return misshapen | missing


def outputs_in(folder: str) -> Callable[[Any, Size], Image]:
    """The files as a resize function."""
    manifest = read_manifest(Path(folder).expanduser())
    return lambda image, size: read_output(manifest, (Case(image.shape[:2], size), image.dtype.name, image.shape[2]))
