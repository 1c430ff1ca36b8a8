"""A resizer's convention and what it does at ties, or else why no convention can describe it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.checkers.resizers.matching import equal_calls
from resizecheck.convention import Convention, TieRule
from resizecheck.fit.geometry_search import Depth
from resizecheck.fit.probes import PROBES
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.oracles.curves import drawn_in_text
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.matching import match
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Identification, Results, Row
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.limits import FOR_IMPORTS
from resizecheck.runner.processes import Processes
from resizecheck.runner.rows import NOTABLE_BIAS
from resizecheck.runner.tasks import task
from resizecheck.session.fitting import with_fitted_model
from resizecheck.session.options import Options, quick_and_everyday, split_options
from resizecheck.session.session import Session, start

_NO_FIT = "no known grid, kernel and border rule gives its values"
_MOST_TIE_CASES = 200
_CASE = Case((23, 19), (14, 31))
_TOLERANCE = 0.02  # of the value range: beyond any arithmetic


def identify(resizer: Resizer, options: Options) -> Results:
    selection, running = split_options(quick_and_everyday([resizer], options))
    with start([resizer], selection, running) as session:
        if not session.subjects:
            return session.results(Command.IDENTIFY)
        session, subject = session.with_cases_from_code(), session.subjects[0]
        if not (resizer.promises and resizer.own_cases()):  # a model's node says what it does
            subject = replace(session, cases=()).fitted(subject, depth=Depth.IDENTIFY)
        unseen = [case for case in session.cases if case not in PROBES] or session.cases
        session = replace(session, subjects=(subject,), cases=unseen)
        job = replace(session.job([(0, None)]), ledger=bool(subject.behaves_as))
        rows = session.rows(job)
        taken = [row for row in rows if row.gave_an_image]
        found = _identification(session, job, taken, rows)
        if not found.fits:
            return replace(session.results(Command.IDENTIFY, rows), identification=found)
        session = replace(session, selection=replace(session.selection, dtypes=tuple(row.dtype for row in taken)))
        return replace(equal_calls(session, running), identification=found)


def _identification(session: Session, job: Job, taken: list[Row], rows: list[Row]) -> Identification:
    checked = sum(row.cases - row.verdicts.get(Verdict.UNSUPPORTED, 0) for row in taken)
    failed = (each for row in taken for each in row.findings if each.is_new or each.verdict == Verdict.ERROR)
    explained = checked - sum(each.cases for each in failed)
    left_out = {row.dtype: row.findings[0].cause for row in rows if row not in taken}
    if not taken:
        return Identification(False, "it gave no image on any case", {}, 0, 0, left_out)
    job, subject = replace(job, dtypes=tuple(row.dtype for row in taken)), session.subjects[0]
    conventions = {row.dtype: subject.convention(InputFormat(row.dtype)) for row in taken}
    convention = conventions.get("float32", conventions[taken[-1].dtype])
    images_given = checked - sum(row.verdicts.get(Verdict.ERROR, 0) for row in taken)
    if explained <= images_given / 2:
        return Identification(False, _why_not(session, job), {}, checked, explained, left_out)
    widening = "the kernel widens when shrinking (antialias)" if convention.antialias else "none"
    nearest_mode = "" if convention.nearest_mode == "round" else f", taking the {convention.nearest_mode}"
    shrinking = f", {convention.shrink_kernel} when shrinking" if convention.shrink_kernel else ""
    stays_inside = convention.kernel in ("nearest", "area", "cell_mean") and not convention.smoothing
    parts = {
        "grid": convention.grid + nearest_mode,
        "kernel": convention.kernel_label + shrinking,
        "widening": f"Gaussian smoothing first{convention.smoothing_label[2:]}" if convention.smoothing else widening,
        "border": "never reached" if stays_inside else convention.border,
        "ties": "none, as the kernel is continuous",
        "rounding": "; ".join(f"{row.dtype}: {_rounding(conventions[row.dtype], row)}" for row in taken),
    }
    known = dict.fromkeys(
        part.facts[0] for row in taken for each in row.findings if each.known for part in each.cause_parts
    )
    model = with_fitted_model(session.pool, subject, job.channels[-1]).fitted_model if "uint8" in job.dtypes else None
    optional = {
        "reduction": convention.reduction and f"blocks are averaged first, with the {convention.reduction}",
        "positions": any((*convention.growing_positions, *convention.shrinking_positions))
        and convention.positions_label,
        "light": convention.light != "encoded" and f"linear, by the curve {convention.light}",
        "uint8 arithmetic": model and f"bit for bit that of {model.name}. {model.model.describe().capitalize()}",
        "known bugs": "; ".join(known),
    }
    parts |= {name: text for name, text in optional.items() if text}
    if convention.measured:
        parts["shape"] = drawn_in_text(convention)
    if convention.kernel in ("nearest", "box") and not convention.antialias:
        once = replace(job, dtypes=job.dtypes[-1:])
        parts["ties"] = session.pool.run(task(_tie_rule, once, session.cases[:_MOST_TIE_CASES]).within(FOR_IMPORTS))
    elif convention.kernel in ("box", "gaussian", "narrow_gaussian"):
        parts["ties"] = "a pixel exactly on the kernel's end may count or not"
    return Identification(True, convention.describe(), parts, checked, explained, left_out)


def _why_not(session: Session, job: Job) -> str:
    subject = session.subjects[0]
    if subject.near_miss:
        return f"it is nearly {subject.convention().describe()}, but for a bug: {sentence(subject.near_miss.cause)}"
    obstacle = session.pool.run(task(_obstacle, job).within(FOR_IMPORTS)) or _NO_FIT
    return f"{obstacle}. The closest is {subject.closest.describe()}" if subject.closest else obstacle


def _rounding(convention: Convention, row: Row) -> str:
    arithmetic = convention.arithmetic
    if convention.kernel == "nearest" and not convention.smoothing:
        return "values are copied"
    if arithmetic.rounding == "none":
        scaled = ", divided by the dtype's maximum" if convention.unit_range else ""
        return f"kept as floats{scaled}, to {arithmetic.accumulator} precision"
    words = {
        "rounded to nearest" if arithmetic.rounding == "nearest" else "truncated": True,
        "also between passes": arithmetic.pass_rounding != "none",
        "doubling by rounded-up averages of pairs": arithmetic.halving is not None,
        f"weights of about {arithmetic.weight_bits} bits": (arithmetic.weight_bits or 14) < 14,
        f"biased by {row.mean_signed_error:+.2f} levels": abs(row.mean_signed_error) >= NOTABLE_BIAS,
    }
    return ", ".join(text for text, holds in words.items() if holds)


def _tie_rule(processes: Processes, job: Job, cases: Sequence[Case]) -> str:
    """For a resizer that picks pixels."""
    fits: dict[TieRule, bool] = {"up": True, "down": True}
    for image, ((oracle, outcome),) in Calls(processes, job).outputs(cases):
        side = judge_output(image, oracle, outcome)
        if side.match and side.values is not None:
            for rule in fits:
                strict = ConventionOracle(oracle.convention._replace(ties=rule))
                prediction = strict.predict(image.case, side.values.shape[1:])
                fits[rule] = fits[rule] and match(image, prediction, side.values) is not None
    if fits["up"] == fits["down"]:
        return "none among the cases" if fits["up"] else "either pixel, depending on the size"
    return "always the later pixel" if fits["up"] else "always the earlier pixel"


def _obstacle(processes: Processes, job: Job) -> str | None:
    """Which property of every convention it lacks. Values stay in the middle of the range, where nothing clips."""
    dtype = "float32" if "float32" in job.dtypes else job.dtypes[0]
    image = InputImage.generated(_CASE, dtype, job.channels[0])
    calls, (low, high) = Calls(processes, job), image.limits

    def resized(shares: Floats) -> Floats:
        output = calls.one(0, image, (low + shares * (high - low)).astype(image.pixels.dtype))
        if isinstance(output, Failure) or output.shape != (*_CASE.rough_size, image.channels):
            raise ValueError
        return output.astype(np.float64)

    noise = image_for(_CASE, "float64", image.channels) - 0.5
    one, other = 0.5 + noise / 2, 0.5 + noise[::-1, ::-1] / 2
    try:
        flat = resized(np.full(noise.shape, 0.5))
        unit = float(np.abs(resized(np.full(noise.shape, 0.75)) - flat).max()) * 4 or high - low
        if not np.array_equal(resized(one), resized(one), equal_nan=True):
            return "it is not deterministic: the same image gave two results"
        if not np.abs(resized((one + other) / 2) - (resized(one) + resized(other)) / 2).max() <= _TOLERANCE * unit:
            return "it is not linear: the mean of two images does not give the mean of their results"
        product = resized(0.5 + noise[:, :1] * noise[:1]) - flat
    except ValueError:
        return None
    left, strengths, right = np.linalg.svd(product[:, :, 0])
    if np.abs(product[:, :, 0] - strengths[0] * np.outer(left[:, 0], right[0])).max() > _TOLERANCE * unit / 2:
        return "it is not separable: it cannot be done as one pass for each axis"
    return None
