"""Other code paths on this machine, and with --arm-python the aarch64 wheels under qemu."""

import json

import pytest

import resizecheck

ON_ARM = ["pillow:all", "opencv", "scipy", "torch", "torchvision"]


def check_clean(results):
    assert [(row.subject, row.dtype, each.case, each.cause) for row, each in results.findings() if each.is_new] == []
    assert results.exit_status == 0


def stale(results):
    return {bug.key: bug.stale_for for bug in results.known_bugs if bug.stale_for}


@pytest.mark.needs("torch", "torchvision")
def test_torch_without_avx2_has_no_new_bug(monkeypatch):
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "default")
    results = resizecheck.sweep(["torch", "torchvision"], quick=True, cases=["4x1:2x1", "480x640:224x224"], jobs=1)
    check_clean(results)
    assert results.environment["libraries"]["torch"]["build"]["simd"] in ("DEFAULT", "NO AVX")
    assert "torch-uint8-1x1" not in {bug.key for bug in results.known_bugs}


@pytest.mark.needs("opencv")
def test_opencv_without_ipp_has_no_new_bug():
    results = resizecheck.sweep("opencv,ipp=false", quick=True, cases="480x640:224x224", jobs=1)
    check_clean(results)
    assert all(row.subject.endswith(",ipp=false") for row in results.results)


@pytest.fixture
def arm(pytestconfig):
    return pytestconfig.getoption("--arm-python") or pytest.fail("give --arm-python, as `nox -s arm` does")


@pytest.mark.arm
@pytest.mark.parametrize("library", ON_ARM)
@pytest.mark.parametrize(
    "cases", [{"quick": True, "channels": "1,3,4"}, {"sizes": "real", "channels": "1,3"}], ids=["quick", "real"]
)
def test_on_arm_no_bug_is_new_and_no_entry_is_stale(library, cases, arm):
    results = resizecheck.sweep(library, python=arm, jobs=1, timeout=300, **cases)
    check_clean(results)
    assert stale(results) == {}
    assert all(each["platform"].endswith("aarch64") for each in results.environment["libraries"].values())


@pytest.mark.arm
def test_on_arm_the_casts_of_wide_integers_are_predicted(arm):
    names = ["pillow", "scipy", "torchvision"]
    results = resizecheck.sweep(names, python=arm, sizes="1-4,13", dtypes="int16,int32,int64", channels=3, jobs=1)
    check_clean(results)
    assert {"scipy-nearest-float64-arm", "torchvision-nearest-float32-arm"} <= {bug.key for bug in results.known_bugs}


FAULTY_OPENCV = """\
import cv2

def resize(image, size):
    out = cv2.resize(image, size[::-1]).reshape(*size, -1)
    out[-1, -1] ^= {}
    return out
"""


@pytest.mark.arm
@pytest.mark.parametrize(("flipped_bits", "status"), [(0, 0), (8, 1)])
def test_on_arm_a_fault_of_8_levels_in_one_pixel_is_still_caught(flipped_bits, status, arm, tmp_path):
    (tmp_path / "mine.py").write_text(FAULTY_OPENCV.format(flipped_bits))
    options = {"python": arm, "quick": True, "cases": "480x640:224x224", "dtypes": "uint8", "jobs": 1}
    assert resizecheck.compare(f"py:{tmp_path}/mine.py:resize", "opencv:linear", **options).exit_status == status


@pytest.mark.arm
@pytest.mark.parametrize("pinned_on_arm", [True, False])
def test_a_pin_crosses_between_arm_and_x86_with_allow_rounding(pinned_on_arm, arm, cli):
    there, here = (["--python", arm], []) if pinned_on_arm else ([], ["--python", arm])
    assert cli("pin", "opencv:linear", "--quick", *there).returncode == 0
    assert cli("verify", "--allow=rounding", *here).returncode == 0
    strictly = cli("verify", "--json", *here)
    assert (strictly.returncode, "carotene" in str(json.loads(strictly.stdout)["environment_changes"])) == (1, True)
