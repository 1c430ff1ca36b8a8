"""The Python function behind `identify`."""

from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.adapters import registry
from resizecheck.base.verdicts import FAILURES
from resizecheck.commands.compare import Folder, delivering
from resizecheck.commands.match import measure
from resizecheck.convention import Convention
from resizecheck.fit.search import PROBES
from resizecheck.oracles.input_image import Kind
from resizecheck.resizers.names import Name, parse
from resizecheck.resizers.screening import NEWEST, Screen
from resizecheck.results import Equivalent, Identification, Results, Row
from resizecheck.runner.job import Job
from resizecheck.runner.limits import IMPORT_SECONDS
from resizecheck.runner.pool import Task
from resizecheck.runner.rows import NOTABLE_BIAS
from resizecheck.runner.run import fit_convention
from resizecheck.session.options import Options, exported_cases, quick_by_default, split_options
from resizecheck.session.session import Run, locate, start

_NO_FIT = "no known grid, kernel and border rule gives its values"
_MOST_TIE_CASES = 200


def identify(name: Name, *, out: Folder | None = None, **options: Unpack[Options]) -> Results:
    """Recover a resizer's convention from its outputs alone, and find the installed library calls that equal it.

    The convention is fitted on fixed sizes and checked on others, by default the quick ones.
    `Results.identification` has it, and `Results.matches` the calls.
    """
    resizer = parse(name)
    selection, running = split_options(quick_by_default(exported_cases([resizer], options)))
    with delivering(out) as deliver, start([resizer], selection, running, asked=True) as run:
        if not run.subjects:
            return deliver(run.results("identify", [], stale=False))
        run.cases = [case for case in run.cases if case not in PROBES] or run.cases
        presumed = dict.fromkeys(selection.dtypes, Convention())
        subject = fit_convention(run.pool, run.subjects[0], presumed, selection.channels, [], thorough=True)
        run.subjects = [subject]
        job = Job((subject,), ((0, None),), selection.dtypes, selection.channels, ledger=False)
        (rows,) = run.rows([(job, run.cases)])
        taken = [row for row in rows if set(row.verdicts) - {"unsupported", "error"}]
        found, matches = _identification(run, job, taken, rows), list[Equivalent]()
        if found.fits:
            run.selection = replace(selection, dtypes=tuple(row.dtype for row in taken))
            screen = Screen(subject, run.selection, run.cases)
            shortlist = [
                each for adapter in registry().values() for each in screen.shortlist(adapter, NEWEST, or_closest=False)
            ]
            rows, matches = measure(run, locate(shortlist, running))
        results = run.results("identify", rows, stale=False)
        return deliver(replace(results, identification=found, matches=matches))


def _identification(run: Run, job: Job, taken: list[Row], rows: list[Row]) -> Identification:
    checked = sum(row.cases - row.verdicts.get("unsupported", 0) for row in taken)
    explained = checked - sum(row.verdicts.get(verdict, 0) for row in taken for verdict in FAILURES)
    left_out = {row.dtype: row.findings[0].cause for row in rows if row not in taken}
    if not taken:
        return Identification(False, "it gave no image on any case", {}, 0, 0, left_out)
    job, subject = replace(job, dtypes=tuple(row.dtype for row in taken)), run.subjects[0]
    conventions = {row.dtype: subject.convention(Kind(row.dtype)) for row in taken}
    convention = conventions.get("float32", conventions[taken[-1].dtype])
    if explained <= (checked - sum(row.verdicts.get("error", 0) for row in taken)) / 2:  # of the images that it gave
        (obstacle,) = run.pool.map([Task("obstacle", (job,), IMPORT_SECONDS)])
        return Identification(False, obstacle or _NO_FIT, {}, checked, explained, left_out)
    picks = convention.kernel in ("nearest", "box") and not convention.antialias
    widening = "the kernel widens when shrinking (antialias)" if convention.antialias else "none"
    parts = {
        "grid": convention.grid + f", taking the {convention.nearest_mode}" * (convention.nearest_mode != "round"),
        "kernel": convention.kernel_label
        + f", {convention.shrink_kernel} when shrinking" * bool(convention.shrink_kernel),
        "widening": "Gaussian smoothing first" if convention.smoothing else widening,
        "border": "never reached"
        if convention.kernel in ("nearest", "area", "cell_mean") and not convention.smoothing
        else convention.border,
        "ties": "none, as the kernel is continuous",
        "rounding": "; ".join(f"{row.dtype}: {_rounding(conventions[row.dtype], row)}" for row in taken),
    }
    if picks:
        once = replace(job, dtypes=job.dtypes[-1:])
        (parts["ties"],) = run.pool.map([Task("tie_rule", (once, run.cases[:_MOST_TIE_CASES]), IMPORT_SECONDS)])
    elif convention.kernel in ("box", "gaussian", "narrow_gaussian"):
        parts["ties"] = "a pixel exactly on the kernel's end may count or not"
    return Identification(True, convention.describe(), parts, checked, explained, left_out)


def _rounding(convention: Convention, row: Row) -> str:
    arithmetic = convention.arithmetic
    if convention.kernel == "nearest" and not convention.smoothing:
        return "values are copied"
    if arithmetic.rounding == "none":
        return f"kept as floats{' from 0 to 1' * convention.unit_range}, to {arithmetic.accumulator} precision"
    words = {
        "rounded to nearest" if arithmetic.rounding == "nearest" else "truncated": True,
        "also between passes": arithmetic.pass_rounding != "none",
        f"weights of about {arithmetic.weight_bits} bits": (arithmetic.weight_bits or 14) < 14,
        f"biased by {row.mean_signed_error:+.2f} levels": abs(row.mean_signed_error) >= NOTABLE_BIAS,
    }
    return ", ".join(text for text, holds in words.items() if holds)
