"""report.html in a real browser."""

import shutil
from pathlib import Path

import honest
import pytest
from playwright.sync_api import sync_playwright

import resizecheck

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.programs("chromium")]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NASTY = "<img src=x onerror=alert(1)>|'\"&amp;{{7*7}}<!--<script>"


def test_the_page_works_offline_and_keeps_names_as_text(tmp_path, run_script):
    file = tmp_path / NASTY / "script>.py"
    file.parent.mkdir()
    shutil.copy(Path(honest.__file__), file)
    names = [f"py:{file}:bilinear_mirrored", "opencv:linear", "pillow:nearest", "opencv:nearest_exact"]
    resizecheck.sweep(names, sizes="1-6", square=True, channels=1, out=tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        events = []
        for kind in ("pageerror", "dialog", "request"):
            page.on(kind, lambda event, kind=kind: events.append(kind))
        page.goto((tmp_path / "report.html").as_uri())

        def sections():
            return page.locator("section:visible").count()

        assert sections() == 4
        page.check("#differences")
        assert page.locator("button.rounding:visible, button.exact:visible").count() == 0
        page.select_option("#dtype", "float32")
        page.select_option("#family", "linear")
        assert sections() == 1

        page.click("button.border:visible")
        page.wait_for_selector("#map[data-drawn]")
        assert names[0] in page.inner_text("#title")
        assert page.locator("#kernels polyline").count() == 4
        pixel = "([x, y]) => [...document.getElementById('map').getContext('2d').getImageData(x, y, 1, 1).data]"
        # Enlarging 2 to 5 reaches past the border; 4 to 4 changes nothing.
        assert [page.evaluate(pixel, cell)[:3] for cell in ([4, 1], [3, 3])] == [[0, 158, 115], [255, 255, 255]]
        script = page.locator("#findings pre").first.inner_text()
        assert (events, page.locator("img").count()) == (["request"], 0)
    assert run_script(script).stdout.startswith(f"{names[0]} gives")
