"""report.html in real browsers, opened from a file."""

import os
import shutil
from pathlib import Path

import firefox
import honest
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import resizecheck

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.programs("chromium"), pytest.mark.xdist_group("html")]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NASTY = "<img src=x onerror=alert(1)>|'\"&amp;{{7*7}}<!--<script>"
RESIZERS = Path(honest.__file__).parent
ARROW_DOWN = "\ue015"  # as WebDriver spells it
PAIR = "#resizer=pillow%3Abilinear&against=opencv%3Alinear&dtype=uint8"
FAULTY = f"py:{os.path.relpath(RESIZERS)}/planted.py:last_row_is_zero"
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that raises an error, shows a dialog or asks the network for anything."""
    events, contexts = [], []

    def opened(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        for kind in ("pageerror", "dialog"):
            page.on(kind, events.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert events == []


@pytest.fixture(scope="module")
def sweep_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    names = ["pillow:bilinear", "opencv:linear", "opencv:linear_exact", "opencv:area", FAULTY]
    resizecheck.sweep(names, sizes="1-8", channels=1, out=folder)
    return (folder / "report.html").as_uri()


def drawn(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
    return page


def chosen(page):
    return [page.input_value(f"#{key}") for key in ("resizer", "against", "dtype")]


def cell(page, resizer, against):
    for table in page.locator(".matrix:visible").all():
        names = table.locator("th[scope=row]").all_inner_texts()
        if resizer in names:
            column = table.locator("th[scope=col]").all_inner_texts().index(against)
            return table.locator("tr").nth(names.index(resizer) + 1).locator("td").nth(column)
    raise LookupError(resizer)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_answer_comes_first(visit, sweep_page):
    page = visit(sweep_page)
    assert "new bug" in page.inner_text("h1").lower()
    expect(page.locator("#new-bugs summary").first).to_be_in_viewport()
    assert "opencv:linear = opencv:linear_exact" in page.inner_text("#interchangeable")
    assert page.locator("#known-bugs a").first.get_attribute("href").startswith("https://github.com/opencv/")


def test_a_cell_shows_a_bug_on_the_row_of_the_resizer_that_has_it(visit, sweep_page):
    page = visit(sweep_page + PAIR)
    assert cell(page, FAULTY, "opencv:linear").inner_text().startswith("new bug")
    assert cell(page, "opencv:linear", FAULTY).inner_text().startswith("the other's bug")
    known = cell(page, "opencv:area", "its promise").inner_text()
    assert (known.startswith("known bug"), "up to" in known) == (True, True)


def test_the_size_map_blames_only_the_axis_that_differs(visit, sweep_page):
    page = drawn(visit(sweep_page + PAIR))
    verdicts = page.evaluate("[...sizeMap.codes].map((code) => data.verdicts[code])")
    differs = np.isin(np.reshape(verdicts, (8, 8)), ["convention", "border"])
    assert not np.triu(differs).any()  # no length that stays or grows
    assert differs[7, 2]
    assert "input length" in page.inner_text("#sizes")


def test_the_view_survives_reload_and_back(visit, sweep_page):
    page = visit(sweep_page + PAIR)
    in_uint8 = page.inner_text("#counts")
    page.select_option("#dtype", "float32")
    expect(page.locator("#title")).to_contain_text("float32")
    assert page.inner_text("#counts") != in_uint8
    page.reload()
    assert chosen(page) == ["pillow:bilinear", "opencv:linear", "float32"]
    page.go_back()
    expect(page.locator("#counts")).to_have_text(in_uint8)
    assert chosen(page) == ["pillow:bilinear", "opencv:linear", "uint8"]
    assert all("uint8" in each for each in page.locator("caption:visible").all_inner_texts())


def test_the_keyboard_reaches_a_cell_the_map_and_the_script(visit, sweep_page):
    page = visit(sweep_page, permissions=["clipboard-read", "clipboard-write"])

    def tab_to(selector):
        for _ in range(8):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} is more than 8 Tabs away")

    tab_to("[data-goto=tables]")
    page.keyboard.press("Enter")
    tab_to(".matrix button")
    for key in (*["ArrowUp"] * 4, *["ArrowLeft"] * 4, "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#title")).to_contain_text("pillow:bilinear against opencv:linear")
    tab_to("#findings summary")
    page.keyboard.press("Enter")
    tab_to("#findings .copy")
    page.keyboard.press("Enter")
    expect(page.locator("#findings .copy").first).to_have_text("Copied")
    assert "cv2.resize" in page.evaluate("navigator.clipboard.readText()")
    tab_to("#map")
    drawn(page).keyboard.press("ArrowDown")
    assert page.inner_text("#pointed").startswith("2 to 1: ")


def test_on_a_phone_a_tap_shows_its_answer_on_the_screen(visit, sweep_page):
    page = visit(sweep_page, **PHONE)
    cell(page, "pillow:bilinear", "opencv:linear").locator("button").tap()
    expect(page.locator("#title")).to_contain_text("pillow:bilinear against opencv:linear")
    expect(page.locator("#title")).to_be_in_viewport()
    drawn(page).locator("#map").tap(position={"x": 5, "y": page.locator("#map").bounding_box()["height"] - 5})
    expect(page.locator("#pointed")).to_have_text("8 to 1: convention")
    expect(page.locator("#pointed")).to_be_in_viewport()
    assert fits_the_screen(page)


LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, place) => sum + value * [0.2126, 0.7152, 0.0722][place], 0.05);
  const behind = (node) => getComputedStyle(node).backgroundColor === "rgba(0, 0, 0, 0)"
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
  const texts = [...document.querySelectorAll("h1, p, a, dd, th, pre, footer, .chip, .quiet, .matrix button")];
  const ratios = texts.map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return [light(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_can_be_read_in_light_and_dark(visit, sweep_page, scheme):
    paper, contrast = drawn(visit(sweep_page + PAIR, color_scheme=scheme)).evaluate(LEAST_CONTRAST)
    assert (paper > 0.5) == (scheme == "light")
    assert contrast >= 4.5


def test_names_stay_text_and_the_script_runs(visit, tmp_path, run_script, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = Path(NASTY) / "script>.py"
    file.parent.mkdir()
    shutil.copy(honest.__file__, file)
    name = f"py:{file}:bilinear_mirrored"
    resizecheck.sweep([name, "opencv:linear"], sizes="1-6", square=True, channels=1, out=tmp_path)
    page = visit((tmp_path / "report.html").as_uri())
    cell(page, name, "opencv:linear").locator("button").click()
    page.reload()
    assert name in page.inner_text("#title")
    assert (page.locator("#kernels polyline").count(), page.locator("img").count()) == (4, 0)
    assert run_script(page.locator("#findings pre").first.text_content()).stdout.startswith(f"{name} gives")


def test_explain_shows_both_outputs_a_close_up_and_the_stages(visit, tmp_path):
    picture = tmp_path / "<b>photo.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (90, 120, 3), dtype=np.uint8)).save(picture)
    source = "import cv2\nrun = lambda image: cv2.resize(image, (32, 32), interpolation=cv2.INTER_{})\n"
    for mode in ("AREA", "LINEAR"):
        (tmp_path / f"{mode}.py").write_text(source.format(mode))
    pipelines = [f"pipeline:{tmp_path}/{mode}.py:run" for mode in ("AREA", "LINEAR")]
    resizecheck.explain(picture, "pillow:bilinear", "opencv:linear", size=32, out=tmp_path / "resizers")
    resizecheck.explain(picture, *pipelines, out=tmp_path / "pipelines")
    for folder in ("resizers", "pipelines"):
        page = visit((tmp_path / folder / "report.html").as_uri(), **PHONE)
        assert "<b>photo.png" in page.inner_text(".image h2")
        assert (page.locator(".outputs img").count(), page.locator(".zooms img").count()) == (3, 2)
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        first, second = (each.bounding_box() for each in page.locator(".outputs img").all()[:2])
        assert first["y"] == second["y"]
        assert fits_the_screen(page)
    assert page.locator("#stages th:has(.chip)").all_inner_texts() == ["resize convention"]


@pytest.mark.slow
@pytest.mark.programs("firefox-esr")
def test_firefox_draws_the_map_and_keeps_the_view(sweep_page, tmp_path):
    with firefox.started(tmp_path) as page:

        def shows(selector, text):
            return firefox.eventually(lambda: text in page.value_of(selector, "textContent"))

        page.ask("Navigate", url=sweep_page + PAIR)
        firefox.eventually(lambda: page.value_of("#map[aria-busy=false]", "id"))
        page.type_into("#map", ARROW_DOWN)
        assert shows("#pointed", "2 to 1: ")
        page.type_into("#dtype", "f")
        assert shows("#title", "float32")
        page.ask("Refresh")
        assert shows("#title", "opencv:linear")
        assert page.value_of("#dtype", "value") == "float32"
        page.ask("Back")
        assert shows("#title", "uint8")
        assert page.value_of("#dtype", "value") == "uint8"
