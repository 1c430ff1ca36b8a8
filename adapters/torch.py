"""`torch.nn.functional.interpolate`, on a contiguous NCHW tensor."""

from collections.abc import Mapping

from resizecheck.adapters.interface import DEVICE, OFF, Adapter, Call, Code, Value, keywords, needs
from resizecheck.convention import Arithmetic, Convention

_MODES = {
    "nearest": ("nearest", "nearest"),
    "nearest-exact": ("nearest", "nearest"),
    "bilinear": ("linear", "linear"),
    "bicubic": ("cubic", "cubic"),
    "lanczos": ("lanczos", "lanczos3"),
    "area": ("area", "cell_mean"),
}
_FILTERS = ("bilinear", "bicubic", "lanczos")
_OPTIONS = {"antialias": OFF, "align_corners": OFF, "recompute_scale_factor": OFF, "device": DEVICE}

PREPARE = """\
import torch
torch.set_num_threads(1)
build = {'torch': str(torch.__version__), 'threads': torch.get_num_threads()}
if hasattr(torch.backends, 'cpu'):
    build['simd'] = torch.backends.cpu.get_cpu_capability()
if torch.cuda.is_available():
    build['gpu'] = torch.cuda.get_device_name()"""


def promise(call: Call) -> Convention:
    kernel = _MODES[call.mode][1]
    antialias, corners = bool(call.options["antialias"]), bool(call.options["align_corners"])
    convention = Convention(
        kernel,
        cubic_coeff_a=-0.5 if antialias else -0.75,
        grid="align_corners" if corners else "half_pixel",
        antialias=antialias,
        border="drop" if antialias else "clamp",
        size_rule="floor",
        recompute_scale=corners or call.mode == "area" or bool(call.options["recompute_scale_factor"]),
        arithmetic=Arithmetic(single_pass=call.mode == "area" or call.options["device"] == "gpu"),
    )
    if call.dtype != "uint8" or call.mode not in _FILTERS:
        return convention
    fixed_point = convention.arithmetic._replace(weight_bits=22, weight_word=16, pass_rounding="nearest")
    return convention._replace(clip="between_passes", arithmetic=fixed_point)


def on_tensor(call: Call, imports: str, resize: str) -> Code:
    """The code around `resize`, an expression in `tensor`."""
    setup, there, back = imports, "", ""
    if call.options["device"] == "gpu":
        setup += "\nif not torch.cuda.is_available():\n    raise RuntimeError('torch finds no CUDA GPU')"
        there, back = ".cuda()", ".cpu()"
    return Code(
        setup,
        f"tensor = torch.from_numpy(image.transpose(2, 0, 1).copy()[None]){there}\n"
        f"out = {resize}{back}.numpy()[0].transpose(1, 2, 0)",
    )


def code(call: Call) -> Code:
    target = "scale_factor=scale" if call.by_scale else "size=size"
    names = ["antialias", "align_corners"] + ["recompute_scale_factor"] * call.by_scale
    resize = f"F.interpolate(tensor, {target}, mode={call.mode!r}{keywords(call, _OPTIONS, *names)})"
    return on_tensor(call, "import torch\nimport torch.nn.functional as F", resize)


def conflict(mode: str, options: Mapping[str, Value]) -> str | None:
    for name in ("antialias", "align_corners"):
        if options[name] and mode not in _FILTERS:
            return f"torch takes {name} only with {', '.join(_FILTERS)}"
    if mode == "lanczos" and (not options["antialias"] or options["align_corners"] or options["device"] == "gpu"):
        return "torch takes lanczos only with antialias=true, without align_corners, and on the CPU"
    return None


def lacks(call: Call) -> str | None:
    firsts = {
        "nearest-exact": (call.mode == "nearest-exact", "1.11"),
        "lanczos": (call.mode == "lanczos", "2.14"),
        "antialias": (bool(call.options["antialias"]), "1.11"),
    }
    return needs(call, "torch", firsts)


def refuses(call: Call) -> str | None:
    filters_uint8 = call.mode in _FILTERS and call.options["device"] == "cpu" and not call.before("2.1")
    if call.dtype == "uint8" and not (call.mode.startswith("nearest") or filters_uint8):
        return f"torch's {call.mode} takes no uint8 here; it takes float32"
    return None


ADAPTER = Adapter(
    name="torch",
    title="PyTorch",
    module="torch",
    distributions=("torch",),
    modes={mode: family for mode, (family, _) in _MODES.items()},
    usual=(
        "nearest",
        "nearest-exact",
        "bilinear",
        "bilinear,antialias=true",
        "bicubic",
        "bicubic,antialias=true",
        "area",
    ),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=true", "align_corners=true", "antialias=true,align_corners=true"),
    conflict=conflict,
    lacks=lacks,
    refuses=refuses,
    prepare=PREPARE,
)
