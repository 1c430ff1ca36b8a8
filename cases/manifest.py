"""The list of files that `export` writes, and the outputs that a resizer outside Python puts beside them."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.case import Case, Size
from resizecheck.cases.exchange import RawForm, as_resized, read_result
from resizecheck.cases.image_folders import looks_like_picture
from resizecheck.cases.selection import Selection, select

FORMAT = 1
MANIFEST = "manifest.json"
_RAW = (".raw", ".bin")

FileKey = tuple[Case, str, int]
"""A case with its dtype and channel count."""


@dataclass(frozen=True)
class Manifest:
    folder: Path
    selection: Selection
    outputs: dict[FileKey, str]
    """The file of each output, relative to the folder."""
    inputs: dict[FileKey, str]
    replaced: frozenset[str]
    """The inputs whose content a later export changed, so that an output from before then is of another image."""
    _listings: dict[tuple[Path, int], dict[str, list[Path]]] = field(default_factory=dict, compare=False)

    def files_of(self, key: FileKey) -> list[Path]:
        """An output may be in another format than its input. The listed one comes first."""
        listed = self.folder / self.outputs[key]
        if not listed.parent.is_dir():
            return []
        state = listed.parent, listed.parent.stat().st_mtime_ns
        if state not in self._listings:
            self._listings[state] = defaultdict(list)
            for file in sorted(listed.parent.glob("*")):
                self._listings[state][file.stem].append(file)
        files = filter(Path.is_file, dict.fromkeys([listed, *self._listings[state][listed.stem]]))
        return [file for file in files if file == listed or file.suffix.lower() in _RAW or looks_like_picture(file)]


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    try:
        data = json.loads(file.read_bytes())
        if (format := data["format"]) > FORMAT:
            raise UsageError(f"{file} has format {format}, which is newer than this release. Upgrade resizecheck.")
        outputs = {_key_of(entry): str(entry["output"]) for entry in data["files"]}
        inputs = {_key_of(entry): str(entry["input"]) for entry in data["files"]}
        return Manifest(folder, select(**data["cases"]), outputs, inputs, frozenset(data.get("replaced", ())))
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
    """Raises an error that names the files, unless they hold one image, of the size that was asked for."""
    files, source = manifest.files_of(key), manifest.folder / manifest.inputs[key]
    if not files:
        raise FileNotFoundError(f"{manifest.folder / manifest.outputs[key]} is missing")
    for file in files if manifest.inputs[key] in manifest.replaced and source.is_file() else ():
        if file.stat().st_mtime_ns < source.stat().st_mtime_ns:
            raise UsageError(f"{file} is older than its input, which was exported again with other content")
    if len(files) == 1:
        return _read(files[0], key)
    several = f"{' and '.join(map(str, files))} are outputs of one case"
    try:
        first, *others = (_read(file, key) for file in files)
    except UsageError as error:
        raise UsageError(f"{several}, and {error}, so remove the wrong one") from error
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise UsageError(f"{several} and differ, so remove the stale one")
    return first


def _read(file: Path, key: FileKey) -> Image:
    case, dtype, channels = key
    wanted = (*case.rough_size, channels)
    raw = RawForm(dtype, wanted) if file.suffix.lower() in _RAW else None
    try:
        image = as_resized(read_result(file, raw), case.rough_size, np.empty((0, 0, channels), dtype))
    except (UsageError, OSError) as error:
        raise UsageError(f"{file} cannot be used: {error}") from error
    if image.shape != wanted:
        raise UsageError(f"{file} is {'x'.join(map(str, image.shape))} in place of {'x'.join(map(str, wanted))}")
    return image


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
