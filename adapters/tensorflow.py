"""`tf.image.resize`, run eagerly."""

from resizecheck.adapters.interface import DEVICE, OFF, Adapter, Call, Code, keywords
from resizecheck.convention import Arithmetic, Convention

_MODES = {
    "nearest": ("nearest", "nearest"),
    "bilinear": ("linear", "linear"),
    "bicubic": ("cubic", "cubic"),
    "area": ("area", "area"),
    "lanczos3": ("lanczos", "lanczos3"),
    "lanczos5": ("lanczos", "lanczos5"),
    "gaussian": ("gaussian", "gaussian"),
    "mitchellcubic": ("mitchell", "mitchell"),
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


def promise(call: Call) -> Convention:
    kernel, antialias = _MODES[call.mode][1], bool(call.options["antialias"])
    if kernel == "nearest":
        return Convention(kernel)
    return Convention(
        kernel,
        antialias=antialias and kernel != "area",
        border="clamp" if kernel == "linear" and not antialias else "drop",
        output="float32",
        arithmetic=Arithmetic(
            single_pass=kernel == "area", phase_steps=1024 if kernel == "cubic" and not antialias else None
        ),
    )


def code(call: Call) -> Code:
    setup, device = "import tensorflow as tf", str(call.options["device"]).upper()
    method = repr(call.mode) + keywords(call, _OPTIONS, "antialias")
    if device == "GPU":
        # Without the last line, a method that has no GPU kernel would run on the CPU unnoticed.
        setup += (
            "\nif not tf.config.list_physical_devices('GPU'):\n    raise RuntimeError('TensorFlow finds no GPU')"
            "\ntf.config.set_soft_device_placement(False)"
        )
    return Code(
        setup,
        f"with tf.device('/{device}:0'):\n    out = tf.image.resize(image[None], size, {method}).numpy()[0]",
    )


def refuses(call: Call) -> str | None:
    has_kernel = call.mode == "nearest" or (call.mode == "bilinear" and not call.options["antialias"])
    if call.options["device"] == "gpu" and not (has_kernel and call.dtype == "float32"):
        return "TensorFlow has GPU kernels only for nearest and plain bilinear, on float32"
    return None


ADAPTER = Adapter(
    name="tensorflow",
    title="TensorFlow",
    module="tensorflow",
    distributions=("tensorflow", "tensorflow-cpu", "tensorflow-macos", "tf-nightly"),
    modes={mode: family for mode, (family, _) in _MODES.items()},
    usual=("nearest", "bilinear", "bicubic", "area"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=true",),
    refuses=refuses,
    prepare=_PREPARE,
)
