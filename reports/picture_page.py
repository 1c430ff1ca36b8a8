"""What the page of `explain`, or of two pipelines, shows. pages/pictures.html lays it out."""

from typing import Any, NamedTuple

from resizecheck.reports import explanations, pipelines
from resizecheck.reports.stored_previews import all_but_pictures
from resizecheck.reports.text import error
from resizecheck.results import Preview, Results


class Box(NamedTuple):
    """A part of a picture, in percent."""

    top: float
    left: float
    height: float
    width: float


class Pictured(NamedTuple):
    preview: Preview
    zoomed: Box
    """The part of the outputs that the zooms show."""
    worst: Box
    """The pixel of the zooms that differs most."""
    largest_error: str
    stored: str


class ImageSection(NamedTuple):
    label: str
    lines: list[str]
    pictured: Pictured | None


def content_of(results: Results) -> dict[str, Any]:
    pictured = {each.label: _pictured(each, rank) for rank, each in enumerate(results.previews)}
    shared = {"names": [each.name for each in results.resizers], "scope": ""}
    return shared | (_of_pipelines if results.recipes else _of_resizers)(results, pictured)


def _of_resizers(results: Results, pictured: dict[str, Pictured]) -> dict[str, Any]:
    images = []
    for each in explanations.worst_first(results):
        lines = [explanations.heading(each), *explanations.image_lines(results, each)]
        images.append(ImageSection(each.image, lines, pictured.get(each.image)))
    return {"headline": explanations.headline(results), "images": images, "pipelines": None}


def _of_pipelines(results: Results, pictured: dict[str, Pictured]) -> dict[str, Any]:
    (row,), impact = results.results, results.impact
    shown = pipelines.shown_findings(row)
    amounts = {each.image: [f"{each.verdict} {pipelines.amount(each)}"] for each in results.explanations}
    details = {
        "stages": pipelines.stage_table(results),
        "verdicts": {each.stage: "known" if each.known else each.verdict for each in reversed(shown)},
        "findings": [(pipelines.finding_lines(results, row, each), code) for each, code in pipelines.with_code(shown)],
        "fix": results.fix.code if results.fix else "",
        "closing": pipelines.closing_lines(results),
        "doubts": [f"{each.name}: {pipelines.unconfirmed_line(each)}" for each in results.recipes if each.unconfirmed],
        "impact": impact and (pipelines.impact_line(impact), pipelines.impact_table(impact)),
    }
    images = [ImageSection(label, amounts.get(label, []), each) for label, each in pictured.items()]
    return {"headline": pipelines.headline(results), "images": images, "pipelines": details}


def _pictured(preview: Preview, rank: int) -> Pictured:
    (top, left, height, width), (row, column) = preview.window, preview.place
    zoomed = _box((top, left, height, width), preview.size)
    worst = _box((row - top, column - left, 1, 1), [height, width])
    return Pictured(preview, zoomed, worst, error(preview.largest_error), all_but_pictures(preview, rank))


def _box(part: tuple[int, int, int, int], size: list[int]) -> Box:
    return Box(*(round(100 * length / whole, 2) for length, whole in zip(part, size * 2, strict=True)))
