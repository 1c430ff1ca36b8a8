"""The steps of two pipelines side by side, with those that differ marked."""

from difflib import SequenceMatcher
from typing import NamedTuple

from resizecheck.base.verdicts import Verdict
from resizecheck.reports.blocks import Strong, Text
from resizecheck.results import Finding, RecipeRecord, Results, StepRecord

OF_FILES, TARGETS = ("decode", "alpha"), "targets"
TAKES_FILES = ("pil", "path", "rgba")


class StepPair(NamedTuple):
    stage: str
    first: Text
    second: Text
    """What each side does, with the words that the other lacks emphasised."""
    finding: Finding | None
    """The worst in this stage, if this is where the stage differs."""


def side_by_side(results: Results) -> list[StepPair]:
    """In the order in which they act. A step that the sides take at different points has a line for each."""
    (row,), (first, second) = results.results, results.recipes
    pairs = _aligned(_steps_of(first, second), _steps_of(second, first))
    unequal = {stage for stage, ours, theirs in pairs if ours != theirs}
    on_main = (each for each in row.findings if each.stage == TARGETS or each.output in (first.output, second.output))
    worst = {each.stage: each for each in reversed(list(on_main)) if each.verdict != Verdict.UNSUPPORTED}
    return [
        StepPair(stage, *_marked(ours, theirs), worst.get(stage) if ours != theirs or stage not in unequal else None)
        for stage, ours, theirs in pairs
    ]


def _steps_of(recipe: RecipeRecord, other: RecipeRecord) -> list[StepRecord]:
    """With the stages before and after its steps. Results of earlier releases have stages and no steps."""
    stages = [StepRecord(*each) for each in recipe.stages.items()]
    own = recipe.steps or [each for each in stages if each.stage not in (*OF_FILES, TARGETS)]
    usual = "none" if recipe.input in TAKES_FILES else "it reads no files"
    reading = [StepRecord(e, recipe.stages.get(e, usual)) for e in OF_FILES if e in (*recipe.stages, *other.stages)]
    steps = [*reading, *own, *(each for each in stages if each.stage == TARGETS)]
    order = [*other.stages, *other.unconfirmed]
    for stage in recipe.unconfirmed:  # where the other side has it, since its own place is not known
        later = order[order.index(stage) :] if stage in order else []
        place = next((number for number, each in enumerate(steps) if each.stage in later), len(steps))
        steps.insert(place, StepRecord(stage, "not confirmed"))
    return steps


def _aligned(ours: list[StepRecord], theirs: list[StepRecord]) -> list[tuple[str, str, str]]:
    """Each stage with the words of both sides. They are matched from the end, as the last of two resizes is."""
    ours, theirs, pairs = ours[::-1], theirs[::-1], []
    matcher = SequenceMatcher(None, [each.stage for each in ours], [each.stage for each in theirs], autojunk=False)
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        own, other = ours[start:end], theirs[other_start:other_end]
        if kind == "equal":
            pairs += [(one.stage, one.words, two.words) for one, two in zip(own, other, strict=True)]
        else:
            pairs += [(each.stage, "none", each.words) for each in other]
            pairs += [(each.stage, each.words, "none") for each in own]
    return pairs[::-1]


def _marked(ours: str, theirs: str) -> tuple[Text, Text]:
    sides = ours.split(" "), theirs.split(" ")
    bare = [[word.strip(",;") for word in words] for words in sides]
    marked: tuple[list[Text], list[Text]] = [], []
    for kind, *ends in SequenceMatcher(None, bare[0], bare[1], autojunk=False).get_opcodes():
        for words, parts, (start, end) in zip(sides, marked, (ends[:2], ends[2:]), strict=True):
            if text := " ".join(words[start:end]):
                parts += [" ", text if kind == "equal" else Strong(text)]
    return tuple(marked[0][1:]), tuple(marked[1][1:])
