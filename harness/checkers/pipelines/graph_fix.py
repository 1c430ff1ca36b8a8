"""The attributes that make a graph's Resize node do what the other side's resize does."""

from typing import Any

import numpy as np

from resizecheck.checkers.pipelines.side import Side
from resizecheck.convention import Convention
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.small_rounding import MOST_MEAN
from resizecheck.pipelines.mismatch import Change
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.resizers.graphs import GraphPipeline

_GRID = "coordinate_transformation_mode"
_DEFAULTS: dict[str, Any] = {
    "mode": "nearest",
    _GRID: "half_pixel",
    "nearest_mode": "round_prefer_floor",
    "cubic_coeff_a": -0.75,
    "antialias": 0,
    "exclude_outside": 0,
}
_FIRST_WITH_ANTIALIAS = 18


def graph_change(first: Side, second: Side, photo: Photo) -> str | None:
    """In words. The graph is run with them, and there are none unless it then resizes this photo as the first does."""
    graph = second.pipeline
    if not isinstance(graph, GraphPipeline) or (node := graph.start.resize) is None:
        return None
    wanted = _attributes_for(first.chain.resize.shrinking)
    attributes = {name: value for name, value in wanted.items() if value != node.get(name, _DEFAULTS[name])}
    outputs = second.process.outputs(graph.with_attributes(attributes).code(second.input), photo.pixels)
    if (
        not attributes
        or isinstance(outputs, Failure)
        or (planes := second.chain.layout.planes(outputs[second.main])) is None
    ):
        return None
    right = Walk.of(second.chain.taking(first.chain, Resize.stage), photo).output()
    if (
        planes.shape != right.shape
        or np.abs(Change(planes, right, second.chain.normalize.unit).gap()).mean() > MOST_MEAN
    ):
        return None
    needs_opset = "antialias" in attributes and graph.start.opset < _FIRST_WITH_ANTIALIAS
    listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
    return f"{listed} on the node {node['name']}" + f", in opset {_FIRST_WITH_ANTIALIAS} or later" * needs_opset


def _attributes_for(convention: Convention) -> dict[str, Any]:
    attributes: dict[str, Any] = {"mode": convention.kernel, _GRID: convention.grid}
    if convention.kernel == "nearest":
        return attributes | {
            "nearest_mode": "round_prefer_ceil" if convention.nearest_mode == "round" else convention.nearest_mode
        }
    attributes |= {"antialias": int(convention.antialias), "exclude_outside": int(convention.border == "drop")}
    if convention.kernel == "linear" and not convention.antialias:  # it reads nothing outside that would matter
        del attributes["exclude_outside"]
    return attributes | ({"cubic_coeff_a": convention.cubic_coeff_a} if convention.kernel == "cubic" else {})
