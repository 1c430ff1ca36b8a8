"""report.html in real browsers, opened from a file."""

import json
import os
import re
import shutil
from pathlib import Path

import firefox
import honest
import numpy as np
import pytest
from browsing import CLIPBOARD, NASTY, PHONE, fits_the_screen, page_in
from playwright.sync_api import expect

import resizecheck

pytestmark = [pytest.mark.needs("pillow", "opencv"), pytest.mark.programs("chromium"), pytest.mark.xdist_group("html")]
RESIZERS = Path(honest.__file__).parent
ARROW_DOWN = "\ue015"  # as WebDriver spells it
PAIR = "#resizer=pillow%3Abilinear&against=opencv%3Alinear&dtype=uint8"
FAULTY = f"py:{os.path.relpath(RESIZERS)}/planted.py:last_row_is_zero"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    names = ["pillow:box", "opencv:area", "pillow:bilinear", "opencv:linear", "opencv:linear_exact", FAULTY]
    resizecheck.sweep(names, sizes="1-8", channels=1, out=folder)
    return folder


@pytest.fixture(scope="module")
def sweep_page(swept):
    return page_in(swept)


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


def test_the_answer_comes_first(visit, sweep_page):
    page = visit(sweep_page)
    assert "new bug" in page.inner_text("h1").lower()
    expect(page.locator("#new-bugs summary").first).to_be_in_viewport()
    assert page.locator("#interchangeable .group").all_inner_texts() == ["opencv:linear = opencv:linear_exact"]
    assert page.title() == "pillow:box and 5 more | resizecheck sweep"
    assert page.inner_text("#title").startswith(FAULTY)


CELLS = """() => [...document.querySelectorAll(".matrix button")]
  .map((button) => [choiceOf(button), button.querySelector(".largest").textContent])"""


def check_cells_against_the_json(page, folder):
    """The figure in each cell is its row's largest error, to the two digits that are shown."""
    rows = json.loads((folder / "results.json").read_text())["results"]
    errors = {(frozenset((row["subject"], row["against"])), row["dtype"]): row["largest_error"] for row in rows}
    cells = page.evaluate(CELLS)
    assert len(cells) == sum(1 if row["against"] == "promise" else 2 for row in rows)
    for choice, text in cells:
        stored = errors[frozenset((choice["resizer"], choice["against"].removeprefix("its "))), choice["dtype"]]
        assert float(text.removeprefix("up to ") or 0) == (round(stored) if stored > 99 else float(f"{stored:.2g}"))


def test_every_cell_has_the_largest_error_of_results_json(visit, swept):
    check_cells_against_the_json(visit(page_in(swept)), swept)


@pytest.mark.slow
@pytest.mark.needs("torch", "torchvision", "tensorflow", "skimage", "scipy", "dali")
def test_the_quick_sweep_has_true_cells_and_opens_on_two_curves(visit, tmp_path):
    resizecheck.sweep(quick=True, out=tmp_path)
    page = visit(page_in(tmp_path))
    check_cells_against_the_json(page, tmp_path)
    assert page.inner_text("#curves") == "The two kernels"


def test_the_page_opens_on_a_pair_whose_curves_differ_and_says_when_they_do_not(visit, tmp_path):
    names = ["pillow:box", "opencv:area", "pillow:bilinear", "opencv:linear"]
    resizecheck.sweep(names, cases="7x7:3x3", dtypes="uint8", channels=1, jobs=1, out=tmp_path)
    page = visit(page_in(tmp_path))
    assert (chosen(page)[:2], page.inner_text("#curves")) == (names[2:], "The two kernels")
    cell(page, *names[:2]).locator("button").click()
    expect(page.locator("#curves")).to_contain_text("alike")
    assert page.inner_text("#findings").startswith("convention")


def test_a_known_bug_has_its_releases_and_its_report_wherever_it_is_shown(visit, tmp_path):
    resizecheck.compare("pillow:box", "opencv:area", cases="1x3:2x1,1x6:1x34,2x13:3x6", channels=1, out=tmp_path)
    page = visit(page_in(tmp_path))
    for section in ("#known-bugs", "#findings"):
        said = page.locator(f"{section} summary")
        mixed, wrong = (said.filter(has_text=title).first for title in ("stops averaging", "takes the wrong pixel"))
        assert mixed.locator("a").first.get_attribute("href") == "https://github.com/opencv/opencv/issues/21472"
        assert "Releases that have it: opencv from 3. Not reported upstream." in wrong.inner_text()
    assert "Seen in pillow:box. " in page.locator("#known-bugs summary").filter(has_text="BOX").inner_text()


def test_a_pair_is_told_in_the_order_in_which_it_was_chosen(visit, sweep_page):
    page, said = visit(sweep_page), []
    for resizer, against in (("pillow:bilinear", "opencv:linear"), ("opencv:linear", "pillow:bilinear")):
        page.goto(f"{sweep_page}#resizer={resizer}&against={against}&dtype=uint8")
        expect(page.locator("#title")).to_have_text(f"{resizer} against {against}, uint8")
        assert page.title().startswith(f"{resizer} against {against}")
        assert page.inner_text("#kernel-key").startswith(f"solid: {resizer} ")
        finding = page.locator("#findings details").first.text_content()
        said.append(
            re.search(r"antialias (\w+) against antialias (\w+).*\) (\d+) against (\d+)", finding, re.S).groups()
        )
    (first, second, ours, theirs), turned = said
    assert (first, second, turned) == ("on", "off", ("off", "on", theirs, ours))


@pytest.mark.parametrize("address", ["#resizer=<b>gone&against=opencv:linear", PAIR.replace("uint8", "int16")])
def test_an_address_that_the_report_lacks_says_so(visit, sweep_page, address):
    page = visit(sweep_page + address)
    expect(page.locator("#missing")).to_be_in_viewport()
    assert re.search("<b>gone against opencv:linear|int16", page.inner_text("#missing"))
    page.select_option("#resizer", "opencv:area")  # which was not compared with the one in the next list
    expect(page.locator("#title")).to_contain_text("opencv:area against")
    expect(page.locator("#missing")).to_be_hidden()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.goto(sweep_page + address)  # as when it is pasted into a tab that has the page open
    expect(page.locator("#missing")).to_be_in_viewport()


def test_the_keyboard_keeps_the_readout_and_the_square_on_the_screen(visit, sweep_page):
    page = drawn(visit(sweep_page + PAIR, viewport={"width": 900, "height": 300}))
    page.focus("#map")
    for key in (*["ArrowDown"] * 7, *["ArrowUp"] * 7):
        page.keyboard.press(key)
        for selector in ("#pointed", "#cursor"):
            expect(page.locator(selector)).to_be_in_viewport(ratio=0.9, timeout=2000)


def test_drift_leads_with_what_changed(visit, cli, tmp_path):
    resizecheck.pin(["pillow:box", "opencv:nearest"], sizes="1-6", channels=1, pins=tmp_path / "resizecheck-pins.json")
    (tmp_path / "sitecustomize.py").write_text("import cv2\ncv2.INTER_NEAREST = cv2.INTER_NEAREST_EXACT\n")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert cli("verify", "--out=out", env=os.environ | {"PYTHONPATH": paths}).returncode == 1
    page = visit(page_in(tmp_path / "out"), **PHONE)
    assert (page.inner_text("h1"), page.title()) == (
        "Drift: 1 of 2 resizers changed since pinning.",
        "opencv:nearest and 1 more | resizecheck verify",
    )
    expect(page.get_by_text("opencv:nearest changed.")).to_be_in_viewport()
    for section in ("#opening", "#findings"):
        assert re.search(r"fixed: legacy nearest.*opencv from 3.*pytorch/issues", page.inner_text(section), re.S)
    assert "Unchanged: pillow:box" in page.inner_text("#opening")
    assert chosen(page)[:2] == ["opencv:nearest", "its earlier self"]
    assert fits_the_screen(page)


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


def test_the_view_survives_a_reload_and_adds_nothing_to_the_history(visit, sweep_page):
    page = visit(sweep_page + PAIR)
    in_uint8, entries = page.inner_text("#counts"), page.evaluate("history.length")
    page.select_option("#dtype", "float32")
    expect(page.locator("#title")).to_contain_text("float32")
    assert page.inner_text("#counts") != in_uint8
    page.reload()
    assert chosen(page) == ["pillow:bilinear", "opencv:linear", "float32"]
    assert all("float32" in each for each in page.locator("caption:visible").all_inner_texts())
    assert page.evaluate("history.length") == entries


def test_the_keyboard_reaches_a_cell_the_map_and_the_script(visit, sweep_page):
    page = visit(sweep_page, **CLIPBOARD)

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
    expect(page.locator("#title")).to_contain_text("pillow:box against opencv:area")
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
