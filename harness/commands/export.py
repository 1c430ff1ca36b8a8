"""`export`: inputs as files, for a resizer or a pipeline outside Python. Its outputs come back as `files:FOLDER`."""

import json
import os
from collections.abc import Container, Sequence
from itertools import product
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, choose
from resizecheck.base.files import PathName, check_writable, not_ours, write_files
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.exchange import encoded
from resizecheck.cases.manifest import FORMAT, MANIFEST, FileKey, read_manifest
from resizecheck.cases.selection import Selection
from resizecheck.cases.sources import is_case
from resizecheck.fit.probes import PROBES
from resizecheck.judge.judgement import Failure
from resizecheck.ports.folder import write_port
from resizecheck.ports.writing import Files, template
from resizecheck.reports.ownership import check_replaceable
from resizecheck.resizers.names import Name, as_pipeline, parse
from resizecheck.resizers.resizer import Resizer, Runner
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.options import Options, RunSettings, items_of, quick_by_default, split_options
from resizecheck.session.session import start

_MOST_FILES = 200_000
_COLUMNS = ("input", "output", "height", "width", "channels", "dtype", "output_height", "output_width")


def export(
    folder: PathName,
    *,
    format: str | None = None,
    expected: Name | None = None,
    pipeline: bool = False,
    **options: Unpack[Options],
) -> Path:
    """Write the inputs of the cases, by default uint8 on the quick sizes, and return the path of their manifest.

    Only 2-D cases with an output size can be exported. The 27 sizes that a convention is fitted on are always added.
    With `expected`, that resizer's outputs are written too, and a script that holds the files in `outputs/` to them.

    - `format` png is uint8 or uint16 with up to 4 channels and no colour profile, and is the default where it fits. npy
      is NumPy's format, height x width x channels, and an output may have any dtype. raw is only the values, in that
      order and little-endian, and an output has the input's dtype.
    - `inputs/` has a file for each case, dtype and channel count. `outputs/` is for yours, under the same names; the
      suffix may be that of any image file, `.npy` or `.raw`.
    - `manifest.txt` has a line for each file: input, output, height, width, channels, dtype, output height and output
      width. `manifest.json` has `format` (1), `cases`, `files` with the same fields, and `replaced`: the inputs whose
      content a later export changed.

    `files:DIR` undoes what an encoder does without loss: a palette, grey for equal colours, opaque alpha, or 8 bits
    stored as 16. It names an output that is missing, damaged, of the wrong size, older than its replaced input, or
    there twice with different pixels. The others are still used, and the exit status is 2.

    Exporting the same cases again leaves unchanged inputs untouched. A folder with an export of other cases is refused,
    and so is one in which a file that resizecheck did not write would be replaced.

    With `pipeline`, with cases such as `480x640`, or if `expected` is a pipeline, the inputs are for a whole pipeline:
    23 sizes and 6 scenes unless you choose others, and about 150 images that show its steps. All are uint8 RGB, as png,
    ppm, npy or raw. `manifest.txt` has input, output, height and width, and `manifest.json` is of format 2. An output
    is `.npy`, `.npz`, `.json`, an image file, or `.raw` with a name such as `files:DIR,raw=float32:3x224x224`.
    `expected` then adds the sizes that tell its size rule from others. No file is written of its outputs, since
    `compare` runs it.
    """
    like = None if expected is None else parse(expected)
    if pipeline or any(map(is_case, items_of(options.get("cases")))) or (like and like.runner is Runner.ONE_PROCESS):
        from resizecheck.checkers.pipelines import exporting

        return exporting.export(Path(folder), format, None if expected is None else as_pipeline(expected), options)
    selection, running = split_options(Options(dtypes="uint8") | quick_by_default(options))
    root, cases = Path(folder), list(dict.fromkeys([*selection.expand(), *PROBES]))
    fits_png = set(selection.dtypes) <= {"uint8", "uint16"} and max(selection.channels) <= 4
    suffix = choose(format or ("png" if fits_png else "npy"), ("png", "npy", "raw"), "format")
    if suffix == "png" and not fits_png:
        raise UsageError("PNG holds uint8 and uint16 with up to 4 channels. Use --format npy or raw for these cases.")
    if "bfloat16" in selection.dtypes or not all(case.is_ordinary and case.size for case in cases):
        problem = "only 2-D images of NumPy's own dtypes, with an output size, can be exported."
        raise UsageError(f"{problem} Leave out the rest.")
    if (count := len(cases) * len(selection.dtypes) * len(selection.channels)) > _MOST_FILES:
        raise UsageError(f"that makes {count:,} files. Choose cases that make at most {_MOST_FILES:,}.")
    earlier = read_manifest(root) if os.path.lexists(root / MANIFEST) else None
    if earlier and earlier.selection != selection:
        raise UsageError(f"{root} holds an export of other cases. Choose another folder, or remove that one.")
    check_replaceable([root / "manifest.txt"])
    keys = product(cases, selection.dtypes, selection.channels)
    inputs = {f"inputs/{str(key[0]).replace(':', '_to_')}_{key[1]}_{key[2]}.{suffix}": key for key in keys}
    changed = _changed(root, inputs, suffix, set(earlier.inputs.values()) if earlier else ())
    outputs = {} if like is None else _expected(like, selection, running, inputs, suffix)
    if outputs:
        script = template("check_outputs.py.txt").replace("@COUNT@", str(len(outputs)))
        write_port(root, outputs | {"check_outputs.py": script})
    for place in ("inputs", "outputs"):
        check_writable(root / place)
    entries = []
    for name, (case, dtype, channels) in inputs.items():
        values = (name, name.replace("inputs/", "outputs/"), *case.shape, channels, dtype, *case.rough_size)
        entries.append(dict(zip(_COLUMNS, values, strict=True)))
        try:
            if not (root / name).exists():
                (root / name).write_bytes(encoded(image_for(*inputs[name]), suffix))
        except OSError as error:
            raise UsageError(f"cannot write into {root}: {error.strerror}. Free some space.") from error
    replaced = sorted({*changed, *(earlier.replaced if earlier else ())})
    manifest = {"format": FORMAT, "cases": selection.to_dict(), "files": entries, "replaced": replaced}
    table = "".join(" ".join(map(str, entry.values())) + "\n" for entry in entries)
    lists = {root / MANIFEST: json.dumps(manifest, indent=1) + "\n", root / "manifest.txt": table}
    write_files({**lists, **{root / name: content for name, content in changed.items()}})
    return root / MANIFEST


def _changed(root: Path, inputs: dict[str, FileKey], suffix: str, listed: Container[str]) -> dict[str, bytes]:
    """The new content of the inputs that are there with another. They have to be listed, or be ours cut short."""
    changed = {}
    for name, key in inputs.items():
        if os.path.lexists(root / name):
            try:
                old, new = (root / name).read_bytes(), encoded(image_for(*key), suffix)
            except OSError as error:
                raise not_ours(root / name) from error
            if name not in listed and not new.startswith(old):
                raise not_ours(root / name)
            if old != new:
                changed[name] = new
    return changed


def _expected(
    resizer: Resizer, selection: Selection, running: RunSettings, inputs: dict[str, FileKey], suffix: str
) -> Files:
    """Cases on which it gives no image have no file."""
    names, files = {key: name.replace("inputs/", "expected/") for name, key in inputs.items()}, Files()
    with start([resizer], selection, running) as session:
        if not session.subjects:
            raise UsageError(f"{session.unavailable[0].name}: {session.unavailable[0].reason}")
        job, cases = session.job(), list(dict.fromkeys(case for case, *_ in names))
        for outputs in session.over_cases(job, cases, lambda chunk: task(_outputs, job, chunk)):
            for key, output in outputs.items():
                if output.dtype != key[1] and suffix != "npy":
                    raise UsageError(f"{resizer.name} returns {output.dtype} for {key[1]}. Use --format npy.")
                files[names[key]] = encoded(output, suffix)
    if not files:
        raise UsageError(f"{resizer.name} gives no image on any of these cases. Choose other cases or dtypes.")
    return files


def _outputs(processes: Processes, job: Job, cases: Sequence[Case]) -> dict[FileKey, Image]:
    outputs = Calls(processes, job).outputs(cases)
    return {(i.case, i.dtype, i.channels): out for i, ((_, out),) in outputs if not isinstance(out, Failure)}
