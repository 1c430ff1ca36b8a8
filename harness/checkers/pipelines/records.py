"""What was found out about one side, in words."""

from collections.abc import Mapping

from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import CauseCode
from resizecheck.base.wording import listing
from resizecheck.cases.habits import Way
from resizecheck.cases.sample_files import PLAINEST, SampleFile
from resizecheck.cases.yuv import MATRIX_NAMES
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.targets import target_words
from resizecheck.pipelines.finding.chains import LARGE
from resizecheck.pipelines.finding.file_habits import FileReading
from resizecheck.pipelines.outputs import form_of
from resizecheck.pipelines.recipe import Recipe
from resizecheck.pipelines.steps import FILE_STAGES, file_stage
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.targets.placement import STAGE
from resizecheck.results import RecipeRecord, StepRecord

_ALWAYS_TOLD = (CauseCode.EXIF_ROTATION, CauseCode.TRANSPARENCY)
_OF_KINDS = {
    Way.REFUSED: "refuses {}",
    Way.OTHER_SHAPE: "returns another shape for {}",
    Way.UNKNOWN: "reads {} in a way that has no name",
}


def record_of(side: Side, pinned: Recipe | None = None) -> RecipeRecord:
    """With the `pinned` recipe, nothing is fitted."""
    recipe = pinned or {name: each.described for name, each in side.pictures.items()}
    (main, chain), *others = recipe.items()
    steps, targets = chain.stages_in_words(), target_words(side)
    of_mask = {ChannelOrder.stage: "one plane of labels"} if side.input is Input.MASK else {}
    steps = {stage: of_mask.get(stage, words) for stage, words in steps.items()}
    of_targets = {STAGE: "; ".join(f"{name}: {words}" for name, words in targets.items())} if targets else {}
    said = {
        name: f"{form_of(each)}, {targets.get(name, 'compared value by value')}"
        for name, each in side.first_outputs.items()
    }
    said |= {name: each.obstacle or "; ".join(each.stages_in_words().values()) for name, each in others}
    said.pop(main, None)
    obstacles = [chain.obstacle, *(f"in the output {name}, {each.obstacle}" for name, each in others if each.obstacle)]
    departures = [] if pinned else [each for picture in side.pictures.values() for each in picture.departures]
    return RecipeRecord(
        name=side.name,
        summary="; ".join(steps.values()),
        stages=habit_words(side.readings) | steps | of_targets,
        unconfirmed=list(dict.fromkeys(stage for each in recipe.values() for stage in each.unconfirmed)),
        obstacle=next(filter(None, obstacles), ""),
        code="" if pinned or departures or side.input is Input.MASK else chain.source(side.libraries()),
        departures=departures,
        output=main or None,
        other_outputs=said,
        measured=list(dict.fromkeys(stage for each in recipe.values() for stage in each.measured)),
        sources=[] if pinned else _sources(side),
        input=side.input.value,
        remarks=[*side.pipeline.remarks, *_on_frames(side)],
        steps=[StepRecord(stage, of_mask.get(stage, words)) for stage, words in chain.steps_in_words()],
    )


def _on_frames(side: Side) -> list[str]:
    if side.yuv is None:
        return []
    coding = f"{MATRIX_NAMES[side.yuv.sent.matrix]} in {'full' if side.yuv.sent.is_full else 'limited'} range"
    if not side.pipeline.takes_frames:
        return [f"It was given the RGB that the frames show, which is their conversion by {coding}."]
    advice = (
        ""
        if side.pipeline.frames
        else " If yours are coded otherwise, say so, as with ,frames=bt709 or ,frames=bt601-full."
    )
    return [f"It was given frames of {coding}.{advice}"]


def _sources(side: Side) -> list[str]:
    calls = (call for shape in (side.shape, LARGE) for call in side.pictures[side.main].calls_on(shape))
    return list(dict.fromkeys(each.source for each in calls if each.source))


def habit_words(readings: Mapping[SampleFile, FileReading]) -> dict[str, str]:
    """By stage. What nearly all programs do goes unsaid, and kinds of file are named where they are not read alike."""
    told = [(file, habit) for file, each in readings.items() for habit in each.habits if file.name != PLAINEST]
    kinds: dict[tuple[str, str], list[str]] = {}
    for file, habit in told:
        if habit.matter in _ALWAYS_TOLD or habit not in file.contents().habits:
            is_general = readings[file].is_named and all(e == habit for _, e in told if e.matter is habit.matter)
            words = _OF_KINDS.get(habit.way) or habit.words + ("" if is_general else " ({})")
            kinds.setdefault((file_stage(habit.matter), words), []).append(file.kind)
    phrases = [(stage, words.format(listing(own))) for (stage, words), own in kinds.items()]
    said = {stage: "; ".join(words for own, words in phrases if own == stage) for stage in FILE_STAGES}
    return {stage: words for stage, words in said.items() if words}
