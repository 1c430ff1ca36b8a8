"""What a pin holds of a resizer's sweep: a few figures that a reviewer reads, and the packed data of every case."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, ClassVar

import msgspec
from typing_extensions import Self

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection, select
from resizecheck.convention import Arithmetic, Convention
from resizecheck.pins.behaviour import Behaviour, unknown_keys
from resizecheck.pins.digests import Digests
from resizecheck.pins.packing import Unit, known_fields, unpack_behaviours
from resizecheck.pins.pin import Pin

_LINE = 400
_RECORDS = ("measured", "reduction", "growing_positions", "shrinking_positions")

# What a field means when a pin leaves it out. This is part of the format, and does not follow `Convention`'s defaults.
# A field that is added to `Convention` gets the value here that describes the resizers from before it.
_LEFT_OUT = (
    "cubic_coeff_a=-0.5 shrink_kernel=null grid=half_pixel antialias=false smoothing=false border=clamp fill=0.0 "
    "nearest_mode=round ties=either unchanged=resample size_rule=null smallest_size=0 size_type=float64 "
    "recompute_scale=false clip=none unit_range=false output=null premultiplied=false position=float32 "
    "accumulator=float32 single_pass=false weight_bits=null weight_word=null phase_steps=null table_steps=null "
    "cut_tail=0.0 pass_rounding=none rounding=nearest lost_levels=0.0 stored_as=null smooths_integers=false "
    "phase_truncated=false constants=float64 gradient_sum=null measured=null weight_error=0.0 least_weight=0.0 "
    "width_weight_bits=null levels_per_row=0.0 smoothing_cut=four_sigma reduction=null light=encoded "
    "growing_positions=[null,null,false] shrinking_positions=[null,null,false] rounds_copies=false halving=null"
)


def units_of(selection: Selection) -> list[Unit]:
    return list(product(selection.expand(), selection.channels))


def label(unit: Unit) -> str:
    return f"{unit[0]} x{unit[1]}"


@dataclass(frozen=True)
class PinnedDtype:
    verdicts: dict[str, int]
    """Against its promise when it was pinned, for a reviewer to read."""
    convention: Convention
    scale_convention: Convention | None
    """The convention for cases with a scale factor, where that is another one."""
    samples: dict[str, list[float]]
    """Actual output values of the smallest cases, by `label`."""
    digests: Digests

    def convention_for(self, case: Case) -> Convention:
        return (case.scale and self.scale_convention) or self.convention


@dataclass(frozen=True)
class PinnedSweep:
    CHECKED: ClassVar[tuple[str, ...]] = ("cases", "dtypes", "packed")

    selection: Selection
    dtypes: dict[str, PinnedDtype]
    packed_behaviours: bytes

    @cached_property
    def behaviours(self) -> dict[str, list[Behaviour]]:
        return unpack_behaviours(self.packed_behaviours, units_of(self.selection), tuple(self.dtypes))

    def unknown_keys(self) -> list[str]:
        """The known bugs that it names and the ledger does not have."""
        return sorted({key for known in known_fields(self.packed_behaviours) for key in unknown_keys(known)})

    def entry(self) -> dict[str, Any]:
        packed = {"behaviours": _lines(self.packed_behaviours)}
        readable = {}
        for dtype, pinned in self.dtypes.items():
            packed |= {
                f"{dtype} sums": _lines(pinned.digests.sums),
                f"{dtype} digests": _lines(pinned.digests.low_bits),
            }
            readable[dtype] = {
                "verdicts": _pairs(pinned.verdicts),
                "convention": convention_text(pinned.convention),
                **({"scale_convention": convention_text(pinned.scale_convention)} if pinned.scale_convention else {}),
                "samples": {name: _numbers(values) for name, values in pinned.samples.items()},
                "digest_bits": pinned.digests.width,
            }
        given = {name: value for name, value in self.selection.to_dict().items() if value}
        cases = {name: ",".join(map(str, value)) if isinstance(value, list) else value for name, value in given.items()}
        return {"cases": cases, "dtypes": readable, "packed": packed}

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> Self:
        packed = entry["packed"]
        dtypes = {
            dtype: PinnedDtype(
                verdicts=_from_pairs(each["verdicts"]),
                convention=convention_from(each["convention"]),
                scale_convention=convention_from(each["scale_convention"]) if "scale_convention" in each else None,
                samples={name: [float(word) for word in text.split()] for name, text in each["samples"].items()},
                digests=Digests(
                    each["digest_bits"], _bytes(packed[f"{dtype} digests"]), _bytes(packed[f"{dtype} sums"])
                ),
            )
            for dtype in entry["cases"]["dtypes"].split(",")
            for each in [entry["dtypes"][dtype]]
        }
        return cls(select(**entry["cases"]), dtypes, _bytes(packed["behaviours"]))


SweepPin = Pin[PinnedSweep]


def _lines(data: bytes) -> list[str]:
    text = b64encode(data).decode()
    return [text[start : start + _LINE] for start in range(0, len(text), _LINE)]


def _bytes(lines: list[str]) -> bytes:
    return b64decode("".join(lines), validate=True)


def _numbers(values: list[float]) -> str:
    return " ".join(repr(value).removesuffix(".0") for value in values)


def _pairs(values: Mapping[str, object]) -> str:
    words = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in values.items()
    }
    return " ".join(f"{name}={word}" for name, word in words.items())


def _from_pairs(text: str) -> dict[str, Any]:
    pairs = (pair.split("=") for pair in text.split())
    return {
        name: json.loads(word) if re.fullmatch(r"true|false|null|-?\d.*|\[.*", word) else word for name, word in pairs
    }


def convention_text(convention: Convention) -> str:
    fields, left_out = {**convention._asdict(), **convention.arithmetic._asdict()}, _fields_from("")
    del fields["arithmetic"]
    return _pairs({name: value for name, value in fields.items() if name == "kernel" or value != left_out[name]})


def convention_from(text: str) -> Convention:
    fields = _fields_from(text)
    arithmetic = Arithmetic(**{name: fields.pop(name) for name in Arithmetic._fields})
    return Convention(**fields, arithmetic=arithmetic)


def _fields_from(text: str) -> dict[str, Any]:
    fields = _from_pairs(f"{_LEFT_OUT} {text}")
    return fields | {name: msgspec.convert(fields[name], Convention.__annotations__[name]) for name in _RECORDS}
