"""The arithmetic that honest implementations use, for a function that does not declare its own."""

from collections.abc import Sequence
from itertools import product
from typing import cast

from resizecheck.cases.dtypes import FLOATS, unit_roundoff
from resizecheck.convention import DOUBLE, Arithmetic, Convention, FloatType, Rounding
from resizecheck.oracles.small_rounding import FINE_BITS, PredictedOutput, show_weights_of

IN_LEVELS = ("uint8", "int8")
NARROW = (*IN_LEVELS, "bool")
"""The types in which fixed-point weights are usual."""

_FLOAT = Arithmetic(single_pass=True, rounding="none")
_FINE = Arithmetic(single_pass=True, weight_bits=14)
_COARSE = _FINE._replace(weight_bits=11)
# The integer pipelines in real use.
_FIXED_POINT = (
    _FINE,
    _FINE._replace(pass_rounding="nearest"),
    _COARSE,
    _COARSE._replace(pass_rounding="nearest"),
    _FINE._replace(rounding="truncate"),
    _COARSE._replace(lost_levels=0.51),
    _FINE._replace(pass_rounding="truncate", rounding="truncate"),
    _FINE._replace(weight_bits=10, rounding="truncate"),
    _FINE._replace(weight_bits=8),
    _FINE._replace(weight_bits=8, pass_rounding="nearest"),
)
_SHORT_KERNELS = ("linear", "cubic", "lanczos4")
_LAST_ROUNDINGS: tuple[Rounding, ...] = ("nearest", "truncate")
_TABLED = _FLOAT._replace(phase_steps=1024, table_steps=32)
LOOSEST_ROUNDED = _TABLED._replace(weight_bits=8, pass_rounding="nearest", rounding="nearest", lost_levels=1.5)
"""Loose enough for any of them that returns whole numbers."""


def loosest_unrounded(dtype: str, returned: set[str]) -> Arithmetic:
    """Loose enough for any of the others. `returned` has the usual dtypes of the outputs."""
    floats: list[FloatType] = [each for each in FLOATS if each in (*returned, dtype)] or ["float32"]
    coarsest = max(floats, key=unit_roundoff)
    stored_as = coarsest if coarsest != dtype and (dtype in FLOATS or coarsest.endswith("16")) else None
    accumulator = cast(FloatType, dtype) if dtype.endswith("float16") else "float32"
    return _TABLED._replace(stored_as=stored_as, accumulator=accumulator)


def ladder(dtype: str, convention: Convention) -> list[Arithmetic]:
    """From tight to loose, for a convention that has the loosest."""
    loose, double = convention.arithmetic, DOUBLE._replace(single_pass=True)
    if loose.rounding == "none":
        plain = _FLOAT._replace(stored_as=loose.stored_as)
        if dtype == "float64" and not loose.stored_as:
            return [double._replace(rounding="none"), plain]
        return list(dict.fromkeys([plain, plain._replace(accumulator=loose.accumulator)]))
    if dtype in NARROW:
        # On a few taps 11-bit weights cost a fraction of a level, and show on too few images to be told from 14.
        return [_COARSE if _has_few_taps(convention) else _FINE, *_FIXED_POINT[1:]]
    # With 16 bits and more, even 14-bit weights cost whole levels, so computing in floats comes first.
    in_floats = [
        arithmetic._replace(pass_rounding=between, rounding=last)
        for arithmetic, last in product((double, Arithmetic(single_pass=True)), _LAST_ROUNDINGS)
        for between in ("none", last)
    ]
    return [*in_floats, _FINE._replace(weight_bits=16), *_FIXED_POINT]


def is_borne_out(rung: Convention, outputs: Sequence[PredictedOutput]) -> bool:
    """Coarse weights have a wide bound, so they count only if they predict the outputs or can cost very little."""
    bits = rung.arithmetic.weight_bits or FINE_BITS
    costs_little = bits > 8 and _has_few_taps(rung) and all(image.dtype in NARROW for image, _, _ in outputs)
    return bits >= FINE_BITS or costs_little or show_weights_of(bits, outputs)


def _has_few_taps(convention: Convention) -> bool:
    return not (convention.antialias or convention.smoothing) and convention.kernel in _SHORT_KERNELS


def ordinary(dtype: str, loose: Convention) -> Arithmetic:
    """For a function that none of them explains."""
    rungs = ladder(dtype, loose)
    return next((rung for rung in rungs if rung.pass_rounding == "nearest" and rung.position == "float32"), rungs[-1])
