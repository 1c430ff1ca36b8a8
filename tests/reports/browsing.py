"""What the tests of the pages share."""

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
NASTY = "<img src=x onerror=alert(1)>|'\"&amp;{{7*7}}<!--<script>"


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def page_in(folder):
    return (folder / "report.html").as_uri()
