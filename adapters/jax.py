"""`jax.image.resize` on the CPU. JAX compiles anew for every size, which takes about a fifth of a second."""

from typing import Any

from resizecheck.adapters.hooks import Resized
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


def _read_resize(image: Any, shape: Any, method: Any, antialias: bool = True, precision: Any = None) -> Resized:
    changed = [axis - image.ndim for axis in range(image.ndim) if image.shape[axis] != shape[axis]]
    has_channels_last = image.ndim > 2 and -1 not in changed and (-3 in changed or shape[-1] <= 4)
    axes = (-3, -2) if has_channels_last else (-3, -2, -1) if -3 in changed else (-2, -1)[-image.ndim :]
    channel_axis = -1 if has_channels_last else axes[0] - 1 if image.ndim > len(axes) else None
    obstacle = "" if set(changed) <= set(axes) else "it resizes the batch too"
    compiler = "a transformation of JAX, such as jit" if type(image).__name__.endswith("Tracer") else ""
    mode = f"{getattr(method, 'name', method)},antialias={antialias}"
    return Resized(mode, image, axes, channel_axis, obstacle=obstacle, compiler=compiler)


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
    hooks={"jax.image:resize": _read_resize},
)
