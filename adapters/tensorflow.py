"""`tf.image.resize`, run eagerly."""

import sys
from typing import Any

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import DEVICE, OFF, Adapter, Call, Code, keywords, only_dtypes
from resizecheck.adapters.layouts import BATCH_LAYOUTS, batched
from resizecheck.cases.dtypes import FLOATS
from resizecheck.convention import Arithmetic, Convention, KernelName, families

_KERNELS: dict[str, KernelName] = {
    "nearest": "nearest",
    "bilinear": "linear",
    "bicubic": "cubic",
    "area": "area",
    "lanczos3": "lanczos3",
    "lanczos5": "lanczos5",
    "gaussian": "gaussian",
    "mitchellcubic": "mitchell",
}
_OPTIONS = {"antialias": OFF, "device": DEVICE}

_PREPARE = """\
try:
    tensorflow.config.threading.set_intra_op_parallelism_threads(1)
    tensorflow.config.threading.set_inter_op_parallelism_threads(1)
    for gpu in tensorflow.config.list_physical_devices('GPU'):
        tensorflow.config.experimental.set_memory_growth(gpu, True)
except RuntimeError:  # a function of the user's has started TensorFlow already
    pass
build = {
    'cuda': tensorflow.test.is_built_with_cuda(),
    'threads': tensorflow.config.threading.get_intra_op_parallelism_threads(),
}"""

_BACKWARD = """\
tensor = tf.constant({})
    with tf.GradientTape() as tape:
        tape.watch(tensor)
        resized = {}
    out = tape.gradient(resized, tensor, tf.constant({})).numpy(){}"""


def nearest_arithmetic(call: Call) -> Arithmetic:
    return Arithmetic(gradient_sum=call.half_type)


def promise(call: Call) -> Convention:
    kernel, antialias = _KERNELS[call.mode], bool(call.options["antialias"])
    if kernel == "nearest":
        return Convention(kernel, arithmetic=nearest_arithmetic(call))
    phase_steps = 1024 if kernel == "cubic" and not antialias else None
    return Convention(
        kernel,
        antialias=antialias and kernel != "area",
        border="clamp" if kernel == "linear" and not antialias else "drop",
        output="float32",
        arithmetic=Arithmetic(single_pass=kernel == "area", phase_steps=phase_steps),
    )


def on_batch(call: Call, resize: str, device: str = "CPU") -> Code:
    """The code around `resize`, an expression with `{}` in place of the batch."""
    setup, (batch, pick) = "import tensorflow as tf", batched(call)
    if call.layout == "threads":
        setup += f"\ntf.config.threading.set_intra_op_parallelism_threads({call.threads})"
    if device == "GPU":
        # Without the last line, a method that has no GPU kernel would run on the CPU unnoticed.
        setup += "\nif not tf.config.list_physical_devices('GPU'):\n    raise RuntimeError('TensorFlow finds no GPU')"
        setup += "\ntf.config.set_soft_device_placement(False)"
    body = f"out = {resize.format(batch)}.numpy(){pick}"
    if call.backward:
        body = _BACKWARD.format(batch, resize.format("tensor"), batched(call, "gradient").batch, pick)
    return Code(setup, f"with tf.device('/{device}:0'):\n    {body}", apart=call.layout == "threads")


def code(call: Call) -> Code:
    method = repr(call.mode) + keywords(call, _OPTIONS, "antialias")
    return on_batch(call, f"tf.image.resize({{}}, size, {method})", str(call.options["device"]).upper())


def lacks_gradient(call: Call) -> str | None:
    if not call.backward or call.mode == "nearest":
        return None
    if call.mode == "area":
        return "TensorFlow has no gradient for area"
    direct = call.mode in ("bilinear", "bicubic") and not call.options.get("antialias")
    dtypes = ("float32",) if not direct else ("float32", "float64") if call.mode == "bicubic" else FLOATS
    return only_dtypes(call, "TensorFlow's gradient of this method", dtypes)


def refuses(call: Call) -> str | None:
    has_kernel = call.mode == "nearest" or (call.mode == "bilinear" and not call.options["antialias"])
    if call.options["device"] == "gpu" and not (has_kernel and call.is_float):
        return "TensorFlow has GPU kernels only for nearest and plain bilinear, on floats"
    return lacks_gradient(call)


def _read_resize(
    images: Any,
    size: Any,
    method: str = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: Any = None,
) -> Resized:
    tf = sys.modules["tensorflow"]
    is_eager = tf.executing_eagerly()
    image = images if hasattr(images, "shape") else tf.convert_to_tensor(images)
    mode = f"{method},antialias={bool(antialias)}"
    if is_eager and "GPU" in str(getattr(image, "device", "")):
        mode += ",device=gpu"
    return Resized(mode, image, (-3, -2), -1, compiler="" if is_eager else "tf.function or tf.data")


def _read_crop_and_resize(*arguments: Any, **keywords: Any) -> Resized:
    return Resized("", obstacle="it resizes parts of the image")


ADAPTER = Adapter(
    name="tensorflow",
    title="TensorFlow",
    module="tensorflow",
    framework="tensorflow",
    distributions=("tensorflow", "tensorflow-cpu", "tensorflow-macos", "tf-nightly"),
    modes=families(_KERNELS),
    usual=("nearest", "bilinear", "bicubic", "area"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=true",),
    dtypes=("uint8", "int8", "uint16", "int16", "int32", "int64", *FLOATS),
    refuses=refuses,
    layouts=BATCH_LAYOUTS,
    gradients=True,
    prepare=_PREPARE,
    hooks={"tensorflow:image.resize": _read_resize, "tensorflow:image.crop_and_resize": _read_crop_and_resize},
)
