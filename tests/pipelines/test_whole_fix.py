"""fixed.py takes what the second side takes, and gives what the first gives."""

import runpy
import subprocess
import sys
from functools import partial

import numpy as np
import preprocessing
import pytest

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("pillow", "opencv")
pytest.importorskip("PIL")
import readers  # noqa: E402

CASES = "480x640"


def fixed(first, second, folder, input="array", **options):
    results = resizecheck.compare(
        first, resizecheck.pipeline(second, input=input), out=folder, **{"cases": CASES} | options
    )
    return results, runpy.run_path(str(folder / "fixed.py"))["preprocess"] if results.fix.code else None


def test_it_runs_as_it_is_on_the_second_sides_input(tmp_path):
    results, preprocess = fixed(preprocessing.plain, preprocessing.serving_all, tmp_path, "bgr")
    image = make_photo(301, 517)
    assert np.abs(preprocess(image[:, :, ::-1]) - preprocessing.plain(image)).max() < 1e-5
    assert (results.fix.library, CASES in results.fix.sizes, results.fix.cases > 15) == ("pillow", False, True)
    assert "sizes that this run did not have: only rounding is left" in (tmp_path / "report.md").read_text()
    for finding in (each for _, each in results.findings() if each.remedy):
        exec(f"import math, numpy as np\n{finding.remedy.code}", {"image": image})


@pytest.mark.slow
def test_it_is_in_the_second_sides_library_if_that_has_an_equal_call(tmp_path):
    def by_hand(image):
        return preprocessing.pillow(image[::1], (90, 120), "NEAREST")

    linear, cubic = (partial(preprocessing.opencv, size=(90, 120), mode=each) for each in ("LINEAR", "CUBIC"))
    assert fixed(resizecheck.pipeline(linear), cubic, tmp_path)[0].fix.library == "opencv"
    assert fixed(by_hand, cubic, tmp_path)[0].fix.library == "pillow"


@pytest.mark.slow
def test_it_is_a_port_if_no_library_has_the_call(tmp_path):
    def by_hand(image):
        rows, columns = (np.linspace(0, old - 1, new) for old, new in zip(image.shape, (60, 80), strict=False))
        for axis, places in enumerate((rows, columns)):
            low = np.minimum(places.astype(int), max(image.shape[axis] - 2, 0))
            share = np.expand_dims(places - low, (1 - axis, 2))
            image = image.take(low, axis) * (1 - share) + image.take(low + 1, axis, mode="clip") * share
        return image.astype(np.float32)

    results, preprocess = fixed(by_hand, partial(preprocessing.opencv, size=(60, 80)), tmp_path)
    assert results.fix.library == "numpy"
    assert np.abs(preprocess(make_photo(99, 77)) - by_hand(make_photo(99, 77))).max() < 0.01


@pytest.mark.slow
def test_it_reads_files_as_the_first_does(tmp_path):
    first = resizecheck.pipeline(readers.laid_on, input="pil")
    fixed(first, readers.by_opencv, tmp_path, "path", cases=None)
    again = resizecheck.compare(first, f"pipeline:{tmp_path}/fixed.py:preprocess,input=path", allow="rounding")
    assert again.exit_status == 0


def test_there_is_none_for_outputs_that_no_steps_describe(tmp_path):
    results, _ = fixed(preprocessing.with_mask, partial(preprocessing.with_mask, outside=1), tmp_path)
    assert ("also returns pixel_mask" in results.fix.obstacle, (tmp_path / "fixed.py").exists()) == (True, False)


@pytest.mark.slow
def test_a_fix_that_the_user_has_changed_is_kept(tmp_path):
    sides = [resizecheck.pipeline(partial(preprocessing.opencv, size=(each, 30))) for each in (20, 21)]
    resizecheck.compare(*sides, cases=CASES, out=tmp_path)
    first = (file := tmp_path / "fixed.py").read_text()
    resizecheck.compare(*sides[::-1], cases=CASES, out=tmp_path)
    assert file.read_text() != first
    file.write_text(own := file.read_text() + "# mine\n")
    results = resizecheck.compare(*sides, cases=CASES, out=tmp_path)
    assert (file.read_text(), "left as it is" in results.warnings[0]) == (own, True)


@pytest.mark.modules("ml_dtypes")
def test_it_imports_all_that_it_needs(tmp_path):
    def in_bfloat16(image, mode="LINEAR"):
        import ml_dtypes

        return (preprocessing.opencv(image, (90, 120), mode) / 255).astype(ml_dtypes.bfloat16)

    assert fixed(resizecheck.pipeline(in_bfloat16), partial(in_bfloat16, mode="CUBIC"), tmp_path)[0].fix.code
    use = "import fixed, numpy; print(fixed.preprocess(numpy.zeros((9, 9, 3), 'uint8')).dtype)"
    assert subprocess.run([sys.executable, "-c", use], cwd=tmp_path, capture_output=True).stdout.strip() == b"bfloat16"
