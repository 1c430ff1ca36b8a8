"""The conventions that are tried on a resizer, and the parts that may be added to one."""

from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

from resizecheck.convention import BorderName, Convention, GridName, KernelName, NearestMode, Placing, Reduction
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.kernels import KERNELS

Fields = dict[str, Any]

_SMOOTHED_KERNELS: tuple[KernelName, ...] = ("nearest", "linear", "spline3")
_SMOOTHED_BORDERS: tuple[BorderName, ...] = ("mirror", "reflect", "clamp")


def _placed(placing: Placing) -> Fields:
    return {"growing_positions": placing, "shrinking_positions": placing}


# The commonest gaps come first, for where the images cannot tell two apart.
REDUCTIONS: list[Fields] = [{"reduction": Reduction(gap)} for gap in (2.0, 3.0, 1.0, 1.5, 2.5, 4.0)]
PHASE_TABLES = [_placed(Placing(2**bits, truncated=cut)) for bits in range(2, 11) for cut in (False, True)]
COARSE_STEPS = [_placed(Placing(step_bits=16, truncated=cut)) for cut in (True, False)]


def named_geometries() -> Iterator[Convention]:
    grids: tuple[GridName, ...] = ("half_pixel", "align_corners", "asymmetric")
    for mode, grid in product(get_args(NearestMode), grids):
        yield Convention("nearest", grid=grid, nearest_mode=mode)
    yield Convention("area", border="drop")
    yield Convention("cell_mean", border="drop")
    kernels = [Convention(name) for name in KERNELS] + [Convention("cubic", a) for a in (-0.5, -0.75, -0.6, -1.0)]
    for grid, kernel, antialias, border in product(grids, kernels, (False, True), BORDERS):
        # Beyond the outer centres the cutoff border gives 0, which is what a fault looks like.
        if border != "cutoff" and not (antialias and kernel.kernel.startswith("spline")):
            yield kernel._replace(grid=grid, antialias=antialias, border=border)
    for name, border in product(_SMOOTHED_KERNELS, _SMOOTHED_BORDERS):
        yield Convention(name, smoothing=True, border=border)


def in_linear_light() -> Iterator[Convention]:
    for each in named_geometries():
        if each.grid != "asymmetric" and each.kernel != "nearest" and each.border in ("clamp", "drop", "mirror"):
            yield from (each._replace(light="srgb"), each._replace(light="gamma_2.2"))
