"""Finds out, in the workers, which resizers can run and on which builds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from resizecheck.resizers.names import Resizer
from resizecheck.results import Unavailable
from resizecheck.runner.job import Subject
from resizecheck.runner.limits import IMPORT_SECONDS
from resizecheck.runner.pool import Pool, Task

_MOST_FILES_NAMED = 10


@dataclass
class Survey:
    subjects: list[Subject] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)
    libraries: dict[str, dict[str, Any]] = field(default_factory=dict)


def survey(pool: Pool, resizers: Sequence[Resizer], asked: bool) -> Survey:
    """`asked` says that the user named these libraries, so that a missing one is a failure."""
    found, candidates = Survey(), []
    answers = pool.on_all(Task("describe", (resizers,), IMPORT_SECONDS))[-1]
    for resizer, (outcome, detail) in zip(resizers, answers, strict=True):
        if outcome != "ok":
            found.unavailable.append(
                Unavailable(resizer.library_name, _import_problem(resizer, outcome, detail), asked)
            )
            continue
        if not resizer.is_function:
            found.libraries[resizer.library_name] = detail
        subject = Subject.of(resizer, detail)
        if not resizer.is_function and (lack := resizer.adapter.lacks(subject.call())):
            found.unavailable.append(Unavailable(resizer.name, lack, asked and resizer.named))
        else:
            candidates.append(subject)
    problems = pool.on_all(Task("load", (candidates,), IMPORT_SECONDS))[-1]
    for subject, problem in zip(candidates, problems, strict=True):
        if problem:
            found.unavailable.append(Unavailable(subject.resizer.name, _load_problem(subject.resizer, problem), asked))
        elif subject.resizer.is_files:
            _with_files(pool, subject, found)
        else:
            found.subjects.append(subject)
    found.unavailable = list(dict.fromkeys(found.unavailable))
    return found


def _with_files(pool: Pool, subject: Subject, found: Survey) -> None:
    """Files that are missing or misshapen are named, and the others are still used."""
    ((usable, problems),) = pool.map([Task("check_files", (subject.resizer,))])
    if problems:
        more = f"; and {len(problems) - _MOST_FILES_NAMED:,} more" * (len(problems) > _MOST_FILES_NAMED)
        reason = f"{'; '.join(problems[:_MOST_FILES_NAMED])}{more}. Write each output as its manifest lists it."
        found.unavailable.append(Unavailable(subject.resizer.name, reason, asked=True))
    if usable:
        found.subjects.append(replace(subject, exported=frozenset(usable)))


def describe_functions(pool: Pool, subjects: Sequence[Subject]) -> dict[str, dict[str, Any]]:
    """A record for each function, as for a library. After a run, so that late imports are in it."""
    functions = [subject for subject in subjects if subject.resizer.is_function]
    answers = pool.on_all(Task("describe_functions", (functions,))) if functions else []
    return {
        subject.resizer.library_name: max(records, key=lambda record: (len(record), len(record["build"])))
        for subject, *records in zip(functions, *answers, strict=True)
    }


def _import_problem(resizer: Resizer, outcome: str, detail: str) -> str:
    adapter = resizer.adapter
    pip = "pip" if resizer.python is None else "that interpreter's pip"
    if outcome == "missing":
        return f"{adapter.title} is not installed. Install it with: {pip} install {adapter.packages}"
    return (
        f"{adapter.title} fails to import ({detail}). "
        f"Repair it with: {pip} install --force-reinstall {adapter.packages}"
    )


def _load_problem(resizer: Resizer, problem: str) -> str:
    function = resizer.mode.rpartition(":")[2]
    if resizer.is_function and problem.startswith("AttributeError: module") and f"attribute {function!r}" in problem:
        return f"it cannot be loaded, because nothing there is called {function}. Check the spelling."
    if resizer.is_function:
        return f"it cannot be loaded ({problem}). Check the name, and that its module imports."
    if resizer.options.get("device") == "gpu":
        return f"no usable GPU ({problem}). Run it on a machine with a CUDA GPU, or leave out device=gpu."
    return f"it cannot be set up ({problem}). Check that this version of {resizer.adapter.title} has it."
