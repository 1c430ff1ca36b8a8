"""A pipeline that cannot be called, as on a phone."""

import numpy as np
import preprocessing
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
CASES = "480x640,333x500,427x640"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("for the phone")
    resizecheck.export(folder, cases=CASES, format="npy")
    return folder


def run_on_the_phone(folder, function, suffix=".npy"):
    for old in (folder / "outputs").iterdir():
        old.unlink()
    for line in (folder / "manifest.txt").read_text().splitlines():
        source, target, *_ = line.split()
        result, path = function(np.load(folder / source)), (folder / target).with_suffix(suffix)
        result.tofile(path) if suffix == ".raw" else np.save(path, result)
    return f"files:{folder}"


def test_the_stages_are_named_from_the_files_alone(exported):
    def serving(image):
        return preprocessing.serving(image[:, :, ::-1], ["aliased", "floored", "mean"])

    results = resizecheck.compare(preprocessing.plain, run_on_the_phone(exported, serving), allow="rounding")
    found = {each.stage: each.verdict for _, each in results.findings() if each.verdict != "rounding"}
    assert (found, results.exit_status) == (dict.fromkeys(["resize", "crop", "normalize"], "convention"), 1)


def test_raw_outputs_pass_and_can_be_pinned_until_one_is_short_or_missing(exported, tmp_path):
    name = run_on_the_phone(exported, preprocessing.plain, ".raw") + ",raw=float32:3x224x224"
    results = resizecheck.compare(preprocessing.plain, name, allow="exact")
    assert (results.exit_status, results.results[0].cases) == (0, len(list((exported / "outputs").iterdir())))
    assert resizecheck.pin(name, pins=tmp_path / "pins.json").exit_status == 0
    assert resizecheck.verify(pins=tmp_path / "pins.json").exit_status == 0
    short, missing = sorted((exported / "outputs").iterdir())[:2]
    short.write_bytes(short.read_bytes()[:100]), missing.unlink()
    results = resizecheck.compare(preprocessing.plain, name, allow="exact")
    assert results.exit_status == 2
    assert all(each in results.unavailable[0].reason for each in ("it has 100 bytes", f"{missing.stem} is missing"))


def test_an_output_counts_even_if_it_is_of_no_case_and_a_case_that_was_not_exported_is_refused(exported):
    def black_if_tall(image):
        return preprocessing.plain(image) * (len(image) < 3 * image.shape[1])

    name = run_on_the_phone(exported, black_if_tall)
    assert resizecheck.compare(preprocessing.plain, name, allow="rounding").exit_status == 1
    with pytest.raises(resizecheck.UsageError, match="and not 111x222"):
        resizecheck.compare(preprocessing.plain, name, cases="111x222")


def test_the_same_export_may_be_repeated_and_another_is_refused(exported):
    resizecheck.export(exported, cases=CASES, format="npy")
    with pytest.raises(resizecheck.UsageError, match="an export of other cases"):
        resizecheck.export(exported, pipeline=True)
