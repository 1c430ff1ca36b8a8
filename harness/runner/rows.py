"""From a tally to the rows of the results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from math import isfinite
from operator import add

from resizecheck.base.verdicts import FAILURES, VERDICTS
from resizecheck.cases.dtypes import integer_limits
from resizecheck.judge.output import SIZE_TIE
from resizecheck.judge.symptoms import DIRECTIONS
from resizecheck.results import ADJOINT, PROMISE, Finding, Row
from resizecheck.runner.giving_up import NOT_RUN
from resizecheck.runner.job import BACKWARD, Comparison, Job, subjects_of
from resizecheck.runner.scripts import digits_for, script_for
from resizecheck.runner.size_map import packed
from resizecheck.runner.tally import SUM_UNIT, Count, Example, Key, Tally

NOTABLE_BIAS = 0.05  # levels
_MOST_ERROR_MESSAGES = 10
_FEWEST_FOR_TRAITS = 4  # fewer cases share traits by chance

Labels = dict[Comparison, tuple[str, str]]
"""For each comparison, its subject and what that is held against."""
Scripts = Callable[[Key, Example], str]


def build_rows(job: Job, tally: Tally, scripts: bool = True) -> list[Row]:
    return rows_from(labels_of(job), job.dtypes, tally, script_writer(job) if scripts else lambda key, example: "")


def labels_of(job: Job) -> Labels:
    names = {None: PROMISE, BACKWARD: ADJOINT} | dict(enumerate(subject.resizer.name for subject in job.subjects))
    return {(first, second): (names[first], names[second]) for first, second in job.comparisons}


def script_writer(job: Job) -> Scripts:
    def script(key: Key, example: Example) -> str:
        if key.verdict in ("exact", "unsupported"):
            return ""
        subjects = [job.subjects[number] for number in subjects_of(key.comparison)]
        return script_for(subjects, key.dtype, example, gradient=key.comparison[1] == BACKWARD)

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
    verdicts: Counter[str] = Counter()
    for key, count in counts.items():
        verdicts[key.verdict] += count.cases
    findings = [
        _finding(scripts, key, count, tally)
        for key, count in _merged(counts, tally.directions).items()
        if key.verdict != "exact"
    ]
    findings.sort(
        key=lambda each: (
            not each.is_new,
            -VERDICTS.index(each.verdict),
            f"{NOT_RUN}: " in each.cause,  # after the cases that show the fault
            -each.cases,
            each.cause,
            each.case,
            each.channels,
        )
    )
    return Row(
        subject=names[0],
        against=names[1],
        dtype=dtype,
        cases=total.cases,
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS if verdicts[verdict]},
        findings=findings,
        largest_error=_rounded(total.largest),
        mean_error=_mean(total.absolute, total),
        mean_signed_error=_mean(total.signed, total),
        size_map=packed(tally.maps[row]) if (row := (next(iter(counts)).comparison, dtype)) in tally.maps else "",
        size_mismatches=sum(
            c.cases for k, c in counts.items() if k.cause == SIZE_TIE or k.cause.startswith("size rule")
        ),
    )


def _merged(counts: dict[Key, Count], directions: set[str]) -> dict[Key, Count]:
    """A symptom that shows in every direction is one finding, and so is the long tail of error messages."""
    changing = directions - {DIRECTIONS[-1]}
    errors = [key for key in counts if key.verdict == "error" and not key.known]
    tail = set(sorted(errors, key=lambda key: counts[key].example[:3])[_MOST_ERROR_MESSAGES:])
    merged: dict[Key, Count] = {}
    for key, count in counts.items():
        if key in tail:
            key = key._replace(cause="")
        elif key.direction and all(key._replace(direction=each) in counts for each in changing):
            key = key._replace(direction="")
        merged[key] = merged[key] + count if key in merged else count
    return merged


def _finding(scripts: Scripts, key: Key, count: Count, tally: Tally) -> Finding:
    example, bias = count.example, _mean(count.signed, count)
    cause = f"{example.cause} {key.direction}".strip()
    if key.verdict == "rounding" and integer_limits(key.dtype) and abs(bias) >= NOTABLE_BIAS:
        cause += f", biased {'upward' if bias > 0 else 'downward'} by {abs(bias):.2f} levels on average"
    if (
        key.verdict in FAILURES
        and not key.known
        and count.cases >= _FEWEST_FOR_TRAITS
        and (traits := _telling(count, tally))
    ):
        cause += f"; in every such case {', '.join(traits)}"
    return Finding(
        verdict=key.verdict,
        cause=cause,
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
    )


def _telling(count: Count, tally: Tally) -> list[str]:
    """The shared traits, without those that the run or another trait implies."""
    traits = set(count.traits - (tally.traits or frozenset()))
    if "the output width is 1" in traits:
        traits -= {trait for trait in traits if "column" in trait or "edge" in trait}
    if "the output height is 1" in traits:
        traits -= {trait for trait in traits if "row" in trait or "edge" in trait}
    if any("row or column" in trait for trait in traits):
        traits -= {trait for trait in traits if "edge" in trait}
    return sorted(traits)


def _mean(total: int, count: Count) -> float:
    return _rounded(total / SUM_UNIT / count.values) if count.values else 0.0


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")


def _value(number: float | None, dtype: str) -> float | str | None:
    if number is None:
        return None
    return float(f"{number:.{digits_for(dtype)}g}") if isfinite(number) else str(number)
