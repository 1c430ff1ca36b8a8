"""What the verdicts and the terms mean, for a reader who knows no resampling. Every report says it in these words."""

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict

VERDICT_MEANINGS: dict[str, str] = {
    Verdict.EXACT: "The values are equal.",
    Verdict.ROUNDING: "They differ by no more than the arithmetic can, which is about one level in uint8.",
    Verdict.TIE: "An output pixel lies exactly between two source pixels, and either choice is right.",
    Verdict.BORDER: "They differ only in what they read outside the image.",
    Verdict.CONVENTION: "Both are right, and they define the operation differently.",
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
CAUSE_MEANINGS: dict[str, str] = {
    CauseCode.ANTIALIAS: "One side antialiases when it shrinks, and the other does not.",
    CauseCode.SMOOTHING: "One side antialiases by blurring first.",
    CauseCode.BORDER: "They fill in differently what lies outside the image.",
    CauseCode.GRID: "They place the output pixels differently, which shifts the image.",
    CauseCode.KERNEL: "They weigh the neighbouring pixels differently.",
}
