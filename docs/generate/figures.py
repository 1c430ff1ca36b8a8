"""Draws the manual's figures as SVG, from the positions and weights of resizecheck's own reference."""

import sys
from pathlib import Path

import numpy as np

from resizecheck.base.files import write_files
from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.oracles.resize_weights import weights_for
from resizecheck.reference.grids import Span, positions

_LEFT, _WIDTH, _ROW = 150, 480, 70
_STYLE = "text{font:14px sans-serif;fill:#222}.cell{fill:#eee;stroke:#999}.mark{fill:#1565c0}"


def _figure(title: str, rows: dict[str, list[str]]) -> str:
    """Each row is drawn upward from its own baseline."""
    parts = [f"<title>{title}</title><style>{_STYLE}</style>", '<rect width="100%" height="100%" fill="#fff"/>']
    for number, (label, shapes) in enumerate(rows.items(), 1):
        parts.append(f'<g transform="translate(0 {number * _ROW - 15})"><text x="8" y="4">{label}</text>')
        parts += [*shapes, "</g>"]
    size = f'viewBox="0 0 {_LEFT + _WIDTH + 10} {len(rows) * _ROW + 15}" width="{_LEFT + _WIDTH + 10}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def _cells(count: int) -> list[str]:
    step = _WIDTH / count
    return [f'<rect class="cell" x="{_LEFT + n * step:g}" width="{step:g}" height="14"/>' for n in range(count)]


def _grid(name: str, source: int, target: int) -> list[str]:
    at = positions(name, Span.of(source, target))
    places = _LEFT + (at.whole + at.phase + 0.5) * _WIDTH / source
    return [*_cells(source), *(f'<circle class="mark" cx="{place:.1f}" cy="-10" r="7"/>' for place in places)]


def _weights(convention: Convention, source: int, target: int, output: int, height: int = 50) -> list[str]:
    """A bar for each source pixel. Below the row of pixels a weight is negative."""
    row = weights_for(convention, Case((1, source), (1, target)), (1, target)).axes[1].matrix[output]
    step, shapes = _WIDTH / source, _cells(source)
    for pixel in np.flatnonzero(row.round(3)):
        left, length = _LEFT + (pixel + 0.2) * step, abs(row[pixel]) * height
        box = f'x="{left:g}" y="{-length if row[pixel] > 0 else 14:.1f}" width="{0.6 * step:g}" height="{length:.1f}"'
        label = f'x="{left + 0.3 * step:g}" y="{-4 - max(row[pixel], 0) * height:.1f}" text-anchor="middle"'
        shapes += [f'<rect class="mark" {box}/>', f"<text {label}>{row[pixel]:.2f}</text>"]
    return shapes


def figures() -> dict[str, str]:
    grids = {name: _grid(name, 8, 3) for name in ("half_pixel", "align_corners", "asymmetric")}
    kernels = {name: _weights(Convention(name), 8, 16, 7, 36) for name in ("nearest", "linear", "cubic", "lanczos3")}
    widths = {f"antialias {word}": _weights(Convention(antialias=word == "on"), 12, 3, 1, 70) for word in ("off", "on")}
    return {
        "grids.svg": _figure("Where 3 output pixels lie among 8 source pixels", grids),
        "kernels.svg": _figure("The weights of one output pixel, when 8 pixels become 16", kernels),
        "antialias.svg": _figure("The weights of the middle output pixel, when 12 pixels become 3", widths),
    }


if __name__ == "__main__":
    write_files({Path(sys.argv[1], name): text for name, text in figures().items()})
