"""Asks resizecheck about one processor, and checks a difference that it finds with NumPy alone."""

import pickle
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import resizecheck
from processors.subjects import outputs_of, processor_in, transform_in
from resizecheck.cases.photos import make_photo

CASES = "480x640,500x333,720x1280,1400x1050,224x224,224x227,49x49,22x27,32x400,1135x57"
"""Photos, squares, icons and strips. On all default cases the largest processors take many minutes each."""


class Identified(NamedTuple):
    name: str
    obstacle: str
    """Empty if every step is confirmed, and holds on every case."""
    measured: list
    bugs: list


class Compared(NamedTuple):
    name: str
    verdict: str
    largest: float
    differences: list
    """Those beyond rounding, in words."""
    faults: list
    """Those that have no name, or that NumPy does not find."""


def answer(file, trial, *arguments):
    """That of the trial. It is kept in the file, if there is one, and is taken from there when asked for again."""
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    started, found = time.monotonic(), trial(*arguments)
    print(f"{time.monotonic() - started:.0f} s: {found}", flush=True)
    if file:
        file.write_bytes(pickle.dumps(found))
    return found


def identified(name, kind=None, settings=None, cases=CASES):
    with tempfile.TemporaryDirectory() as folder:
        subject = processor_in(folder, kind) if kind else transform_in(folder, name, settings)
        page = Path(folder, "page.png")  # some crop a document's white margins
        Image.fromarray(np.pad(make_photo(300, 200), [(30, 50), (40, 20), (0, 0)], constant_values=255)).save(page)
        results = resizecheck.identify(subject, cases=cases, images=[page], jobs=1, timeout=120)
    (recipe,), findings = results.recipes, [each for _, each in results.findings()]
    bugs = [f"{each.case}: {each.cause}" for each in findings if each.verdict == "bug" and not each.known]
    return Identified(name, recipe.obstacle if recipe.unconfirmed else "", recipe.measured, bugs)


def compared(name, kinds, cases=CASES):
    """The PIL back end comes first."""
    with tempfile.TemporaryDirectory() as folder:
        results = resizecheck.compare(*(processor_in(folder, each) for each in kinds), cases=cases, jobs=1, timeout=120)
    (row,), differences, faults = results.results, [], []
    for finding in (each for each in row.findings if each.verdict not in ("rounding", "unsupported")):
        output = f" in `{finding.output}`" if finding.output != results.recipes[0].output else ""
        cause = finding.cause
        for kind, backend in zip(kinds, ("pil", "torchvision"), strict=True):
            cause = cause.replace(next(e.name for e in results.recipes if f"{kind}.py" in e.name), backend)
        cause = cause.removeprefix(f"{finding.stage}: ")
        words = f"{finding.stage or finding.verdict}{output}, as on {finding.case}: {cause}"
        is_named = finding.verdict != "bug" or finding.known
        (differences if is_named and _is_real(kinds, finding) else faults).append(words)
    verdict = max(row.verdicts.keys() - {"unsupported"}, key=list(row.verdicts).index)
    return Compared(name, verdict, row.largest_error, differences, faults)


def _is_real(kinds, finding):
    """Its own case is only the first that shows it, and may show little."""
    return any(_are_apart(kinds, finding, case) for case in (finding.case, *CASES.split(",")))


def _are_apart(kinds, finding, case):
    """Whether on this case one side raises, or the outputs have another form or are apart beyond rounding."""
    image, answers = make_photo(*map(int, case.split("/")[0].split("x"))), []
    for kind in kinds:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answers.append(outputs_of(kind, image))
        except Exception:
            answers.append(None)
    if (raising := sum(each is None for each in answers)) or finding.verdict == "error":
        return raising == 1
    answers = [each if hasattr(each, "keys") else {"": each} for each in answers]
    key, *inner = (finding.output or "").split(".")
    if inner or any(key not in each for each in answers):
        return repr(answers[0].get(key)) != repr(answers[1].get(key))
    first, second = (np.asarray(each[key]) for each in answers)
    if (first.dtype, first.shape) != (second.dtype, second.shape):
        return True
    gap = np.abs(first.astype(np.float64) - second).max()
    # The case has black and white, so its range is 255 levels. Rounding moves these pairs by 2 at most.
    return gap > (1e-5 if finding.stage == "normalize" else 2.2 * np.ptp(first) / 255)
