"""`explain`."""

from collections.abc import Iterable
from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.cases.image_folders import find_images
from resizecheck.checkers.checker import checker_of
from resizecheck.checkers.requests import Explaining
from resizecheck.commands.explained_pictures import picture_paths
from resizecheck.commands.reporting import reported
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Name, as_pipeline, parse_pair
from resizecheck.results import Command, Results
from resizecheck.session.options import RunOptions, chooses_cases, split_options


@reported(Command.EXPLAIN)
def explain(
    images: PathName | Iterable[PathName],
    first: Name,
    second: Name,
    *,
    size: str | int | tuple[int, int] | None = None,
    dtype: str | None = None,
    model: str | None = None,
    out: PathName | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Say how much two resizers, or two pipelines, differ on your own images, where and why, and what removes it.

    `images` are files or folders. `size` is the output's height and width: `224x224`, `224,224` or `224`. Each image is
    decoded once, so a decoder's difference is never blamed on the resize. If a side does not take its dtype, it is
    converted to float32 without rescaling, or to `dtype`. In floats, one value over 1,000 times all others, such as
    -9999, is taken to mean no data and becomes NaN; otherwise it would set the rounding bound. `out` gets
    `IMAGE.explained.png`, with both outputs, their difference and a map of the verdicts.

    A suggested change has been run on your image, and at least halves the difference. The second resizer is changed
    first, and a function as the call that it behaves as. Beside a filter, legacy `nearest` is told to use
    `nearest_exact`, since a mask must not be interpolated.

    Pipelines take no `size`. Their images stream through one at a time, and the five worst get a picture. `model` is
    `hf:REPO`, `timm:MODEL` or an .onnx file with one input. It runs on both real outputs of each image, and on the
    first's with each stage alone changed; `Results.impact` has the figures. It is given the layout that it wants, so
    `layout` has none. Every output counts. A vector holds the scores of classes, and so does a larger array with
    `logit`, `prob` or `score` in its name. Whole numbers and text are labels. One number is a yes or no: above 0.5 if
    it stays between 0 and 1 and is not called a logit, and else above 0. Other arrays, and those with `embed`,
    `feature`, `hidden`, `pool`, `box`, `point` or `depth` in their names, are compared by their cosine. An `hf:` model
    that does not classify, segment, detect or estimate depth gives the mean of its last hidden state. An output with
    NaN makes the exit status 2.
    """
    if chooses_cases(options):
        raise UsageError("explain takes its cases from the images. Leave out the options about cases.")
    resizers, (files, unused) = parse_pair(first, second), find_images(images)
    if size is None and all(map(callable, (first, second))):
        resizers = as_pipeline(first), as_pipeline(second)
    asked, running = Explaining(files, picture_paths(files, out), size, dtype, model), split_options(options)[1]
    deliver = delivery(out)
    results = checker_of(resizers[0]).explain(resizers, running, asked)
    return deliver(replace(results, warnings=results.warnings + unused))
