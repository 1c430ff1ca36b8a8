"""`jax.image.resize` on the CPU. JAX compiles anew for every size, which takes about a fifth of a second."""

from resizecheck.adapters.interface import ON, Adapter, Call, Code, keywords, needs
from resizecheck.convention import Convention, KernelName, families

_KERNELS: dict[str, KernelName] = {
    "nearest": "nearest",
    "linear": "linear",
    "cubic": "cubic",
    "cubic-pytorch": "cubic",
    "area": "area",
    "lanczos3": "lanczos3",
    "lanczos5": "lanczos5",
}
_OPTIONS = {"antialias": ON}


def promise(call: Call) -> Convention:
    kernel, antialias = _KERNELS[call.mode], bool(call.options["antialias"])
    if kernel == "nearest":
        return Convention(kernel)
    as_torch = call.mode == "cubic-pytorch" and not antialias
    return Convention(
        kernel,
        cubic_coeff_a=-0.75 if as_torch else -0.5,
        antialias=antialias and kernel != "area",
        border="clamp" if as_torch else "drop",
        unchanged="copy_axis",
        output="float32",
    )


def code(call: Call) -> Code:
    method = repr(call.mode) + keywords(call, _OPTIONS, "antialias")
    resize = f"np.asarray(jax.image.resize(image, (*size, image.shape[-1]), {method}))"
    # Each compiled size keeps memory mappings, of which a process has only so many.
    batch = f"out = [{resize} for image, size in zip(image, size)]\njax.clear_caches()"
    return Code("import jax", f"out = {resize}", batch)


_HOOKS = {
    "jax.image:resize": """lambda image, shape, method, antialias=True, **others: (
        '%s,antialias=%s' % (getattr(method, 'name', method), antialias), image,
        (-3, -2) if image.ndim > 2 and image.shape[-1] == shape[-1] <= 4 else (-2, -1))"""
}

ADAPTER = Adapter(
    name="jax",
    title="JAX",
    module="jax",
    framework="jax",
    distributions=("jax",),
    modes=families(_KERNELS),
    usual=("nearest", "linear", "cubic", "lanczos3"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("antialias=false",),
    lacks=lambda call: needs(call, "JAX", {call.mode: (call.mode in ("area", "cubic-pytorch"), "0.10.2")}),
    dtypes=("uint8", "uint16", "int16", "float32"),
    ranks=(1, 2, 3),
    mode_aliases={"bilinear": "linear", "trilinear": "linear", "triangle": "linear", "bicubic": "cubic"},
    prepare="jax.config.update('jax_platforms', 'cpu')",
    seconds_per_call=2.0,
    takes_more_dtypes=True,
    in_default_sweep=False,
    in_searches=False,
    hooks=_HOOKS,
)
