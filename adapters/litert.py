"""LiteRT's two resize operators, in a model of that one node with a constant size, as a converter writes it."""

from resizecheck.adapters.interface import OFF, ON, Adapter, Call, Code, OptionValues, needs
from resizecheck.adapters.tf1 import grid_of, nearest_on
from resizecheck.convention import Arithmetic, Convention

_MODES = {"nearest": "nearest", "bilinear": "linear"}
_OPTIONS = {"half_pixel_centers": ON, "align_corners": OFF}

_SETUP = """\
import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

def made(kind, **fields):
    record = getattr(schema, kind + 'T')()
    vars(record).update(fields)
    return record

SIZE = b'the size'
levels = {levels}
x, y = (made('Tensor', shape=[1, 1, 1, 1], type=schema.TensorType.{dtype}, quantization=levels) for _ in 'xy')
node = made('Operator', inputs=[0, 1], outputs=[2], builtinOptionsType=schema.BuiltinOptions.{options})
node.builtinOptions = made({options!r}, halfPixelCenters={centres}, alignCorners={corners})
tensors = [x, made('Tensor', shape=[2], type=schema.TensorType.INT32, buffer=1), y]
graph = made('SubGraph', tensors=tensors, inputs=[0], outputs=[2], operators=[node])
operator = made('OperatorCode', deprecatedBuiltinCode=schema.BuiltinOperator.{operator}, version=3)
buffers, builder = [made('Buffer'), made('Buffer', data=list(SIZE))], flatbuffers.Builder()
whole = made('Model', version=3, operatorCodes=[operator], subgraphs=[graph], buffers=buffers)
builder.Finish(whole.Pack(builder), b'TFL3')
model = bytes(builder.Output())"""

_BODY = """\
runner = Interpreter(model_content=model.replace(SIZE, np.int32(size).tobytes()), num_threads=1)
runner.resize_tensor_input(0, [1, *image.shape])
runner.allocate_tensors()
runner.set_tensor(0, image[None])
runner.invoke()
out = runner.get_tensor(2)[0]"""


def promise(call: Call) -> Convention:
    """The convention of the TensorFlow operators that LiteRT's are converted from."""
    if call.mode == "nearest":
        return nearest_on(grid_of(call))
    return Convention("linear", grid=grid_of(call), arithmetic=Arithmetic(weight_bits=None if call.is_float else 11))


def code(call: Call) -> Code:
    is_nearest = call.mode == "nearest"
    setup = _SETUP.format(
        levels=None if call.is_float else "made('QuantizationParameters', scale=[1.0], zeroPoint=[0])",
        dtype=call.dtype.upper(),
        options="ResizeNearestNeighborOptions" if is_nearest else "ResizeBilinearOptions",
        operator="RESIZE_NEAREST_NEIGHBOR" if is_nearest else "RESIZE_BILINEAR",
        centres=call.options["half_pixel_centers"],
        corners=call.options["align_corners"],
    )
    return Code(setup, _BODY)


def conflict(mode: str, options: OptionValues) -> str | None:
    both = options["half_pixel_centers"] and options["align_corners"]
    return "LiteRT takes align_corners only with half_pixel_centers=false" if both else None


ADAPTER = Adapter(
    name="litert",
    title="LiteRT",
    module="ai_edge_litert",
    distributions=("ai-edge-litert",),
    companions=("flatbuffers",),
    modes=_MODES,
    usual=tuple(_MODES),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("half_pixel_centers=false", "half_pixel_centers=false,align_corners=true"),
    conflict=conflict,
    lacks=lambda call: needs(call, "LiteRT", {"running a model from memory": (True, "1.1.1")}),
    dtypes=("uint8", "int8", "float32"),
    seconds_per_call=0.02,
    takes_more_dtypes=True,
    in_default_sweep=False,
    in_searches=False,
)
