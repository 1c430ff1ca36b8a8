"""Resizers outside Python: inputs go out as files, and their outputs come back as the resizer `files:FOLDER`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import Unpack

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief, choose
from resizecheck.base.files import check_writable, write_files
from resizecheck.cases import Case, Size
from resizecheck.cases.content import image_for
from resizecheck.cases.png import png_bytes
from resizecheck.cases.selection import Selection, select
from resizecheck.fit.search import PROBES
from resizecheck.session.options import Options, quick_by_default, split_options

FORMAT = 1
MANIFEST = "manifest.json"
_MOST_FILES = 200_000
_COLUMNS = ("input", "output", "height", "width", "channels", "dtype", "output_height", "output_width")

Key = tuple[Case, str, int]
"""A case with its dtype and channel count."""


@dataclass(frozen=True)
class Manifest:
    folder: Path
    selection: Selection
    outputs: dict[Key, str]
    """Each one's file, from the folder."""


def export(folder: str | PathLike[str], *, format: str | None = None, **options: Unpack[Options]) -> Path:
    """Write the inputs of the cases, by default uint8 on the quick sizes, and return the path of their manifest.

    `format` is png, npy or raw. The sizes that a convention is fitted on are always among the cases.
    """
    selection, _ = split_options(Options(dtypes="uint8") | quick_by_default(options))
    root, cases = Path(folder), list(dict.fromkeys([*selection.expand(), *PROBES]))
    fits_png = set(selection.dtypes) <= {"uint8", "uint16"} and max(selection.channels) <= 4
    suffix = choose(format or ("png" if fits_png else "npy"), ("png", "npy", "raw"), "format")
    if suffix == "png" and not fits_png:
        raise UsageError("PNG holds uint8 and uint16 with up to 4 channels. Use --format npy or raw for these cases.")
    if "bfloat16" in selection.dtypes or not all(case.is_ordinary and case.size for case in cases):
        raise UsageError(
            "only 2-D images of NumPy's own dtypes, with an output size, can be exported. Leave out the rest."
        )
    if (count := len(cases) * len(selection.dtypes) * len(selection.channels)) > _MOST_FILES:
        raise UsageError(f"that makes {count:,} files. Choose cases that make at most {_MOST_FILES:,}.")
    if (root / MANIFEST).exists() and read_manifest(root).selection != selection:
        raise UsageError(f"{root} holds an export of other cases. Choose another folder, or remove that one.")
    entries = []
    for place in ("inputs", "outputs"):
        check_writable(root / place)
    for case, dtype, channels in product(cases, selection.dtypes, selection.channels):
        name = f"{str(case).replace(':', '_to_')}_{dtype}_{channels}.{suffix}"
        values = (f"inputs/{name}", f"outputs/{name}", *case.shape, channels, dtype, *case.rough_size)
        entries.append(dict(zip(_COLUMNS, values, strict=True)))
        try:
            (root / "inputs" / name).write_bytes(_encoded(image_for(case, dtype, channels), suffix))
        except OSError as error:
            raise UsageError(f"cannot write into {root}: {error.strerror}. Free some space.") from error
    manifest = json.dumps({"format": FORMAT, "cases": selection.to_dict(), "files": entries}, indent=1)
    table = "".join(" ".join(map(str, entry.values())) + "\n" for entry in entries)
    write_files({root / MANIFEST: manifest + "\n", root / "manifest.txt": table})
    return root / MANIFEST


def _encoded(image: Image, suffix: str) -> bytes:
    if suffix == "png":
        return png_bytes(image)
    little, file = image.astype(image.dtype.newbyteorder("<")), BytesIO()
    np.save(file, little)
    return little.tobytes() if suffix == "raw" else file.getvalue()


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    try:
        data = json.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise UsageError(
                f"{file} has format {data['format']}, which is newer than this release. Upgrade resizecheck."
            )
        outputs = {
            (
                Case((int(e["height"]), int(e["width"])), (int(e["output_height"]), int(e["output_width"]))),
                e["dtype"],
                e["channels"],
            ): str(e["output"])
            for e in data["files"]
        }
        return Manifest(folder, select(**data["cases"]), outputs)
    except OSError as error:
        raise UsageError(
            f"cannot read {file}: {error.strerror}. Name a folder that resizecheck export wrote."
        ) from error
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"{file} is not a manifest of resizecheck's ({brief(error)}). Export into another folder."
        ) from error


def read_output(manifest: Manifest, key: Key) -> Image:
    """Raises UsageError, which names the file, unless it holds an image of the size that was asked for."""
    from resizecheck.cases.image_files import decode

    (case, dtype, channels), listed = key, manifest.folder / manifest.outputs[key]
    file = listed if listed.is_file() else _by_stem(listed.parent).get(listed.stem, listed)
    wanted = (*case.rough_size, channels)
    if not file.is_file():
        raise UsageError(f"{file} is missing")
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
    if channels > 2 or (colours == colours[:, :, :1]).all():
        colours = np.broadcast_to(
            colours if channels > 2 else colours[:, :, :1], (*image.shape[:2], 3 if channels > 2 else 1)
        )
    if channels % 2 == 0 and not alpha.size:
        alpha = np.full_like(colours[:, :, :1], opaque)
    return np.concatenate([colours, alpha[:, :, :0] if channels % 2 and (alpha == opaque).all() else alpha], axis=2)


def problems(manifest: Manifest) -> Iterator[tuple[Key, str]]:
    for key in manifest.outputs:
        try:
            read_output(manifest, key)
        except UsageError as error:
            yield key, str(error)


def outputs_in(folder: str) -> Callable[[Any, Size], Image]:
    """The files as a resize function."""
    manifest = read_manifest(Path(folder).expanduser())
    return lambda image, size: read_output(manifest, (Case(image.shape[:2], size), image.dtype.name, image.shape[2]))
