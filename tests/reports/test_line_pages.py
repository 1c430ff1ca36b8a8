"""The page of `watch`, in a real browser."""

import sys

import numpy as np
import pytest

import resizecheck

pytestmark = [
    pytest.mark.needs("pillow", "opencv"),
    pytest.mark.programs("chromium"),
    pytest.mark.modules("playwright"),
]
PROGRAM = """\
import cv2, numpy as np
from PIL import Image
photo = np.zeros((120, 160, 3), np.uint8)
Image.fromarray(photo).resize((32, 32), Image.BILINEAR)
cv2.resize(photo[..., 0] // 64, (32, 32), interpolation=cv2.INTER_NEAREST)
Image.new('L', (1, 13)).resize((1, 6), Image.BOX)
Image.fromarray(photo).reduce(2)
"""
NAME = "<b onmouseover=alert(1)>train.py"


@pytest.mark.skipif(sys.platform == "win32", reason="the file's name has signs that Windows refuses")
def test_it_shows_each_claim_with_a_replacement_that_runs_and_fits_a_phone(visit, tmp_path):
    import cv2

    (tmp_path / NAME).write_text(PROGRAM)
    results = resizecheck.watch([sys.executable, tmp_path / NAME], pins=tmp_path / "pins.json", out=tmp_path / "out")
    page = visit((tmp_path / "out/report.html").as_uri(), viewport={"width": 375, "height": 700})
    assert (page.title(), page.locator("header").get_attribute("class")) == (
        f"{NAME} | resizecheck watch",
        "status-differs",
    )
    assert page.locator("#lines p strong").all_inner_texts() == [each.text for each in results.claims]
    assert [each.concern for each in results.claims] == ["mask_offset", "known_bug"]
    assert page.locator("#lines a").get_attribute("href").endswith("/9939")
    assert page.locator("#lines tr td:first-child").all_inner_texts() == [f"{NAME}:{line}" for line in range(4, 8)]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    names = {"cv2": cv2, "image": np.arange(9, dtype=np.uint8).reshape(3, 3), "size": (1, 1)}
    exec(page.locator("#lines pre").first.inner_text(), names)
    assert names["out"].tolist() == [[4]]
    assert resizecheck.load_results(tmp_path / "out").claims == results.claims
