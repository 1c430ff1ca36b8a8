"""Finds out, in the workers, which resizers can run and on which builds; and says how two builds differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from resizecheck.adapters import registry
from resizecheck.adapters.plugins import AdapterError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.wording import sentence
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.subject import USUAL, Subject
from resizecheck.runner.callers import Build, Unusable
from resizecheck.runner.limits import FOR_IMPORTS
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task

_TITLES = {
    "python": "Python",
    "numpy": "NumPy",
    "cpu_features": "CPU features",
    "distribution": "package",
    "back_end": "back end",
}


class Survey(NamedTuple):
    subjects: tuple[Subject, ...]
    unavailable: tuple[Unavailable, ...]
    libraries: dict[str, Build]


def survey(pool: Pool, resizers: Sequence[Resizer]) -> Survey:
    subjects, unavailable, libraries = [], [], dict[str, Build]()
    teams = [[each for each in resizers if pool.team_for(each) in (None, team)] for team in pool.teams]
    by_worker = pool.on_all(*(task(_prepare_all, each).within(FOR_IMPORTS) for each in teams))
    answers = {
        id(each): answer for own in zip(teams, by_worker, strict=False) for each, answer in zip(*own, strict=True)
    }
    for resizer in resizers:
        build, found = answers[id(resizer)]
        libraries |= {resizer.library_name: build} if build else {}
        if isinstance(found, Unavailable):
            unavailable.append(found)
            continue
        usable, problem = pool.run(task(_inspect, resizer))
        unavailable += [Unavailable(resizer.name, problem, asked=True)] if problem else []
        subjects += [replace(found, resizer=usable)] if usable else []
    return Survey(tuple(subjects), tuple(dict.fromkeys(unavailable)), libraries)


def builds_from_imports(pool: Pool, subjects: Sequence[Subject]) -> dict[str, Build]:
    """The builds of the libraries that resizers without one of their own have imported so far, as after a run."""
    answers = pool.on_all(task(_describe_imports, subjects)) if subjects else []
    return {
        subject.resizer.library_name: max(records, key=lambda record: (len(record), len(record["build"])))
        for subject, *records in zip(subjects, *answers, strict=True)
    }


def _prepare_all(processes: Processes, resizers: Sequence[Resizer]) -> list[tuple[Build | None, Subject | Unavailable]]:
    builds = [processes.build_of(resizer) for resizer in resizers]  # every import comes before any set-up
    return [
        (None, _not_importable(resizer, build))
        if isinstance(build, Unusable)
        else (build, _loaded(processes, resizer, build))
        for resizer, build in zip(resizers, builds, strict=True)
    ]


def _loaded(processes: Processes, resizer: Resizer, build: Build | None) -> Subject | Unavailable:
    subject, asked = Subject.of(resizer, build), resizer.requested is not Requested.NOTHING
    try:
        if lack := subject.lacks():
            return Unavailable(resizer.name, lack, resizer.requested is Requested.MODE)
        for dtype in resizer.adapter.dtypes:  # so that a mistake in an adapter costs only its own resizers
            subject.program(USUAL._replace(dtype=dtype))
        failure = processes.usual(resizer).load(subject.code())
    except AdapterError as error:
        return Unavailable(resizer.name, str(error), asked)
    return Unavailable(resizer.name, resizer.load_advice(sentence(failure.cause)), asked) if failure else subject


def _inspect(processes: Processes, resizer: Resizer) -> tuple[Resizer | None, str | None]:
    return resizer.inspected()


def _describe_imports(processes: Processes, subjects: Sequence[Subject]) -> list[Build]:
    return [processes.usual(each.resizer).describe_imports(each.code(), watched_libraries()) for each in subjects]


def watched_libraries() -> dict[str, tuple[str, Sequence[str], str]]:
    """Each library's module, packages and `code_paths`, by its name."""
    by_module = {adapter.module: adapter for adapter in reversed(registry().values())}
    return {each.name: (module, each.distributions, each.code_paths) for module, each in sorted(by_module.items())}


def _not_importable(resizer: Resizer, why: Unusable) -> Unavailable:
    adapter, pip = resizer.adapter, "pip" if resizer.python is None else "that interpreter's pip"
    reason = f"{adapter.title} is not installed. Install it with: {pip} install {adapter.packages}"
    if not why.is_missing:
        advice = f"Repair it with: {pip} install --force-reinstall {adapter.packages}"
        reason = f"{adapter.title} fails to import ({sentence(why.cause)}). {advice}"
    return Unavailable(resizer.library_name, reason, resizer.requested is not Requested.NOTHING)


def differences(library: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Lines such as `pillow 12.3.0 -> 13.0.0`, from two of the records under `libraries`."""
    before, now = _flat(library, old), _flat(library, new)
    changed = [title for title in before | now if before.get(title) != now.get(title)]
    return [f"{title} {before.get(title, 'none')} -> {now.get(title, 'none')}" for title in changed]


def _flat(library: str, record: Mapping[str, Any]) -> dict[str, Any]:
    entries = {library: record.get("version"), **record.get("build", {}), **record.get("code_paths", {})}
    entries |= {key: value for key, value in record.items() if key not in ("version", "build", "code_paths")}
    return {_TITLES.get(title, title): value for title, value in entries.items() if value not in (None, "")}
