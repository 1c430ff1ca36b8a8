"""The user's images in the results of `explain`: which are the worst, and whether a model cares."""

from collections.abc import Iterable
from shlex import join

from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.dtypes import integer_limits
from resizecheck.reports.blocks import Block, CodeBlock, Folded, InlineCode, Strong, TableBlock, Text
from resizecheck.reports.text import counted, error
from resizecheck.results import Explanation, Results

MOST_IMAGES = 5
_MOST_ROWS = 10
_ALIKE = (Verdict.EXACT, Verdict.UNSUPPORTED)


def largest_error(found: Explanation) -> float:
    """Results of earlier releases have it only in their shares."""
    return found.largest_error or max((share.largest_error for share in found.shares), default=0.0)


def worst_first(explanations: Iterable[Explanation]) -> list[Explanation]:
    """Those on which a model changes its answer, then by verdict, then by mean difference as a share of the range."""

    def rank(found: Explanation) -> tuple[bool, bool, int, float, float]:
        low, high = integer_limits(found.dtype) or (0, 1)
        errors = (found.mean_error or 0) / (high - low), largest_error(found) / (high - low)
        return bool(found.model_flips), found.verdict != Verdict.UNSUPPORTED, severity(found.verdict), *errors

    return sorted(explanations, key=rank, reverse=True)


def worst_images(explanations: Iterable[Explanation]) -> list[Explanation]:
    """The few that differ most."""
    return worst_first(each for each in explanations if each.verdict not in _ALIKE)[:MOST_IMAGES]


def worst_line(results: Results) -> Text:
    """Empty unless there are several images, and one differs."""
    if not (results.explanations[1:] and (worst := worst_images(results.explanations))):
        return ""
    found, count = worst[0], counted(len(results.explanations), "image")
    mean = f", {error(found.mean_error)} on average" if found.mean_error else ""
    unit = " levels" if integer_limits(found.dtype) else ""
    size = f", by up to {error(largest_error(found))}{unit}{mean}" if largest_error(found) else ""
    return f"The worst of the {count} is ", InlineCode(found.image), f": {found.verdict}{size}.{model_line(found)}"


def model_line(found: Explanation) -> str:
    """A sentence after a space, if a model decides on this image."""
    verb = {True: "changes", False: "keeps"}
    return "" if found.model_flips is None else f" The model {verb[found.model_flips]} its answer on it."


def ranking(results: Results) -> list[Block]:
    """A table of all images, of which the first rows are not folded."""
    ranked = worst_first(results.explanations)
    answers = {True: Strong("changes"), False: "stays", None: ""}
    columns: dict[str, list[Text]] = {
        "image": [InlineCode(each.image) for each in ranked],
        "the model's answer": [answers[each.model_flips] for each in ranked],
        "verdict": [each.verdict for each in ranked],
        "mean difference": [_figure(each.mean_error) for each in ranked],
        "largest difference": [error(largest_error(each)) if each.values else "" for each in ranked],
        "largest change in the model's output": [_figure(each.model_change) for each in ranked],
    }
    header = [title for title, cells in columns.items() if any(cells)]
    rows = list(zip(*(columns[title] for title in header), strict=True))
    others = [TableBlock(header, rows[_MOST_ROWS:])] if rows[_MOST_ROWS:] else []
    by_model = "whether the model's answer changes, then by " * any(answers[each.model_flips] for each in ranked)
    order = f"They are ranked by {by_model}verdict, and then by mean difference."
    return [order, TableBlock(header, rows[:_MOST_ROWS]), Folded("The other images", others)]


def _figure(value: float | None) -> str:
    return "" if value is None else error(value)


def how_to_ask_a_model(results: Results) -> list[Block]:
    """For two sides whose pictures differ by more than rounding, if no model was run and one could be."""
    is_mild = all(row.verdict in (*_ALIKE, Verdict.ROUNDING) or not row.largest_error for row in results.results)
    may_have_patches = any("arrange" in each.stages for each in results.recipes)
    if is_mild or results.impact or may_have_patches:
        return []
    names = [each.name for each in results.recipes] or ["pipeline:FILE:FIRST", "pipeline:FILE:SECOND"]
    whole = "" if results.recipes else " It needs its whole preprocessing, so put each resize in a function with that."
    photos = results.explanations[0].image if len(results.explanations) == 1 else "PHOTOS"
    command = join(["resizecheck", "explain", photos, *names, "--model", "MODEL"])
    return [
        f"Only your model can say whether this matters.{whole} MODEL is an .onnx file, hf:REPO or timm:NAME.",
        CodeBlock(command, "sh"),
    ]
