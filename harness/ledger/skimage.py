"""Known bugs of scikit-image's own code. Those that it has from SciPy are in `scipy`."""

from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.ledger.scipy import ORDERS
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import MixesChannels
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights

_FIXED_BY_5209 = "https://github.com/scikit-image/scikit-image/pull/5209"


def _reads_other_channels(right: Prediction, image: InputImage) -> Prediction | None:
    return MixesChannels(right) if image.nonfinite_mask is not None and image.channels > 1 else None


def _blurs_labels(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    blurred = weights.with_fields(smoothing=True)
    return blurred if "int" in image.dtype and any(blurred.smoothing) else None


def _clips_after_blur(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    acts = weights.convention.clip == "input_range" and any(weights.smoothing)
    return weights.with_fields(clip="smoothed_range") if acts else None


def _truncates_blur(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    arithmetic = weights.convention.arithmetic._replace(smooths_integers=True)
    acts = image.saturation and any(weights.smoothing)
    return weights.with_fields(arithmetic=arithmetic) if acts else None


BUGS = (
    KnownBug(
        "skimage-nan-channels",
        "NaN and infinity leak into the other channels",
        misbehaves=_reads_other_channels,
        scopes=(Scope("skimage", ORDERS[1:], ">=0.19"),),
        hits="Orders above 0 on several channels. The channel axis is interpolated too, and 0 times NaN is NaN.",
        example="1x4:1x9/nonfinite",
        channels=3,
    ),
    KnownBug(
        "skimage-blurs-labels",
        "order 0 blurs integer images by default",
        alters_weights=_blurs_labels,
        scopes=(Scope("skimage", ORDERS[:1], ">=0.19,<0.20", {"anti_aliasing": ("none",)}),),
        hits="Shrinking an integer image, such as a label mask. Values come out that the input does not have. "
        "The blur is truncated, so on every pixel the entry allows up to one level less for each blurred axis.",
        example="1x3:1x1",
        dtype="uint8",
        release="0.19.3",
        link="https://github.com/scikit-image/scikit-image/issues/6467",
    ),
    KnownBug(
        "skimage-clips-after-blur",
        "the result is clipped to the range of the blurred image, not of the input",
        alters_weights=_clips_after_blur,
        scopes=(Scope("skimage", ORDERS[::-1], "<0.19", {"clip": (True,), "anti_aliasing": ("none", True)}),),
        hits="Shrinking with a kernel that overshoots, or with the constant border. Values are cut off too early.",
        example="1x4:2x2",
        other_examples=("13x8:6x26", "26x34:13x47"),
        release="0.18.3",
        link=_FIXED_BY_5209,
    ),
    KnownBug(
        "skimage-truncates-blur",
        "the blur before shrinking is truncated to whole numbers",
        alters_weights=_truncates_blur,
        scopes=(Scope("skimage", ORDERS, "<0.19", {"anti_aliasing": ("none", True)}),),
        hits="Shrinking an integer image, although the result is in floats. Rounding decides how much is lost, so the "
        "entry covers every pixel of such a case, up to one level for each blurred axis times the kernel's gain.",
        example="1x3:1x1",
        dtype="uint8",
        release="0.18.3",
        link=_FIXED_BY_5209,
    ),
)
