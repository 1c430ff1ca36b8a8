"""Writes the images for a pipeline that cannot be called. Its outputs come back as `files:FOLDER`."""

import json
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, choose
from resizecheck.base.files import check_writable, not_ours, write_files
from resizecheck.cases.exchange import encoded
from resizecheck.cases.manifest import MANIFEST
from resizecheck.cases.photos import SCENES, make_photo, parse_shapes
from resizecheck.cases.pipeline_manifest import FORMAT, image_digest, read_pipeline_manifest
from resizecheck.cases.sources import Source, Special, label_of, shapes_among
from resizecheck.checkers.pipelines.inputs import started_on
from resizecheck.checkers.pipelines.options import Inputs, split_pipeline_options
from resizecheck.pipelines.finding.fixed_probes import fixed_probes
from resizecheck.pipelines.steps.step import Shape
from resizecheck.reports.ownership import check_replaceable
from resizecheck.resizers.resizer import Resizer
from resizecheck.session.options import Options, RunSettings

# Fewer than a run's default cases, since someone has to carry them to the device.
_SHAPES = (
    "480x640 640x480 375x500 500x333 427x640 720x1280 1080x1920 1920x1080 512x512 224x224 224x227 261x256 150x200 "
    "300x100 300x1200 49x49 35x47 16x16 32x400 297x414 490x345 769x769 4032x3024"
)
_MOST_CASES = 2000


def export(folder: Path, format: str | None, expected: Resizer | None, options: Options) -> Path:
    inputs, running = split_pipeline_options(options)
    if inputs.files:
        raise UsageError("your own pictures are not exported. Leave out --images.")
    suffix = choose(format or "png", ("png", "ppm", "npy", "raw"), "format")
    usual: list[Source] = [*parse_shapes(_SHAPES.split()), *SCENES] if inputs.has_defaults else []
    cases: list[Source] = list(dict.fromkeys([*inputs.own_shapes, *inputs.own_specials, *usual]))
    if len(cases) > _MOST_CASES:
        raise UsageError(f"that is {len(cases):,} cases. Export at most {_MOST_CASES:,} for a pipeline.")
    labels, earlier = list(map(label_of, cases)), read_pipeline_manifest(folder)
    if os.path.lexists(folder / MANIFEST) and not (earlier and earlier.cases == labels):
        raise UsageError(f"{folder} holds an export of other cases. Choose another folder, or remove that one.")
    check_replaceable([folder / "manifest.txt"])
    for place in ("inputs", "outputs"):
        check_writable(folder / place)
    shapes, entries = [*shapes_among(cases), *_telling_shapes(expected, inputs, running)], {}
    for image in chain(_pixels_of(cases), fixed_probes(shapes)):
        # The name has the digest, so an output can never pass for that of another image.
        height, width, digest = len(image), image.shape[1], image_digest(image)
        name = f"{height}x{width}_{digest}"
        entry = {"input": f"inputs/{name}.{suffix}", "output": f"outputs/{name}.npy", "height": height, "width": width}
        entries[digest] = entry
        _write(folder / "inputs" / f"{name}.{suffix}", encoded(image, suffix, compression=1))
    files = [each | {"digest": digest} for digest, each in entries.items()]
    manifest = json.dumps({"format": FORMAT, "cases": labels, "files": files}, indent=1) + "\n"
    table = "".join(" ".join(map(str, each.values())) + "\n" for each in entries.values())
    write_files({folder / MANIFEST: manifest, folder / "manifest.txt": table})
    return folder / MANIFEST


def _pixels_of(cases: list[Source]) -> Iterator[Image]:
    for each in cases:
        assert not isinstance(each, Path)
        yield each.pixels() if isinstance(each, Special) else make_photo(*each)


def _telling_shapes(expected: Resizer | None, inputs: Inputs, running: RunSettings) -> list[Shape]:
    """Those that tell this pipeline's size rule from its neighbours."""
    if expected is None:
        return []
    with started_on([expected], inputs, running) as session:
        if not session.sides:
            raise UsageError(f"{session.unavailable[0].name}: {session.unavailable[0].reason}")
        return session.sides[0].pictures[session.main].fitted.shapes


def _write(file: Path, content: bytes) -> None:
    """A file of this name is this image, unless it was cut short."""
    try:
        if file.is_symlink() or file.is_dir():
            raise not_ours(file)
        if not file.exists() or file.stat().st_size < len(content):
            file.write_bytes(content)
    except OSError as error:
        raise UsageError(f"cannot write into {file.parent}: {error.strerror}. Free some space.") from error
