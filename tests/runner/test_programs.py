"""`command:` names a program in any language. Those that misbehave get one clear message, and leave no process."""

import shlex
import sys
import time

import psutil
import pytest
from preprocessing import opencv

import resizecheck
from resizecheck.resizers.names import parse

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.skipif(sys.platform == "win32", reason="needs sh")]

SERVER = """
import sys, cv2
for line in sys.stdin:
    source, target = line.split()
    image = cv2.resize(cv2.imread(source), (80, 64), interpolation=cv2.{kernel})[:, :, ::-1]
    {saving}
    print("done", flush=True)
"""


def small(image):
    return opencv(image, (64, 80))


@pytest.fixture
def script(tmp_path):
    def written(text, arguments="{input}.png {output}.npy"):
        (file := tmp_path / "my program.sh").write_text(f"#!/bin/sh\n{text}\n")
        file.chmod(0o755)
        return f"command:{shlex.quote(str(file))} {arguments}"

    return written


@pytest.fixture
def server(tmp_path):
    def written(kernel="INTER_LINEAR", saving="__import__('numpy').save(target, image)"):
        (tmp_path / "server.py").write_text(SERVER.format(kernel=kernel, saving=saving))
        return f"command:{sys.executable} {tmp_path}/server.py"

    return written


@pytest.mark.parametrize(
    ("saving", "options"),
    [
        ("__import__('numpy').save(target, image)", ""),
        ("image.tofile(target)", ",raw=uint8:64x80x3"),
        ("cv2.imwrite(target, cv2.cvtColor(image, cv2.COLOR_RGB2BGRA))", ",formats=ppm:png"),
    ],
)
def test_a_program_that_stays_running_is_a_pipeline(server, saving, options):
    results = resizecheck.compare(small, server(saving=saving) + options, cases="120x161,375x500/grey", allow="exact")
    assert (results.exit_status, results.recipes[1].unconfirmed) == (0, [])


def test_its_fix_is_in_words_with_the_port_command(cli, server, tmp_path):
    (tmp_path / "train.py").write_text("import cv2\ndef run(image):\n    return cv2.resize(image, (80, 64))")
    ran = cli("compare", "pipeline:train.py:run", server("INTER_CUBIC"), "--case=120x161", "--allow=rounding")
    assert (ran.returncode, "Change the second to: bilinear" in ran.stdout, "import cv2" in ran.stdout) == (
        1,
        True,
        False,
    )
    assert "resizecheck port pipeline:train.py:run --to=c" in ran.stdout


def test_its_pin_names_its_files_from_the_folder_of_the_pins(cli, server, tmp_path):
    assert cli("pin", server(), "--case=120x161").returncode == 0
    assert f'"command:{sys.executable} server.py"' in (pins := tmp_path / "resizecheck-pins.json").read_text()
    assert resizecheck.verify(pins=pins).exit_status == 0
    server("INTER_CUBIC")
    assert [each.stage for _, each in resizecheck.verify(pins=pins).findings()] == ["resize"]


@pytest.mark.programs("convert")
def test_with_a_size_it_is_a_resizer():
    name = "command:convert {input}.png -filter Triangle -resize {width}x{height}! {output}.png"
    results = resizecheck.compare(name, "pillow:bilinear", cases="30x40:11x13,8x9:20x21", channels=3, allow="rounding")
    assert (results.exit_status, [row.dtype for row in results.results]) == (0, ["uint8"])
    assert (
        resizecheck.compare(name, "opencv:linear", cases="30x40:11x13", channels=3, allow="rounding").exit_status == 1
    )


def refusal(name, timeout=20):
    results = resizecheck.identify(name, cases="120x161", timeout=timeout)
    (missing,) = results.unavailable
    assert results.exit_status == 2
    return missing.reason


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        ("seq 9999 >&2; echo no licence >&2; exit 3", None, "exited with status 3. Its stderr ends: ..."),
        ('cp "$1" "$2"; echo no licence >&2; kill -SEGV $$', None, "Segmentation fault. Its stderr ends: no licence"),
        ("echo all is well", None, "wrote no output file"),
        (': > "$2"', None, "it is empty"),
        ('head -c 99 /dev/urandom > "$2"', None, "cannot be used: it is damaged"),
        ('head -c 999 "$1" > "$2"', "{input}.npy {output}.npy", "cut short"),
        ('head -c 999 "$1" > "$2"', "{input}.png {output}.raw,raw=float32:3x4x5", "999 bytes, and 3x4x5 of float32"),
        ("echo listening; cat", "", "answered 'listening' and wrote no output"),
        ("echo usage >&2; exit 2", "", "gave no answer (the process exited with status 2)"),
    ],
)
def test_a_program_that_fails_gets_one_message(script, text, arguments, words):
    assert words in refusal(script(text) if arguments is None else script(text, arguments))


def test_junk_on_stdout_and_stderr_is_harmless(script):
    name = script('head -c 300000 /dev/urandom | tee /dev/stderr; cp "$1" "$2"', "{input}.npy {output}.npy")
    assert resizecheck.compare(lambda image: image, name, cases="20x30", allow="exact").exit_status == 0


def test_an_output_that_is_not_written_is_never_an_earlier_one(script):
    name = script('[ "$3" = 21 ] || cp "$1" "$2"', "{input}.npy {output}.npy {input_height}")
    results = resizecheck.compare(lambda image: image, name, cases="20x30,21x30", allow="exact")
    assert results.results[0].verdicts == {"exact": 1, "error": 1}


def sleepers(mark):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]


def test_a_program_that_hangs_is_ended_with_all_that_it_started(script):
    reason = refusal(script("(setsid sleep 4711 &); echo stuck >&2; sleep 4711"), timeout=0.25)
    assert ("hung" in reason, "its stderr ends: stuck" in reason, sleepers("4711")) == (True, True, [])


def test_killing_the_run_ends_the_program(script, start_cli):
    run, deadline = start_cli("identify", script("sleep 4712; true")), time.monotonic() + 60
    while not sleepers("4712") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert sleepers("4712")
    run.kill(), run.communicate()
    while sleepers("4712") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not sleepers("4712")


@pytest.mark.slow
def test_a_program_that_hoards_memory_is_ended(script):
    hoarding = "import time; kept = [b'x' * 10**8 for _ in range(45)]; time.sleep(60)"
    assert "out of memory" in refusal(script(f'{sys.executable} -c "{hoarding}"'))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "is empty"),
        ("no-such-program {input} {output}", "no program 'no-such-program'"),
        ("cp {input}", "both {input} and {output}"),
        ("cp {input} {output} > log", "no shell"),
        ("cp '{input} {output}", "Quote it"),
        ("cp {input}.jpg {output}", "JPEG would change"),
        ("cp {input} {output}.raw", "raw=float32:3x224x224"),
        ("cp {input} {output} {height}", "a resizer needs"),
        ("cp {input} {output},raw=real:3", "unknown dtype"),
    ],
)
def test_a_command_that_cannot_run_is_refused_at_once(line, words):
    with pytest.raises(resizecheck.UsageError) as refused:
        parse(f"command:{line}")
    assert words in str(refused.value)
