"""Kornia's `resize`: torch's `interpolate`, with a short Gaussian blur first for antialiasing."""

import sys
from dataclasses import replace
from typing import Any

from resizecheck.adapters import torch
from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import OFF, Adapter, Call, Code, OptionValues, keywords, needs
from resizecheck.adapters.settings import options_of
from resizecheck.cases import Case
from resizecheck.convention import Convention

_MODES = {"nearest": "nearest", "nearest-exact": "nearest", "bilinear": "linear", "bicubic": "cubic", "area": "area"}
_OPTIONS = {"antialias": OFF, "align_corners": OFF}


def _as_torch(call: Call) -> Call:
    options = options_of(torch.ADAPTER, ())
    return replace(call.of("torch"), options=options | {"align_corners": call.options["align_corners"]})


def promise(call: Call) -> Convention:
    convention = torch.promise(_as_torch(call))._replace(size_rule=None)
    return convention._replace(smoothing=True, smoothing_cut="two_sigma") if call.options["antialias"] else convention


def code(call: Call) -> Code:
    resize = f"resize(tensor, size, {call.mode!r}{keywords(call, _OPTIONS, *_OPTIONS)})"
    return torch.on_tensor(_as_torch(call), "import torch\nfrom kornia.geometry.transform import resize", resize)


def conflict(mode: str, options: OptionValues) -> str | None:
    if options["align_corners"] and mode not in ("bilinear", "bicubic"):
        return "Kornia takes align_corners only with bilinear and bicubic"
    return None


def lacks(call: Call) -> str | None:
    own = needs(call, "Kornia", {"antialias": (bool(call.options["antialias"]), "0.5.3")})
    return own or torch.lacks(_as_torch(call))


def has_no_promise(call: Call) -> str | None:
    """Kornia's blur was wider before 0.6.4."""
    is_blurred = bool(call.options["antialias"])
    return needs(call, "Kornia", {"a verdict on antialias, other than for drift,": (is_blurred, "0.6.4")})


def refuses_case(call: Call, case: Case) -> str | None:
    shrinks = any(new < old for old, new in zip(case.shape, case.rough_size, strict=True))
    blurs_a_line = bool(call.options["antialias"]) and shrinks and 1 in case.shape
    return needs(call, "Kornia", {"antialias on a single row or column": (blurs_a_line, "0.9")})


def _read_resize(
    input: Any,
    size: Any,
    interpolation: str = "bilinear",
    align_corners: bool | None = None,
    side: Any = None,
    antialias: bool = False,
) -> Resized:
    torch = sys.modules["torch"]
    mode = f"{interpolation},antialias={antialias},align_corners={bool(align_corners)}"
    if torch.jit.is_tracing():
        return Resized(mode, compiler="torch.jit.trace")
    obstacle = "" if input.device.type == "cpu" else f"it runs on the device {input.device.type}"
    return Resized(mode, input, (-2, -1), -3 if input.ndim > 2 else None, obstacle=obstacle)


ADAPTER = Adapter(
    name="kornia",
    title="Kornia",
    module="kornia",
    framework="torch",
    distributions=("kornia",),
    modes=_MODES,
    usual=("nearest", "bilinear", "bilinear,antialias=true", "bicubic", "area"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=true", "align_corners=true"),
    conflict=conflict,
    lacks=lacks,
    has_no_promise=has_no_promise,
    dtypes=("float32", "float64"),
    refuses_case=refuses_case,
    prepare=torch.PREPARE,
    seconds_per_call=0.02,
    takes_more_dtypes=True,
    in_default_sweep=False,
    in_searches=False,
    hooks={"kornia.geometry.transform:resize": _read_resize},
)
