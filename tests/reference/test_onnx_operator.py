import numpy as np
import pytest

from resizecheck import UsageError, onnx_resize

pytestmark = pytest.mark.needs("onnxruntime")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from the cases of other operators
def test_it_agrees_with_every_node_case_of_the_onnx_package():
    from onnx.backend.test.case.node import collect_testcases
    from onnx.helper import get_attribute_value

    cases = collect_testcases("Resize")
    assert len(cases) >= 39
    for case in cases:
        (node,), ((given, (expected,)),) = case.model.graph.node, case.data_sets
        by_name = dict(zip(filter(None, node.input), given, strict=True))
        attributes = {each.name: get_attribute_value(each) for each in node.attribute}
        attributes = {name: value.decode() if isinstance(value, bytes) else value for name, value in attributes.items()}
        result = onnx_resize(*map(by_name.get, node.input), **attributes)
        np.testing.assert_allclose(result, expected, rtol=2e-6, atol=0, err_msg=case.name)


def package(values, roi=None, scales=None, sizes=None, **attributes):
    from onnx import helper
    from onnx.reference import ReferenceEvaluator

    feeds = {"x": np.float32(values), "roi": roi, "scales": scales, "sizes": sizes}
    node = helper.make_node(
        "Resize", [name if value is not None else "" for name, value in feeds.items()], ["y"], **attributes
    )
    return ReferenceEvaluator(node).run(None, {name: value for name, value in feeds.items() if value is not None})[0]


def test_the_package_leaves_the_roi_out_of_the_output_length():
    arguments = {
        "roi": np.float32([0, 0.5]),
        "scales": np.float32([1]),
        "coordinate_transformation_mode": "tf_crop_and_resize",
    }
    assert onnx_resize(np.arange(4), mode="linear", **arguments).tolist() == [0, 1.5]
    assert len(package(np.arange(4), mode="linear", **arguments)) == 4


def test_the_package_gives_0_for_a_position_that_rounding_puts_just_before_the_first_pixel():
    arguments = {"scales": np.float32([1.25]), "mode": "cubic", "exclude_outside": 1}
    arguments["coordinate_transformation_mode"] = "half_pixel_symmetric"
    assert (onnx_resize(np.ones(5), **arguments)[0], package(np.ones(5), **arguments)[0]) == (1, 0)


def test_a_tie_goes_the_way_that_was_asked_for():
    picks = [onnx_resize(np.arange(30), sizes=[9], nearest_mode=f"round_prefer_{way}")[7] for way in ("floor", "ceil")]
    assert picks == [24, 25]


def test_a_scale_counts_with_the_value_that_it_has():
    assert [len(onnx_resize(np.arange(10), scales=scales)) for scales in ([0.7], np.float32([0.7]))] == [7, 6]


def test_any_number_of_axes_in_any_order():
    values = np.arange(2 * 3 * 4 * 2 * 3.0).reshape(2, 3, 4, 2, 3)
    arguments = {"sizes": np.int64([5, 2, 3]), "axes": [4, 2, 0], "mode": "cubic", "antialias": 1}
    np.testing.assert_allclose(onnx_resize(values, **arguments), package(values, **arguments), atol=1e-4)


def test_the_older_grid_for_nearest_and_an_empty_result():
    older = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    assert onnx_resize(np.arange(3), sizes=[2], **older).tolist() == [0, 2]
    assert onnx_resize(np.ones((2, 3)), scales=[0.25, 2]).shape == (0, 6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "exactly one"),
        ({"scales": [1], "sizes": [1]}, "exactly one"),
        ({"scales": [1, 2]}, "1 finite numbers"),
        ({"scales": [0]}, "positive"),
        ({"sizes": [1.5]}, "whole numbers"),
        ({"sizes": [2], "axes": [1]}, "rank 1"),
        ({"sizes": [2], "mode": "bilinear"}, "Did you mean linear"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, words):
    with pytest.raises(UsageError, match=words):
        onnx_resize([1, 2], **arguments)


def test_nan_reaches_only_the_outputs_that_give_it_weight_and_attributes_may_be_bytes():
    resized = onnx_resize([1, np.nan, 3, 4], sizes=[8], mode=b"linear")
    np.testing.assert_array_equal(resized, [1, *[np.nan] * 4, 3.25, 3.75, 4])
