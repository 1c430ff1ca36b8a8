import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import resizecheck
from resizecheck.base.files import write_files

NEAREST = [
    "torch:nearest",
    "torch:nearest-exact",
    "opencv:nearest",
    "opencv:nearest_exact",
    "skimage:order0,anti_aliasing=false",
    "pillow:nearest",
    "tensorflow:nearest",
    "scipy:order0,mode=nearest,grid_mode=true",
]


class Page(HTMLParser):
    """A report as a markdown renderer shows it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.rows = set(), "", []
        self.feed(MarkdownIt("commonmark").enable("table").render(path.read_text(encoding="utf-8")))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append(len(self.text))

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.rows[-1][-1] = self.text[self.rows[-1][-1] :]

    def handle_data(self, data):
        self.text += data


@pytest.mark.needs("torch", "opencv", "skimage", "pillow", "tensorflow", "scipy")
def test_the_nearest_table_is_measured_and_each_cell_adds_up(tmp_path):
    results = resizecheck.sweep(NEAREST, sizes="1-6,49", square=True, dtypes="float32", channels=1, out=tmp_path)
    rows = Page(tmp_path / "report.md").rows
    starts = [number for number, row in enumerate(rows) if row[-1].endswith('"nearest-exact"')]
    plain, table = rows[starts[0] : starts[1]], rows[starts[1] : starts[2]]
    version = results.environment["libraries"]["torch"]["version"]
    assert table[0] == ["", f'PyTorch {version} "nearest"', f'PyTorch {version} "nearest-exact"']
    assert [row[1] for row in plain if "mismatches" in row[0]] == [
        row[1].split()[0] for row in table if "mismatches" in row[0]
    ]
    assert table[-1] == ["TensorFlow", "no such option", "no such option"]
    cells = [
        [[int(n) for n in re.findall(r"\d+", cell)] for cell in row[1:]] for row in table if "mismatches" in row[0]
    ]
    assert len(cells) == 5 + 4 + 4
    assert all(total == sum(parts) <= compared for row in cells for total, compared, *parts in row)
    against_pillow = next(
        row for row in results.results if {row.subject, row.against} == {"torch:nearest", "pillow:nearest"}
    )
    assert cells[3][0][1:] == [49, against_pillow.verdicts.get("tie", 0), 0, against_pillow.verdicts["bug"]]
    assert cells[3][1][4] == 0
    # 49 * (m / 49) is just under m for some m, and torch rounds the size down.
    shortfalls = sum(int(49 * (m / 49)) == m - 1 for m in range(2, 7))
    assert cells[5][0][0] == shortfalls > 0
    assert cells[9][0][1] == cells[5][0][1] - shortfalls


@pytest.mark.needs("pillow", "opencv")
def test_a_report_is_rendered_again_from_its_json_alone(tmp_path, cli):
    results = resizecheck.sweep(["pillow", "opencv"], sizes="1-4,13", out=tmp_path / "first")
    assert resizecheck.load_results(tmp_path / "first") == results
    assert cli("report", "first/results.json").stdout == (tmp_path / "first/report.md").read_text()
    headings = re.findall("^## (.*)", (tmp_path / "first/report.md").read_text(), re.MULTILINE)
    assert headings == [
        "Which calls are interchangeable",
        "Each resizer against its promise",
        "Known bugs",
        "Environment",
        "Terms",
    ]


@pytest.mark.needs("pillow")
def test_outside_text_stays_text(tmp_path, run_script, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nasty = "<img src=x> | `a` [b](c) *d* ``` ' \" \\"
    file = tmp_path / "a|b <i>`'c.py"
    file.write_text(f"def resize(image, size):\n    raise ValueError({nasty!r})\n")
    results = resizecheck.sweep([f"py:{file}:resize", "pillow:bilinear"], sizes="1-2", out=tmp_path)
    page = Page(tmp_path / "report.md")
    assert not page.tags & {"img", "i", "a", "em"}
    assert f"ValueError: {nasty}" in page.text
    assert f"py:{file.name}:resize" in [row[0] for row in page.rows]
    assert any(nasty in cell for row in page.rows for cell in row)
    assert f"ValueError: {nasty}" in run_script(results.results[0].findings[0].script).stderr


def test_results_of_a_newer_format_are_refused(tmp_path):
    (tmp_path / "results.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(resizecheck.UsageError, match="Upgrade resizecheck"):
        resizecheck.load_results(tmp_path)


def test_a_failed_write_leaves_every_earlier_file_whole(tmp_path):
    (tmp_path / "first").write_text("earlier")
    with pytest.raises(resizecheck.UsageError, match="cannot write"):
        write_files({tmp_path / "first": "new", tmp_path / "first" / "second": "new"})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("first", "earlier")]
