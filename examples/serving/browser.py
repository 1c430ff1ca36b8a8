"""Keeps a module's `preprocess(bitmap)` running in Chromium: python browser.py with_canvas.mjs

Each line that comes in has two paths. The floats go to the second, and one line answers.
"""

import base64
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Route, sync_playwright

ORIGIN = "http://localhost/"  # Playwright answers for it, so there is no server
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
IN_THE_PAGE = """async (module) => {
  const { preprocess } = await import(module);
  const bitmap = await createImageBitmap(document.querySelector("input").files[0]);
  const tensor = await preprocess(bitmap);
  bitmap.close();
  return new Uint8Array(tensor.buffer).toBase64();
}"""


def main(module: Path) -> None:
    def answer(route: Route) -> None:
        if name := route.request.url.removeprefix(ORIGIN):
            route.fulfill(path=module.parent / name, content_type="text/javascript")
        else:
            route.fulfill(body="<!doctype html><input type=file>", content_type="text/html")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.route(f"{ORIGIN}**", answer)
        page.goto(ORIGIN)
        for line in sys.stdin:
            source, target = map(Path, line.rstrip("\n").split("\t" if "\t" in line else " "))
            page.set_input_files("input", source)
            target.write_bytes(base64.b64decode(page.evaluate(IN_THE_PAGE, ORIGIN + module.name)))
            print("done", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
