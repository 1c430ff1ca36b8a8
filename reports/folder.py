"""The report folder: results.json, report.md and report.html."""

from collections.abc import Callable
from pathlib import Path

from resizecheck.base.files import PathName, check_writable, write_files
from resizecheck.results import Command, Results


def report(results: Results, out: PathName) -> Path:
    """Write results.json, report.md and for a check report.html into a folder, and return the path of report.md."""
    from resizecheck.reports import html, markdown

    folder = Path(out)
    texts = {"results.json": results.to_json(), "report.md": markdown.render(results)}
    if results.results and (results.is_drift or results.kind in (Command.SWEEP, Command.COMPARE)):
        texts["report.html"] = html.render(results)
    write_files({folder / name: text for name, text in texts.items()})
    return folder / "report.md"


def delivery(out: PathName | None) -> Callable[[Results], Results]:
    """Checks the folder before a run, and gives the function that writes the run's results into it."""

    def deliver(results: Results) -> Results:
        # A sweep that could run nothing leaves the earlier report alone; a failed check has to say so.
        if out is not None and (results.has_content or results.is_drift):
            report(results, out)
        return results

    if out is not None:
        check_writable(Path(out))
    return deliver
