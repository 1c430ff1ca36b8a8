"""The page is the only file that holds the user's pictures, so a page that is written again takes them from there."""

import json
import re
from dataclasses import asdict
from html import unescape
from pathlib import Path

import msgspec

from resizecheck.results import Preview

_SECTION = re.compile(r'data-preview="([^"]*)"(.*?)</section>', re.DOTALL)
_PICTURE = re.compile(r'<img src="data:image/\w+;base64,([^"]*)"')


def all_but_pictures(preview: Preview, rank: int) -> str:
    """A preview as JSON, for its section's attribute `data-preview`. `rank` is its place among the previews."""
    return json.dumps(asdict(preview) | {"outputs": [], "difference": "", "zooms": [], "rank": rank})


def previews_beside(results_file: Path) -> list[Preview]:
    """The previews in the page that was written with this file. There are none if that is gone or damaged."""
    if "results.json" not in results_file.name:
        return []
    ranked = {}
    try:
        page = results_file.with_name(results_file.name.replace("results.json", "report.html")).read_text("utf-8")
        for attribute, section in _SECTION.findall(page):
            data, (first, second, difference, *zooms) = json.loads(unescape(attribute)), _PICTURE.findall(section)
            data |= {"outputs": [first, second], "difference": difference, "zooms": zooms}
            ranked[int(data["rank"])] = msgspec.convert(data, Preview)
    except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError):
        return []
    return [each for _, each in sorted(ranked.items()) if can_be_shown(each)]


def can_be_shown(preview: Preview) -> bool:
    pairs = (preview.outputs, preview.zooms, preview.values, preview.size, preview.place)
    is_whole = all(len(each) == 2 for each in pairs) and len(preview.window) == 4 and len(preview.overlays) in (0, 2)
    is_whole &= all(len(row) == 4 for each in preview.overlays for row in each.boxes)
    is_whole &= all(len(row) == 2 for each in preview.overlays for row in each.points)
    is_whole &= len(preview.sizes) in (0, 2) and all(len(each) == 2 and min(each) > 0 for each in preview.sizes)
    return is_whole and min(preview.size + preview.window[2:]) > 0
