"""ONNX Runtime's Resize, in a model of that one node, on NCHW unless a layout says otherwise. By default the opset is
that of the last change to Resize that the release has. A `provider` that cannot run the node fails, and never falls
back to the CPU.
"""

from typing import cast

from resizecheck.adapters.interface import OFF, Adapter, Call, Code, Option, OptionValues, needs
from resizecheck.adapters.layouts import BATCH_LAYOUTS, channels_first, channels_last
from resizecheck.cases import Case
from resizecheck.convention import NEAREST_MODES, Arithmetic, Convention, GridName, KernelName

_MODES: tuple[KernelName, ...] = ("nearest", "linear", "cubic")
_GRID = "coordinate_transformation_mode"
_GRIDS = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
)
_ATTRIBUTES = {
    _GRID: Option("half_pixel", _GRIDS),
    "nearest_mode": Option("round_prefer_floor", tuple(NEAREST_MODES)),
    "cubic_coeff_a": Option(-0.75),
    "antialias": OFF._replace(as_number=True),
    "exclude_outside": OFF._replace(as_number=True),
}
_PROVIDERS = {
    name.lower(): f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt", "CoreML", "Dml", "OpenVINO")
}
_OPTIONS = {
    **_ATTRIBUTES,
    "provider": Option("cpu", tuple(_PROVIDERS), in_searches=False, suffix="executionprovider"),
    "opset": Option("auto", ("auto", *map(str, range(11, 25))), in_searches=False),
}
# The first release that takes each opset.
_FIRST_RELEASES = {
    11: "1.0", 12: "1.3", 13: "1.6", 14: "1.8", 15: "1.9", 16: "1.11", 17: "1.12", 18: "1.14", 19: "1.15",
    20: "1.17", 21: "1.18", 22: "1.21", 23: "1.23", 24: "1.24",
}  # fmt: skip

_SETUP = """\
import onnxruntime
from onnx import TensorProto, helper

node = helper.make_node('Resize', {inputs}, ['y'], {attributes})
x, y = (helper.make_tensor_value_info(name, TensorProto.{dtype}, [None] * {axes}) for name in 'xy')
target = helper.make_tensor_value_info('target', TensorProto.{target_type}, [{axes}])
graph = helper.make_graph([node], 'resize', [x, target], [y]{constants})
model = helper.make_model(graph, opset_imports=[helper.make_opsetid('', {opset})], ir_version={ir_version})
options = onnxruntime.SessionOptions()
options.intra_op_num_threads, options.inter_op_num_threads = {threads}, 1
{session}"""

_SESSION = "runner = onnxruntime.InferenceSession(model.SerializeToString(), options, [{provider!r}])"
# Left alone, it runs on the CPU whatever the provider lacks, cannot load or fails on.
_ONLY_THERE = f"""\
if {{provider!r}} not in onnxruntime.get_available_providers():
    raise RuntimeError('this build has no ' + {{provider!r}})
options.add_session_config_entry('session.disable_cpu_ep_fallback', '1')
{_SESSION}
runner.disable_fallback()
if runner.get_providers()[0] != {{provider!r}}:
    raise RuntimeError({{provider!r}} + ' could not start')"""

_BODY = """\
x = {batch}
y = runner.run(None, {{'x': x, 'target': {target}}})[0]
out = {out}"""


def promise(call: Call) -> Convention:
    """What the operator's specification says. The caller names the tie rule, so it leaves no choice."""
    antialias, (nearest_mode, ties) = bool(call.options["antialias"]), NEAREST_MODES[str(call.options["nearest_mode"])]
    convention = Convention(
        cast(KernelName, call.mode),
        cubic_coeff_a=float(call.options["cubic_coeff_a"]),
        grid=cast(GridName, call.options[_GRID]),
        antialias=antialias,
        border="drop" if call.options["exclude_outside"] else "clamp",
        nearest_mode=nearest_mode,
        ties=ties,
        size_rule="floor",
        size_type="float32",
    )
    if call.is_float:
        return convention
    channels_last = call.layout == "channels_last"
    if antialias or (channels_last and call.mode == "cubic"):
        in_two_passes = Arithmetic(weight_bits=None if call.dtype == "int32" else 22, pass_rounding="nearest")
        return convention._replace(clip="between_passes", arithmetic=in_two_passes)
    phase_steps = 1024 if channels_last and call.dtype != "int32" else None
    arithmetic = Arithmetic(rounding="truncate", phase_steps=phase_steps, phase_truncated=bool(phase_steps))
    return convention._replace(arithmetic=arithmetic)


def _opset(call: Call) -> int:
    """The opset that was asked for, or else that of the last change to Resize that the release has."""
    if call.options["opset"] != "auto":
        return int(call.options["opset"])
    return next((each for each in (19, 18, 13) if not call.before(_FIRST_RELEASES[each])), 11)


def code(call: Call) -> Code:
    given = {name: call.options[name] for name, option in _ATTRIBUTES.items() if call.options[name] != option.default}
    attributes = {"mode": call.mode} | {name: 1 if value is True else value for name, value in given.items()}
    opset, provider = _opset(call), str(call.options["provider"])
    left_out = "" if opset >= 13 else "empty"  # before that, no input can be left out
    setup = _SETUP.format(
        opset=opset,
        ir_version=9 if opset >= 19 else 7 if opset >= 13 else 6,
        constants=", [helper.make_tensor('empty', TensorProto.FLOAT, [0], [])]" if left_out else "",
        session=(_SESSION if provider == "cpu" else _ONLY_THERE).format(provider=_PROVIDERS[provider]),
        inputs=["x", left_out, "target"] if call.by_scale else ["x", left_out, left_out, "target"],
        attributes=", ".join(f"{name}={value!r}" for name, value in attributes.items()),
        dtype={"float32": "FLOAT", "float64": "DOUBLE"}.get(call.dtype, call.dtype.upper()),
        axes=call.rank + 2,
        threads=call.threads,
        target_type="FLOAT" if call.by_scale else "INT64",
    )
    if call.layout == "channels_last":
        target = "np.float32([1, *scale, 1])" if call.by_scale else "np.int64([1, *size, x.shape[-1]])"
        return Code(setup, _BODY.format(batch="image[None]", target=target, out="y[0]"))
    target = "np.float32([1, 1, *scale])" if call.by_scale else "np.int64([*x.shape[:2], *size])"
    batch = "np.moveaxis(image, -1, 0)[None]" if call.layout == "strided" else channels_first(call)
    # An error on one of its threads leaves the others working on freed memory.
    threaded = call.layout == "threads"
    body = _BODY.format(batch=batch, target=target, out=channels_last(call, "y"))
    return Code(setup, body, fragile=threaded and bool(call.options["antialias"]), apart=threaded)


def conflict(mode: str, options: OptionValues) -> str | None:
    if options["antialias"] and mode == "nearest":
        return "ONNX Runtime takes antialias only with linear and cubic"
    if options["exclude_outside"] and mode != "cubic" and not options["antialias"]:
        return "ONNX Runtime takes exclude_outside only with cubic or with antialias"
    for name, its_mode in (("nearest_mode", "nearest"), ("cubic_coeff_a", "cubic")):
        if mode != its_mode and options[name] != _OPTIONS[name].default:
            return f"{name} has an effect only with {its_mode}"
    if options["opset"] != "auto" and int(options["opset"]) < _least_opset(options):
        return f"these options need opset {_least_opset(options)} or later"
    return None


def _least_opset(options: OptionValues) -> int:
    return 19 if options[_GRID] == "half_pixel_symmetric" else 18 if options["antialias"] else 11


def lacks(call: Call) -> str | None:
    opset = max(_opset(call), _least_opset(call.options))
    firsts = {f"opset {opset}": (True, _FIRST_RELEASES[opset]), "provider": (call.options["provider"] != "cpu", "1.16")}
    return needs(call, "ONNX Runtime", firsts)


def refuses(call: Call) -> str | None:
    if call.mode == "cubic" and call.rank != 2:
        return "ONNX Runtime takes cubic only on two axes"
    firsts = {"int8": (call.dtype == "int8", "1.11")}
    firsts["float16 in opset 19"] = call.dtype == "float16" and _opset(call) >= 19, "1.16"
    return needs(call, "ONNX Runtime", firsts)


def refuses_case(call: Call, case: Case) -> str | None:
    # It guesses the layout: where the first length stays, it takes that axis for the channels.
    if call.layout != "channels_last" or case.is_empty or case.factors[0] == 1:
        return None
    if call.mode == "linear" and call.rank == 3:
        return "ONNX Runtime's linear takes volumes only with channels first"
    if call.mode == "cubic" and not call.options["antialias"] and call.before("1.22"):
        return "with channels last, ONNX Runtime's plain cubic needs 1.22 or later"
    if call.mode == "linear" and call.before("1.12"):
        return "with channels last, ONNX Runtime's linear needs 1.12 or later"
    shrinks = call.mode == "cubic" and not call.options["antialias"] and min(case.factors) < 1
    return "with channels last, ONNX Runtime's cubic shrinks only with antialias" if shrinks else None


ADAPTER = Adapter(
    name="onnxruntime",
    title="ONNX Runtime",
    module="onnxruntime",
    distributions=("onnxruntime", "onnxruntime-gpu"),
    companions=("onnx",),
    modes={mode: mode for mode in _MODES},
    usual=(*_MODES, "linear,antialias=true,exclude_outside=true"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=(
        *(f"{_GRID}={grid}" for grid in _GRIDS[2:5]),
        "nearest_mode=round_prefer_ceil",
        f"{_GRID}=asymmetric,nearest_mode=floor",
        "antialias=true",
        "exclude_outside=true",
    ),
    conflict=conflict,
    lacks=lacks,
    dtypes=("uint8", "int8", "int32", "float16", "float32"),
    refuses=refuses,
    refuses_case=refuses_case,
    layouts=BATCH_LAYOUTS,
    ranks=(1, 2, 3),
    prepare="import onnx",
    in_default_sweep=False,
)
