"""Reads a results.json of this or any earlier release."""

import json
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

from resizecheck.base.errors import UsageError, brief
from resizecheck.results import (
    FORMAT,
    Bisection,
    Equivalent,
    Explanation,
    Finding,
    Identification,
    KnownBugRecord,
    Remedy,
    ResizerRecord,
    Results,
    Row,
    Share,
    Support,
    Timing,
    Unavailable,
)

_MOST_BYTES = 500_000_000

Record = TypeVar("Record")


def load_results(path: str | PathLike[str]) -> Results:
    """Read a results.json, or the one in a report folder."""
    file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{file} is over {_MOST_BYTES:,} bytes, so it is no results file. Check the path.")
        data = json.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise UsageError(
                f"{file} has format {data['format']}, which is newer than this release. Upgrade resizecheck."
            )
        lists = {
            "resizers": [_record(ResizerRecord, each) for each in data["resizers"]],
            "results": [_row(each) for each in data["results"]],
            "scale_results": [_row(each) for each in data["scale_results"]],
            "unavailable": [_record(Unavailable, each) for each in data["unavailable"]],
            "known_bugs": [_record(KnownBugRecord, each) for each in data["known_bugs"]],
            "matches": [_record(Equivalent, each) for each in data.get("matches", [])],
            "explanations": [_explanation(each) for each in data.get("explanations", [])],
            "timings": [_record(Timing, each) for each in data.get("timings", [])],
            "support": [_record(Support, each) for each in data.get("support", [])],
        }
        bisection = data.get("bisection") and _record(Bisection, data["bisection"])
        identification = data.get("identification") and _record(Identification, data["identification"])
        return _record(Results, {**data, **lists, "bisection": bisection, "identification": identification})
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Give the path of a results.json.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"{file} is not a whole results file ({brief(error)}). Run the sweep again to write one."
        ) from error


def _row(data: Mapping[str, Any]) -> Row:
    return _record(Row, {**data, "findings": [_record(Finding, each) for each in data["findings"]]})


def _explanation(data: Mapping[str, Any]) -> Explanation:
    shares, remedies = [_record(Share, s) for s in data["shares"]], [_record(Remedy, r) for r in data["remedies"]]
    return _record(Explanation, {**data, "shares": shares, "remedies": remedies})


def _record(kind: type[Record], data: Mapping[str, Any]) -> Record:
    """Keys that a later release of the same format has added are passed over."""
    known = {name: value for name, value in data.items() if name in _types(cast(Any, kind))}
    if wrong := [name for name, value in known.items() if not _is_a(value, _types(cast(Any, kind))[name])]:
        raise TypeError(f"{wrong[0]} has the wrong type")
    return kind(**known)


@cache
def _types(kind: type) -> dict[str, Any]:
    return {each.name: each.type for each in fields(kind)}


def _is_a(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_is_a(value, each) for each in arguments)
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(_is_a(item, arguments[-1]) for item in items)  # type: ignore[attr-defined]
    return kind is Any or isinstance(value, (int, float) if kind is float else kind)
