"""Real releases, installed into side environments."""

import json
import os
import subprocess
import sys
import threading
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import resizecheck
from resizecheck.base.errors import NotInstallableError
from resizecheck.commands import upgrade as history
from resizecheck.session.interpreters import cache_folder, installed_pythons, uv

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or sys.version_info >= (3, 14),
    reason="these releases were measured on Linux, on Python up to 3.13",
)


def changed(rows):
    return {(row["subject"].partition("@")[0], row["dtype"]): row["findings"][0] for row in rows if row["changed"]}


def test_from_opencv_4_to_5_only_nearest_exact_changes(cli):
    assert cli("pin", "opencv@4.14.0.94", "--quick").returncode == 0
    assert cli("verify", "opencv@4.14.0.94").returncode == 0
    ran = cli("verify", "opencv@5.0.0.93", "--json")
    data = json.loads(ran.stdout)
    assert (ran.returncode, len(data["results"])) == (1, 14)
    assert set(changed(data["results"])) == {("opencv:nearest_exact", "uint8"), ("opencv:nearest_exact", "float32")}
    findings = {(each["cause_code"], *each["known_bugs"]) for row in data["results"] for each in row["findings"]}
    assert findings == {("moved_tie",), ("fixed", "opencv-nearest-exact-step")}
    assert "opencv 4.14.0.94 -> 5.0.0.93" in data["environment_changes"]["opencv:nearest_exact@5.0.0.93"]
    cases = {key: data["settings"][key] for key in ("sizes", "cases")}
    exact = resizecheck.upgrade("opencv:nearest_exact", "4.14.0.94", "5.0.0.93", **cases).results
    assert [row["changed"] for row in data["results"] if row["changed"]] == [row.changed for row in exact]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["verify", "upgrade"])
def test_pillow_13_changes_the_pass_order_and_leaves_nearest_alone(way, cli, tmp_path):
    if way == "verify":
        assert cli("pin", "pillow@12.3.0", "--quick").returncode == 0
        ran = cli("verify", "pillow@13.0.0", "--allow=rounding", "--json", "--out=out")
    else:
        ran = cli("upgrade", "pillow", "12.3.0", "13.0.0", "--quick", "--json", "--out=out")
    findings = changed(json.loads(ran.stdout)["results"])
    assert ran.returncode == 1
    assert {key for key, each in findings.items() if each["verdict"] != "rounding"} == {
        ("pillow:bicubic", "uint8"),
        ("pillow:lanczos", "uint8"),
    }
    assert findings["pillow:bicubic", "uint8"]["cause"].startswith("pass order")
    assert "`pillow:nearest@13.0.0`" in (tmp_path / "out/report.md").read_text().partition("## What did not change")[2]


def needs_python(*minors):
    if not set(minors) & set(installed_pythons()):
        pytest.skip(f"it needs one of Python 3.{minors[0]} to 3.{minors[-1]}")


@pytest.mark.slow
def test_pillow_8_to_10_passes(tmp_path):
    needs_python(8, 9, 10)
    resizecheck.pin("pillow@8.4.0", pins=tmp_path / "pins.json", quick=True)
    results = resizecheck.verify("pillow@10.4.0", pins=tmp_path / "pins.json")
    assert (results.exit_status, len(results.results)) == (0, 12)


@pytest.mark.slow
def test_an_old_wheel_gets_the_numpy_and_the_python_that_it_needs():
    needs_python(8, 9)
    results = resizecheck.sweep("skimage:all@0.18.3", sizes="1-4,13")
    library = results.environment["libraries"]["skimage@0.18.3"]
    assert (library["version"], library["numpy"][:2], results.exit_status) == ("0.18.3", "1.", 0)


@pytest.mark.slow
def test_bisect_names_the_release(cli):
    ran = cli("bisect", "opencv:nearest_exact", "4.10.0.84", "5.1.0.95", "--sizes=1-6")
    assert ran.returncode == 1
    assert "5.0.0.93 is the first release in which opencv:nearest_exact differs from 4.10.0.84" in ran.stdout


@pytest.mark.slow
def test_bisect_passes_over_a_release_that_does_not_install(monkeypatch):
    real = history.releases_between
    never_released = history.Version("4.99")
    monkeypatch.setattr(history, "releases_between", lambda *span: sorted([*real(*span), never_released]))
    found = resizecheck.bisect("opencv:nearest_exact", "4.14.0.94", "5.1.0.95", sizes="1-6").bisection
    assert (found.first_different, found.last_same, list(found.passed_over)) == ("5.0.0.93", "4.14.0.94", ["4.99"])


def test_bisect_says_when_nothing_differs():
    results = resizecheck.bisect("opencv:linear", "4.14.0.94", "5.0.0.93", sizes="1-4")
    assert (results.exit_status, results.bisection.first_different) == (0, None)


def test_python_runs_the_libraries_of_another_environment_and_a_path_can_follow_the_at(cli, tmp_path):
    resizecheck.list_libraries("pillow@12.3.0")
    environment = cache_folder() / "environments/pillow-12.3.0"
    (tmp_path / "mine.py").write_text(
        "import PIL\ndef resize(image, size):\n    raise ValueError('on' + PIL.__version__)"
    )
    listed = json.loads(cli("list", "pillow", "opencv", "--python", environment, "--json").stdout)["libraries"]
    assert [(each["version"], each["available"]) for each in listed] == [("12.3.0", True), (None, False)]
    ran = cli("compare", f"pillow:box@{environment}/bin/python", f"py:mine.py:resize@{environment}", "--sizes=2")
    assert "ValueError: on12.3.0" in ran.stdout


def test_a_release_that_does_not_exist_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("RESIZECHECK_CACHE", str(tmp_path))
    with pytest.raises(NotInstallableError, match="Check the version number"):
        resizecheck.sweep("pillow:box@0.0.1", sizes=2)
    assert [path for path in tmp_path.glob("environments/*") if path.is_dir()] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sweep pillow --python nowhere", "there is no Python at"),
        ("sweep pillow@latest", "there is no Python at 'latest'"),
        ("sweep opencv@4.14.0", "Did you mean 4.14.0.94?"),
        ("sweep pillow@", "nothing follows the @"),
        ("sweep pillow --python /bin/true", "does not run as Python"),
        ("sweep py:json:loads@1.0", "a function has no version"),
        ("upgrade pillow 12.3.0 12.3.0", "two different ones"),
        ("bisect pillow:box 13.0.0 12.3.0", "the older one first"),
        ("upgrade py:json:loads 1.0 2.0", "has no releases"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words):
    ran = cli(*arguments.split())
    assert (ran.returncode, len(ran.stderr.splitlines()), words in ran.stderr) == (2, 1, True), ran.stderr


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("status", [HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN])
def test_an_index_that_refuses_is_not_taken_for_one_without_the_release(status, cli, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
        environment |= {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{server.server_port}/simple", "UV_NO_CONFIG": "1"}
        ran = cli("bisect", "pillow:box", "10.0.0", "11.0.0", env=environment | {"RESIZECHECK_CACHE": str(tmp_path)})
        server.shutdown()
    assert (ran.returncode, f"answered {status.value}" in ran.stderr) == (2, True), ran.stderr


@pytest.mark.slow
def test_drift_needs_no_promise():
    needs_python(8, 9)
    results = resizecheck.upgrade("scipy", "1.5.4", "1.6.0", sizes="1-6")
    assert results.results
    assert all(row.cases and row.verdict != "unsupported" for row in results.results)
    assert results.exit_status == (1 if any(row.changed for row in results.results) else 0)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["1.10.0", "1.15.1", "1.17.3"])
def test_old_onnx_runtime_gets_an_opset_that_it_has_and_no_entry_is_stale(release):
    needs_python(8, 9)
    results = resizecheck.sweep(f"onnxruntime@{release}", sizes="1-4,13", dtypes="all", layouts="usual,channels_last")
    assert [(row.subject, row.dtype, each.cause) for row, each in results.findings() if each.is_new] == []
    assert [bug.key for bug in results.known_bugs if bug.stale_for] == []
    assert any(row.verdict in ("exact", "rounding") for row in results.results)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "status"), [("6.2.5", 4), ("7.0.1", 1)])
def test_an_old_pytest_runs_a_project_that_does_not_use_the_plugin(release, status, tmp_path):
    """One that uses it is stopped by pytest 6, and on pytest 7 fails for the pin that it lacks."""
    uv("pip", "install", f"--python={sys.executable}", "--target", tmp_path / "old", f"pytest=={release}")
    (project := tmp_path / "project").mkdir()
    (project / "test_it.py").write_text(f"import pytest\ndef test_it():\n    assert pytest.__version__ == '{release}'")
    command = [sys.executable, "-m", "pytest", "-p", "resizecheck.pytest_plugin", "--assert=plain"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "old"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = partial(subprocess.run, command, cwd=project, env=environment, capture_output=True, text=True, check=False)
    assert (ran := run()).returncode == 0, ran.stdout + ran.stderr
    (project / "pyproject.toml").write_text('[tool.resizecheck]\nresizers = ["pillow:box"]')
    assert ((ran := run()).returncode, "Traceback" in ran.stderr) == (status, False), ran.stdout + ran.stderr
