"""What a person reads: the terminal, --help, and the tables for pandas and spreadsheets."""

import csv
import io
import json
import os
import re
import shlex
from dataclasses import replace

import click
import pytest

import resizecheck
from resizecheck.cli.commands import app
from resizecheck.cli.help import EXAMPLES
from resizecheck.reports.blocks import Bullet, CodeBlock, Heading, InlineCode, TableBlock, first_few
from resizecheck.reports.console import Display
from resizecheck.reports.csv_tables import csv_text
from resizecheck.reports.markdown import markdown_of
from resizecheck.reports.verdict_table import CountColumn, counts_table

pytestmark = pytest.mark.needs("pillow", "opencv")
SWEEP = ("sweep", "pillow", "opencv", "--sizes=1-4,13")


@pytest.fixture(scope="module")
def swept():
    return resizecheck.sweep(["pillow:nearest", "opencv:nearest"], sizes="1-4", jobs=1)


def test_a_sweep_leads_with_its_answer_and_fits_80_columns(cli):
    ran = cli(*SWEEP, env=os.environ | {"COLUMNS": "80"})
    lines = ran.stdout.splitlines()
    assert (lines[0].startswith("No new bugs"), lines[1].startswith("Next: "), ran.stderr) == (True, True, "")
    assert max(map(len, lines)) <= 80
    assert len(cli(*SWEEP, "--verbose").stdout) > 2 * len(ran.stdout)


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_no_color_turns_colour_off(no_color, is_coloured, cli):
    ran = cli("sweep", "pillow:box", "--sizes=2", env=os.environ | {"FORCE_COLOR": "1", "NO_COLOR": no_color})
    assert ("\x1b[" in ran.stdout) == is_coloured


@pytest.mark.slow
@pytest.mark.needs("torch", "torchvision", "tensorflow", "skimage", "scipy", "dali")
def test_the_default_resizers_fit_one_screen_and_a_pull_request(cli, tmp_path):
    ran = cli("sweep", "--quick", "--jobs=1", env=os.environ | {"COLUMNS": "80"})
    report = (tmp_path / "resizecheck-report/report.md").read_text(encoding="utf-8")
    unfolded = re.sub(r"</summary>.*?</details>", "", report, flags=re.DOTALL)
    assert (ran.returncode, 37 < len(ran.stdout.splitlines()) <= 60, len(unfolded.encode()) <= 12_000) == (
        0,
        True,
        True,
    )


def test_help_has_a_working_example_for_every_command():
    assert EXAMPLES.keys() == app.commands.keys()
    for name, example in EXAMPLES.items():
        assert app.commands[name].make_context(name, shlex.split(example)[2:]).params


def test_help_shows_true_defaults_and_only_options_that_work(cli, tmp_path):
    def help_of(name):
        return " ".join(app.commands[name].get_help(click.Context(app.commands[name])).split())

    assert "[default: uint8]" in help_of("export")
    manifest = json.loads(resizecheck.export(tmp_path, cases="2x2:3x3").with_suffix(".json").read_text())
    assert {each["dtype"] for each in manifest["files"]} == {"uint8"}
    assert [name for name in app.commands if "--gradients" in help_of(name)] == ["sweep", "compare"]
    assert cli("--version").stdout == "resizecheck 0.2.0\n"


@pytest.mark.modules("pandas")
def test_frames_are_tidy_and_add_up(swept):
    rows, findings = swept.to_frame(), swept.to_frame("findings")
    assert rows[["subject", "against", "dtype"]].values.tolist() == [
        [r.subject, r.against, r.dtype] for r in swept.results
    ]
    assert rows[[each.value for each in resizecheck.Verdict]].sum(axis=1).tolist() == rows["cases"].tolist()
    assert findings["cases"].sum() == (rows["cases"] - rows["exact"]).sum()
    assert swept.to_frame("timings").empty
    with pytest.raises(resizecheck.UsageError, match="Did you mean findings"):
        swept.to_frame("finding")


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-2+3", '<b>a,"b"\nc'])
def test_a_users_text_stays_text_in_a_spreadsheet_and_a_notebook(name, swept):
    results = replace(swept, results=[replace(swept.results[0], subject=name, mean_signed_error=-1.5)])
    (row,) = csv.DictReader(io.StringIO(csv_text(results, None).removeprefix("\ufeff")))
    assert (row["subject"].removeprefix("'"), row["subject"][0] in "=@-+") == (name, False)
    assert (row["mean_signed_error"], "<b>a" in results._repr_html_()) == ("-1.5", False)


def test_report_writes_the_tables_as_csv(swept, cli, tmp_path):
    resizecheck.report(swept, tmp_path)
    printed = cli("report", ".", "--csv").stdout
    assert len(list(csv.DictReader(io.StringIO(printed)))) == len(swept.results)
    assert cli("report", ".", "--csv", "--out=tables").returncode == 0
    assert {file.name for file in (tmp_path / "tables").iterdir()} == {"rows.csv", "findings.csv"}


HOSTILE = "[red]a[/red] :smile: \x1b[2J\r<b>*c*"


def test_a_users_text_stays_text_in_every_kind_of_block():
    cells = TableBlock([HOSTILE], [[InlineCode(HOSTILE)]])
    text = Display().text_of([HOSTILE, Heading(HOSTILE), Bullet(HOSTILE), cells])
    assert [line.strip() for line in text.splitlines() if line] == ["[red]a[/red] :smile:  [2J <b>*c*"] * 5
    assert "\x1b" not in Display().text_of([CodeBlock(HOSTILE)])


def test_each_medium_shows_only_its_own_blocks():
    blocks = first_few([["one"], ["two"]], 1, "The others", "And 1 more.")
    assert Display().text_of(blocks) == "one\nAnd 1 more."
    assert Display(verbose=True).text_of(blocks) == "one\ntwo"
    assert markdown_of(blocks) == "one\n\n<details><summary>The others</summary>\n\ntwo\n\n</details>"


@pytest.mark.parametrize("width", [10, 40, 80])
def test_a_narrow_terminal_loses_nothing_of_a_table(width):
    counts = dict.fromkeys(CountColumn, 1_234_567)
    text = Display(width=width).text_of([counts_table("", {"z" * 90: counts})])
    assert (text.count("z"), text.count("1,234,567")) == (90, len(counts))


def test_columns_that_do_not_fit_go_into_a_table_below():
    block = TableBlock(["input", "first", "second", "third"], [["int8", "yes", "wrong result", "no"]], can_split=True)
    lines = Display(width=26).text_of([block]).splitlines()
    assert lines == ["input  first  second", "int8   yes    wrong result", "", "input  third", "int8   no"]
