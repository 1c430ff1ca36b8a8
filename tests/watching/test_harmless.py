"""A watched program does what it would have done alone."""

import json
import os
import signal
import subprocess
import sys

import pytest

from resizecheck.session.interpreters import installed_pythons, python_in, uv

pytestmark = pytest.mark.needs("pillow", "opencv")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")

RESIZES = "from PIL import Image\nImage.new('RGB', (40, 30)).resize((8, 6))\n"


def alone_and_watched(cli, tmp_path, *arguments, **options):
    command = [sys.executable, "main.py", *arguments]
    alone = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
    watched = cli("watch", "--out=out", "--", *command, **options)
    assert (watched.returncode, watched.stdout) == (alone.returncode, alone.stdout), watched.stderr
    assert watched.stderr.startswith(alone.stderr)
    return alone, json.loads((tmp_path / "out/results.json").read_text())


def test_input_output_arguments_tracebacks_and_status_are_its_own(cli, write, tmp_path):
    write(
        main=RESIZES
        + """\
import cv2, inspect, numpy as np, pickle, sys, warnings
warnings.simplefilter('ignore')
class Holder:
    resize = cv2.resize
print(sys.argv, input(), sys.path, sys.modules.get('sitecustomize'), type(Image.__loader__), cv2.resize.__doc__)
print(Holder().resize(np.eye(2), (4, 1)), pickle.loads(pickle.dumps(cv2.resize)) is cv2.resize)
print(inspect.signature(Image.Image.resize), inspect.getsource(Image.Image.resize))
Image.new('L', (4, 4)).resize((2, 2), 99)
"""
    )
    alone, results = alone_and_watched(cli, tmp_path, "--pin", "two words", "$HOME", input="typed\n")
    assert (alone.returncode, "Unknown resampling filter" in alone.stderr) == (1, True)
    assert [each["count"] for each in results["calls"]] == [1, 1]


def test_an_existing_sitecustomize_still_runs(cli, write, tmp_path):
    write(
        sitecustomize="print('mine', flush=True)", main=RESIZES + "import sitecustomize; print(sitecustomize.__file__)"
    )
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    ran = cli("watch", "--", sys.executable, "main.py", env=variables)
    assert ran.stdout.splitlines()[-2:] == ["mine", str(tmp_path / "sitecustomize.py")]
    assert ran.stderr == "1 resize at 1 line, in 1 call: nothing wrong.\n"


@on_posix
@pytest.mark.slow_after(1)
@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "ctypes.string_at(0)", "os._exit(7)"])
def test_a_crash_keeps_what_was_seen(cli, write, tmp_path, ending):
    write(main=f"import ctypes, os\nfor _ in range(3):\n    exec({RESIZES!r})\n{ending}")
    alone, results = alone_and_watched(cli, tmp_path)
    assert (alone.returncode != 0, [each["count"] for each in results["calls"]]) == (True, [3])


@on_posix
@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["in the foreground", "under nohup"])
@pytest.mark.parametrize(
    ("send", "number"), [("killpg", signal.SIGINT), ("kill", signal.SIGINT), ("kill", signal.SIGTERM)]
)
def test_the_program_gets_a_signal_once(write, tmp_path, send, number, inherited):
    write(
        main=RESIZES
        + f"""\
import signal, sys, time
got = []
before = signal.signal({number}, lambda *_: got.append(1))
print(before == signal.SIG_IGN, flush=True)
deadline = time.monotonic() + 20
while not got and time.monotonic() < deadline:
    time.sleep(0.01)
time.sleep(0.7)
sys.exit(40 + len(got))
"""
    )
    command = [sys.executable, "-m", "resizecheck", "watch", "--", sys.executable, "main.py"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path, "start_new_session": True}
    with subprocess.Popen(command, text=True, preexec_fn=lambda: signal.signal(number, inherited), **options) as watch:
        assert watch.stdout.readline() == f"{inherited == signal.SIG_IGN}\n"
        getattr(os, send)(watch.pid, number)
        assert "1 resize at 1 line" in watch.communicate(timeout=100)[1]
    assert watch.returncode == 41


def test_a_failure_of_the_logs_does_not_reach_the_program(cli, write):
    removing = "import os, shutil\nshutil.rmtree(os.environ['PYTHONPATH'].split(os.pathsep)[0])\n"
    write(main=f"{removing}{RESIZES}print('finished')")
    ran = cli("watch", "--", sys.executable, "main.py")
    assert (ran.returncode, ran.stdout, "Traceback" in ran.stderr) == (2, "finished\n", False)


def test_a_failure_of_the_checks_keeps_the_calls_and_the_status(watch):
    ran = watch(RESIZES + "open('resizecheck-pins.json', 'w').write('{')\nraise SystemExit(5)")
    assert (ran.returncode, list(ran.calls)) == (5, [("main.py:2", "pillow:bicubic")])
    assert ("none could be checked" in ran.stderr, "is damaged" in ran.stderr) == (True, True)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([sys.executable, "-c", "import PIL.Image"], "No resize was seen"),
        ([sys.executable, "-I", "-c", RESIZES], "the options -I"),
        (["no-such-program"], "cannot run no-such-program"),
        ([], "watch -- python train.py"),
    ],
)
def test_seeing_nothing_is_no_pass(cli, tmp_path, command, words):
    ran = cli("watch", "--pin", "--", *command)
    assert (ran.returncode, words in ran.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.slow
def test_a_program_may_be_watched_twice_at_once(cli, write):
    write(main=RESIZES)
    ran = cli("watch", "--", sys.executable, "-m", "resizecheck", "watch", "--", sys.executable, "main.py")
    assert (ran.returncode, ran.stderr) == (0, "1 resize at 1 line, in 1 call: nothing wrong.\n" * 2)


def test_no_pixel_is_recorded(watch, tmp_path):
    source = """
        import glob, os
        from PIL import Image
        Image.frombytes('L', (64, 1), bytes(range(48, 112))).resize((64, 1))
        logs = b''.join(open(f, 'rb').read() for f in glob.glob(os.environ['PYTHONPATH'].split(os.pathsep)[0] + '/*-*'))
        assert b'64' in logs and bytes(range(48, 56)) not in logs and b'48, 49' not in logs
    """
    assert watch(source).returncode == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="these releases were measured on Linux")
@pytest.mark.parametrize("packages", [["pillow==8.4.0", "numpy"], ["pillow==10.4.0"]])
def test_a_python_3_8_without_resizecheck_is_checked_on_its_own_release(watch, tmp_path, packages):
    if 8 not in installed_pythons():
        pytest.skip("there is no Python 3.8")
    assert uv("venv", f"--python={installed_pythons()[8]}", tmp_path / "old").returncode == 0
    assert uv("pip", "install", f"--python={python_in(tmp_path / 'old')}", *packages).returncode == 0
    ran = watch(RESIZES, "--pin", python=python_in(tmp_path / "old"))
    assert (ran.returncode, list(ran.calls)) == (0, [("main.py:2", "pillow:bicubic")])
    pins = json.loads((tmp_path / "resizecheck-pins.json").read_text())["pins"]
    assert pins["pillow:bicubic"]["build"]["version"] == packages[0].partition("==")[2]


COMPILED = """
import kornia, torch, warnings
import torch.nn.functional as F
class Model(torch.nn.Module):
    def forward(self, x):
        return F.interpolate(x * 2, size=(5, 7), mode='bilinear')
def blurred(x):
    return kornia.geometry.resize(x, (5, 7), antialias=True)
x = torch.arange(600.).reshape(1, 2, 15, 20)
def show(function):
    print(function(x).sum().item(), function(x + 1).sum().item())
show(torch.jit.script(Model()))
show(torch.jit.trace(Model(), x))
show(torch.fx.symbolic_trace(Model()))
show(torch.compile(Model(), backend='aot_eager', fullgraph=True, dynamic=True))
show(torch.compile(blurred, backend='aot_eager', fullgraph=True))
show(torch.export.export(Model(), (x,)).module())
"""


@pytest.mark.slow
@pytest.mark.needs("torch", "kornia")
def test_compiled_torch_code_works_and_is_said_to_be_unseen(cli, write, tmp_path):
    write(main=COMPILED)
    alone, results = alone_and_watched(cli, tmp_path)
    assert alone.returncode == 0, alone.stderr
    compilers = " ".join(each["compiler"] for each in results["calls"])
    assert all(each in compilers for each in ("torch.jit.script", "torch.jit.trace", "torch.fx", "torch.compile"))
    assert "cannot be seen or counted" in (tmp_path / "out/report.md").read_text()


@pytest.mark.slow
@pytest.mark.needs("tensorflow", "jax")
def test_compiled_tensorflow_and_jax_code_works_and_is_said_to_be_unseen(cli, write, tmp_path):
    write(
        main="""
        import jax, numpy as np, tensorflow as tf
        x = np.arange(900, dtype='float32').reshape(15, 20, 3)
        @tf.function
        def small(image):
            return tf.image.resize(image, (5, 7), 'area')
        any_size = tf.data.Dataset.from_generator(lambda: [x], output_signature=tf.TensorSpec((None, None, 3)))
        loaded = any_size.map(lambda image: tf.image.resize(image, (4, 4)))
        jitted = jax.jit(lambda image: jax.image.resize(image, (5, 7, 3), 'linear'))
        print(np.sum(small(x)), np.sum(next(iter(loaded))), np.sum(jitted(x)))
        """
    )
    alone = subprocess.run([sys.executable, "main.py"], cwd=tmp_path, capture_output=True, text=True)
    ran = cli("watch", "--pin", "--out=out", "--", sys.executable, "main.py")
    assert (ran.returncode, ran.stdout, "AutoGraph could not" in ran.stderr) == (0, alone.stdout, False)
    calls = json.loads((tmp_path / "out/results.json").read_text())["calls"]
    found = {each["name"]: (each["cases"], bool(each["compiler"])) for each in calls}
    sizes = ["15x20:5x7"]
    assert found == {"tensorflow:area": (sizes, True), "tensorflow:bilinear": ([], True), "jax:linear": (sizes, True)}
    assert "its sizes were not known" in ran.stderr


@pytest.mark.needs("onnxruntime")
def test_a_library_without_hooks_is_named(watch):
    assert (
        "main.py:3 imports ONNX Runtime, whose resizes cannot be seen" in watch(RESIZES + "import onnxruntime").stderr
    )
