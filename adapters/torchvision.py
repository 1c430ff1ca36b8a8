"""torchvision's `resize`, on tensors, PIL images or masks: by default transforms.v2, where there is one."""

from dataclasses import replace

from packaging.version import Version

from resizecheck.adapters import pillow, torch
from resizecheck.adapters.interface import (
    ARRAY_LAYOUTS,
    ON,
    Adapter,
    Call,
    Code,
    Decoder,
    Option,
    OptionValues,
    needs,
    only_dtypes,
)
from resizecheck.adapters.layouts import BATCH_LAYOUTS
from resizecheck.adapters.settings import options_of
from resizecheck.cases import Case
from resizecheck.cases.dtypes import DTYPES
from resizecheck.convention import Convention, Rounding
from resizecheck.reference.integer_model import IntegerModel

_MODES = {
    "nearest": "nearest", "nearest_exact": "nearest", "bilinear": "linear", "bicubic": "cubic", "lanczos": "lanczos",
}  # fmt: skip


_OPTIONS = {
    "antialias": ON,
    "input": Option("tensor", ("tensor", "pil", "mask")),
    "api": Option("v2", ("v2", "v1")),
    "device": torch.DEVICES,
}


def _picks(call: Call) -> bool:
    """Whether the call only picks pixels. A mask is never interpolated, whatever mode is asked for."""
    return call.mode.startswith("nearest") or call.options["input"] == "mask"


def _antialias(call: Call) -> bool:
    return bool(call.options["antialias"]) and not _picks(call)


def _as_pillow(call: Call) -> Call:
    options = options_of(pillow.ADAPTER, ())
    return replace(call.of("pillow"), mode=call.mode.removesuffix("_exact"), options=options)


def _as_torch(call: Call) -> Call:
    options = options_of(torch.ADAPTER, ())
    options |= {"antialias": _antialias(call), "device": call.options["device"]}
    mode = "nearest-exact" if call.mode == "nearest_exact" else "nearest" if _picks(call) else call.mode
    return replace(call, mode=mode, options=options)


def filters_in_floats(call: Call) -> bool:
    """Whether uint8 is filtered as floats: always in v1, and in v2 where torch's own code for it is slow or missing."""
    is_slow = call.mode == "bilinear" and not torch.has_avx2(call) and (not call.on_arm or call.before("0.27"))
    return not _picks(call) and (call.options["api"] == "v1" or call.before("0.16") or is_slow)


def integer_model(call: Call) -> IntegerModel | None:
    if call.options["input"] == "pil":
        return pillow.integer_model(_as_pillow(call))
    return None if filters_in_floats(call) else torch.integer_model(_as_torch(call))


def promise(call: Call) -> Convention:
    """The promise of the torch or Pillow call behind it. The bound also covers other types going through float32."""
    if call.options["input"] == "pil":
        return pillow.promise(_as_pillow(call))
    dtype = "float32" if call.options["api"] == "v1" and not call.is_float else call.dtype
    convention = torch.promise(replace(_as_torch(call), dtype=dtype))
    rounding: Rounding = "truncate" if call.dtype in ("uint16", "uint32") else "nearest"
    return convention._replace(size_rule=None, arithmetic=convention.arithmetic._replace(rounding=rounding))


def code(call: Call) -> Code:
    is_v1, given = call.before("0.16") or call.options["api"] == "v1", call.options["input"]
    module = "torchvision.transforms" if is_v1 else "torchvision.transforms.v2"
    imports = f"import torch\nfrom {module} import InterpolationMode\nfrom {module}.functional import resize"
    arguments = f"list(size), InterpolationMode.{call.mode.upper()}"
    if given == "pil":
        body = pillow.on_picture(_as_pillow(call), f"resize({{}}, {arguments})")
        return Code(f"from PIL import Image\n{imports}", body)
    if given == "mask":
        return torch.on_tensor(
            call, f"{imports}\nfrom torchvision.tv_tensors import Mask", f"resize(Mask(tensor), {arguments})"
        )
    antialias = "" if _picks(call) or call.before("0.10") else f", antialias={_antialias(call)}"
    return torch.on_tensor(call, imports, f"resize(tensor, {arguments}{antialias})")


def conflict(mode: str, options: OptionValues) -> str | None:
    if options["input"] != "tensor" and not options["antialias"]:
        return "antialias has an effect only on tensors"
    if options["input"] == "pil":
        return "a PIL image is resized on the CPU" if options["device"] != "cpu" else None
    if options["input"] == "mask":
        return "only v2 knows masks" if options["api"] == "v1" else None
    if mode == "lanczos" and (not options["antialias"] or options["device"] != "cpu" or options["api"] == "v1"):
        return "on tensors torchvision takes lanczos only in v2, with antialias=true, and on the CPU"
    return None


def lacks(call: Call) -> str | None:
    firsts = {
        "nearest_exact": (call.mode == "nearest_exact", "0.15"),
        "lanczos": (call.mode == "lanczos" and call.options["input"] != "pil", "0.29"),
        "antialias": (_antialias(call) and call.options["input"] != "pil", "0.12"),
        "input=mask": (call.options["input"] == "mask", "0.16"),
        "nearest_exact on a mask": (call.options["input"] == "mask" and call.mode == "nearest_exact", "0.29"),
        "device=mps": (call.options["device"] == "mps", "0.24"),
    }
    return needs(call, "torchvision", firsts)


def refuses(call: Call) -> str | None:
    if call.options["input"] == "pil":
        if call.backward or call.layout not in ("", *ARRAY_LAYOUTS):
            return "a PIL image has no batch, threads or gradient"
        return only_dtypes(call, "Pillow", pillow.ADAPTER.dtypes) or pillow.refuses(_as_pillow(call))
    if call.dtype == "bool" and not _picks(call):
        return "torchvision takes bool only for the nearest modes: a filter makes True of every value but 0"
    if call.options["device"] == "mps":
        return torch.refuses(replace(_as_torch(call), dtype=_computed_in(call), version=Version("9999")))
    firsts = {
        f"a tensor of {call.dtype}": (call.dtype in ("uint16", "uint32"), "0.18"),
        "the gradient of antialias": (call.backward and _antialias(call), "0.13"),
    }
    return needs(call, "torchvision", firsts)


def _computed_in(call: Call) -> str:
    """The float type in which torchvision computes on a GPU."""
    return "float64" if call.dtype == "float64" else "float32"


def refuses_case(call: Call, case: Case) -> str | None:
    if call.options["device"] == "cpu":
        return None
    return torch.refuses_case(replace(_as_torch(call), dtype=_computed_in(call)), case)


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
    framework="torch",
    distributions=("torchvision",),
    modes=_MODES,
    usual=("nearest", "bilinear", "bicubic"),
    promise=promise,
    code=code,
    integer_model=integer_model,
    options=_OPTIONS,
    variants=("antialias=false", "input=pil", "input=mask", "api=v1"),
    conflict=conflict,
    lacks=lacks,
    dtypes=DTYPES,
    refuses=refuses,
    refuses_case=refuses_case,
    code_paths=torch.CODE_PATHS,
    fills_empty=lambda call: call.options["input"] == "pil",
    decoder=_DECODER,
    layouts=BATCH_LAYOUTS,
    gradients=True,
    prepare=f"{torch.PREPARE}\nimport PIL\nbuild['pillow'] = PIL.__version__",
)
