"""Pillow's `Image.resize`. It gets one channel at a time, except for uint8 RGB. With `alpha=true`, uint8 with 2 or 4
channels goes as LA or RGBA. Pillow then weights colours by alpha, which loses colour where alpha is low, so they are
judged and shown times alpha. `reducing_gap=0` stands for None.
"""

import sys
from typing import Any

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import OFF, Adapter, Call, Code, Decoder, Option, OptionValues, keywords, needs
from resizecheck.convention import DOUBLE, Convention, KernelName, Reduction, families
from resizecheck.reference.integer_model import Dividing, IntegerModel, Order, Pick

_KERNELS: dict[str, KernelName] = {
    "nearest": "nearest", "box": "box", "bilinear": "linear", "hamming": "hamming",
    "bicubic": "cubic", "lanczos": "lanczos3", "mks2013": "mks2013", "mks2021": "mks2021",
}  # fmt: skip
_OPTIONS = {"alpha": OFF, "reducing_gap": Option(0.0)}


def _has_alpha(call: Call) -> bool:
    return bool(call.options["alpha"]) and call.dtype == "uint8" and call.channels in (2, 4)


def _gap(call: Call) -> float:
    """With alpha, Pillow resizes a premultiplied copy. Before 13 it does not pass the gap on."""
    return 0.0 if _has_alpha(call) and call.before("13") else float(call.options["reducing_gap"])


def promise(call: Call) -> Convention:
    if call.mode == "nearest":
        return Convention("nearest", arithmetic=DOUBLE)
    filtered = Convention(_KERNELS[call.mode], antialias=True, border="drop", unchanged="copy_axis", arithmetic=DOUBLE)
    if gap := _gap(call):
        # The reduced image's fractional length is held in float32.
        filtered = filtered._replace(reduction=Reduction(gap), arithmetic=DOUBLE._replace(position="float32"))
    if call.is_float:
        return filtered
    arithmetic = filtered.arithmetic._replace(pass_rounding="nearest")
    if call.dtype == "uint8":
        arithmetic = arithmetic._replace(weight_bits=22)
    elif call.mode == "hamming":
        arithmetic = arithmetic._replace(constants="float32")
    return filtered._replace(clip="between_passes", arithmetic=arithmetic, premultiplied=bool(call.options["alpha"]))


def integer_model(call: Call) -> IntegerModel:
    if call.mode == "nearest":
        return IntegerModel(picks=(Pick.RUNNING_SUM,))
    order = Order.NEVER if call.before("12.2") else Order.IF_VERY_TALL if call.before("13") else Order.IF_IT_SAVES_MORE
    model = IntegerModel(_KERNELS[call.mode], weight_bits=22, order=order, premultiplied=_has_alpha(call))
    dividing = Dividing.BY_RECIPROCAL if call.before("13.1") else Dividing.MOSTLY_EXACT
    return model._replace(reducing_gap=gap, dividing=dividing) if (gap := _gap(call)) else model


def on_picture(call: Call, resize: str) -> str:
    """The lines around `resize`, an expression with `{}` in place of the PIL image."""
    if (call.dtype == "uint8" and call.channels == 3) or _has_alpha(call):
        return f"out = np.asarray({resize.format('Image.fromarray(image)')})"
    if call.channels == 1:
        return f"out = np.asarray({resize.format('Image.fromarray(image[:, :, 0])')})[:, :, None]"
    # Pillow has colour modes only for uint8, and would take a second or fourth channel for alpha.
    planes = "planes = [Image.fromarray(plane) for plane in image.transpose(2, 0, 1)]"
    return f"{planes}\nout = np.stack([np.asarray({resize.format('plane')}) for plane in planes], axis=2)"


def code(call: Call) -> Code:
    arguments = f"size[::-1], Image.{call.mode.upper()}{keywords(call, _OPTIONS, 'reducing_gap')}"
    return Code("from PIL import Image", on_picture(call, f"{{}}.resize({arguments})"))


def conflict(mode: str, options: OptionValues) -> str | None:
    gap = float(options["reducing_gap"])
    if gap and mode == "nearest":
        return "reducing_gap has no effect with nearest"
    return "Pillow takes a reducing_gap from 1; 0 stands for None" if gap and gap < 1 else None


def refuses(call: Call) -> str | None:
    if call.options["reducing_gap"] and call.dtype == "int32":
        return "with reducing_gap Pillow's sums of int32 overflow"
    if call.mode != "nearest" and call.dtype == "bool":
        return "Pillow takes bool only for nearest, and uses that in place of any other filter"
    is_filtered, is_reduced = call.mode != "nearest", bool(call.options["reducing_gap"])
    newer = {"reducing_gap on uint16": (is_reduced, "13.1"), "a filter on uint16": (is_filtered, "11.0")}
    return needs(call, "Pillow", newer) if call.dtype == "uint16" else None


_DECODER = Decoder(
    "import io\nfrom PIL import Image, features",
    "picture = Image.open(io.BytesIO(image))\n"
    "out = np.asarray(picture if picture.mode == 'RGB' else picture.convert('RGB'))",
    "turbo = features.version('libjpeg_turbo')\n"
    "ng = 'zlib_ng' in features.features and features.version('zlib_ng')\n"
    "codecs = {'jpeg': f'libjpeg-turbo {turbo}' if turbo else f\"libjpeg {features.version('jpg')}\",\n"
    "          'png': f'its own, on zlib-ng {ng}' if ng else f\"its own, on zlib {features.version('zlib')}\"}",
)


def _read_resize(self: Any, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None) -> Resized:
    kind = self.mode
    of_16_bits = kind.startswith("I;")
    is_nearest = kind in ("1", "P")
    if kind == "PA" or (of_16_bits and resample is None):
        release = [int(part) for part in sys.modules["PIL"].__version__.split(".")[:2]]
        is_nearest = release < [11, 0] if of_16_bits else release >= [13, 1]
    modes = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming", "mks2013", "mks2021")
    mode = modes[0 if is_nearest else 3 if resample is None else resample]
    if mode != "nearest":
        mode += f",reducing_gap={reducing_gap or 0},alpha={kind in ('LA', 'RGBA')}"
    dtype = "uint16" if of_16_bits else {"1": "bool", "I": "int32", "F": "float32"}.get(kind, "uint8")
    obstacle = "" if box is None or tuple(box) == (0, 0, *self.size) else "box= makes it resize a part of the image"
    return Resized(mode, self, obstacle=obstacle, format=(dtype, self.im.bands))


def _read_reduce(self: Any, *arguments: Any, **keywords: Any) -> Resized:
    return Resized("", self, obstacle="it averages whole blocks")


ADAPTER = Adapter(
    name="pillow",
    title="Pillow",
    module="PIL",
    distributions=("pillow", "pillow-simd"),
    modes=families(_KERNELS),
    usual=("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"),
    promise=promise,
    code=code,
    integer_model=integer_model,
    options=_OPTIONS,
    variants=("alpha=true", "reducing_gap=2"),
    conflict=conflict,
    dtypes=("uint8", "uint16", "int32", "bool", "float32"),
    refuses=refuses,
    fills_empty=lambda call: True,
    decoder=_DECODER,
    lacks=lambda call: needs(call, "Pillow", {call.mode: (call.mode.startswith("mks"), "13.0")}),
    prepare="import PIL.Image\nbuild = {'simd': 'post' in PIL.__version__}",
    hooks={"PIL.Image:Image.resize": _read_resize, "PIL.Image:Image.reduce": _read_reduce},
)
