"""The one thing to do after a command's answer."""

from shlex import join

from resizecheck.base.verdicts import Verdict, severity
from resizecheck.reports.listed import new_bugs
from resizecheck.results import Command, Results

_RUN = "resizecheck"


def next_step(results: Results) -> tuple[str, str] | None:
    """What to do, and the command for it if there is one."""
    names = [each.name for each in results.resizers]
    if results.port and results.port.not_checked:
        return "in that folder, check it on a machine that can run it", results.port.how_to_test
    if results.checked_nothing:
        return None
    match results.kind:
        case Command.SWEEP if results.shard:
            return "run the other shards, and join them", f"{_RUN} merge FOLDER..."
        case Command.SWEEP if bugs := new_bugs(results):
            row, finding = bugs[0].smallest
            options = ["--case", finding.case, "--dtype", row.dtype, "--channels", str(finding.channels)]
            again = [row.subject, *options, *(["--gradients"] if bugs[0].of_gradient else [])]
            return "fix it, and try its smallest case again", join([_RUN, "sweep", *again])
        case Command.COMPARE | Command.EXPLAIN if len(names) == 2:
            return _after_pair(results, names)
        case Command.IDENTIFY if results.identification and results.identification.fits and not results.nodes:
            return "record it, to notice when it changes", join([_RUN, "pin", names[0]])
        case Command.MATCH if results.matches:
            if results.matches[0].equivalent:
                return "use the code below", ""
            return "write code that gives its very pixels", join([_RUN, "port", names[0], "--to=numpy", "--out=port"])
        case Command.PORT if results.port and results.exit_status == 1:
            return "see what the original does", join([_RUN, "identify", results.port.name])
        case Command.PORT if results.port:
            return "in that folder, run its test, which your CI can run too", results.port.how_to_test
        case Command.PIN if results.exit_status == 2:
            return "pin what did not run, on a machine that has it", ""
        case Command.PIN:
            return "commit that file, and check it after each upgrade", join([_RUN, "verify", *_pins(results)])
        case Command.VERIFY if results.exit_status == 1:
            return "if that is intended, update the pins", join([_RUN, "pin", *_pins(results)])
        case Command.UPGRADE if results.exit_status == 1 and "requirements" in results.settings:
            return "if that is acceptable, install them and update the pins", join([_RUN, "pin", *_pins(results)])
        case Command.UPGRADE if results.exit_status == 1:
            return "find the release that changed a mode", f"{_RUN} bisect NAME OLD NEW"
    return None


def _after_pair(results: Results, names: list[str]) -> tuple[str, str] | None:
    findings = [each for row, each in results.findings() if row.is_pair and each.verdict != Verdict.UNSUPPORTED]
    if results.exit_status == 0 and any(row.passes for row in results.results):
        return "record both, to notice when one changes", join([_RUN, "pin", *names])
    is_beyond_rounding = any(severity(each.verdict) > severity(Verdict.ROUNDING) for each in findings)
    if is_beyond_rounding and _can_take_a_port(results):
        what = "change what is named below, or take the first's very pixels in c or javascript"
        return what, join([_RUN, "port", names[0], "--to=c", "--out=port"])
    if results.fix and results.fix.code:
        return "use fixed.py, which is beside the report, or make the changes below", ""
    if any(each.is_new for each in findings):
        has_scripts = results.kind is Command.COMPARE and any(each.script for each in findings)
        return "fix what is named below" + ("; --out DIR writes a script that shows it" if has_scripts else ""), ""
    if not is_beyond_rounding:
        return "record both, to notice when one changes", join([_RUN, "pin", *names])
    if any(each.remedy for each in findings):
        return "make the changes below, and run this again", ""
    if any(each.remedies for each in results.explanations):
        return "make one of the changes below, and run this again", ""
    if results.recipes or results.kind is Command.EXPLAIN:
        return None
    return "see it on a picture of yours, with what to change", join([_RUN, "explain", "PICTURE", *names, "--size=224"])


def _can_take_a_port(results: Results) -> bool:
    """Whether the second is a program, and the first a pipeline whose steps are known."""
    first = next(iter(results.recipes), None)
    is_known = first is not None and not (first.unconfirmed or first.measured or first.departures)
    return is_known and results.resizers[1].library in ("command", "files")


def _pins(results: Results) -> list[str]:
    """The option that names the pins file. Results are shared, so they have its name and not its folder."""
    file = str(results.settings.get("pins", ""))
    return [] if file in ("resizecheck-pins.json", "") else ["--pins", f"PATH/TO/{file}"]
