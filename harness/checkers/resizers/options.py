"""The cases of resizers, as options name them."""

from dataclasses import replace
from pathlib import Path

from resizecheck.pins.coverage import covers
from resizecheck.pins.sweeps import SweepPin
from resizecheck.session.options import (
    CASE_OPTIONS,
    Options,
    chooses_cases,
    for_resizers,
    quick_and_everyday,
    split_options,
)

own_options, with_quick_cases = for_resizers, quick_and_everyday


def lacks_inputs(pin: SweepPin, options: Options, folder: Path, *, with_defaults: bool) -> bool:
    pinned, asked = pin.held.selection, split_options(options)[0]
    if not with_defaults:
        given = {name for name, value in options.items() if value}
        formats = {name: getattr(asked if name in given else pinned, name) for name in ("dtypes", "channels")}
        asked = replace(asked if given & set(CASE_OPTIONS) - formats.keys() else pinned, **formats)
    return (with_defaults or chooses_cases(options)) and not covers(pinned, asked)
