"""The images that `export` writes for a pipeline that cannot be called, and the outputs that are put beside them."""

import json
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.exchange import OUTPUT_SUFFIXES, Decoded, PipelineResults, RawForm, read_result
from resizecheck.cases.manifest import MANIFEST

FORMAT = 2
"""Releases that know only the manifest of a resizer refuse it by this number."""


class Exported(NamedTuple):
    """One of the images, as the case of a run."""

    shape: tuple[int, int]
    file: Path

    def __str__(self) -> str:
        return str(self.file)

    def pixels(self) -> Image:
        raw = RawForm("uint8", (*self.shape, 3)) if self.file.suffix == ".raw" else None
        try:
            read = read_result(self.file, raw)
        except (OSError, UsageError) as error:
            raise UsageError(f"cannot read {self.file} ({brief(error)}). Export into that folder again.") from error
        return read.as_given(3, "uint8") if isinstance(read, Decoded) else np.asarray(read)


class PipelineManifest(NamedTuple):
    folder: Path
    cases: list[str]
    """Those of the images that are cases. The others serve to find the steps."""
    outputs: dict[str, str]
    """By the digest of each image, the path of its output from the folder, without a suffix."""
    inputs: dict[str, Exported]

    def files_of(self, digest: str) -> list[Path]:
        files = (
            self.folder / f"{self.outputs[digest]}.{each}"
            for suffix in OUTPUT_SUFFIXES
            for each in (suffix, suffix.upper())
        )
        return list({each.stat().st_ino or each: each for each in files if each.is_file()}.values())

    def result(self, digest: str, raw: RawForm | None) -> Any:
        """The error names the file."""
        if not (files := self.files_of(digest)):
            raise UsageError(f"{self.folder / self.outputs[digest]} is missing")
        if files[1:]:
            raise UsageError(f"{files[0]} and {files[1]} are outputs of one image, so remove the stale one")
        try:
            return read_result(files[0], raw)
        except UsageError as error:
            raise UsageError(f"{files[0]} cannot be used: {error}") from error

    def problems(self, raw: RawForm | None) -> list[str]:
        found = []
        for digest in self.outputs:
            try:
                self.result(digest, raw)
            except UsageError as error:
                found.append(str(error))
        return found


def image_digest(image: Image) -> str:
    return sha256(repr(image.shape).encode() + image.tobytes()).hexdigest()[:12]


def read_pipeline_manifest(folder: Path) -> PipelineManifest | None:
    """None unless the folder has a manifest of this kind."""
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
        if data["format"] != FORMAT:
            return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):  # reading it as a resizer's says what is wrong
        return None
    try:
        outputs = {str(each["digest"]): str(Path(each["output"]).with_suffix("")) for each in data["files"]}
        inputs = {str(e["digest"]): Exported((e["height"], e["width"]), folder / e["input"]) for e in data["files"]}
        return PipelineManifest(folder, list(map(str, data["cases"])), outputs, inputs)
    except (ValueError, KeyError, TypeError) as error:
        advice = "Export into another folder."
        raise UsageError(
            f"{folder / MANIFEST} is not a manifest of resizecheck's ({brief(error)}). {advice}"
        ) from error


def pipeline_in(folder: str, raw: tuple[str, tuple[int, ...]] | None) -> Callable[[Image], Any]:
    """The files as a pipeline, which takes just the images that were exported."""
    manifest, results = read_pipeline_manifest(Path(folder).expanduser()), PipelineResults()
    assert manifest is not None

    def function(image: Image) -> Any:
        if (digest := image_digest(image)) not in manifest.outputs:
            raise LookupError("this image was not exported")
        return results.of(manifest.result(digest, raw and RawForm(*raw)))

    return function
