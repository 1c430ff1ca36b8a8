"""What is said of a node has to hold when ONNX Runtime runs the whole model."""

import re
from textwrap import indent

import numpy as np
import pytest

import resizecheck
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.names import expand
from resizecheck.resizers.subject import NEWEST, Subject

pytestmark = pytest.mark.needs("onnxruntime")


def as_image(tensor, axes):
    """With these axes first, and all others as its channels."""
    moved = np.moveaxis(tensor, axes, range(len(axes)))
    return np.ascontiguousarray(moved.reshape(*moved.shape[: len(axes)], -1))


def variants_by_name(file, seed, count):
    from onnx_variants import write_variants

    return {each.name: each for each in write_variants(file, seed, count)}


def own_name(node):
    """Without what is added to a node of a function."""
    return re.match(r"n\d+_", node.name)[0]


@pytest.mark.slow_after(14)
@pytest.mark.parametrize("seed", range(70))
def test_a_node_alone_gives_the_values_of_its_model(tmp_path, seed):
    variants = variants_by_name(tmp_path / "m.onnx", seed, 25)
    resizers = expand([f"onnx:{tmp_path}/m.onnx"])
    assert [own_name(each.node) for each in resizers] == list(variants)
    for resizer, variant in zip(resizers, variants.values(), strict=True):
        if (node := resizer.node).obstacle:
            assert not variant.is_knowable, (node.obstacle, variant.about)
            continue
        image, expected = (as_image(each, node.form.axes) for each in (variant.given, variant.result))
        for said, real in zip(node.shape + node.size, image.shape[:-1] + expected.shape[:-1], strict=True):
            assert said in (real, None), variant.about
        assert (bool(node.scale), node.dtype) == (bool(variant.scales), image.dtype), variant.about
        format = InputFormat(node.dtype, image.shape[-1], bool(node.scale), "", len(node.shape))
        code, names = Subject(resizer, NEWEST).code(format), {"np": np}
        exec(f"{code.setup}\ndef run(image, size, scale):\n{indent(code.body, ' ')}\n return out", names)
        got = names["run"](image, expected.shape[:-1], node.scale)
        # On three axes ONNX Runtime interpolates along the first too, so a batch of signals rounds otherwise than one.
        slack = 0 if len(node.shape) > 1 or len(variant.given) == 1 else 1 if node.dtype == "uint8" else 1e-6
        assert got.shape == expected.shape, variant.about
        assert np.abs(got.astype(float) - expected).max() <= slack, variant.about


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(7))
def test_every_call_that_is_said_to_equal_a_node_gives_what_its_model_gives(tmp_path, seed):
    variants = variants_by_name(tmp_path / "m.onnx", seed, 10)
    results, claims = resizecheck.identify(f"onnx:{tmp_path}/m.onnx"), 0
    assert results.identification.fits, [(row.subject, each) for row, each in results.findings() if each.is_new][:1]
    for node in (each for each in results.nodes if each.resizer):
        variant, axes = (
            variants[own_name(node)],
            [int(n) for n in re.findall(r"\d", re.search("ax.s (.*) of", node.tried)[1])],
        )
        image, expected = (as_image(each, axes) for each in (variant.given, variant.result))
        for match in (each for each in node.matches if each.equivalent and "tie" not in each.verdicts):
            names, (code,) = {}, match.code.values()
            exec(code, names)
            target = expected.shape[:-1] if "(image, size)" in code else tuple(variant.scales[axis] for axis in axes)
            few = slice(4 if image.shape[-1] <= 4 else 3)
            got = names["resize"](image[..., few].copy(), target)
            assert got.shape == expected[..., few].shape, (match.name, variant.about)
            gap = np.abs(got.astype(float) - expected[..., few]).max()
            assert gap <= (3 if image.dtype == np.uint8 else 1e-3), (match.name, node.sizes, variant.about)
            claims += 1
    assert claims >= 10
