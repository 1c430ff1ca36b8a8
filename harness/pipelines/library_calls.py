"""The library calls that promise a convention."""

from functools import cache

from resizecheck.adapters import BUNDLED
from resizecheck.convention import Convention
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.screening import settings
from resizecheck.resizers.subject import NEWEST, Subject

_MOST_OPTIONS = 2


def calls_like(convention: Convention) -> list[tuple[Subject, str]]:
    """Each with the dtype to call it on. Those that also share its border rule and its clipping come first."""
    dtype = "float32" if convention.arithmetic.rounding == "none" else "uint8"
    found = [(subject, each) for subject, each in promises(dtype) if _weighting(each) == _weighting(convention)]
    found.sort(key=lambda pair: (pair[1].border != convention.border, pair[1].clip != convention.clip))
    return [(subject, dtype) for subject, _ in found]


@cache
def promises(dtype: str) -> list[tuple[Subject, Convention]]:
    """Library by library, the plainest call first."""
    calls = [each for adapter in BUNDLED for each in settings(adapter) if len(each.given) <= _MOST_OPTIONS]
    subjects, format = [Subject(each, NEWEST) for each in calls], InputFormat(dtype, 3)
    found = [(each, each.convention(format)) for each in subjects if not each.program(format).refusal]
    return [(subject, convention) for subject, convention in found if not convention.unit_range]


def _weighting(convention: Convention) -> tuple[object, ...]:
    widens = convention.antialias and convention.kernel not in ("nearest", "area", "cell_mean")
    return (
        convention.kernel_label,
        convention.shrink_kernel,
        convention.grid,
        widens,
        convention.smoothing,
        convention.nearest_mode,
    )
