"""A tally as JSON, without loss, so that shards and an interrupted sweep add up to what one run gives."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from resizecheck.base.causes import AnyCode, Cause, CauseCode, Detail, Trait
from resizecheck.base.result_parts import Residual
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.symptoms import Traits
from resizecheck.migrations.results import DIRECTIONS, stored_cause, stored_trait
from resizecheck.runner.size_map import packed, unpacked
from resizecheck.runner.tally import Count, Example, Key, Tally

TALLY_FORMAT = 2
"""Format 1 has sentences where format 2 has causes. Both are read, and never added up together."""

_CODES: dict[str, AnyCode] = {code.value: code for code in (*CauseCode, *Detail, *Trait)}


def tally_to_json(tally: Tally) -> dict[str, Any]:
    """The tally in lists and plain strings. Counts come in the tally's own order."""
    data = {
        "counts": [_entry(key, count) for key, count in tally.counts.items()],
        "directions": sorted(tally.directions),
        "traits": None if tally.traits is None else sorted(tally.traits),
        "maps": [[*comparison, dtype, packed(cells)] for (comparison, dtype), cells in tally.maps.items()],
        "predictions": sorted([first, is_right, count] for ((first, _), is_right), count in tally.predictions.items()),
    }
    return dict(json.loads(json.dumps(data)))  # as it reads back: lists and plain strings


def tally_from_json(data: Mapping[str, Any]) -> Tally:
    counts = {}
    for ((first, second), dtype, verdict, cause, known, direction), count, example in data["counts"]:
        read_cause = partial(_read_cause, verdict, known)
        way = _read_direction(direction) if direction else None
        key = Key((first, second), dtype, Verdict(verdict), read_cause(cause), tuple(known), way)
        cases, values, largest, absolute, signed, traits, *residual = count
        numbers = int(cases), int(values), float(largest), int(absolute), int(signed)
        counts[key] = Count(
            *numbers, _read_traits(traits), _read_example(example, read_cause), *(Residual(**each) for each in residual)
        )
    maps = {((first, second), dtype): unpacked(text) for first, second, dtype, text in data["maps"]}
    traits = None if data["traits"] is None else _read_traits(data["traits"])
    predictions = Tally().predictions
    predictions.update({((first, None), is_right): count for first, is_right, count in data.get("predictions", ())})
    return Tally(counts, set(map(_read_direction, data["directions"])), traits, maps, predictions)


def _entry(key: Key, count: Count) -> list[Any]:
    sums = [count.cases, count.values, repr(count.largest), count.absolute, count.signed, sorted(count.traits)]
    sums += [asdict(count.residual)] if count.residual else []
    example = count.example
    numbers = [None if value is None else repr(value) for value in (example.expected, example.actual)]
    return [key, sums, [*example[:3], example.cause, example.place, *numbers, example.approximate]]


def _read_example(data: list[Any], read_cause: Callable[[Any], Cause]) -> Example:
    values, name, channels, cause, place, *numbers, approximate = data
    expected, actual = (None if text is None else _read_number(text) for text in numbers)
    case, place = Case.parse(name), place and tuple(place)
    return Example(values, name, channels, case, read_cause(cause), place, expected, actual, approximate)


def _read_number(text: str) -> float:
    return int(text) if text.removeprefix("-").isdigit() else float(text)


def _read_cause(verdict: str, known: list[str], data: Any) -> Cause:
    return stored_cause(data, verdict, known) if isinstance(data, str) else _cause(*data)


def _read_traits(data: list[Any]) -> Traits:
    return frozenset(stored_trait(each) if isinstance(each, str) else _cause(*each) for each in data)


def _read_direction(word: str) -> Detail:
    return DIRECTIONS.get(word) or Detail(word)


def _cause(code: str, facts: list[str], parts: list[Any], side: str) -> Cause:
    return Cause(_CODES[code], tuple(facts), tuple(_cause(*part) for part in parts), side)
