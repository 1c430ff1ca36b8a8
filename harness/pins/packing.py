"""Behaviours as a short string of bytes.

There is one line for each case, channel count and dtype. A line holds only the fields that differ from
a prediction, so nearly all lines are empty: ties are predicted by the last axis with the same two lengths,
the size by the same case, and the other fields by the previous line of the same dtype.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence

from resizecheck.cases import Case
from resizecheck.pins.behaviour import Behaviour

Unit = tuple[Case, int]
"""A case with its channel count."""

_LETTERS = "fktsdprc"  # one for each field of Behaviour, in order
_MOST_BYTES = 1 << 29


def _slots(units: Sequence[Unit], dtypes: Sequence[str]) -> Iterator[tuple[str, int, list[object]]]:
    """For each line: its dtype, its unit's number, and for each field the key of its prediction."""
    for number, (case, _) in enumerate(units):
        target = case.size or case.scale
        assert target is not None
        *earlier, columns = zip(case.shape, target, strict=True)
        rows: tuple[float, ...] = sum(earlier, ())
        for dtype in dtypes:
            general: list[object] = [(letter, dtype) for letter in "fkt"]
            yield dtype, number, [*general, ("s", case), ("d", dtype), ("p", dtype), rows, columns]


def pack_behaviours(behaviours: Mapping[str, Sequence[Behaviour]], units: Sequence[Unit]) -> bytes:
    last: dict[object, str] = {}
    lines = []
    for dtype, number, keys in _slots(units, tuple(behaviours)):
        news = []
        for letter, key, value in zip(_LETTERS, keys, behaviours[dtype][number], strict=True):
            if last.get(key, "") != value:
                news.append(letter + value)
                last[key] = value
        lines.append(" ".join(news))
    return zlib.compress("\n".join(lines).encode(), 9)


def unpack_behaviours(packed: bytes, units: Sequence[Unit], dtypes: Sequence[str]) -> dict[str, list[Behaviour]]:
    last: dict[object, str] = {}
    behaviours: dict[str, list[Behaviour]] = {dtype: [] for dtype in dtypes}
    for line, (dtype, _, keys) in zip(unpacked_lines(packed), _slots(units, dtypes), strict=True):
        news, values = {part[0]: part[1:] for part in line.split()}, []
        for letter, key in zip(_LETTERS, keys, strict=True):
            if letter in news:
                last[key] = news[letter]
            values.append(last.get(key, ""))
        behaviours[dtype].append(Behaviour._make(values))
    return behaviours


def known_fields(packed: bytes) -> set[str]:
    """Every value that the field `known` takes."""
    return {part[1:] for line in set(unpacked_lines(packed)) for part in line.split() if part[0] == _LETTERS[1]}


def unpacked_lines(packed: bytes) -> list[str]:
    return zlib.decompressobj().decompress(packed, _MOST_BYTES).decode().split("\n")
