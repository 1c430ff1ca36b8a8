"""OpenCV's `cv2.resize`, from any of its wheels."""

from resizecheck.adapters.interface import Adapter, Call, Code, needs
from resizecheck.convention import Arithmetic, Convention

_MODES = {
    "nearest": ("nearest", "nearest"),
    "nearest_exact": ("nearest", "nearest"),
    "linear": ("linear", "linear"),
    "linear_exact": ("linear", "linear"),
    "cubic": ("cubic", "cubic"),
    "area": ("area", "area"),
    "lanczos4": ("lanczos", "lanczos4"),
}

# Each of the two vertical products is cut to quarter levels, after the row sum has lost 4 of its 11 bits.
_TWO_TAP_UINT8 = Arithmetic(weight_bits=11, lost_levels=2 / 4 + 2**-7)
_UINT8 = {
    "linear": _TWO_TAP_UINT8,
    "linear_exact": Arithmetic(weight_bits=8),
    "cubic": Arithmetic(weight_bits=11),
    "lanczos4": Arithmetic(weight_bits=11),
    "area": _TWO_TAP_UINT8._replace(single_pass=True),
}

_PREPARE = """\
cv2.setNumThreads(1)
build = {
    'ipp': cv2.ipp.getIppVersion() if hasattr(cv2, 'ipp') and cv2.ipp.useIPP() else 'off',
    'simd': ' '.join(sorted(getattr(cv2, 'getCPUFeaturesLine', str)().split())),
    'threads': cv2.getNumThreads(),
}"""


def promise(call: Call) -> Convention:
    arithmetic = Arithmetic(single_pass=call.mode == "area")
    return Convention(
        _MODES[call.mode][1],
        cubic_coeff_a=-0.75,
        border="drop" if call.mode == "area" else "clamp",
        unchanged="copy_image",
        size_rule="round_half_even",
        recompute_scale=call.mode == "nearest_exact",
        arithmetic=_UINT8.get(call.mode, arithmetic) if call.dtype == "uint8" else arithmetic,
    )


def code(call: Call) -> Code:
    target = "None, fx=scale[1], fy=scale[0]" if call.by_scale else "size[::-1]"
    restore = "[:, :, None]" if call.channels == 1 else ""
    return Code(
        "import cv2",
        f"out = cv2.resize(image, {target}, interpolation=cv2.INTER_{call.mode.upper()}){restore}",
    )


def refuses(call: Call) -> str | None:
    most = 4 if call.mode == "area" else 512 if call.before("5") else 128
    return f"OpenCV's {call.mode} takes at most {most} channels" if call.channels > most else None


ADAPTER = Adapter(
    name="opencv",
    title="OpenCV",
    module="cv2",
    distributions=(
        "opencv-python-headless",
        "opencv-python",
        "opencv-contrib-python-headless",
        "opencv-contrib-python",
    ),
    modes={mode: family for mode, (family, _) in _MODES.items()},
    usual=tuple(_MODES),
    promise=promise,
    code=code,
    lacks=lambda call: needs(call, "OpenCV", {"nearest_exact": (call.mode == "nearest_exact", "4.5")}),
    refuses=refuses,
    prepare=_PREPARE,
    mode_prefix="inter_",
)
