"""NVIDIA DALI's `fn.resize`. A scale factor is passed as a fractional size."""

from resizecheck.adapters.interface import BATCH, DEVICE, ON, Adapter, Call, Code, Option, keywords, needs
from resizecheck.adapters.layouts import BATCH_LAYOUTS, batched
from resizecheck.cases import Case
from resizecheck.convention import Arithmetic, Convention, KernelName, families

_KERNELS: dict[str, KernelName] = {
    "nn": "nearest",
    "linear": "linear",
    "triangular": "linear",
    "cubic": "cubic",
    "lanczos3": "lanczos3",
    "gaussian": "narrow_gaussian",
}
_OPTIONS = {
    "antialias": ON,
    "subpixel_scale": ON,
    "min_filter": Option("none", (*_KERNELS, "none")),
    "operator": Option("resize", ("resize", "tensor_resize")),
    "device": DEVICE,
}

_SETUP = """\
from nvidia.dali import Pipeline, fn, types

pipeline = Pipeline({batch}, {threads}, {device_id}, prefetch_queue_depth=1, exec_async=False, exec_pipelined=False)
with pipeline:
    images = fn.external_source(name='image', layout={layout!r}, dtype=types.{dtype}){there}
    sizes = fn.external_source(name='size')
    pipeline.set_outputs({resize})
pipeline.build()"""

_BODY = """\
pipeline.feed_input('image', {images}, layout={layout!r})
pipeline.feed_input('size', [np.float32({size})]{count})
out = {out}"""

_BATCH = """\
pipeline.feed_input('image', image, layout={layout!r})
pipeline.feed_input('size', [np.float32({size}) for image, size, scale in zip(image, size, scale)])
out = [np.array(sample) for sample in pipeline.run()[0]{back}]"""


def promise(call: Call) -> Convention:
    kernel = _KERNELS[call.mode]
    shrinking = _KERNELS.get(str(call.options["min_filter"]), _KERNELS[call.mode])
    subpixel = call.by_scale and bool(call.options["subpixel_scale"])
    return Convention(
        kernel,
        shrink_kernel=None if shrinking == kernel else shrinking,
        grid="half_pixel_symmetric" if subpixel else "half_pixel",
        antialias=bool(call.options["antialias"]) and {kernel, shrinking} != {"nearest"},
        size_rule="round_half_up" if call.options["operator"] == "resize" else None,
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
    size = "np.multiply(image.shape[:-1], scale)" if call.by_scale else "size"
    there, back = (".gpu()", ".as_cpu()") if gpu else ("", "")
    spatial, place = "DHW"[-call.rank :], {"channels_first": 0, "channels_between": 1}.get(call.layout, call.rank)
    operator, resize = call.options["operator"], f"fn.resize(images, size=sizes, {arguments})"
    if operator == "tensor_resize":
        axes = [axis for axis in range(call.rank + 1) if axis != place]
        resize = f"fn.tensor_resize(images, sizes=sizes, axes={axes}, {arguments})"
    layout = f"{spatial[:place]}C{spatial[place:]}"
    setup = _SETUP.format(
        batch=BATCH,
        threads=call.threads,
        device_id=0 if gpu else None,
        layout=layout,
        dtype=call.dtype.upper().replace("FLOAT32", "FLOAT"),
        there=there,
        resize=resize,
    )
    images, count, out = "[image]", "", f"np.array(pipeline.run()[0]{back}[-1])"
    if place != call.rank:
        images, out = f"[np.moveaxis(image, -1, {place}).copy()]", f"np.moveaxis({out}, {place}, -1)"
    elif call.layout in ("batch", "empty_batch"):
        images, count = batched(call).batch, " * 3" if call.layout == "batch" else " * 0"
        out = out if call.layout == "batch" else f"pipeline.run()[0]{back}.as_array()"
    body = _BODY.format(images=images, layout=layout, size=size, count=count, out=out)
    # tensor_resize looks at the whole batch to decide which axes it resizes.
    alone = call.layout or operator == "tensor_resize"
    return Code(setup, body, "" if alone else _BATCH.format(layout=layout, size=size, back=back), fragile=True)


def refuses(call: Call) -> str | None:
    if call.layout == "channels_between" and call.rank > 1:
        return "DALI takes channels only before or after the resized axes"
    if call.options["operator"] == "tensor_resize" and call.rank != 2:
        return "tensor_resize is run only on plain images: a pipeline fails once the number of changed axes varies"
    if call.layout == "strided":
        return "DALI takes only contiguous arrays"
    return "DALI takes 2-D and 3-D input, and no 1-D" if call.rank == 1 else None


def refuses_case(call: Call, case: Case) -> str | None:
    return "DALI reads a size of 0 as one that is not given" if 0 in (case.size or ()) else None


ADAPTER = Adapter(
    name="dali",
    title="DALI",
    module="nvidia.dali",
    distributions=("nvidia-dali-cuda120", "nvidia-dali-cuda130", "nvidia-dali-cuda110"),
    modes=families(_KERNELS),
    usual=("nn", "linear", "cubic", "lanczos3"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=false", "operator=tensor_resize"),
    dtypes=("uint8", "uint16", "int16", "float32"),
    refuses=refuses,
    refuses_case=refuses_case,
    layouts=(*BATCH_LAYOUTS, "channels_between"),
    ranks=(1, 2, 3),
    lacks=lambda call: needs(call, "DALI", {"fn.tensor_resize": (call.options["operator"] != "resize", "2.0")}),
    prepare="build = {'cuda': getattr(nvidia.dali, '__cuda_version__', 'unknown')}",
    mode_prefix="interp_",
)
