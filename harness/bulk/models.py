"""The integer models of many cases, in the form that the compiled code runs."""

from collections.abc import Sequence
from enum import IntEnum, auto

import numpy as np

from resizecheck.base.arrays import Indices, Mask, upright
from resizecheck.bulk.abilities import can_be_compiled
from resizecheck.bulk.bank import Bank
from resizecheck.bulk.compiled import PLAN, Records
from resizecheck.bulk.stacks import distinct
from resizecheck.cases import Case
from resizecheck.oracles.integer_engine import block_of
from resizecheck.oracles.integer_taps import OutputPixels, bits_for, picks_of, rounded, unrounded
from resizecheck.reference.integer_model import SMALL_OUTPUT, Blocks, IntegerModel, Order, Pick, Summing, Taps


class CompiledSumming(IntEnum):
    NONE = 0
    """There is no model, or only `integer_engine` can run it."""
    EACH_PASS, ONCE, QUARTER_LEVELS, FLOAT32 = auto(), auto(), auto(), auto()


_SUMMINGS = {each: CompiledSumming[each.name] for each in Summing if each.name in CompiledSumming.__members__}


def model_plans(bank: Bank, model: IntegerModel, cases: Sequence[Case], spans: Indices) -> Records:
    """The model's plan for each case. `spans` has the height and the width of each case as a row."""
    plans = np.zeros(len(cases), PLAN["model"])
    if not can_be_compiled(model):
        return plans
    sources, targets = bank.spans.sources[spans], bank.spans.targets[spans]
    changes = sources != targets
    if model.picks:
        is_large = targets.sum(axis=1) > SMALL_OUTPUT
        for pick, chosen in ((model.picks[0], ~is_large), (model.picks[-1], is_large)):
            plans["bands"][chosen] = _picking(bank, pick, spans[chosen])
        plans["summing"] = CompiledSumming.ONCE * changes.any(axis=1)
        return plans
    grows = (targets > sources).any(axis=1) & (model.growing is not None)
    for own, chosen in ((model, ~grows), (model.growing, grows)):
        if own and own.summing in _SUMMINGS and chosen.any():
            plans["summing"][chosen] = _SUMMINGS[own.summing]
            plans["bands"][chosen], plans["bits"][chosen] = _filtering(bank, own, spans[chosen], changes[chosen])
            if own.order is not Order.NEVER and own.summing is Summing.EACH_PASS:
                lengths = zip(sources[chosen].tolist(), targets[chosen].tolist(), strict=True)
                plans["is_height_first"][chosen] = [own.is_height_first(*each) for each in lengths]
    is_copy_or_blocks = ~changes.any(axis=1)
    if model.blocks is not Blocks.NONE:
        is_copy_or_blocks |= [block_of(model, case.shape, case.rough_size) is not None for case in cases]
    plans["summing"][is_copy_or_blocks] = CompiledSumming.NONE
    return plans


def _picking(bank: Bank, pick: Pick, spans: Indices) -> Indices:
    if not spans.size:
        return spans
    numbers, places = np.unique(spans, return_inverse=True)
    sources, targets = bank.spans.sources[numbers], bank.spans.targets[numbers]
    table = picks_of(pick, sources[:, None], targets[:, None])
    index = table[np.arange(table.shape[1]) < targets[:, None]][:, None]
    return bank.bands.add(index, np.ones(index.shape), sources, targets)[places].reshape(spans.shape)


def _filtering(bank: Bank, model: IntegerModel, spans: Indices, changes: Mask) -> tuple[Indices, Indices]:
    """Each axis's band, and its fractional bits."""
    bands, bits = np.zeros((2, *spans.shape), np.int64)
    has_own_width = model.summing is Summing.QUARTER_LEVELS
    for axes in (np.s_[:, :1], np.s_[:, 1:]) if has_own_width else (np.s_[:, :],):
        tables = _tables(bank, model, distinct(spans[axes]), is_width=axes == np.s_[:, 1:])
        bands[axes], bits[axes] = tables[:, spans[axes]]
    if model.summing is Summing.EACH_PASS:  # it skips a pass that would keep the length
        bands[~changes], bits[~changes] = _picking(bank, Pick.LEFT_64, spans[~changes]), 0
    return bands, bits


def _tables(bank: Bank, model: IntegerModel, numbers: Indices, *, is_width: bool) -> Indices:
    """A row of bands and a row of bits, by the numbers of the spans."""
    tables = np.zeros((2, len(bank.spans.each)), np.int64)
    for rows in bank.spans.stacks(numbers, widens=model.taps in (Taps.WINDOW, Taps.OVERLAP)):
        outputs = OutputPixels(*map(upright, (rows.outputs, rows.repeated(rows.sources), rows.repeated(rows.targets))))
        index, weights, peaks = unrounded(model, outputs, is_width=is_width, extent=outputs.source)
        tables[1, rows.numbers] = bits_for(model, rows.largest(peaks))
        weights = rounded(model, weights, rows.repeated(tables[1, rows.numbers])[:, None])
        tables[0, rows.numbers] = bank.bands.add(index, weights, rows.sources, rows.targets)
    return tables
