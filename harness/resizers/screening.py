"""The calls of a library that are worth measuring against a resizer.

A library has up to hundreds of settings. Their promises are compared first, which needs no call.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from packaging.version import Version

from resizecheck.adapters import Adapter, Option
from resizecheck.adapters.interface import Value
from resizecheck.base.arrays import Floats
from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.resize_weights import ResizeWeights, weights_for
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.subject import Program, Subject

_PROBES = 10
_SAME = 1e-9
_OTHER_FORM = 1e-6  # another clipping or value range: no longer the same, but closer than any other weights
_UNABLE = 10.0
_MOST_SAME, _MOST_CLOSE = 4, 3
# What libraries call the numbers of a convention.
_NUMBERS: dict[str, Callable[[Convention], float]] = {
    **dict.fromkeys(("cval", "fill"), lambda like: like.fill),
    **dict.fromkeys(("cubic_coeff_a", "cube_coeff"), lambda like: like.cubic_coeff_a),
    **dict.fromkeys(("reducing_gap", "gap"), lambda like: like.reduction.gap if like.reduction else 0.0),
}


def settings(adapter: Adapter, like: Convention | None = None) -> Iterator[Resizer]:
    """Every call on the CPU, the plainest first. Numbers are the default, and those of the convention `like`."""
    options = {name: option for name, option in adapter.options.items() if option.in_searches and name != "device"}
    found: list[Resizer] = []
    for mode, *values in product(adapter.modes, *(_values(name, option, like) for name, option in options.items())):
        pairs = zip(options.items(), values, strict=True)
        given = tuple((name, int(v) if each.as_number else v) for (name, each), v in pairs if v != each.default)
        found.append(LibraryCall(adapter.name, str(mode), given, Requested.NOTHING))
    return (each for each in sorted(found, key=lambda r: len(r.given)) if not adapter.conflict(each.mode, each.options))


def _values(name: str, option: Option, like: Convention | None) -> list[Value]:
    wanted = [_NUMBERS[name](like)] if like and name in _NUMBERS else []
    return list(option.choices or dict.fromkeys([option.default, *wanted]))


class Screen:
    """How far other resizers' weights are from one subject's, on some of the run's cases."""

    def __init__(self, subject: Subject, selection: Selection, cases: Sequence[Case]) -> None:
        cases = sorted((case for case in cases if not case.is_empty), key=lambda case: (case.pixels, str(case)))
        # Where rare bugs hide is no place to tell conventions apart.
        telling = [case for case in cases if min(*case.shape, case.rough_size[-1]) > 2] or cases
        single_row = [case for case in cases if case.rough_size[0] == 1 < min(*case.shape, *case.rough_size[1:], 9)]
        self._cases = telling[:: len(telling) // _PROBES + 1] + single_row[-1:]
        self._channels, self._subject = selection.channels[-1], subject
        self._dtypes = [d for d in selection.dtypes if not subject.program(InputFormat(d)).refusal] or ["float32"]
        self._like = subject.convention(InputFormat(self._dtypes[-1]))
        self._overshoots = weights_for(self._like, Case((9, 9), (14, 14)), (14, 14)).gain > 1 + _SAME
        # Faults are given an image only to tell its format, so one pixel does.
        self._image = InputImage.generated(Case((1, 1), (1, 1)), "float32", 1)
        self._responses: dict[tuple[object, ...], Floats | None] = {}

    def same(self, adapter: Adapter, version: Version) -> list[Resizer]:
        """Those that promise the same, without needless options."""
        return self._same(self._ranked(adapter, version))

    def same_or_closest(self, adapter: Adapter, version: Version) -> list[Resizer]:
        ranked = self._ranked(adapter, version)
        return self._same(ranked) or [resizer for _, resizer in ranked[:_MOST_CLOSE]]

    def _same(self, ranked: list[tuple[float, Resizer]]) -> list[Resizer]:
        return [resizer for distance, resizer in ranked if distance < len(self._dtypes) * 7 * _OTHER_FORM][:_MOST_SAME]

    def _ranked(self, adapter: Adapter, version: Version) -> list[tuple[float, Resizer]]:
        scored: list[tuple[float, Resizer]] = []
        for resizer in settings(adapter, self._like):
            candidate = Subject(resizer, version)
            if candidate.lacks():
                continue
            distance = round(self._distance(candidate), 10)
            plainer = (d for d, other in scored if other.mode == resizer.mode and set(other.given) < set(resizer.given))
            if not any(d <= distance for d in plainer):
                scored.append((distance, resizer))
        border = self._like.border
        return sorted(scored, key=lambda pair: (pair[0], Subject(pair[1], version).convention().border != border))

    def _distance(self, candidate: Subject) -> float:
        total = 0.0
        for dtype in self._dtypes:
            ours, theirs = (each.convention(InputFormat(dtype, self._channels)) for each in (self._subject, candidate))
            differing = [self._overshoots and ours.clip != theirs.clip, ours.unit_range != theirs.unit_range]
            differing += [ours.premultiplied != theirs.premultiplied, (ours.ties == "down") != (theirs.ties == "down")]
            # A call that does it only by a known bug comes after the one that promises it.
            differing += [ours.kernel == theirs.kernel == "cubic" and ours.cubic_coeff_a != theirs.cubic_coeff_a]
            total += _UNABLE * (ours.light != theirs.light)
            refused = candidate.program(InputFormat(dtype, self._channels)).refusal is not None
            total += _OTHER_FORM * (sum(differing) + refused)
        programs: dict[InputFormat, list[Program]] = {}
        for case in self._cases:
            format = InputFormat.of(case, "float32", 1)
            if format not in programs:
                programs[format] = [each.program(format) for each in (self._subject, candidate)]
            ours_here, theirs_here = (self._response(program, case) for program in programs[format])
            if ours_here is None:
                continue
            if theirs_here is None or ours_here.shape != theirs_here.shape:
                total += _UNABLE
            elif (gap := float(np.nan_to_num(np.abs(ours_here - theirs_here)).mean())) > _SAME:
                total += max(gap, 100 * _OTHER_FORM)
        return total

    def _response(self, program: Program, case: Case) -> Floats | None:
        """Each axis's response to one signal, with the known faults that act here. It is NaN at ties."""
        convention, faults = program.oracle.convention, program.oracle.faults
        key = (convention._replace(clip="none", unit_range=False), faults, bool(program.refusal), case)
        if key not in self._responses:
            sizes = [] if program.refusal else [size for size in program.oracle.output_sizes(case) if 0 not in size]
            self._responses[key] = None
            if sizes:
                weights = program.oracle.predict(case, sizes[0]).weights
                for fault in faults:
                    weights = fault.alters_weights(weights, self._image) or weights
                self._responses[key] = np.concatenate(list(_responses(weights)))
        return self._responses[key]


def _responses(weights: ResizeWeights) -> Iterator[Floats]:
    for axis, smoothed in zip(weights.axes, weights.smoothed_axes, strict=True):
        margin, response = axis.samples.margin, smoothed.response
        if axis.rule.picks and margin is not None:
            response = np.where(np.isin(margin, (0, np.inf)), np.nan, response)
        yield response
