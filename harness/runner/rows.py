"""From a tally to the rows of the results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from math import isfinite
from operator import add

from resizecheck.base.causes import NO_CAUSE, Cause, CauseCode, Detail
from resizecheck.base.verdicts import FAILURES, Verdict, counts_in_order, severity
from resizecheck.base.wording import bias_between, finding_sentence, sentence
from resizecheck.cases.dtypes import integer_limits
from resizecheck.judge.symptoms import Traits, without_implied
from resizecheck.results import ADJOINT, PROMISE, CausePart, Finding, Row
from resizecheck.runner.job import BACKWARD, Comparison, Job, subjects_of
from resizecheck.runner.scripts import gradient_script, script_for, shortened
from resizecheck.runner.size_map import packed
from resizecheck.runner.tally import SUM_UNIT, Count, Example, Key, Tally

NOTABLE_BIAS = 0.05  # levels
_OTHER_SIZE = (CauseCode.SIZE_RULE, CauseCode.SIZE_TIE)
_MOST_ERROR_MESSAGES = 10
_FEWEST_FOR_TRAITS = 4  # fewer cases share traits by chance

Labels = dict[Comparison, tuple[str, str]]
"""For each comparison, its subject and what that is held against."""
Scripts = Callable[[Key, Example], str]


def build_rows(job: Job, tally: Tally) -> list[Row]:
    return rows_from(labels_of(job), job.dtypes, tally, script_writer(job))


def labels_of(job: Job) -> Labels:
    names = {None: PROMISE, BACKWARD: ADJOINT} | dict(enumerate(subject.resizer.name for subject in job.subjects))
    return {(first, second): (names[first], names[second]) for first, second in job.comparisons}


def script_writer(job: Job) -> Scripts:
    def script(key: Key, example: Example) -> str:
        if key.verdict in (Verdict.EXACT, Verdict.UNSUPPORTED):
            return ""
        subjects = [job.subjects[number] for number in subjects_of(key.comparison)]
        if key.comparison[1] == BACKWARD:
            return gradient_script(subjects[0], key.dtype, example)
        return script_for(subjects, key.dtype, example)

    return script


def rows_from(labels: Labels, dtypes: Sequence[str], tally: Tally, scripts: Scripts) -> list[Row]:
    by_row: dict[tuple[Comparison, str], dict[Key, Count]] = defaultdict(dict)
    for key, count in tally.counts.items():
        by_row[key.comparison, key.dtype][key] = count
    return [
        _row(names, dtype, counts, tally, scripts)
        for comparison, names in labels.items()
        for dtype in dtypes
        if (counts := by_row[comparison, dtype])
    ]


def _row(names: tuple[str, str], dtype: str, counts: dict[Key, Count], tally: Tally, scripts: Scripts) -> Row:
    total = reduce(add, counts.values())
    verdicts: Counter[Verdict] = Counter()
    for key, count in counts.items():
        verdicts[key.verdict] += count.cases
    merged = sorted(_merged(counts, tally.directions).items(), key=_order)
    findings = [
        _finding(names, scripts, key, count, tally) for key, count in merged if key.verdict is not Verdict.EXACT
    ]
    comparison = next(iter(counts)).comparison
    right, wrong = (tally.predictions[comparison, each] * (dtype == "uint8") for each in (True, False))
    return Row(
        subject=names[0],
        against=names[1],
        dtype=dtype,
        cases=total.cases,
        verdicts=counts_in_order(verdicts),
        findings=findings,
        largest_error=_rounded(total.largest),
        mean_error=_mean(total.absolute, total),
        mean_signed_error=_mean(total.signed, total),
        size_map=packed(tally.maps[comparison, dtype]) if (comparison, dtype) in tally.maps else "",
        bit_exact=right if right or wrong else None,
        left_out=total.cases - right - wrong if right or wrong else 0,
        size_mismatches=sum(count.cases for key, count in counts.items() if key.cause.first_named in _OTHER_SIZE),
    )


def _order(finding: tuple[Key, Count]) -> tuple[object, ...]:
    """New bugs first, then the worst. Cases that were not run come after those that show why."""
    key, count = finding
    is_new, example = key.verdict in FAILURES and not key.known, count.example
    rank = not is_new, -severity(key.verdict), key.cause.has(CauseCode.NOT_RUN), -count.cases
    return *rank, example.name, example.channels, key.cause, key.direction or ""


def _merged(counts: dict[Key, Count], directions: set[Detail]) -> dict[Key, Count]:
    """The counts, with one for a symptom that shows in every direction, and one for the long tail of errors."""
    changing = directions - {Detail.SAME_SIZE}
    errors = [key for key in counts if key.verdict is Verdict.ERROR and not key.known]
    tail = set(sorted(errors, key=lambda key: counts[key].example[:3])[_MOST_ERROR_MESSAGES:])
    merged: dict[Key, Count] = {}
    for key, count in counts.items():
        if key in tail:
            key = key._replace(cause=NO_CAUSE)
        elif key.direction and all(key._replace(direction=each) in counts for each in changing):
            key = key._replace(direction=None)
        merged[key] = merged[key] + count if key in merged else count
    return merged


def _finding(names: tuple[str, str], scripts: Scripts, key: Key, count: Count, tally: Tally) -> Finding:
    example, bias, traits = count.example, _mean(count.signed, count), Traits()
    is_biased = key.verdict is Verdict.ROUNDING and integer_limits(key.dtype) and abs(bias) >= NOTABLE_BIAS
    if key.verdict in FAILURES and not key.known and count.cases >= _FEWEST_FOR_TRAITS:
        traits = without_implied(count.traits - (tally.traits or Traits()))
    leaning = bias_between("it", None, bias) if key.comparison[1] in (None, BACKWARD) else bias_between(*names, bias)
    symptom, directions = sentence(example.cause), [key.direction] if key.direction else []
    return Finding(
        verdict=key.verdict.value,
        cause=finding_sentence(symptom, directions, (each[:2] for each in traits), leaning if is_biased else ""),
        symptom=symptom,
        traits=CausePart.all_of(*sorted(traits)),
        cause_code=example.cause.first_named.value,
        cause_parts=CausePart.all_of(example.cause, *map(Cause, directions)),
        known=bool(key.known),
        case=example.name,
        cases=count.cases,
        channels=example.channels,
        largest_error=_rounded(count.largest),
        mean_signed_error=bias,
        index=None if example.place is None else list(example.place),
        expected=_value(example.expected, key.dtype),
        actual=_value(example.actual, key.dtype),
        approximate=example.approximate,
        known_bugs=list(key.known),
        script=scripts(key, example),
        residual=count.residual,
    )


def _mean(total: int, count: Count) -> float:
    return _rounded(total / SUM_UNIT / count.values) if count.values else 0.0


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")


def _value(number: float | None, dtype: str) -> float | str | None:
    if number is None:
        return None
    return shortened(number, dtype) if isfinite(number) else str(number)
