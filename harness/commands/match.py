"""The Python function behind `match`."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import VERDICTS, worst
from resizecheck.commands.compare import Folder, delivering
from resizecheck.oracles.input_image import Kind
from resizecheck.resizers.names import Name, Resizer, expand, parse
from resizecheck.resizers.screening import Screen
from resizecheck.results import Equivalent, Results, Row, Unavailable
from resizecheck.runner.job import Job, Subject
from resizecheck.session.options import Options, exported_cases, quick_by_default, split_options
from resizecheck.session.session import Run, start

_SAME = VERDICTS[: VERDICTS.index("tie") + 1]


def match(name: Name, library: str, *, out: Folder | None = None, **options: Unpack[Options]) -> Results:
    """Search a library's modes and options for the call that reproduces a resizer, on the quick sizes by default.

    `Results.matches` has the best calls first, each with its measured verdicts and its code.
    """
    if not isinstance(library, str) or ":" in library.partition("@")[0]:
        raise UsageError(f"cannot search {library!r}. Give a library without a mode, such as opencv.")
    target = replace(expand([library])[0], named=True)
    resizer = parse(name)
    selection, running = split_options(quick_by_default(exported_cases([resizer], options)))
    with delivering(out) as deliver, start([resizer, target], selection, running, asked=True) as run:
        if len(run.subjects) < 2:
            run.subjects = []
            return deliver(run.results("match", [], stale=False))
        subject, example = run.subjects
        run.subjects = [subject]
        run.fit_functions()
        shortlist = Screen(run.subjects[0], run.selection, run.cases).shortlist(
            target.adapter, example.version, or_closest=True
        )
        where = example.resizer
        rows, matches = measure(run, [replace(each, at=where.at, python=where.python) for each in shortlist])
        results = run.results("match", rows, stale=False)
        return deliver(replace(results, matches=matches, settings=results.settings | {"library": where.library_name}))


def measure(run: Run, resizers: Sequence[Resizer]) -> tuple[list[Row], list[Equivalent]]:
    """The run's one subject against each of these, best first. Cases that the subject fails are left out."""
    run.add(resizers)
    numbers = range(1, len(run.subjects))
    job = Job(
        tuple(run.subjects), ((0, None), *((0, n) for n in numbers)), run.selection.dtypes, run.selection.channels
    )
    (rows,) = run.rows([(job, run.cases)])
    own = {row.dtype: row for row in rows if not row.is_pair}
    taken = [dtype for dtype, row in own.items() if set(row.verdicts) - {"unsupported", "error"}]
    if not taken:
        reason = f"it gave no image on any of these cases ({rows[0].findings[0].cause}). Choose others."
        run.survey.unavailable.append(Unavailable(run.subjects[0].resizer.name, reason, asked=True))
        return [], []
    rows = [row for row in rows if row.dtype in taken]
    found = [
        _equivalent(each, [row for row in rows if row.against == each.resizer.name], own, run)
        for each in run.subjects[1:]
    ]
    return rows, [equivalent for _, equivalent in sorted(found, key=lambda pair: pair[0])]


def _equivalent(
    candidate: Subject, rows: list[Row], own: dict[str, Row], run: Run
) -> tuple[tuple[object, ...], Equivalent]:
    """With the key that sorts it."""
    by_dtype = {}
    for row in rows:
        counts = by_dtype[row.dtype] = Counter(row.verdicts)
        counts.subtract({verdict: own[row.dtype].verdicts.get(verdict, 0) for verdict in ("unsupported", "error")})
    verdicts = sum(by_dtype.values(), Counter[str]())
    causes = Counter[str]()
    for finding in (finding for row in rows for finding in row.findings if finding.verdict not in _SAME):
        if finding.verdict == "error" and finding.cause.startswith(f"{rows[0].subject}: "):
            continue  # the subject's own, which says nothing about the candidate
        # A cause that parts the two conventions says more than a failure on some dtype.
        causes[finding.cause] += (finding.cases if finding.verdict in VERDICTS[:6] else 1) * (
            finding.verdict in verdicts
        )
    differing = sum(count for verdict, count in verdicts.items() if verdict not in _SAME)
    found = Equivalent(
        name=candidate.resizer.name,
        equivalent=bool(verdicts) and not differing,
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS if verdicts[verdict]},
        worst={dtype: worst(+counts) for dtype, counts in by_dtype.items()},
        differing={d: sum(n for v, n in (+counts).items() if v not in _SAME) for d, counts in by_dtype.items()},
        largest_error={row.dtype: row.largest_error for row in rows},
        causes=[cause for cause, count in causes.most_common() if count],
        code={row.dtype: _pasteable(candidate, run, row.dtype) for row in rows if row.verdict != "unsupported"},
    )
    # Among those that differ, the closest is the one with the least error on the finest type that it takes.
    errors = [(row.dtype != "float32", row.mean_error) for row in rows if row.verdict != "unsupported"]
    rare = differing < verdicts.total() / 10
    closeness = (0, differing) if rare else (1, min(errors, default=(True, float("inf"))))
    return (closeness, set(verdicts) != {"exact"}, verdicts["tie"], len(candidate.resizer.given)), found


def _pasteable(candidate: Subject, run: Run, dtype: str) -> str:
    kind = Kind.of(run.cases[0], dtype, max(run.selection.channels))._replace(layout="")
    code, target = candidate.code(kind), "scale" if kind.by_scale else "size"
    axes = ("depth", "height", "width")[-kind.rank :]
    about = f'"""image: {" x ".join(axes)} x {kind.channels}, {dtype}. {target}: ({", ".join(axes)})."""'
    body = textwrap.indent(f"{about}\n{code.body}\nreturn out", "    ")
    return f"import numpy as np\n{code.setup}\n\n\ndef resize(image, {target}):\n{body}\n"
