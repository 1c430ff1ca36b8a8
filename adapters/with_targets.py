"""Calls a pipeline with a mask, boxes and points. Its source is run in the pipeline's process, on Python 3.8."""

import inspect
from importlib import import_module
from typing import Any, Dict, Iterable, Tuple

import numpy as np

from resizecheck.cases.targets import BOXES, KEYPOINTS, MASK, TARGETS, made_target

_ALBUMENTATIONS, _V2 = "albumentations", "torchvision.transforms.v2"
_IN_ALBUMENTATIONS = {MASK: "mask", BOXES: "bboxes", KEYPOINTS: "keypoints"}
# For each of albumentations' formats, the matrix that makes it of x0, y0, x1, y1, and whether it is in shares.
_CORNERS, _SIZES = np.eye(4), np.eye(4) - np.eye(4, k=2)
_CENTRES = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
_BOX_FORMATS = {
    "pascal_voc": (_CORNERS, False),
    "albumentations": (_CORNERS, True),
    "coco": (_SIZES, False),
    "cxcywh": (_CENTRES, False),
    "yolo": (_CENTRES, True),
}


def is_from(function: Any, package: str) -> bool:
    return any(kind.__module__.startswith(package) for kind in type(function).__mro__)


def targets_taken(function: Any) -> Dict[str, bool]:
    """For each that it takes, whether it cannot do without."""
    if is_from(function, _ALBUMENTATIONS):
        known = {"mask", *getattr(function, "processors", ())}
        return {name: False for name in TARGETS if _IN_ALBUMENTATIONS[name] in known}
    if is_from(function, _V2):
        return {MASK: False, BOXES: "SanitizeBounding" in repr(function), KEYPOINTS: "SanitizeKey" in repr(function)}
    try:
        parameters = list(inspect.signature(getattr(function, "forward", function)).parameters.values())[1:]
    except (TypeError, ValueError):
        return {}
    # One with a number or a word as its default is a setting, and one that a partial has filled is its owner's.
    free = (each for each in parameters if each.name not in getattr(function, "keywords", ()))
    defaults = {each.name: each.default for each in free if not isinstance(each.default, (int, float, str))}
    return {name: defaults[name] is inspect.Parameter.empty for name in TARGETS if name in defaults}


def called(function: Any, given: Any, shape: Tuple[int, ...], names: Iterable[str]) -> Any:
    """With the targets of these names. They come back under the same names, in the form in which they went in."""
    targets = {name: made_target(name, shape[0], shape[1]) for name in names}
    if is_from(function, _ALBUMENTATIONS):
        return _by_albumentations(function, given, targets)
    if targets and is_from(function, _V2):
        return _by_torchvision(function, given, shape, targets)
    result = function(given, **targets)
    if not (targets and isinstance(result, (tuple, list))):
        return result
    order = [each for each in inspect.signature(getattr(function, "forward", function)).parameters if each in TARGETS]
    order = order if len(result) > len(targets) + 1 else [each for each in order if each in targets]
    return dict(zip(["image", *order], result)) if len(result) == len(order) + 1 else result


def _by_albumentations(function: Any, image: Any, targets: Dict[str, Any]) -> Any:
    settings = {key: each.params for key, each in getattr(function, "processors", {}).items()}
    arguments, labels = {"mask": targets[MASK]} if MASK in targets else {}, {}
    for name, key in ((name, key) for name, key in _IN_ALBUMENTATIONS.items() if key in settings):
        rows = targets.get(name, np.zeros((0, 4 if name == BOXES else 2)))
        arguments[key] = (rows @ _format_of(name, settings[key], image)).astype(np.float32)
        labels.update({field: list(range(len(rows))) for field in settings[key].label_fields or ()})
    result = function(image=image, **arguments, **labels)
    returned = {key: each for key, each in result.items() if key not in (*labels, *settings)}
    for name in (name for name in targets if name != MASK):
        key = _IN_ALBUMENTATIONS[name]
        matrix = _format_of(name, settings[key], result["image"])
        rows = np.reshape(result[key], (-1, matrix.shape[1]))[:, : len(matrix)]
        returned[name] = (rows @ np.linalg.inv(matrix[:, : len(matrix)])).astype(np.float32)
    return returned


def _format_of(name: str, settings: Any, image: Any) -> Any:
    """The matrix that makes albumentations' rows of ours. Angles and scales of points are 0."""
    format = getattr(settings, "coord_format", None) or settings.format
    if name == KEYPOINTS:
        return np.eye(2, len(format))[:: -1 if format == "yx" else 1]
    matrix, is_in_shares = _BOX_FORMATS[format]
    height, width = image.shape[:2] if isinstance(image, np.ndarray) else image.shape[-2:]
    return matrix / [width, height, width, height] if is_in_shares else matrix


def _by_torchvision(function: Any, image: Any, shape: Tuple[int, ...], targets: Dict[str, Any]) -> Any:
    torch, tv_tensors, functional = map(import_module, ("torch", "torchvision.tv_tensors", f"{_V2}.functional"))
    makers = {
        MASK: lambda array: tv_tensors.Mask(array),
        BOXES: lambda array: tv_tensors.BoundingBoxes(array, format="XYXY", canvas_size=tuple(shape[:2])),
        KEYPOINTS: lambda array: tv_tensors.KeyPoints(array, canvas_size=tuple(shape[:2])),
    }
    given = {name: makers[name](array) for name, array in targets.items()}
    # Beside an array, a plain tensor would be taken for the image.
    labels = torch.arange(len(targets.get(BOXES, ()))).as_subclass(tv_tensors.TVTensor)
    image, returned = function(image, {**given, "labels": labels})
    if isinstance(returned.get(BOXES), tv_tensors.BoundingBoxes):
        returned[BOXES] = functional.convert_bounding_box_format(returned[BOXES], new_format="XYXY")
    return {"image": image, **{name: returned[name] for name in targets}}
