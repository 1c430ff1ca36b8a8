"""NVIDIA DALI's `fn.resize`. A scale factor is passed as a fractional size."""

from resizecheck.adapters.interface import BATCH, DEVICE, ON, Adapter, Call, Code, Option, keywords
from resizecheck.convention import Arithmetic, Convention

_MODES = {
    "nn": ("nearest", "nearest"),
    "linear": ("linear", "linear"),
    "triangular": ("linear", "linear"),
    "cubic": ("cubic", "cubic"),
    "lanczos3": ("lanczos", "lanczos3"),
    "gaussian": ("gaussian", "narrow_gaussian"),
}
_OPTIONS = {
    "antialias": ON,
    "subpixel_scale": ON,
    "min_filter": Option("none", (*_MODES, "none")),
    "device": DEVICE,
}

_SETUP = """\
from nvidia.dali import Pipeline, fn, types

pipeline = Pipeline({batch}, 1, {device_id}, prefetch_queue_depth=1, exec_async=False, exec_pipelined=False)
with pipeline:
    images = fn.external_source(name='image', layout='HWC', dtype=types.{dtype}){there}
    sizes = fn.external_source(name='size')
    pipeline.set_outputs(fn.resize(images, size=sizes, {arguments}))
pipeline.build()"""

_BODY = """\
pipeline.feed_input('image', [image])
pipeline.feed_input('size', [np.float32({size})])
out = np.array(pipeline.run()[0]{back}[0])"""


_BATCH = """\
pipeline.feed_input('image', image)
pipeline.feed_input('size', [np.float32({size}) for image, size, scale in zip(image, size, scale)])
out = [np.array(sample) for sample in pipeline.run()[0]{back}]"""


def promise(call: Call) -> Convention:
    kernel = _MODES[call.mode][1]
    shrinking = _MODES.get(str(call.options["min_filter"]), _MODES[call.mode])[1]
    subpixel = call.by_scale and bool(call.options["subpixel_scale"])
    return Convention(
        kernel,
        shrink_kernel=None if shrinking == kernel else shrinking,
        grid="half_pixel_symmetric" if subpixel else "half_pixel",
        antialias=bool(call.options["antialias"]) and {kernel, shrinking} != {"nearest"},
        size_rule="round_half_up",
        smallest_size=1,
        recompute_scale=not subpixel,
        arithmetic=Arithmetic(table_steps=None if {kernel, shrinking} <= {"nearest", "linear"} else 32),
    )


def code(call: Call) -> Code:
    gpu, shrinking = call.options["device"] == "gpu", str(call.options["min_filter"])
    filters = f"interp_type=types.INTERP_{call.mode.upper()}"
    if shrinking != "none":
        filters = f"mag_filter=types.INTERP_{call.mode.upper()}, min_filter=types.INTERP_{shrinking.upper()}"
    arguments = filters + keywords(call, _OPTIONS, "antialias", "subpixel_scale")
    size = "np.multiply(image.shape[:2], scale)" if call.by_scale else "size"
    dtype = call.dtype.upper().replace("FLOAT32", "FLOAT")
    return Code(
        _SETUP.format(
            batch=BATCH, device_id=0 if gpu else None, dtype=dtype, there=".gpu()" * gpu, arguments=arguments
        ),
        _BODY.format(size=size, back=".as_cpu()" * gpu),
        _BATCH.format(size=size, back=".as_cpu()" * gpu),
        fragile=True,
    )


ADAPTER = Adapter(
    name="dali",
    title="DALI",
    module="nvidia.dali",
    distributions=("nvidia-dali-cuda120", "nvidia-dali-cuda130", "nvidia-dali-cuda110"),
    modes={mode: family for mode, (family, _) in _MODES.items()},
    usual=("nn", "linear", "cubic", "lanczos3"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=false",),
    prepare="build = {'cuda': getattr(nvidia.dali, '__cuda_version__', 'unknown')}",
    mode_prefix="interp_",
)
