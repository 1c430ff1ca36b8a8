"""ONNX Runtime's Resize on the CPU, in a model of that one node: opset 19, NCHW."""

from collections.abc import Mapping

from resizecheck.adapters.interface import OFF, Adapter, Call, Code, Option, Value, needs
from resizecheck.convention import NEAREST_MODES, Arithmetic, Convention

_MODES = ("nearest", "linear", "cubic")
_GRID = "coordinate_transformation_mode"
_GRIDS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
_OPTIONS = {
    _GRID: Option("half_pixel", _GRIDS),
    "nearest_mode": Option("round_prefer_floor", tuple(NEAREST_MODES)),
    "cubic_coeff_a": Option(-0.75),
    "exclude_outside": OFF,
    "antialias": OFF,
}

_SETUP = """\
import onnxruntime
from onnx import TensorProto, helper

node = helper.make_node('Resize', {inputs}, ['y'], {attributes})
x, y = (helper.make_tensor_value_info(name, TensorProto.{dtype}, [None] * 4) for name in 'xy')
target = helper.make_tensor_value_info('target', TensorProto.{target_type}, [4])
graph = helper.make_graph([node], 'resize', [x, target], [y])
model = helper.make_model(graph, opset_imports=[helper.make_opsetid('', 19)], ir_version=9)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
runner = onnxruntime.InferenceSession(model.SerializeToString(), options, ['CPUExecutionProvider'])"""

_BODY = """\
feeds = {{'x': image.transpose(2, 0, 1).copy()[None], 'target': {target}}}
out = runner.run(None, feeds)[0][0].transpose(1, 2, 0)"""


def promise(call: Call) -> Convention:
    """What the operator's specification says. The caller names the tie rule, so it leaves no choice."""
    antialias, (nearest_mode, ties) = bool(call.options["antialias"]), NEAREST_MODES[str(call.options["nearest_mode"])]
    convention = Convention(
        call.mode,
        cubic_coeff_a=float(call.options["cubic_coeff_a"]),
        grid=str(call.options[_GRID]),
        antialias=antialias,
        border="drop" if call.options["exclude_outside"] else "clamp",
        nearest_mode=nearest_mode,
        ties=ties,
        size_rule="floor",
        size_type="float32",
    )
    if call.dtype != "uint8":
        return convention
    if antialias:
        return convention._replace(
            clip="between_passes", arithmetic=Arithmetic(weight_bits=22, pass_rounding="nearest")
        )
    return convention._replace(arithmetic=Arithmetic(rounding="truncate"))


def code(call: Call) -> Code:
    given = {name: value for name, value in call.options.items() if value != _OPTIONS[name].default}
    attributes = {"mode": call.mode} | {name: 1 if value is True else value for name, value in given.items()}
    setup = _SETUP.format(
        inputs=["x", "", "target"] if call.by_scale else ["x", "", "", "target"],
        attributes=", ".join(f"{name}={value!r}" for name, value in attributes.items()),
        dtype=call.dtype.upper().replace("FLOAT32", "FLOAT"),
        target_type="FLOAT" if call.by_scale else "INT64",
    )
    target = "np.float32([1, 1, *scale])" if call.by_scale else "np.int64([1, image.shape[2], *size])"
    return Code(setup, _BODY.format(target=target))


def conflict(mode: str, options: Mapping[str, Value]) -> str | None:
    if options["antialias"] and mode == "nearest":
        return "ONNX Runtime takes antialias only with linear and cubic"
    if options["exclude_outside"] and mode != "cubic" and not options["antialias"]:
        return "ONNX Runtime takes exclude_outside only with cubic or with antialias"
    for name, its_mode in (("nearest_mode", "nearest"), ("cubic_coeff_a", "cubic")):
        if mode != its_mode and options[name] != _OPTIONS[name].default:
            return f"{name} has an effect only with {its_mode}"
    return None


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
        *(f"{_GRID}={grid}" for grid in _GRIDS[2:]),
        "nearest_mode=round_prefer_ceil",
        f"{_GRID}=asymmetric,nearest_mode=floor",
        "antialias=true",
        "exclude_outside=true",
    ),
    conflict=conflict,
    lacks=lambda call: needs(call, "ONNX Runtime", {"opset 19": (True, "1.15")}),
    prepare="import onnx",
    in_default_sweep=False,
)
