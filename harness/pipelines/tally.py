"""Sums the differences of many images into one row, with a finding for each stage and verdict."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.causes import Cause, CauseCode, Detail, joined
from resizecheck.base.verdicts import FAILURES, Verdict, counts_in_order, severity, worst
from resizecheck.base.wording import sentence
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.step import Shape
from resizecheck.results import CausePart, Finding, Row

_MOST_PARTS = 6


class Amount(NamedTuple):
    """The size of a difference, in input levels."""

    largest: float = 0.0
    mean: float = 0.0
    signed: float = 0.0

    @classmethod
    def of(cls, change: Change | None) -> "Amount":
        if change is None:
            return cls()
        gap = change.gap()
        signed = float(gap.mean())
        return cls(shortened(np.abs(gap, gap).max()), shortened(gap.mean()), signed)


def shortened(number: float) -> float:
    return float(f"{number:.5g}")


@dataclass
class _Sum:
    case: str
    example: str
    known: tuple[str, ...]
    swaps: tuple[str, ...]
    call: tuple[Shape, str, Shape] | None
    cases: set[str] = field(default_factory=set)
    parts: dict[object, Cause] = field(default_factory=dict)
    sizes: list[Amount] = field(default_factory=list)


class PipelineTally:
    def __init__(self, passes: Callable[[Sequence[Mismatch]], bool] | None = None) -> None:
        """`passes` says whether one image's differences pass, where their verdicts do not decide that."""
        self._passes, self._all_pass = passes, True
        self._verdicts, self._wholes = Counter[Verdict](), list[Amount]()
        self._sums: dict[tuple[str, str | None, Verdict, object], _Sum] = {}
        self.size_mismatches = 0
        self.unexplained = 0
        """The images with a bug that is not known."""

    def add(self, case: str, found: Sequence[Mismatch], whole: Change | None, shape: Shape) -> list[Amount]:
        """One image, of this shape. It returns the size of each difference, and last that of the whole."""
        self._verdicts[worst(each.verdict for each in found)] += 1
        self._all_pass = self._all_pass and (self._passes is None or self._passes(found))
        self.size_mismatches += whole is not None and whole.before.shape[1:] != whole.after.shape[1:]
        self.unexplained += any(each.verdict is Verdict.BUG and not each.known for each in found)
        sizes = [Amount.of(each.change) for each in found]
        for each, size in zip(found, sizes, strict=True):
            # A fault belongs to its side. All else that one step does is one finding, and so is each habit with files.
            facts = () if each.cause.code is CauseCode.GRID_SHIFT else each.cause.facts[:1]
            owner: object = (each.known, each.cause.side, facts) if each.verdict in FAILURES else None
            owner = owner or ((each.cause.first_named, each.cause.side) if each.stage not in STAGES else None)
            key = each.output, each.stage, each.verdict, each.cause.side if each.verdict is Verdict.ERROR else owner
            call = each.resize_of and (shape, *each.resize_of)
            total = self._sums.setdefault(key, _Sum(case, each.example, each.known, each.swaps, call))
            total.cases.add(case)
            for part in each.cause.parts if each.cause.code is Detail.LIST else [each.cause]:
                total.parts.setdefault((part.code, part.side), part)
            total.sizes.append(size)
        self._wholes.append(Amount.of(whole))
        return [*sizes, self._wholes[-1]]

    def call_of(self, finding: Finding) -> tuple[Shape, str, Shape] | None:
        """For one that concerns a resize: the shape of its first case, the side, and the size that it resizes to."""
        return next((total.call for key, total in self._sums.items() if _finding(*key[:3], total) == finding), None)

    def swaps(self, output: str) -> list[str]:
        """The stages in which one side has to follow the other, for this output."""
        named = (
            each
            for (name, stage, verdict, _), total in self._sums.items()
            if name == output and verdict not in FAILURES
            for each in (stage, *total.swaps)
        )
        return list(dict.fromkeys(filter(None, named)))

    def row(self, subject: str, against: str) -> Row:
        """Its findings go from the worst verdict down, and within one from the largest error."""
        cases, whole = self._verdicts.total(), _total(self._wholes)
        findings = [_finding(*key[:3], total) for key, total in self._sums.items()]
        findings.sort(
            key=lambda f: (
                f.verdict == Verdict.UNSUPPORTED,
                -severity(f.verdict),
                -f.largest_error,
                -(f.mean_error or 0),
            )
        )
        row = Row(
            subject, against, "uint8", cases, counts_in_order(self._verdicts), findings, *whole, self.size_mismatches
        )
        worst_mean = max((each.mean for each in self._wholes), default=0.0)
        return replace(row, worst_mean_error=worst_mean, passes=self._all_pass if self._passes else None)


def _total(sizes: Sequence[Amount]) -> Amount:
    largest, mean, signed = zip(*sizes or [Amount()], strict=True)
    return Amount(max(largest), shortened(sum(mean) / len(mean)), shortened(sum(signed) / len(signed)))


def _finding(output: str, stage: str | None, verdict: Verdict, total: _Sum) -> Finding:
    cause, size = joined(list(total.parts.values())[:_MOST_PARTS]), _total(total.sizes)
    return Finding(
        verdict=verdict.value,
        cause=sentence(cause),
        known=bool(total.known),
        case=total.case,
        cases=len(total.cases),
        channels=3,
        largest_error=size.largest,
        mean_signed_error=size.signed,
        known_bugs=list(total.known),
        cause_code=cause.first_named.value,
        cause_parts=CausePart.all_of(cause),
        stage=stage,
        output=output or None,
        mean_error=size.mean,
        example=total.example,
    )
