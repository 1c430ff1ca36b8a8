"""What the verdicts and the terms mean, for a reader who knows no resampling. Every report says it in these words."""

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict

VERDICT_MEANINGS: dict[str, str] = {
    Verdict.EXACT: "The values are equal.",
    Verdict.ROUNDING: "They differ by no more than the arithmetic can, which is about one level in uint8.",
    Verdict.TIE: "An output pixel lies exactly between two source pixels, and either choice is right.",
    Verdict.BORDER: "They differ only in what they read outside the image.",
    Verdict.CONVENTION: "Each is a valid operation, but not the same one. A model can mind that very much.",
    Verdict.BUG: "The output is wrong. A known bug is one that resizecheck predicts; any other is new.",
    Verdict.UNSUPPORTED: "The library does not take this input. That neither passes nor fails.",
    Verdict.ERROR: "The call raised, hung or died.",
}
TERMS = {
    "case": "An input size and an output size. 8x1:4x1 resizes a height of 8 to 4, at a width of 1.",
    "promise": "What a call should give, going by its name, its options and its library's documentation.",
    "level": "One step of an integer pixel value. uint8 has the levels 0 to 255; floats here run from 0 to 1.",
    "kernel": "How the source pixels near an output pixel are weighted.",
    "antialias": "Widening the kernel when shrinking, so that every source pixel counts.",
    "grid": "Where in the source each output pixel lies. half_pixel lines up the two images' edges, align_corners "
    "their outer pixel centres, and asymmetric their first pixel centres.",
    "border rule": "What is read outside the image. clamp repeats the edge pixel, drop leaves it out, mirror turns "
    "about the edge pixel, reflect about its outer side, and cutoff reads a constant.",
}
MORE_TERMS = {
    "resizer": "One way to resize: a library's call with its options, a function of yours, or a node of a model.",
    "pipeline": "Code that takes an image and returns what a model is fed: resized, cropped, normalised and laid out.",
    "step": "One thing that a pipeline does to a picture, such as a resize or a crop.",
    "stage": "The word by which findings name a kind of step. A crop before the resize and one after it share theirs.",
    "output": "One array, number or text that a pipeline returns, named by its key or its index.",
    "recipe": "The steps of each picture that a pipeline returns, as resizecheck found them.",
    "convention": "The choices that define a resize: its grid, kernel, antialiasing, border rule and so on.",
    "reference": "The exact result of a convention, which resizecheck computes without any library under test.",
    "tap": "One source pixel that an output pixel reads.",
    "pass": "Resizing along one axis. Most libraries make two passes, one for the width and one for the height.",
    "rounding bound": "The most by which honest arithmetic can stray from the reference on a case.",
    "integer model": "A description of a library's uint8 arithmetic that predicts its output to the last bit.",
    "finding": "All the cases that have one verdict for one cause, with the smallest of them.",
    "ledger": "The list of known bugs. Each entry predicts the wrong output, and excuses nothing else.",
    "patch": "A small square that a picture is cut into for a model. A large one is a tile, and a thumbnail is "
    "the whole image once more, beside its tiles.",
    "pin": "A record of how a resizer or a pipeline behaves.",
    "drift": "A change from that record, or from one release to another.",
    "build": "One compiled copy of a library. Two builds of one version can give different pixels.",
}
"""The manual's glossary has these too."""
CAUSE_MEANINGS: dict[str, str] = {
    CauseCode.ANTIALIAS: "One side antialiases when it shrinks, and the other does not.",
    CauseCode.SMOOTHING: "One side antialiases by blurring first.",
    CauseCode.BORDER: "They fill in differently what lies outside the image.",
    CauseCode.GRID: "They place the output pixels differently, which shifts the image.",
    CauseCode.KERNEL: "They weigh the neighbouring pixels differently.",
    CauseCode.CHANNEL_ORDER: "The model sees other colours.",
    CauseCode.CLIP_BETWEEN_PASSES: "Width and height are resized in turn. Only one side clips to the range in between.",
    CauseCode.PASS_ORDER: "Width and height are resized in turn, and clipped in between, so the order matters.",
}
