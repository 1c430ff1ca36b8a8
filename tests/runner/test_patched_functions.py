"""A function object is checked as it is in the calling process, or refused."""

import importlib
import os
import sys
from unittest import mock

import numpy as np
import pytest
from honest import bilinear, nearest_up

import resizecheck
from resizecheck import UsageError, assert_same_resize

CASES = {"sizes": "2-4", "dtypes": "uint8", "channels": 1}
FILES = {
    "own_app/__init__.py": "",
    "own_app/cfg.py": "FLIP = False\nclass Options:\n    flip = False",
    "own_app/locked.py": "import threading\nLOCK, FLIP = threading.Lock(), False",
    "own_app/kinds.py": "import enum\nKind = enum.Enum('Kind', 'UP DOWN')\nKIND = Kind.UP",
    "own_app/steps.py": """
import os
import own_app.cfg
from honest import nearest_up
from . import cfg, kinds, locked

def flipped(flip, image, size):
    return nearest_up(image, size)[::-1 if flip else 1]
def by_module(image, size):
    return flipped(cfg.FLIP, image, size)
def by_package(image, size):
    return flipped(own_app.cfg.FLIP, image, size)
def by_class(image, size):
    return flipped(cfg.Options.flip, image, size)
def by_late_import(image, size):
    from own_app.cfg import FLIP
    return flipped(FLIP, image, size)
def by_late_import_on_photos(image, size):
    from own_app.cfg import FLIP
    return flipped(FLIP and len(image) == 480, image, size)
def beside_a_lock(image, size):
    return flipped(locked.FLIP, image, size)
def under_a_lock(image, size):
    with locked.LOCK:
        return flipped(locked.FLIP, image, size)
def by_identity(image, size):
    from own_app.kinds import Kind
    return flipped(kinds.KIND is not Kind.UP, image, size)
def by_environment(image, size):
    return flipped(os.environ.get("OWN_APP_FLIP"), image, size)
""",
}


@pytest.fixture
def steps(tmp_path, monkeypatch):
    (tmp_path / "own_app").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("own_app.steps")
    for name in [name for name in sys.modules if name.startswith("own_app")]:
        del sys.modules[name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "target"),
    [
        ("by_module", "own_app.cfg.FLIP"),
        ("by_package", "own_app.cfg.FLIP"),
        ("by_class", "own_app.cfg.Options.flip"),
        ("beside_a_lock", "own_app.locked.FLIP"),
    ],
)
def test_a_patch_of_an_own_module_is_checked(steps, monkeypatch, function, target):
    monkeypatch.setattr(target, True)
    with pytest.raises(AssertionError, match="differ by more than"):
        assert_same_resize(getattr(steps, function), nearest_up, **CASES)
    assert_same_resize(getattr(steps, function), lambda image, size: nearest_up(image, size)[::-1], **CASES)


@pytest.mark.slow
def test_a_patch_of_the_environment_is_checked(steps, monkeypatch):
    monkeypatch.setenv("OWN_APP_FLIP", "1")
    with pytest.raises(AssertionError, match="differ by more than"):
        assert_same_resize(steps.by_environment, nearest_up, **CASES)


@pytest.mark.parametrize("function", ["by_late_import", "by_late_import_on_photos", "under_a_lock"])
def test_a_patch_that_cannot_travel_is_refused(steps, monkeypatch, tmp_path, function):
    monkeypatch.setattr(steps.cfg, "FLIP", True)
    monkeypatch.setattr(steps.locked, "FLIP", True)
    with pytest.raises(UsageError, match=f"{function} cannot be checked as it is here.*other pixels"):
        resizecheck.pin(getattr(steps, function), pins=tmp_path / "pins.json", cases="480x640:224x224", **CASES)
    assert not (tmp_path / "pins.json").exists()


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("function", ["by_late_import", "under_a_lock", "by_identity"])
def test_a_module_that_cannot_travel_is_no_obstacle_if_it_is_not_patched(steps, function):
    assert_same_resize(getattr(steps, function), nearest_up, allow="exact", **CASES)


def test_a_name_whose_module_is_patched_is_refused(steps, monkeypatch):
    assert_same_resize("py:own_app.steps:by_module", nearest_up, **CASES)
    monkeypatch.setattr(steps.cfg, "FLIP", True)
    monkeypatch.setattr("honest.nearest_down", steps.by_module)
    for name in ("py:own_app.steps:by_module", f"py:{sys.modules['honest'].__file__}:nearest_down"):
        with pytest.raises(UsageError, match="Give the function itself"):
            assert_same_resize(name, nearest_up, **CASES)


def test_a_patched_library_is_refused_even_if_it_only_changes_the_rounding():
    def rounded(image, size):
        return np.rint(bilinear(image.astype(np.float32), size)).astype(np.uint8)

    with mock.patch("numpy.rint", np.floor), pytest.raises(UsageError, match="cannot be checked"):
        resizecheck.sweep(rounded, **CASES)


def test_other_low_bits_and_a_rare_other_level_are_no_reason_to_refuse():
    """Libraries do that with another number of threads."""
    here = os.getpid()

    def resize(image, size):
        out = bilinear(image, size)
        if os.getpid() == here and image.dtype == np.uint8:
            out[0, 0] ^= 1
        return np.nextafter(out, np.float32(2)) if os.getpid() == here and image.dtype == np.float32 else out

    assert_same_resize(resize, bilinear, allow="exact", sizes="2-4")


def test_a_function_that_is_not_deterministic_is_judged():
    def resize(image, size):
        return nearest_up(image, size) ^ np.uint8(os.urandom(1)[0] & 128)

    assert resizecheck.compare(resize, nearest_up, **CASES).results[0].verdict == "bug"


def test_a_case_that_ends_a_worker_is_not_tried_here():
    def resize(image, size):
        return os._exit(3) if (image.shape[:2], size) == ((3, 3), (2, 2)) else nearest_up(image, size)

    assert resizecheck.sweep(resize, square=True, **CASES).results[0].verdicts == {"exact": 8, "error": 1}


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.filterwarnings("error")
def test_torch_with_several_threads_is_not_refused():
    import torch

    def resize(image, size):
        batch = torch.from_numpy(image).permute(2, 0, 1)[None].contiguous()
        out = torch.nn.functional.interpolate(batch.float(), size, mode="bilinear")
        return out.to(batch.dtype)[0].permute(1, 2, 0).numpy()

    assert_same_resize(resize, "opencv:linear", sizes="1-6", cases="480x640:224x224", channels=3)
