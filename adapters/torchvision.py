"""torchvision's `resize` on tensors: transforms.v2 where there is one."""

from dataclasses import replace

from resizecheck.adapters import torch
from resizecheck.adapters.interface import DEVICE, ON, Adapter, Call, Code, Decoder, OptionValues, needs
from resizecheck.adapters.layouts import BATCH_LAYOUTS
from resizecheck.cases.dtypes import DTYPES
from resizecheck.convention import Convention, Rounding

_MODES = {
    "nearest": "nearest", "nearest_exact": "nearest", "bilinear": "linear", "bicubic": "cubic", "lanczos": "lanczos",
}  # fmt: skip


def _antialias(call: Call) -> bool:
    return bool(call.options["antialias"]) and not call.mode.startswith("nearest")


def promise(call: Call) -> Convention:
    """That of the `interpolate` call that it makes. The bound also covers other types going through float32."""
    options = {name: option.default for name, option in torch.ADAPTER.options.items()}
    options |= {"antialias": _antialias(call), "device": call.options["device"]}
    convention = torch.promise(replace(call, mode=call.mode.replace("_", "-"), options=options))
    rounding: Rounding = "truncate" if call.dtype in ("uint16", "uint32") else "nearest"
    return convention._replace(size_rule=None, arithmetic=convention.arithmetic._replace(rounding=rounding))


def code(call: Call) -> Code:
    module = "torchvision.transforms" if call.before("0.16") else "torchvision.transforms.v2"
    antialias = "" if call.mode.startswith("nearest") or call.before("0.10") else f", antialias={_antialias(call)}"
    imports = f"import torch\nfrom {module} import InterpolationMode\nfrom {module}.functional import resize"
    resize = f"resize(tensor, list(size), InterpolationMode.{call.mode.upper()}{antialias})"
    return torch.on_tensor(call, imports, resize)


def conflict(mode: str, options: OptionValues) -> str | None:
    if mode == "lanczos" and (not options["antialias"] or options["device"] == "gpu"):
        return "torchvision takes lanczos only with antialias=true and on the CPU"
    return None


def lacks(call: Call) -> str | None:
    firsts = {
        "nearest_exact": (call.mode == "nearest_exact", "0.15"),
        "lanczos": (call.mode == "lanczos", "0.29"),
        "antialias": (_antialias(call), "0.12"),
    }
    return needs(call, "torchvision", firsts)


def refuses(call: Call) -> str | None:
    if call.dtype == "bool" and not call.mode.startswith("nearest"):
        return "torchvision takes bool only for the nearest modes: a filter makes True of every value but 0"
    return None


# It has no call that names libpng, so the files that the process has loaded are read.
_CODECS = """\
import os, re
maps = open('/proc/self/maps').read() if os.path.exists('/proc/self/maps') else ''
files = sorted(set(re.findall(r'/(?!pillow)[^/]+/(lib(?:jpeg|png)[^/\\s]*)$', maps, re.M | re.I)))
codecs = {name: ', '.join(each for each in files if name in each) or 'unknown' for name in ('jpeg', 'png')}
if hasattr(torch.ops.image, '_is_compiled_against_turbo'):
    codecs['jpeg'] = f"libjpeg{'-turbo' if torch.ops.image._is_compiled_against_turbo() else ''} ({codecs['jpeg']})"
"""
_DECODER = Decoder(
    "import torch\nfrom torchvision.io import ImageReadMode, decode_image",
    "out = decode_image(torch.from_numpy(image), ImageReadMode.RGB).numpy().transpose(1, 2, 0)",
    _CODECS,
)

ADAPTER = Adapter(
    name="torchvision",
    title="torchvision",
    module="torchvision",
    distributions=("torchvision",),
    modes=_MODES,
    usual=("nearest", "bilinear", "bicubic"),
    promise=promise,
    code=code,
    options={"antialias": ON, "device": DEVICE},
    variants=("antialias=false",),
    conflict=conflict,
    lacks=lacks,
    dtypes=DTYPES,
    refuses=refuses,
    decoder=_DECODER,
    layouts=BATCH_LAYOUTS,
    gradients=True,
    prepare=torch.PREPARE,
)
