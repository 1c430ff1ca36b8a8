"""Pillow's resize of colours times alpha, as ONNX nodes in float32. The count of channels may be open."""

from collections.abc import Callable

import numpy as np

from resizecheck.ports.onnx_nodes import Graph, TensorName
from resizecheck.ports.plan import PortedResize


def resized_with_alpha(
    graph: Graph, image: TensorName, resize: PortedResize, resized: Callable[[TensorName, PortedResize], TensorName]
) -> TensorName:
    """`resized` does a resize in which each channel stands alone. It has to change the size."""
    if not resize.with_alpha:
        return resized(image, resize)
    channels = graph.channel_count(image)
    has_alpha = graph.has_channels(image, (2, 4))
    colours = graph.add("Where", has_alpha, graph.add("Sub", channels, 1), 0)
    is_weighted = graph.add("Less", graph.add("Range", 0, channels, 1), colours)
    weighted = graph.add("Where", is_weighted, _divided(graph, _times_alpha(graph, image), 255.0, 127.5), image)
    result = resized(weighted, resize._replace(model=resize.with_alpha))
    if resize.with_alpha.reducing_gap != resize.model.reducing_gap:
        result = graph.add("Where", has_alpha, result, resized(image, resize))
    alpha = _alpha_of(graph, result)
    alpha = graph.add("Where", graph.add("Less", alpha, 1.0), 255.0, alpha)  # where it is 0 the colours stay
    straight = graph.clipped(_divided(graph, graph.add("Mul", result, 255.0), alpha, 0.5))
    return graph.add("Where", is_weighted, straight, result)


def _alpha_of(graph: Graph, image: TensorName) -> TensorName:
    return graph.add("Gather", image, np.array([-1]), axis=2)


def _times_alpha(graph: Graph, image: TensorName) -> TensorName:
    return graph.add("Mul", image, _alpha_of(graph, image))


def _divided(graph: Graph, wholes: TensorName, by: TensorName | float, added: float) -> TensorName:
    """Truncated. What is added ends in a half, so that no rounding of the quotient reaches a whole number."""
    return graph.add("Floor", graph.add("Div", graph.add("Add", wholes, added), by))
