"""What the page of `explain`, or of two pipelines, shows. pages/pictures.html lays it out."""

from typing import Any, NamedTuple

from resizecheck.reports import explanations, images, pipelines
from resizecheck.reports.blocks import Block, Bullet, InlineCode, Text
from resizecheck.reports.colours import BAND_NAMES, BANDS
from resizecheck.reports.fix import file_text, fix_line
from resizecheck.reports.steps import side_by_side
from resizecheck.reports.stored_previews import all_but_pictures
from resizecheck.reports.text import error
from resizecheck.reports.upstream import whereabouts_in
from resizecheck.results import Finding, Preview, Results


class Box(NamedTuple):
    """A part of a picture, in percent."""

    top: float
    left: float
    height: float
    width: float


class Panel(NamedTuple):
    """One of the two outputs of a preview."""

    caption: Text
    short_caption: Text
    size: list[int]
    zoomed: Box
    """The part that its zoom shows."""


class Pictured(NamedTuple):
    preview: Preview
    panels: list[Panel]
    worst: Box
    """The pixel of the zooms that differs most."""
    largest_error: str
    stored: str


class Section(NamedTuple):
    """An image, or a finding."""

    title: str
    blocks: list[Block]
    pictured: Pictured | None
    code: str = ""


def content_of(results: Results) -> dict[str, Any]:
    pictured = [_pictured(results, each, rank) for rank, each in enumerate(results.previews)]
    of_images = {each.preview.label: each for each in pictured if not each.preview.findings}
    impact = pipelines.impact_line(results.impact) if results.impact else ""
    shared = {
        "scope": "",
        "lead": [impact, images.worst_line(results)],
        "ranking": images.ranking(results) if results.explanations[1:] else [],
        "model": pipelines.model_blocks(results) if results.impact else images.how_to_ask_a_model(results),
        "most_images": images.MOST_IMAGES,
        "bands": dict(zip(BAND_NAMES, BANDS.values(), strict=True)),
        "has_other_levels": any(each.dtype != "uint8" for each in results.explanations),
    }
    return shared | (
        _of_pipelines(results, pictured, of_images) if results.recipes else _of_resizers(results, of_images)
    )


def _of_resizers(results: Results, of_images: dict[str, Pictured]) -> dict[str, Any]:
    sections = []
    for each in images.worst_first(results.explanations):
        lines = [explanations.heading(each), *explanations.image_lines(results, each)]
        sections.append(Section(each.image, list(map(Bullet, lines)), of_images.get(each.image)))
    return {"headline": explanations.headline(results), "images": sections, "pipelines": None}


def _of_pipelines(results: Results, pictured: list[Pictured], of_images: dict[str, Pictured]) -> dict[str, Any]:
    (row,), fix = results.results, results.fix
    shown = pipelines.with_code(pipelines.shown_findings(row))
    said = {each.image: [Bullet(pipelines.image_line(each))] for each in results.explanations}
    closing = [line for line in pipelines.closing_lines(results) if not (fix and fix.code and line == fix_line(fix))]
    details = {
        "names": dict(zip(pipelines.SIDES, (each.name for each in results.recipes), strict=True)),
        "steps": side_by_side(results),
        "doubts": [f"{each.name}: {pipelines.unconfirmed_line(each)}" for each in results.recipes if each.unconfirmed],
        "findings": [_finding(results, each, code, pictured) for each, code in shown],
        "closing": closing,
        "fix": (fix_line(fix), file_text(fix)) if fix and fix.code else None,
    }
    sections = [Section(label, [*said.get(label, [])], each) for label, each in of_images.items()]
    return {"headline": pipelines.headline(results), "images": sections, "pipelines": details}


def _finding(results: Results, finding: Finding, code: str, pictured: list[Pictured]) -> Section:
    """Pictures that show several findings come with the first of them."""
    (row,) = results.results
    number, (title, *lines) = row.findings.index(finding), pipelines.finding_lines(results, row, finding)
    own = next((each for each in pictured if number in each.preview.findings), None)
    is_above = own is not None and number != min(own.preview.findings)
    said = [
        *lines,
        *whereabouts_in(results, finding),
        *["The pictures of an earlier finding show this too."] * is_above,
    ]
    return Section(title, list(map(Bullet, said)), None if is_above else own, code)


def _pictured(results: Results, preview: Preview, rank: int) -> Pictured:
    (top, left, height, width), (row, column) = preview.window, preview.place
    panels = [
        Panel(*_captions(results, preview, side), size, _box((top, left, height, width), size))
        for side, size in enumerate(preview.sizes or [preview.size] * 2)
    ]
    worst = _box((row - top, column - left, 1, 1), [height, width])
    return Pictured(preview, panels, worst, error(preview.largest_error), all_but_pictures(preview, rank))


def _captions(results: Results, preview: Preview, side: int) -> tuple[Text, Text]:
    """Under an output, and under its zoom."""
    name = InlineCode(results.resizers[side].name)
    if not results.recipes:
        return name, name
    own, other = pipelines.SIDES[side], pipelines.SIDES[1 - side]
    if preview.rebuilt != side:
        return (f"The {own}: ", name), f"The {own}"
    findings = dict(enumerate(results.results[0].findings))
    stage = next((findings[number].stage for number in preview.findings if number in findings), "step")
    return f"The {other}, with just the {own}'s {stage}", f"With the {own}'s {stage}"


def _box(part: tuple[int, int, int, int], size: list[int]) -> Box:
    return Box(*(round(100 * length / whole, 2) for length, whole in zip(part, size * 2, strict=True)))
