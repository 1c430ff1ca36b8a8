"""The generated inputs of a run, which depend on what its pipelines were found to do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from resizecheck.base.errors import UsageError
from resizecheck.cases.from_code import shapes_from
from resizecheck.cases.photos import PROBING_SCENES, spell_shape
from resizecheck.cases.sources import Source, Special, label_of
from resizecheck.cases.yuv import even
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.pipelines.inputs import GivenPhoto, with_answers
from resizecheck.checkers.pipelines.options import Inputs
from resizecheck.checkers.pipelines.parting import parting_of
from resizecheck.checkers.pipelines.session import PipelineSession, RefittedError
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.finding.telling_sizes import delicate_shapes, first_apart
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import paired
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import GEOMETRY
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.tally import PipelineTally

Answer = TypeVar("Answer")

_MOST_PARTING = 4


def sources_for(sides: Sequence[Side], inputs: Inputs) -> list[Source]:
    """The inputs that were asked for, and beside the default ones all on which these sides may part."""
    more: list[Source] = []
    for side in sides if inputs.has_defaults else ():
        more += shapes_from(side.numbers)
        for chain, _, surprises, *_ in (picture.fitted for picture in side.pictures.values()):
            more += [] if Size.stage in chain.unconfirmed else delicate_shapes(chain.sizing)
            more += [*surprises, *PROBING_SCENES] if surprises else []
    if inputs.has_defaults and len(sides) == 2:
        first, second = (side.recipe for side in sides)
        for ours, theirs in paired(first, second, (sides[0].main, sides[1].main)):
            if ours is not None and theirs is not None:
                more += _telling(first[ours], second[theirs])
                if first[ours].measured or second[theirs].measured:
                    more += parting_of(sides, (ours, theirs)).shapes[:_MOST_PARTING]
    sources = [*inputs.shapes, *inputs.specials, *more, *inputs.files]
    if any(side.yuv for side in sides):
        own = [*inputs.own_shapes, *(each.shape for each in inputs.own_specials)]
        if odd := next((each for each in own if even(each) != each), None):
            advice = f"A frame of video has an even height and width, such as {spell_shape(even(odd))}."
            raise UsageError(f"cannot make a frame of {spell_shape(odd)}. {advice}")
        sources = list(map(_as_frame, sources))
    return list(dict.fromkeys(sources))


def _as_frame(source: Source) -> Source:
    if isinstance(source, Special):
        return source._replace(shape=even(source.shape))
    return source if isinstance(source, Path) else even(source)


def _telling(ours: Chain, theirs: Chain) -> Iterator[Shape]:
    """For each stage whose rules differ, a size on which they give something else."""
    if Size.stage in (*ours.unconfirmed, *theirs.unconfirmed) or ours.measured or theirs.measured:
        return
    for stage in GEOMETRY:
        taken = ours.taking(theirs, stage).steps
        if taken != ours.steps and (shape := first_apart(ours.steps, [taken])):
            yield shape


def _under_one_recipe(session: PipelineSession, work: Callable[[], Answer]) -> Answer:
    """The answer of a pass over the inputs. It starts again as soon as an input has had a recipe refitted."""
    session.fit()
    while True:
        session.held_to, session.done = session.chains, 0
        with suppress(RefittedError):
            answer = work()
            if session.held_to == session.chains:
                session.held_to = None
                return answer


def tallied(
    session: PipelineSession,
    sources: Callable[[], Sequence[Source]],
    judge: Callable[[GivenPhoto, list[Answers]], tuple[Sequence[Mismatch], Change | None] | None],
    gate: Gate | None = None,
) -> tuple[PipelineTally, dict[str, Source]]:
    """What the judge finds on each input, all under one recipe; and the inputs by their labels.

    An input of which the judge says None is not counted.
    """

    def one_pass() -> tuple[PipelineTally, dict[str, Source]]:
        tally, todo = PipelineTally(gate and gate.of_cases), sources()
        for given, answers in with_answers(session, todo):
            if judged := judge(given, answers):
                tally.add(given.label, *judged, given.photo.shape)
            session.advance(len(todo))
        return tally, {label_of(each): each for each in todo}

    return _under_one_recipe(session, one_pass)


def are_confirmed(session: PipelineSession) -> bool:
    """Whether each main picture follows its steps on all the default inputs, whichever the run itself was given."""
    mains = [side.pictures[side.main] for side in session.sides]

    def is_doubted() -> bool:
        return any(each.chain.unconfirmed or each.chain.measured or each.departures for each in mains)

    def hold_to_steps() -> None:
        left = [each for each in sources_for(session.sides, Inputs()) if not all(m.has_seen(each) for m in mains)]
        for given, answers in with_answers(session, [] if is_doubted() else left):
            for side, (outputs, _) in zip(session.sides, answers, strict=True):
                if not isinstance(outputs, Failure) and side.main in outputs:
                    side.checked(side.main, given.source, given.photo, outputs[side.main])
            if is_doubted():
                return

    _under_one_recipe(session, hold_to_steps)
    return not is_doubted()
