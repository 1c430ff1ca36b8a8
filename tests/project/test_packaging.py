import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.needs("pillow")
@pytest.mark.parametrize("compiler", [pytest.param("cc", marks=pytest.mark.programs("cc")), "no-such-compiler"])
def test_a_wheel_adds_one_import_name_and_runs_from_another_folder(compiler, tmp_path):
    for name in ("harness", "adapters", "cases", "reports"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name, symlinks=True, ignore=shutil.ignore_patterns("*.so"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "source")
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        tmp_path / "source",
    ]
    subprocess.run(build, check=True, capture_output=True, env=os.environ | {"CC": compiler})
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = wheel.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"resizecheck"}
    assert "resizecheck/py.typed" in names
    for compiled in ("resizecheck/base/_loops.abi3.so", "resizecheck/bulk/_measure.abi3.so"):
        assert (compiled in names) == (compiler == "cc" and sys.platform != "win32")
    assert sum(name.endswith(".py") for name in names) == sum(
        1 for folder in ("harness", "adapters", "cases", "reports") for _ in (ROOT / folder).rglob("*.py")
    )

    program = "import resizecheck as r; print(r.__file__, r.sweep('pillow', sizes=2, out='out').exit_status)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    ran = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert ran.stdout.split() == [str(tmp_path / "site/resizecheck/__init__.py"), "0"]


def test_every_benchmark_can_be_imported():
    folder = ROOT / "benchmarks"
    names = [file.stem for file in folder.glob("*.py")]
    subprocess.run([sys.executable, "-c", f"import {', '.join(names)}"], cwd=folder, check=True)
