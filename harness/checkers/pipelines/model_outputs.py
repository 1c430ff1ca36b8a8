"""What a model's output means, and how far two of them are apart.

A file seldom says whether a number is a logit, a probability or a label. So an output is read in every way that its
values allow, and the first reading that has held on all images counts.
"""

import io
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.adapters.models import Role
from resizecheck.base.arrays import Image


class Reading(Enum):
    """Each value is the word that results have for it."""

    LABELS = "labels"
    CLASS_SCORES = "logits"
    PROBABILITY = "probabilities (yes above 0.5)"
    LOGIT = "logits (yes above 0)"
    EMBEDDING = "embeddings"
    VALUES = "values"


_DECISIONS: dict[Reading, Callable[[NDArray[Any]], NDArray[Any]]] = {
    Reading.LABELS: lambda labels: labels,
    Reading.CLASS_SCORES: lambda scores: np.where(np.isnan(scores), -np.inf, scores).argmax(-1),
    Reading.PROBABILITY: lambda probabilities: probabilities > 0.5,
    Reading.LOGIT: lambda logits: logits > 0,
}


class Output(NamedTuple):
    role: Role
    values: NDArray[Any]

    @property
    def nans(self) -> NDArray[np.bool_]:
        return np.asarray(self.values != self.values)

    def readings(self) -> list[Reading]:
        """Those that its values allow, the likeliest first."""
        role, values = self
        if values.dtype.kind not in "uif":
            return [Reading.LABELS]
        if role in (Role.EMBEDDING, Role.VALUES):
            return [Reading.EMBEDDING if role is Role.EMBEDDING else Reading.VALUES]
        if role is Role.INDEPENDENT_LOGITS:
            return [Reading.LOGIT]
        numbers, is_vector = values[~self.nans], values.squeeze().ndim <= 1
        classes = values.size if is_vector else values.shape[-1] if role is not Role.UNKNOWN else 0
        is_float, is_quantised = values.dtype.kind == "f", classes > 1 and values.itemsize == 1
        is_whole, is_share = np.array_equal(numbers, np.round(numbers)), bool(np.all((numbers >= 0) & (numbers <= 1)))
        allowed = {
            Reading.LABELS: is_whole and not is_quantised and (role is Role.UNKNOWN or not is_float),
            Reading.CLASS_SCORES: is_quantised or (classes > 1 and is_float),
            Reading.PROBABILITY: classes == 1 and is_share and role is not Role.LOGITS,
            Reading.LOGIT: classes == 1,
            Reading.VALUES: True,
        }
        return [reading for reading, holds in allowed.items() if holds]


class Gap(NamedTuple):
    """Between two outputs of one name, in one reading. Labels are 1 apart if they differ."""

    flips: bool | None
    """Whether the model decides otherwise. None if this reading has no decision."""
    largest: float
    mean: float
    cosine: float


def outputs_in(packed: Image) -> dict[str, Output]:
    with np.load(io.BytesIO(packed.tobytes())) as file:
        return {key.partition(":")[2]: Output(Role(key.partition(":")[0]), file[key]) for key in file.files}


def flaw_in(before: Output, after: Output) -> str | None:
    """What keeps some of the values from being compared."""
    if before.values.shape != after.values.shape:
        return "differs in shape"
    if before.nans.any() or after.nans.any():
        return "has NaN"
    are_numbers = before.values.dtype.kind == "f"
    is_infinite = are_numbers and (np.isinf(before.values) | np.isinf(after.values))
    return "overflows" if np.any(is_infinite & (before.values != after.values)) else None


def gaps(before: Output, after: Output) -> dict[Reading, Gap]:
    """In each reading that both allow. There is none where neither has a number to go by."""
    if not (before.values.size or after.values.size):  # as when neither finds an object
        return {each: Gap(False if each in _DECISIONS else None, 0, 0, 1) for each in Reading}
    if before.nans.all() and after.nans.all():
        return {}
    readings = [each for each in before.readings() if each in after.readings()]
    if before.values.shape != after.values.shape:  # as when one finds more objects
        return {each: Gap(flips=True, largest=1, mean=1, cosine=0) for each in readings if each is Reading.LABELS}
    return {each: _gap(before, after, each) for each in readings}


def _gap(before: Output, after: Output, reading: Reading) -> Gap:
    flips = None
    if decide := _DECISIONS.get(reading):
        old, new = (decide(np.atleast_1d(each.values.squeeze())) for each in (before, after))
        differ = (old != new) & ((old == old) | (new == new))
        flips = bool(differ.any() or (before.nans != after.nans).any())
        if reading is Reading.LABELS:
            return Gap(flips, float(flips), float(differ.mean()), float(not flips))
    ours, theirs = (each.values.astype(np.float64).ravel() for each in (before, after))
    both = np.isfinite(ours) & np.isfinite(theirs)
    if not both.any():
        return Gap(flips, 0, 0, float(np.array_equal(ours, theirs)))
    ours, theirs = ours[both], theirs[both]
    apart, lengths = np.abs(ours - theirs), np.linalg.norm(ours) * np.linalg.norm(theirs)
    cosine = float(ours @ theirs / lengths) if lengths else float(not apart.any())
    return Gap(flips, float(apart.max()), float(apart.mean()), cosine)
