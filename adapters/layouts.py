"""Pieces of source that lay an image out as a call asks."""

from typing import NamedTuple

from resizecheck.adapters.interface import ARRAY_LAYOUTS, Call

BATCH_LAYOUTS = (*ARRAY_LAYOUTS, "batch", "empty_batch", "threads")

_STRIDED = """\
larger = np.ones([2 * length for length in image.shape], image.dtype)
larger[{every_other}] = image
image = larger[{every_other}]
"""


_AROUND = """\
image_as_given = image
{arrangement}image_as_arranged = image
{body}
if image_as_arranged.tobytes() != image_as_given.tobytes():
    image_as_given[...] = image_as_arranged"""


class Batched(NamedTuple):
    batch: str
    """An expression for the batch that holds the image."""
    pick: str
    """The index that takes the image's result out of the batch's."""


def arrangement(layout: str, rank: int) -> str:
    """The lines that put `image` into this memory order. They come before any adapter's code."""
    if layout == "strided":
        return _STRIDED.format(every_other=", ".join(["::2"] * (rank + 1)))
    return "image = np.moveaxis(np.moveaxis(image, -1, 0).copy(), 0, -1)\n" if layout == "channels_first" else ""


def on_arranged(body: str, lines: str) -> str:
    """The body after an `arrangement`. What it writes into its copy of the image reaches the image, to be seen."""
    return _AROUND.format(arrangement=lines, body=body.rstrip())


def batched(call: Call, image: str = "image") -> Batched:
    if call.layout == "batch":
        return Batched(f"np.stack([np.zeros_like({image}), np.flip({image}), {image}])", "[2]")
    return Batched(f"{image}[None][:0]", "") if call.layout == "empty_batch" else Batched(f"{image}[None]", "[0]")


def channels_first(call: Call, image: str = "image") -> str:
    """An expression for a contiguous batch with channels before the resized axes."""
    if call.layout in ("batch", "empty_batch"):
        return f"np.moveaxis({batched(call, image).batch}, -1, 1).copy()"
    return f"{image}.transpose{(call.rank, *range(call.rank))}.copy()[None]"


def channels_last(call: Call, batch: str) -> str:
    """An expression for the image's result, from a batch with channels first."""
    if call.layout == "empty_batch":
        return f"np.moveaxis({batch}, 1, -1)"
    return f"{batch}{batched(call).pick}.transpose{(*range(1, call.rank + 1), 0)}"
