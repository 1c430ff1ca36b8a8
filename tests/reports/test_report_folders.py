"""A report folder loses nothing, and never shows an earlier report in place of a failed run's."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import resizecheck
from resizecheck import UsageError
from resizecheck.cases.png import png_bytes
from resizecheck.reports.folder import write_nearest_table

pytestmark = pytest.mark.needs("pillow")
SMALL = {"cases": "4x4:2x2", "dtypes": "uint8", "channels": 1, "jobs": 1}
FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIR = "pillow:box", "pillow:bilinear"
THREE = ("report.html", "report.md", "results.json")
PNG = png_bytes(np.random.default_rng(0).integers(0, 256, (30, 400, 3), dtype=np.uint8))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def renamed(contents, pattern):
    return {pattern.format(name): content for name, content in contents.items()}


@pytest.fixture(scope="module")
def swept():
    return resizecheck.sweep("pillow:box", **SMALL)


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verified")
    resizecheck.pin("pillow:box", pins=folder / "resizecheck-pins.json", **SMALL)
    resizecheck.verify(pins=folder / "resizecheck-pins.json", out=folder / "out")
    return folder


@pytest.fixture
def green(verified, tmp_path):
    """The files of a check that passed, in `out`, with its pins beside that."""
    shutil.copytree(verified, tmp_path, dirs_exist_ok=True)
    assert "No drift" in (tmp_path / "out/report.md").read_text()
    return files(tmp_path / "out")


def check_failed(out, earlier, words):
    now, report = files(out), (out / "report.md").read_text()
    assert ("failed" in report, words in report, "No drift" in report) == (True, True, False), report
    assert {name: now[name] for name in now if "previous" in name} == renamed(earlier, "{}.previous")
    assert "report.html" not in now


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("results.json", '{"format": 1, "command": "train", "accuracy": 0.9}'),
        ("report.md", "# resizecheck report\n\nWhat I make of it."),
        ("report.html", "<!doctype html><title>Coverage</title>"),
    ],
)
def test_a_file_that_is_not_ours_stops_every_command_before_it_runs(name, content, swept, tmp_path):
    (tmp_path / name).write_text(content)
    never = {"out": tmp_path, "progress": lambda done, total: pytest.fail("it ran")}
    calls = [
        lambda: resizecheck.sweep("pillow:box", **never),
        lambda: resizecheck.compare(*PAIR, **never),
        lambda: resizecheck.verify(**never),
        lambda: resizecheck.upgrade("pillow", "1", "2", **never),
        lambda: resizecheck.bisect("pillow", "1", "2", **never),
        lambda: resizecheck.report(swept, tmp_path),
        lambda: resizecheck.merge([FIXTURES / f"shard-{n}-results-format-1.json" for n in (1, 2)], out=tmp_path),
    ]
    without_page = [
        lambda: resizecheck.identify("pillow:box", **never),
        lambda: resizecheck.match("pillow:box", "pillow", **never),
        lambda: resizecheck.support("pillow:box", **never),
        lambda: resizecheck.bench("pillow:box", **never),
        lambda: resizecheck.explain(tmp_path / name, *PAIR, size=4, **never),
    ]
    for call in calls if name == "report.html" else calls + without_page:
        with pytest.raises(UsageError, match=f"{name} is not a file that resizecheck wrote"):
            call()
        assert files(tmp_path) == {name: content.encode()}


def test_only_our_own_nearest_table_is_replaced(tmp_path):
    table = (FIXTURES.parent.parent / "docs/nearest-history.md").read_text().split("\n\n", 2)[2]
    for text in (table + "first", table + "second"):
        assert write_nearest_table(text, tmp_path).read_text() == text + "\n"
    (tmp_path / "nearest.md").write_text("mine")
    with pytest.raises(UsageError, match="is not a file that resizecheck wrote"):
        write_nearest_table(table, tmp_path)


def test_a_command_replaces_its_own_files_even_those_of_the_earlier_release(swept, tmp_path):
    shutil.copy(FIXTURES / "sweep-results-format-1.json", tmp_path / "results.json")
    shutil.copy(FIXTURES.parent.parent / "docs/report.md", tmp_path)
    for _ in range(2):
        resizecheck.report(swept, tmp_path)
        assert (sorted(files(tmp_path)), resizecheck.load_results(tmp_path)) == (list(THREE), swept)


@pytest.mark.slow
def test_explain_leaves_a_sweep_where_it_is_and_replaces_only_its_own_picture(swept, cli, tmp_path):
    out = resizecheck.report(swept, tmp_path / "resizecheck-report").parent
    before = files(out)
    (tmp_path / "a.png").write_bytes(PNG)
    for _ in range(2):
        ran = cli("explain", "a.png", *PAIR, "--size=9")
        assert f"Report: {Path('resizecheck-report/explain/report.md')}," in ran.stdout
    assert before.items() <= files(out).items()
    assert resizecheck.load_results(out / "explain").command == "explain"

    (out / "a.png.explained.png").write_bytes(PNG)
    before, ran = files(out), cli("explain", "a.png", *PAIR, "--size=5")
    assert (ran.returncode, "a.png.explained.png is not a file" in ran.stderr, files(out)) == (2, True, before)


def test_another_command_moves_the_earlier_files_into_a_subfolder(swept, tmp_path):
    resizecheck.report(swept, tmp_path)
    before = files(tmp_path)
    resizecheck.bench("pillow:box", repeats=1, out=tmp_path, **SMALL)
    assert renamed(before, "sweep/{}").items() <= files(tmp_path).items()
    assert not (tmp_path / "report.html").exists()
    resizecheck.report(swept, tmp_path)
    assert resizecheck.load_results(tmp_path / "bench").command == "bench"

    (tmp_path / "sweep/report.md").write_text("mine")
    before = files(tmp_path)
    with pytest.raises(UsageError, match="is not a file that resizecheck wrote"):
        resizecheck.compare(*PAIR, out=tmp_path, **SMALL)
    assert files(tmp_path) == before


def test_shards_outlive_a_merge_into_their_folder_and_are_found_once(tmp_path):
    first, second = (resizecheck.load_results(FIXTURES / f"shard-{n}-results-format-1.json") for n in (1, 2))
    resizecheck.report(first, tmp_path / "1")
    resizecheck.report(second, tmp_path / "2")
    whole = resizecheck.merge(tmp_path, out=tmp_path / "1")
    assert resizecheck.merge([tmp_path / "1", tmp_path / "2"]) == resizecheck.merge(tmp_path) == whole
    resizecheck.report(first, tmp_path / "1")
    assert resizecheck.merge(tmp_path) == whole


@pytest.mark.slow_after(3)
@pytest.mark.parametrize(
    ("name", "content", "more", "words"),
    [
        ("resizecheck-pins.json", "{", [], "resizecheck-pins.json"),
        ("pyproject.toml", "[tool.resizecheck]\njobs = 'many'", [], "whole number"),
        ("other", "", ["--pins=gone.json"], "gone.json"),
        ("other", "", ["--jobs=many"], "--jobs"),
        ("other", "", ["--nonsense"], "--nonsense"),
        ("other", "", ["pillow:hamming"], "has no pin"),
    ],
)
def test_a_failed_check_says_so_and_keeps_the_last_results(name, content, more, words, green, cli, tmp_path):
    (tmp_path / name).write_text(content)
    ran = cli("verify", *more, "--out=out")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    check_failed(tmp_path / "out", green, words)


def test_a_check_that_passes_again_leaves_no_trace_of_the_failure(green, tmp_path):
    resizecheck.verify("pillow:hamming", pins=tmp_path / "resizecheck-pins.json", out=tmp_path / "out")
    with pytest.raises(UsageError):
        resizecheck.verify(pins=tmp_path / "gone.json", out=tmp_path / "out")
    check_failed(tmp_path / "out", green, "gone.json")
    resizecheck.verify(pins=tmp_path / "resizecheck-pins.json", out=tmp_path / "out")
    assert files(tmp_path / "out") == green


@pytest.mark.parametrize("command", [resizecheck.upgrade, resizecheck.bisect])
def test_a_failed_comparison_of_releases_leaves_no_green_report(command, green, tmp_path):
    with pytest.raises(UsageError):
        command("pillow", "9.0", "9.0", out=tmp_path / "out")
    assert "failed" in (tmp_path / "out/report.md").read_text()
    assert files(tmp_path / "out/verify") == green


@pytest.mark.parametrize(("ending", "words"), [("SIGINT", "interrupted"), ("SIGKILL", "killed")])
def test_a_check_that_is_ended_leaves_no_green_report(ending, words, green, start_cli, tmp_path):
    os.mkfifo(tmp_path / "never.json")  # reading it waits for ever
    process = start_cli("verify", "--pins=never.json", "--out=out")
    while process.poll() is None and not files(tmp_path / "out").keys() >= {"report.md", "report.md.previous"}:
        time.sleep(0.05)
    with (tmp_path / "never.json").open("w"):
        process.send_signal(signal.Signals[ending])
        process.communicate()
    check_failed(tmp_path / "out", green, words)


def test_a_run_that_could_run_nothing_says_so_and_a_mistyped_one_touches_nothing(tmp_path):
    resizecheck.compare(*PAIR, out=tmp_path, **SMALL)
    before = files(tmp_path)
    with pytest.raises(UsageError):
        resizecheck.compare("pilow:box", "pillow:box", out=tmp_path)
    assert files(tmp_path) == before
    resizecheck.compare("pillow:box", "py:json:nothing", out=tmp_path, **SMALL)
    check_failed(tmp_path, before, "cannot be loaded")


@pytest.mark.parametrize("name", ["manifest.txt", "manifest.json", "inputs/4x4_to_2x2_uint8_1.png"])
def test_export_replaces_only_its_own_files(name, tmp_path):
    (tmp_path / "inputs").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match=name):
        resizecheck.export(tmp_path, **SMALL)
    assert (files(tmp_path), (tmp_path / "outputs").exists()) == ({name: b"mine"}, False)
    (tmp_path / name).unlink()
    resizecheck.export(tmp_path, **SMALL)
    before = files(tmp_path)
    resizecheck.export(tmp_path, **SMALL)
    assert files(tmp_path) == before
