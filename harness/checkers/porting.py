"""What `port` does alike for resizers and pipelines: build, check, and write with a header that says how it went."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.files import write_files
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.judge.judgement import Failure
from resizecheck.ports.building import BuildError, built, how_to_test, missing_tool
from resizecheck.ports.folder import write_port
from resizecheck.ports.plan import Language, Plan
from resizecheck.ports.vectors import vectors_text
from resizecheck.ports.writing import port_files, runner_file
from resizecheck.reports.ports import verdict_sentence
from resizecheck.results import Port


class PortedCase(NamedTuple):
    """The port against the original on one image."""

    case: str
    largest: float | None
    """None if the original gave no image."""
    is_equal: bool = False
    problem: str = ""

    @classmethod
    def of(
        cls, case: str, original: Image | Failure | None, ported: Image | Failure, tolerance: float = 0.0
    ) -> "PortedCase":
        if original is None or isinstance(original, Failure):
            return cls(case, None)
        if isinstance(ported, Failure) or ported.size != original.size:
            return cls(case, 0.0, problem=sentence(ported.cause) if isinstance(ported, Failure) else "another size")
        gap = np.abs(ported.ravel().astype(np.float64) - original.ravel().astype(np.float64))
        return cls(case, float(np.nan_to_num(gap).max()), bool((gap <= tolerance).all()))

    def in_runtime(self, name: str) -> "PortedCase":
        """With that name after its case, if the port was run there."""
        return self._replace(case=f"{self.case} in {name}") if name and self.largest is not None else self

    @property
    def badness(self) -> tuple[bool, bool, float]:
        return not self.is_equal, bool(self.problem), self.largest or 0.0


@dataclass(frozen=True)
class Request:
    language: Language
    folder: Path
    case: Case | None
    channels: int | None
    """These two are what an ONNX model is fixed to, if anything. Other ports have no case."""


def check_and_write(
    request: Request, plan: Plan, record: Port, vectors: list[str], check: Callable[[str], Iterable[PortedCase]]
) -> Port:
    """`check` gets the lines that load the built port."""
    language, missing = request.language, missing_tool(request.language, request.case)
    caveats = [*record.caveats, *_caveats(plan, request)]
    record = replace(record, how_to_test=how_to_test(language, plan.stem), caveats=caveats)
    with TemporaryDirectory() as folder:
        draft = port_files(plan, language, [], request.case, request.channels)
        write_files({Path(folder, name): text for name, text in draft.items()})
        try:
            if missing:
                raise BuildError(f"it needs {missing}")
            setups = built(plan, language, Path(folder, next(iter(draft))), request.case)
            runs = [[each.in_runtime(name) for each in check(setup)] for name, setup in setups.items()]
            worst = [max(outcomes, key=lambda each: each.badness) for outcomes in zip(*runs, strict=True)]
            record = _with_outcomes(replace(record, checked_in=list(filter(None, setups))), worst)
        except BuildError as error:
            record = replace(record, not_checked=str(error))
    sentences = [f"Written by resizecheck port. {verdict_sentence(record)}", f"What it does: {record.recipe}."]
    sentences += record.caveats
    files = port_files(plan, language, sentences, request.case, request.channels)
    files |= runner_file(plan, language, request.case, len(vectors)) | {"vectors.txt": vectors_text(vectors)}
    write_port(request.folder, files)
    return replace(record, files=[str(request.folder / name) for name in files])


def _caveats(plan: Plan, request: Request) -> Iterator[str]:
    if plan.chain and (own := plan.output_dtype(request.language)) != plan.chain.layout.dtype:
        yield f"It returns {own}, where the original returns {plan.chain.layout.dtype}."
    if request.case:
        yield "It has to run in float32: do not convert it to 16 bits, and give OpenVINO INFERENCE_PRECISION_HINT f32."
    elif request.language is Language.ONNX:
        example = "480x640" if plan.chain else "480x640:224x224"
        yield (
            "It takes any size, and for that works out its sizes and weights in float64, which OpenVINO and TensorRT "
            f"lack. For those, port one size, as with --case {example}."
        )


def _with_outcomes(record: Port, outcomes: list[PortedCase]) -> Port:
    tried = [each for each in outcomes if each.largest is not None]
    worst = max(tried, key=lambda each: each.badness, default=None)
    if worst is None:
        return replace(record, not_checked="the original gave no image on any of the cases")
    return replace(
        record,
        cases=len(tried),
        equal=sum(each.is_equal for each in tried),
        largest_error=float(f"{max(each.largest or 0 for each in tried):.3g}"),
        worst_case="" if worst.is_equal else ": ".join(filter(None, [worst.case, worst.problem])),
        left_out=[each.case for each in outcomes if each.largest is None],
    )
