"""Pins of formats 1 to 3. A resizer's entry is unchanged. A pipeline's had one picture, and fixed slots for steps."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.checksums import check_sum, checksum

Entry = dict[str, Any]


def in_todays_format(name: str, entry: Entry) -> Entry:
    if "recipe" not in entry:
        return entry
    old = {key: entry[key] for key in ("recipe", "cases", "images")}
    check_sum(name, entry, old)
    recipe = {"": {"steps": _steps(old["recipe"]), **{key: old["recipe"][key] for key in ("unconfirmed", "obstacle")}}}
    cases, images = ({label: {"": line} for label, line in old[key].items()} for key in ("cases", "images"))
    new = {"recipe": recipe, "cases": cases, "images": images, "picture_only": True}
    return entry | new | {"check": checksum(*new.values())}


def _steps(recipe: Entry) -> list[Entry]:
    framing, channels = recipe["framing"], recipe["channels"]

    def windows(*names: str) -> list[Entry]:
        found = [{"step": each["action"], **each} for name in names if (each := framing[name])]
        unused = {"crop": ("action", "mode", "fill"), "pad": ("action",)}
        return [{key: value for key, value in each.items() if key not in unused[each["step"]]} for each in found]

    grey = [{"step": "grey", "weights": channels["grey"]}] if channels["grey"] else []
    return [
        *(grey if channels["grey_first"] else ()),
        *windows("crop_before", "pad_before"),
        {"step": "sizing", **{"aim" if key == "fit" else key: value for key, value in framing["size"].items()}},
        {"step": "resize", **recipe["resizing"]},
        *(() if channels["grey_first"] else grey),
        *windows("crop", "pad"),
        {"step": "channel_order", "colours": channels["order"]},
        {"step": "normalize", **recipe["normalizing"]},
        {"step": "layout", **recipe["layout"]},
    ]


def picture_as_pinned(outputs: Mapping[str, Image]) -> dict[str, Image]:
    """What those formats took for a pipeline's one output: its picture, or the items of a list as one array."""
    named = next((outputs[name] for name in ("", "pixel_values", "image") if name in outputs), None)
    if named is None and len({each.shape for each in outputs.values()}) == 1:
        return {"": np.array(list(outputs.values()))}
    return dict(outputs) if named is None else {"": named}
