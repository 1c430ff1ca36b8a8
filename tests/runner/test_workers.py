"""Resizers that misbehave, in real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import resizecheck
from resizecheck.runner.child import ending_of

pytestmark = pytest.mark.needs("pillow")
FILE = Path(__file__).parents[1] / "resizers" / "unruly.py"
SMALL = {"sizes": "1-4", "square": True, "dtypes": "float32", "channels": 1}


@pytest.mark.slow_after(3)
@pytest.mark.parametrize(
    ("function", "verdict", "words"),
    [
        ("segfaults", "error", "Segmentation fault"),
        ("exits", "error", "exited with status 3"),
        ("forks_and_exits", "error", "exited with status 4"),
        ("calls_sys_exit", "error", "SystemExit"),
        ("hangs", "error", "hung: no answer in 2 s"),
        ("exhausts_memory", "error", "MemoryError"),
        ("raises", "error", "ValueError: no 3x3"),
        ("returns_nothing", "bug", "not one array"),
        ("changes_its_input", "bug", "changes its input"),
    ],
)
def test_a_fault_costs_just_the_case_concerned(function, verdict, words):
    (row,) = resizecheck.compare(f"py:{FILE}:{function}", "pillow:nearest", timeout=2, **SMALL).results
    finding = row.findings[0]
    assert (finding.verdict, finding.cases, finding.case) == (verdict, 1, "3x3:2x2")
    assert words in finding.cause
    assert f"module.{function}" in finding.script
    assert row.cases == 16


def test_a_resizer_that_always_dies_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("CALL_LOG", str(tmp_path / "calls"))
    (row,) = resizecheck.sweep(
        f"py:{FILE}:always_dies", sizes="1-30", square=True, dtypes="uint8", channels=1, jobs=1
    ).results
    assert row.verdicts == {"error": 900}
    assert len((tmp_path / "calls").read_text()) == 3


def test_a_resizer_that_always_hangs_is_given_up_alike_by_every_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("CALL_LOG", str(tmp_path / "calls"))
    name, cases = f"py:{FILE}:always_hangs", {"sizes": "1-12", "square": True, "dtypes": "uint8", "channels": 1}
    ((finding,),) = [row.findings for row in resizecheck.sweep(name, timeout=0.3, jobs=2, **cases).results]
    assert finding.cases == 144
    assert finding.cause == "given up after it failed on every case that was tried (hung)"
    assert len((tmp_path / "calls").read_text()) == 2 * 3


def test_a_long_run_of_crashes_does_not_cost_the_cases_after_it():
    cases = [f"1x1:{length}x1" for length in range(1, 28)] + ["5x5:3x3"]
    (row,) = resizecheck.sweep(f"py:{FILE}:dies_on_one_pixel", cases=cases, dtypes="uint8", channels=1).results
    assert row.verdicts == {"exact": 1, "error": 27}


def test_a_dtype_on_which_it_always_dies_does_not_cost_the_others():
    rows = resizecheck.sweep(f"py:{FILE}:dies_on_uint8", sizes="1-6", square=True, channels=1).results
    assert [(row.dtype, row.verdicts.get("error", 0)) for row in rows] == [("uint8", 36), ("float32", 0)]


def test_a_resizer_that_hoards_memory_is_stopped():
    (row,) = resizecheck.sweep(
        f"py:{FILE}:hoards_memory", cases="3x3:2x2,4x4:3x3", dtypes="uint8", channels=1, timeout=120
    ).results
    assert (row.verdicts, row.findings[0].case) == ({"exact": 1, "error": 1}, "3x3:2x2")
    assert row.findings[0].cause == "out of memory: stopped after it took 4 GB"


def test_what_a_resizer_prints_stays_out_of_the_json(cli):
    ran = cli("compare", f"py:{FILE}:chatters", "pillow:nearest", "--sizes=1-3", "--json")
    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout.startswith("{")
    assert "chatter!" not in ran.stdout


@pytest.mark.parametrize(("fault", "words"), [("os.abort()", "Aborted"), ("time.sleep(999)", "hung")])
def test_a_library_that_takes_its_worker_down_costs_just_that_case(fault, words, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time, PIL.Image\nreal = PIL.Image.Image.resize\n"
        "PIL.Image.Image.resize = lambda s, size, how: "
        f"{fault} if (s.size, size, how) == ((3, 3), (2, 2), 0) else real(s, size, how)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    broken, healthy = resizecheck.sweep(["pillow:nearest", "pillow:bilinear"], timeout=2, **SMALL).results
    assert (broken.verdicts["error"], broken.cases, healthy.cases) == (1, 16, 16)
    assert words in broken.findings[0].cause
    assert healthy.verdict in ("exact", "rounding")


@pytest.mark.needs("opencv")
def test_results_do_not_depend_on_the_number_of_workers():
    runs = [resizecheck.sweep(["pillow", "opencv"], sizes="1-13", jobs=jobs).to_json() for jobs in (1, 3)]
    assert runs[0] == runs[1]


def test_the_parent_imports_no_library_under_test():
    program = "import sys, resizecheck; resizecheck.sweep('pillow', sizes=2); sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    ("ending", "function"),
    [
        ("SIGINT", "hangs_in_a_subprocess"),
        ("SIGTERM", "hangs_in_a_subprocess"),
        ("SIGKILL", "always_hangs"),
    ],
    ids=["Ctrl-C", "cancelled", "killed"],
)
def test_an_ended_run_leaves_the_earlier_report_and_no_process(ending, function, start_cli, tmp_path):
    earlier = resizecheck.load_results(Path(__file__).parents[1] / "fixtures/sweep-results-format-1.json")
    text = resizecheck.report(earlier, tmp_path).read_text()
    environment = os.environ | {"CALL_LOG": str(tmp_path / "calls")}
    parent = start_cli("sweep", f"py:{FILE}:{function}", "--jobs=1", "--out", tmp_path, env=environment)
    while not (tmp_path / "calls").exists():
        assert parent.poll() is None
        time.sleep(0.05)
    family = parent.children(recursive=True)
    parent.send_signal(signal.Signals[ending])
    assert "Traceback" not in parent.communicate()[1]
    _, left = psutil.wait_procs(family, timeout=5)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    assert (tmp_path / "report.md").read_text() == text


def test_a_hang_on_one_size_does_not_cost_the_other_sizes():
    results = resizecheck.sweep(f"py:{FILE}:hangs", sizes="2-4", square=True, timeout=0.5)
    assert [(row.verdicts["error"], row.cases) for row in results.results] == [(2, 18), (2, 18)]


OWNER = """\
import subprocess, sys, time
from resizecheck.runner.guard import Guard
hung = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
guard = Guard()
guard.watch(hung.pid)
print(hung.pid, flush=True)
time.sleep(600)
"""


def test_where_the_system_does_not_end_a_child_with_its_parent_the_guard_does():
    with psutil.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE) as owner:
        hung = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while hung.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.05)
        assert hung.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("status", "code"), [(-11, "died"), (0xC0000005, "died"), (0xC0000374, "died"), (3, "exited")])
def test_a_crash_is_told_from_an_exit_by_the_status_of_any_system(status, code):
    assert ending_of(status).code == code
