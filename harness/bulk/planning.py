"""All that can be known of some comparisons on many cases before any resizer has been called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Indices, Mask
from resizecheck.bulk.abilities import can_be_planned
from resizecheck.bulk.axes import AxisSizing, CaseAxes, numbered_spans
from resizecheck.bulk.bank import Bank
from resizecheck.bulk.compiled import NONE, PLAN, Bands, Records
from resizecheck.bulk.models import model_plans
from resizecheck.bulk.plans import fault_of_axes, faulty_convention, plans_of
from resizecheck.bulk.relations import RELATION_BITS, act_alike, relation, share_kernel_and_grid
from resizecheck.cases import Case
from resizecheck.cases.lengths import lengths_in
from resizecheck.convention import Convention
from resizecheck.oracles.input_image import LARGE, InputImage
from resizecheck.oracles.oracle import AltersAxes, Oracle
from resizecheck.oracles.resize_weights import key_for
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.reference.sizing import exact_factor

_LONGEST = 400  # a longer axis is worth a table of its own
_LARGEST_TERM = 10**6  # of a scale factor as a fraction. With a larger one, positions may not fit into int64


class PlannedSide(NamedTuple):
    """One resizer on one format."""

    oracle: Oracle
    model: IntegerModel | None
    is_refused: bool
    """Whether the resizer takes no image of this format."""


class Formatted(NamedTuple):
    """The sides of one format, with any image that has it."""

    image: InputImage
    sides: Sequence[PlannedSide]


@dataclass(frozen=True)
class Planned:
    """All that is planned for one format. Each array has a row for each case."""

    sides: Sequence[PlannedSide]
    bands: Bands
    plans: Records
    """What each side's output is held to."""
    only_picks: Mask
    """Whether each side only picks pixels."""
    relations: Indices
    """The bits of `relation`, for each pair and axis."""


class _SideAxes(NamedTuple):
    promised: CaseAxes
    faulty: CaseAxes | None

    @property
    def conventions(self) -> list[CaseAxes]:
        """The promise, and the fault if it is a convention. Only then does the judge ask in what that differs."""
        return [axes for axes in self if axes and not axes.fault]


def small_among(cases: Sequence[Case], channels: int) -> list[Case]:
    """The cases that can be measured in bulk."""
    if not (ordinary := [case for case in cases if case.is_ordinary and (case.size or _has_short_fractions(case))]):
        return []
    sources, targets = lengths_in(ordinary)
    longer = np.maximum(sources, targets)  # what lies between two passes can be this large
    are_small = targets.all(axis=1) & (longer.max(axis=1) <= _LONGEST) & (longer.prod(axis=1) * channels < LARGE)
    return list(compress(ordinary, are_small.tolist()))


def _has_short_fractions(case: Case) -> bool:
    return all(max(exact_factor(each).as_integer_ratio()) <= _LARGEST_TERM for each in case.factors)


def plan(cases: Sequence[Case], formats: Sequence[Formatted], pairs: Indices) -> list[Planned]:
    """Plans each format. All cases have a scale factor, or none. `pairs` has rows of two sides' numbers."""
    planner = _Planner(cases, formats)
    planned = [planner.planned(each, pairs) for each in formats]
    planner.bank.clear()
    return planned


class _Planner:
    """Formats mostly share their weights, so everything is remembered."""

    def __init__(self, cases: Sequence[Case], formats: Sequence[Formatted]) -> None:
        self._cases, self._by_scale = cases, cases[0].scale is not None
        conventions = {side.oracle.convention for each in formats for side in each.sides}
        spans, self._spans = numbered_spans(cases, set(map(self._sizing, conventions)))
        self.bank = Bank(spans)
        self._axes: dict[object, CaseAxes] = {}
        self._plans: dict[object, Records] = {}
        self._models: dict[IntegerModel, Records] = {}
        self._between = cache(partial(_between, cache(relation)))

    def planned(self, format: Formatted, pairs: Indices) -> Planned:
        shape, image = (len(self._cases), len(format.sides)), format.image
        plans, only_picks = np.zeros(shape, PLAN), np.zeros(shape, bool)
        plans["promised"] = plans["faulty"] = NONE
        sides = [None if side.is_refused else self._side_axes(side.oracle, image) for side in format.sides]
        for number, ((oracle, model, _), axes) in enumerate(zip(format.sides, sides, strict=True)):
            if axes:
                if (key := (oracle.convention, axes, image.dtype)) not in self._plans:
                    self._plans[key] = plans_of(oracle.convention, *axes, image)
                plans[:, number], only_picks[:, number] = self._plans[key], axes.promised.only_picks
            if model and not oracle.convention.unit_range:
                if model not in self._models:
                    spans = self._spans[self._sizing(oracle.convention)].spans.reshape(-1, 2)
                    self._models[model] = model_plans(self.bank, model, self._cases, spans)
                plans["model"][:, number] = self._models[model]
        relations = np.zeros((len(pairs), 2 * len(self._cases)), np.int64)
        for number, (first, second) in enumerate(pairs.tolist()):
            if (ours := sides[first]) and (theirs := sides[second]):
                relations[number] = self._between(ours, theirs)
        by_case = relations.reshape(len(pairs), -1, 2).transpose(1, 0, 2)
        return Planned(format.sides, self.bank.bands, plans, only_picks, by_case)

    def _sizing(self, convention: Convention) -> AxisSizing:
        return AxisSizing.of(convention, by_scale=self._by_scale)

    def _side_axes(self, oracle: Oracle, image: InputImage) -> _SideAxes | None:
        if not can_be_planned(oracle.convention, image) or (self._by_scale and not oracle.convention.size_rule):
            return None
        promised, faulty = self._axes_of(oracle.convention), faulty_convention(oracle, image)
        if faulty and self._sizing(faulty) == self._sizing(oracle.convention):
            return _SideAxes(promised, self._axes_of(faulty))
        fault = fault_of_axes(oracle)
        return _SideAxes(promised, self._axes_of(oracle.convention, fault) if fault else None)

    def _axes_of(self, convention: Convention, fault: AltersAxes | None = None) -> CaseAxes:
        sizing, shared = self._sizing(convention), key_for(convention).of_weights
        if (key := (sizing, shared, fault)) not in self._axes:
            self._axes[key] = CaseAxes(self.bank, shared.convention, self._spans[sizing], fault)
        return self._axes[key]


def _between(related: Callable[[CaseAxes, CaseAxes], Indices], ours: _SideAxes, theirs: _SideAxes) -> Indices:
    """The relation of each convention of one side to each of the other's. The bits of all four fit into an int64."""
    bits = np.zeros(len(ours.promised.spans), np.int64)
    for one, other in product(ours.conventions, theirs.conventions):
        bits = bits << RELATION_BITS | related(one, other)
    for side, partner in ((ours, theirs), (theirs, ours)):
        if side.faulty:  # whether the fault does nothing here, and whether it does what the partner promises
            both = side.faulty, partner.promised
            bits = bits << 1 | act_alike(side.faulty, side.promised)
            bits = bits << 1 | act_alike(*both) & share_kernel_and_grid(*both)
    return bits
