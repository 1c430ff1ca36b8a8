"""`torch.nn.functional.interpolate`, on a tensor that is contiguous NCHW unless a layout says otherwise."""

import sys
from math import ceil
from typing import Any

from resizecheck.adapters.hooks import Reader, Resized
from resizecheck.adapters.interface import DEVICE, OFF, Adapter, Call, Code, OptionValues, keywords, needs, only_dtypes
from resizecheck.adapters.layouts import BATCH_LAYOUTS, channels_first, channels_last
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS, numpy_dtype
from resizecheck.convention import Arithmetic, Convention, FloatType, KernelName, families
from resizecheck.reference.integer_model import IntegerModel, Pick, Taps

_KERNELS: dict[str, KernelName] = {
    "nearest": "nearest",
    "nearest-exact": "nearest",
    "bilinear": "linear",
    "bicubic": "cubic",
    "lanczos": "lanczos3",
    "area": "cell_mean",
}
_USUAL = (
    "nearest", "nearest-exact", "bilinear", "bilinear,antialias=true", "bicubic", "bicubic,antialias=true", "area",
)  # fmt: skip
_FILTERS = ("bilinear", "bicubic", "lanczos")
_LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}
DEVICES = DEVICE._replace(choices=(*DEVICE.choices, "mps"))
_OPTIONS = {"antialias": OFF, "align_corners": OFF, "recompute_scale_factor": OFF, "device": DEVICES}
_SHARED_BYTES = 48 * 1024
_BLOCK_WIDTH = 32

PREPARE = """\
import torch
torch.set_num_threads(1)
build = {'torch': str(torch.__version__), 'threads': torch.get_num_threads()}
if torch.cuda.is_available():
    build['gpu'] = torch.cuda.get_device_name()"""
CODE_PATHS = """{
    'torch': str(torch.__version__),
    **({'simd': torch.backends.cpu.get_cpu_capability()} if hasattr(torch.backends, 'cpu') else {}),
}"""

_FINDS = {
    "gpu": "if not torch.cuda.is_available():\n    raise RuntimeError('torch finds no CUDA GPU')",
    "mps": """\
import os
if not torch.backends.mps.is_available():
    raise RuntimeError('torch finds no Apple GPU')
if os.environ.get('PYTORCH_ENABLE_MPS_FALLBACK', '0') != '0':
    raise RuntimeError('PYTORCH_ENABLE_MPS_FALLBACK would let it run on the CPU')""",
}


def has_avx2(call: Call) -> bool:
    """Whether torch uses AVX2. Only then do its uint8 filters have code of their own for up to 4 channels."""
    return call.build.get("simd", "" if call.on_arm else "AVX2").startswith("AVX")


def promise(call: Call) -> Convention:
    kernel = _KERNELS[call.mode]
    antialias, corners = bool(call.options["antialias"]), bool(call.options["align_corners"])
    precise: FloatType = "float64" if call.dtype == "float64" else "float32"
    convention = Convention(
        kernel,
        cubic_coeff_a=-0.5 if antialias else -0.75,
        grid="align_corners" if corners else "half_pixel",
        antialias=antialias,
        border="drop" if antialias else "clamp",
        size_rule="floor",
        recompute_scale=corners or call.mode == "area" or bool(call.options["recompute_scale_factor"]),
        arithmetic=Arithmetic(
            position="float32" if kernel == "nearest" else precise,
            accumulator=precise,
            single_pass=call.mode == "area" or call.options["device"] != "cpu",
            gradient_sum=call.half_type if call.mode == "area" or call.options["device"] != "cpu" else None,
        ),
    )
    if call.dtype != "uint8" or call.mode not in _FILTERS:
        return convention
    fixed_point = convention.arithmetic._replace(weight_bits=22, weight_word=16, pass_rounding="nearest")
    return convention._replace(clip="between_passes", arithmetic=fixed_point)


def integer_model(call: Call) -> IntegerModel | None:
    if call.options["device"] != "cpu" or call.mode == "area":
        return None
    if call.mode.startswith("nearest"):
        return IntegerModel(
            picks=(Pick.LEFT_32,) if call.mode == "nearest" else (Pick.CENTRE_32, Pick.CENTRE_32_SHIFTED)
        )
    antialias = bool(call.options["antialias"])
    return IntegerModel(
        _KERNELS[call.mode],
        Taps.WINDOW if antialias else Taps.FIXED,
        weight_bits=22,
        fits_16_bits=True,
        cubic_coeff_a=-0.75 if call.mode == "bicubic" and not antialias else -0.5,
        corners=bool(call.options["align_corners"]),
    )


def on_tensor(call: Call, imports: str, resize: str) -> Code:
    """The code around `resize`, an expression in `tensor`."""
    setup, there, back = imports, "", ""
    if (device := str(call.options["device"])) != "cpu":
        setup += f"\n{_FINDS[device]}"
        there, back = ".cuda()" if device == "gpu" else ".to('mps')", ".cpu()"
    if call.layout == "threads":
        setup += f"\ntorch.set_num_threads({call.threads})"
    body = f"tensor = {_tensor(call, 'image')}{there}\n"
    if call.backward:
        body += f"tensor.requires_grad_()\n{resize}.backward({_tensor(call, 'gradient')}{there})\n"
    array = ".view(torch.int16).numpy().view(image.dtype)" if call.dtype == "bfloat16" else ".numpy()"
    result = channels_last(call, f"{'tensor.grad' if call.backward else resize}{back}{array}")
    return Code(setup, f"{body}out = {result}", apart=call.layout == "threads")


def _tensor(call: Call, image: str) -> str:
    views = {"channels_last": f"{image}[None].copy()", "strided": f"{image}[None]"}
    array = f"np.moveaxis({views[call.layout]}, -1, 1)" if call.layout in views else channels_first(call, image)
    if call.dtype == "bfloat16":  # torch and NumPy exchange it only as bits
        return f"torch.from_numpy({array}.view(np.int16)).view(torch.bfloat16)"
    return f"torch.from_numpy({array})"


def code(call: Call) -> Code:
    target = "scale_factor=scale" if call.by_scale else "size=size"
    names = ["antialias", "align_corners", *(["recompute_scale_factor"] if call.by_scale else [])]
    mode = _LINEAR[call.rank] if call.mode == "bilinear" else call.mode
    resize = f"F.interpolate(tensor, {target}, mode={mode!r}{keywords(call, _OPTIONS, *names)})"
    return on_tensor(call, "import torch\nimport torch.nn.functional as F", resize)


def conflict(mode: str, options: OptionValues) -> str | None:
    for name in ("antialias", "align_corners"):
        if options[name] and mode not in _FILTERS:
            return f"torch takes {name} only with {', '.join(_FILTERS)}"
    if mode == "lanczos" and (not options["antialias"] or options["align_corners"] or options["device"] != "cpu"):
        return "torch takes lanczos only with antialias=true, without align_corners, and on the CPU"
    return None


def lacks(call: Call) -> str | None:
    firsts = {
        "nearest-exact": (call.mode == "nearest-exact", "1.11"),
        "lanczos": (call.mode == "lanczos", "2.14"),
        "antialias": (bool(call.options["antialias"]), "1.11"),
        "device=mps": (call.options["device"] == "mps", "2.9"),  # the first with all these modes there
    }
    return needs(call, "torch", firsts)


def refuses(call: Call) -> str | None:
    antialias, on_cpu = call.options["antialias"], call.options["device"] == "cpu"
    if call.rank != 2 and (antialias or call.mode in ("bicubic", "lanczos")):
        return "torch takes 1-D and 3-D input only for nearest, linear and area, without antialias"
    if call.options["device"] == "mps" and (call.rank == 3 or (call.backward and antialias)):
        return "on an Apple GPU torch is run only on signals and images, and without the gradient of antialias"
    dtypes = ["float32"] if call.options["device"] == "mps" else ["float32", "float64"]
    filters_uint8 = call.mode in _FILTERS and call.rank == 2 and on_cpu and not call.before("2.1")
    if call.mode.startswith("nearest") or filters_uint8:
        dtypes.append("uint8")
    if not (on_cpu and (antialias or call.before("2.3"))):
        dtypes += ["float16", "bfloat16"]
    return only_dtypes(call, f"torch's {call.mode} here", dtypes)


def refuses_case(call: Call, case: Case) -> str | None:
    """What torch refuses on a GPU, going by its source. None of this has run on such a device."""
    if call.options["device"] == "cpu" or case.is_empty:
        return None
    lengths = list(zip(case.shape, case.rough_size, strict=True))
    if call.options["device"] == "mps":
        is_whole = all(old % new == 0 for old, new in lengths) or all(new % old == 0 for old, new in lengths)
        return "on an Apple GPU torch's area takes only whole ratios" if call.mode == "area" and not is_whole else None
    if call.options["antialias"] and _shared_bytes(call, case) > _SHARED_BYTES:
        return "on CUDA torch refuses to antialias at so large a ratio: the weights do not fit its shared memory"
    return None


def _shared_bytes(call: Call, case: Case) -> int:
    """The least shared memory that CUDA's forward pass asks for, which is more than its backward pass does."""
    lengths = zip(case.shape, case.rough_size, strict=True)
    if call.options["align_corners"]:
        steps = [(old - 1) / (new - 1) if new > 1 else 0 for old, new in lengths]
    elif case.scale and not call.options["recompute_scale_factor"]:
        steps = [1 / factor for factor in case.scale]
    else:
        steps = [old / new for old, new in lengths]
    rows, columns = (1 + 2 * ceil((2 if call.mode == "bicubic" else 1) * max(step, 1)) for step in steps)
    return (columns * _BLOCK_WIDTH + rows * (_BLOCK_WIDTH + 1)) * numpy_dtype(call.dtype).itemsize


def _read_interpolate(
    input: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Resized:
    torch = sys.modules["torch"]
    mode = f"{mode},antialias={bool(antialias)},align_corners={bool(align_corners)}"
    compiler = obstacle = ""
    if torch._C._get_tracing_state():  # it would record what is read of the tensor, and warn of that
        return Resized(mode, compiler="torch.jit.trace")
    if type(input) is not torch.Tensor:
        if isinstance(input, torch.fx.Proxy):
            return Resized(mode, compiler="torch.fx")
        compiler = "torch.compile or torch.export" if type(input).__name__ in ("FakeTensor", "FunctionalTensor") else ""
    if not getattr(input, "is_cpu", False) and (device := input.device.type) != "cpu":
        mode += ",device=gpu" if device == "cuda" else ",device=mps" if device == "mps" else ""
        obstacle = "" if device in ("cuda", "mps") else f"it runs on the device {device}"
    rank = input.ndim - 2
    scale = None
    if size is None and not recompute_scale_factor:
        scale = tuple(map(float, scale_factor if isinstance(scale_factor, (list, tuple)) else [scale_factor] * rank))
    return Resized(mode, input, (-3, -2, -1)[-rank:], 1, scale, obstacle, "", compiler)


def _read_scripting(obj: Any) -> Resized | None:
    return Resized("", compiler="torch.jit.script") if getattr(obj, "__name__", "") == "interpolate" else None


def _read_loading(*arguments: Any, **keywords: Any) -> Resized:
    return Resized("", compiler="a model that torch.jit.load has read")


_HOOKS: dict[str, Reader] = {
    "torch.nn.functional:interpolate": _read_interpolate,
    "torch.jit._script:_get_overloads": _read_scripting,
    "torch.jit:load": _read_loading,
}

ADAPTER = Adapter(
    name="torch",
    title="PyTorch",
    module="torch",
    framework="torch",
    distributions=("torch",),
    modes=families(_KERNELS),
    usual=_USUAL,
    promise=promise,
    code=code,
    integer_model=integer_model,
    options=_OPTIONS,
    variants=("antialias=true", "align_corners=true", "antialias=true,align_corners=true"),
    conflict=conflict,
    lacks=lacks,
    dtypes=("uint8", *FLOATS),
    refuses=refuses,
    refuses_case=refuses_case,
    layouts=BATCH_LAYOUTS,
    ranks=(1, 2, 3),
    gradients=True,
    mode_aliases=dict.fromkeys(_LINEAR.values(), "bilinear"),
    prepare=PREPARE,
    code_paths=CODE_PATHS,
    hooks=_HOOKS,
)
