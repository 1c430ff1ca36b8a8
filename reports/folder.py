"""The report folder: results.json, report.md and report.html, and for two pipelines fixed.py.

- A file that resizecheck did not write is never replaced. The command is refused before it runs, with status 2.
- The same command's files are replaced, but only once the new ones are whole, so a full disk loses nothing.
- Another command's files move into a subfolder named after that command, as in `sweep/`; what that held gets the suffix
  `.previous`. `merge` still finds a shard there. `explain` leaves them, and writes into `explain/`.

A path in them starts from the folder in which the command ran, or with `~` if it leads into the home folder from
outside. Your pictures are only in report.html and in the files that `explain` draws, so attach results.json or
report.md to a bug report.

A failed run never leaves an earlier report standing for it. The earlier files get the suffix `.previous`, and
`report.md` says why the run failed. `verify`, `upgrade` and `bisect` do so for any failure, even if they are killed.
Other commands do so if they started and could run nothing; a mistyped argument or an interruption leaves their files
alone. A run that has results and ends with status 2 also keeps the earlier ones as `.previous`. The next complete run
removes those.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from resizecheck.base.errors import UsageError, brief
from resizecheck.base.files import PathName, check_writable, write_files
from resizecheck.base.relative_paths import relative_paths
from resizecheck.base.verdicts import VERDICTS, Verdict
from resizecheck.cases.dtypes import integer_limits
from resizecheck.migrations.results import add_codes
from resizecheck.reports.fix import write_fix
from resizecheck.reports.ownership import FAILED, MOST_BYTES, Owner, check_replaceable
from resizecheck.reports.placement import check_place, folder_for, place
from resizecheck.reports.stored_previews import can_be_shown, previews_beside
from resizecheck.results import FORMAT, OUTCOMES, Command, Results

DRIFT = (Command.VERIFY, Command.UPGRADE, Command.BISECT)
_WITH_PAGE = (*DRIFT, Command.SWEEP, Command.COMPARE, Command.EXPLAIN, Command.WATCH)
_RELEASES = dict.fromkeys(("library", "old", "new"), str) | {"allow": list[Verdict]}
_SETTINGS: dict[str, Any] = {
    "sizes": str | None,
    **dict.fromkeys(("square", "ledger"), bool),
    **dict.fromkeys(("cases", "scales", "dtypes"), list[str]),
    "channels": list[int],
}
_OPTIONAL_SETTINGS: dict[str, Any] = dict.fromkeys(("ranks", "layouts", "values"), list[Any])
_OWN_SETTINGS: dict[Command, dict[str, Any]] = {
    Command.MATCH: {"library": str},
    Command.PIN: {"pins": str},
    Command.VERIFY: {"allow": list[Verdict]},
    Command.WATCH: {"status": int},
    Command.UPGRADE: _RELEASES,
    Command.BISECT: _RELEASES,
}


def report(results: Results, out: PathName) -> Path:
    """Write results.json, report.md and for a check report.html into a folder, and return the path of report.md.

    A file that resizecheck did not write is never replaced, and another command's results move into a subfolder.
    """
    from resizecheck.reports import html, markdown

    shown = results.with_relative_paths()
    texts = {"results.json": results.to_json(), "report.md": markdown.render(shown)}
    if _has_page(results):
        texts["report.html"] = html.render(shown)
    if not results.has_content:
        body = texts["report.md"].partition("\n\n")[2]
        texts["report.md"] = f"{_failure(results.command, 'Nothing could be run.')}\n{body}"
    run = Owner(results.command, failed=not results.has_content, is_shard=bool(results.shard))
    path = report_path(results, out)
    place(path.parent, run, texts, keep=results.exit_status == 2)
    write_fix(results.fix, path.parent)
    return path


def prepare_page(out: PathName | None) -> None:
    """Does ahead of time what a check's page and tables need whatever its results are, which is most of the work."""
    if out is not None:
        from resizecheck.reports import console_tables, html  # noqa: F401

        html.load_templates()


def report_path(results: Results, out: PathName) -> Path:
    return folder_for(results.command, Path(out)) / "report.md"


def files_in_words(results: Results, out: PathName) -> str:
    return f"{report_path(results, out)}{', or report.html beside it' if _has_page(results) else ''}"


def _has_page(results: Results) -> bool:
    return bool(results.results or (results.kind is Command.WATCH and results.calls)) and results.kind in _WITH_PAGE


def report_failure(command: str, out: PathName, why: str) -> None:
    """Writes the report.md of a run that has no results, and sets the earlier files aside."""
    folder = folder_for(command, Path(out))
    check_folder(command, out)
    check_writable(folder)
    place(folder, Owner(command, failed=True), {"report.md": _failure(command, why)}, keep=True)


def _failure(command: str, why: str) -> str:
    from resizecheck.reports.markdown import plain

    reason = plain(relative_paths(why))
    return f"{FAILED.format(command)}**This run of {command} failed, so nothing was checked.** {reason}\n"


def write_nearest_table(text: str, out: PathName) -> Path:
    file = Path(out) / "nearest.md"
    check_replaceable([file])
    write_files({file: text + "\n"})
    return file


def check_folder(command: str, out: PathName) -> None:
    """Refuse a folder in which the command's files would replace someone else's. Nothing is touched."""
    names = ["results.json", "report.md", *(["report.html"] if command in _WITH_PAGE else [])]
    check_place(folder_for(command, Path(out)), Owner(command), names)


def delivery(out: PathName | None) -> Callable[[Results], Results]:
    """Checks that the folder can be written, and gives the function that writes the run's results into it.

    The decorator `reported` deals with a run that gives none.
    """

    def deliver(results: Results) -> Results:
        if out is not None and results.has_content:
            report(results, out)
        return results

    if out is not None:
        check_writable(Path(out))
    return deliver


class _Build(TypedDict):
    version: str
    distribution: str
    installer: str
    python: str
    numpy: str
    build: dict[str, Any]


class _Environment(TypedDict):
    resizecheck: str
    platform: str
    cpu_features: str
    libraries: dict[str, _Build]


def load_results(path: PathName) -> Results:
    """Read a results.json of this or any earlier release, or the one in a report folder.

    What it returns can be rendered, with the pictures of the report.html beside it. Keys that a later release has added
    are passed over.
    """
    file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    try:
        if file.stat().st_size > MOST_BYTES:
            raise UsageError(f"{file} is over {MOST_BYTES:,} bytes, so it is no results file. Check the path.")
        data = json.loads(file.read_bytes())
        if data["format"] > FORMAT:
            problem = f"{file} has format {data['format']}, which is newer than this release."
            raise UsageError(f"{problem} Upgrade resizecheck.")
        add_codes(data)
        results = msgspec.convert(data, Results)
        if flaw := next((what for what, holds in _rules(results) if not holds), None):
            raise ValueError(f"its {flaw} do not fit the rest")
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Give the path of a results.json.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        advice = "Run the command again to write one."
        raise UsageError(f"{file} is not a whole results file ({brief(error)}). {advice}") from error
    may_have_pictures = results.kind in (Command.EXPLAIN, Command.COMPARE) and len(results.resizers) == 2
    return replace(results, previews=results.previews or previews_beside(file)) if may_have_pictures else results


def _rules(results: Results) -> Iterator[tuple[str, bool]]:
    """What reports rely on, beyond the fields' own types."""
    kind, names, settings = results.kind, [each.name for each in results.resizers], results.settings
    # A function whose process ended before it could be described has an empty record.
    described = {name: each for name, each in results.environment["libraries"].items() if each != {"build": {}}}
    msgspec.convert(results.environment | {"libraries": described}, _Environment)
    optional = {key: hint for key, hint in _OPTIONAL_SETTINGS.items() if key in settings}
    for key, hint in (_SETTINGS | optional | _OWN_SETTINGS.get(kind, {})).items():
        msgspec.convert(settings[key], hint)
    for row in (*results.results, *results.scale_results):
        yield "rows", kind is Command.PIN or row.subject in names
        yield "verdicts", {*row.verdicts, *(each.verdict for each in row.findings)} <= set(VERDICTS)
        yield "findings", kind is Command.PIN or bool(row.findings) or set(row.verdicts) <= {Verdict.EXACT}
    yield "bisection's settings", results.bisection is None or kind is Command.BISECT
    yield "shard's numbers", not results.shard or {"index", "count"} <= results.shard.keys()
    yield "support's outcomes", all(each.outcome in OUTCOMES for each in results.support)
    yield "identification's rows", kind is not Command.IDENTIFY or not results.results or bool(results.identification)
    for match in results.matches:
        same_dtypes = match.worst.keys() == match.differing.keys() == match.largest_error.keys()
        yield "matches", bool(match.worst) and same_dtypes
        yield "matches' causes", match.equivalent or bool(match.causes) or not match.verdicts
    yield "recipes", kind not in (Command.COMPARE, Command.EXPLAIN) or len(results.recipes) in (0, 2)
    yield "previews", all(len(names) == 2 and can_be_shown(each) for each in results.previews)
    for each in results.explanations:
        yield "explanations", len(names) == 2 and bool(re.fullmatch(r"\d+x\d+:\d+x\d+(/\w+)?", each.case))
        integer_limits(each.dtype)  # raises ValueError if it is no dtype
        yield "explanations' verdicts", each.verdict in VERDICTS
        yield "shares", all(len(share.box) == 4 and share.values > 0 for share in each.shares)
