"""A tally as JSON, without loss, so that shards and an interrupted sweep add up to what one run gives."""

from collections.abc import Mapping
from typing import Any

from resizecheck.cases import Case
from resizecheck.runner.size_map import packed, unpacked
from resizecheck.runner.tally import Count, Example, Key, Tally


def tally_to_json(tally: Tally) -> dict[str, Any]:
    """Counts come in the tally's own order."""
    return {
        "counts": [[list(key), _count(count), _example(count.example)] for key, count in tally.counts.items()],
        "directions": sorted(tally.directions),
        "traits": None if tally.traits is None else sorted(tally.traits),
        "maps": [[*comparison, dtype, packed(cells)] for (comparison, dtype), cells in tally.maps.items()],
    }


def tally_from_json(data: Mapping[str, Any]) -> Tally:
    counts = {}
    for ((first, second), dtype, verdict, cause, known, direction), count, example in data["counts"]:
        cases, values, largest, absolute, signed, traits = count
        counts[Key((first, second), dtype, verdict, cause, tuple(known), direction)] = Count(
            int(cases),
            int(values),
            float(largest),
            int(absolute),
            int(signed),
            frozenset(traits),
            _read_example(example),
        )
    maps = {((first, second), dtype): unpacked(text) for first, second, dtype, text in data["maps"]}
    return Tally(counts, set(data["directions"]), None if data["traits"] is None else frozenset(data["traits"]), maps)


def _count(count: Count) -> list[Any]:
    return [count.cases, count.values, repr(count.largest), count.absolute, count.signed, sorted(count.traits)]


def _example(example: Example) -> list[Any]:
    numbers = [None if value is None else repr(value) for value in (example.expected, example.actual)]
    return [*example[:3], example.cause, example.place, *numbers, example.approximate]


def _read_example(data: list[Any]) -> Example:
    values, name, channels, cause, place, *numbers, approximate = data
    expected, actual = (None if text is None else float(text) for text in numbers)
    return Example(
        values, name, channels, Case.parse(name), cause, place and tuple(place), expected, actual, approximate
    )
