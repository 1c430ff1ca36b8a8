"""Findings hold integer values exactly."""

import json

import numpy as np
import pytest

import resizecheck
from resizecheck.cases import Case
from resizecheck.cases.content import image_for

CASE = "9x9:3x3"


def centres(image, size):
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(image.shape, size, strict=False))
    return image[rows][:, columns]


def spoiled(image, size):
    out = centres(image, size)
    if image.shape[:2] == (9, 9):
        out[1, 2] = ~out[1, 2] ^ 5
    return out


def last_bit(image, size):
    out = centres(image, size)
    if image.shape[:2] == (9, 9):
        out[1, 2] ^= 1
    return out


def written(results):
    """The first row's first finding, as JSON has it."""
    finding = json.loads(results.to_json())["results"][0]["findings"][0]
    return finding["index"], repr(finding["expected"]), repr(finding["actual"])


def right(function, dtype="int64"):
    image = image_for(Case.parse(CASE), dtype, 1)
    return [1, 2, 0], *(str(each(image, (3, 3))[1, 2, 0]) for each in (centres, function))


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(("function", "dtype"), [(spoiled, "int64"), (last_bit, "int64"), (spoiled, "uint32")])
def test_against_a_reference_in_shards_and_read_back(function, dtype, tmp_path):
    options = {"cases": CASE, "dtypes": dtype, "channels": 1, "jobs": 1}
    resizecheck.sweep([function], shard="1/1", out=tmp_path, **options)
    assert written(resizecheck.load_results(tmp_path)) == written(resizecheck.merge(tmp_path)) == right(function, dtype)


def test_between_two_resizers(tmp_path):
    assert written(resizecheck.compare(spoiled, centres, cases=CASE, dtypes="int64", channels=1)) == right(spoiled)
    np.save(tmp_path / "a.npy", image_for(Case.parse(CASE), "int64", 1))
    assert written(resizecheck.explain(tmp_path, spoiled, centres, size=3)) == right(spoiled)
