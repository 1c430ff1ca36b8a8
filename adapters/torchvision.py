"""torchvision's `resize` on tensors: transforms.v2 where there is one."""

from collections.abc import Mapping
from dataclasses import replace

from resizecheck.adapters import torch
from resizecheck.adapters.interface import DEVICE, ON, Adapter, Call, Code, Value, needs
from resizecheck.convention import Convention

_MODES = {
    "nearest": "nearest",
    "nearest_exact": "nearest",
    "bilinear": "linear",
    "bicubic": "cubic",
    "lanczos": "lanczos",
}


def _antialias(call: Call) -> bool:
    return bool(call.options["antialias"]) and not call.mode.startswith("nearest")


def promise(call: Call) -> Convention:
    """That of the `interpolate` call that it makes. The bound also covers uint8 going through float32."""
    options = {name: option.default for name, option in torch.ADAPTER.options.items()}
    options |= {"antialias": _antialias(call), "device": call.options["device"]}
    return torch.promise(replace(call, mode=call.mode.replace("_", "-"), options=options))._replace(size_rule=None)


def code(call: Call) -> Code:
    module = "torchvision.transforms" if call.before("0.16") else "torchvision.transforms.v2"
    antialias = "" if call.mode.startswith("nearest") or call.before("0.10") else f", antialias={_antialias(call)}"
    return torch.on_tensor(
        call,
        f"import torch\nfrom {module} import InterpolationMode\nfrom {module}.functional import resize",
        f"resize(tensor, list(size), InterpolationMode.{call.mode.upper()}{antialias})",
    )


def conflict(mode: str, options: Mapping[str, Value]) -> str | None:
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
    prepare=torch.PREPARE,
)
