"""Resize nodes of ONNX files."""

import warnings

import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("onnxruntime", "torch")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    import torch
    from torch.nn.functional import interpolate

    class Three(torch.nn.Module):
        def forward(self, x):
            x = interpolate(x, scale_factor=2, mode="nearest")
            x = interpolate(x, size=(15, 33), mode="bilinear", align_corners=True)
            return interpolate(x, scale_factor=0.7, mode="bicubic")

    file = tmp_path_factory.mktemp("model") / "three.onnx"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(Three(), torch.zeros(1, 3, 11, 14), file, dynamo=False, opset_version=17)
    return file


def saved(file, nodes, opset, shape=(1, 3, 6, 8), **constants):
    import onnx
    from onnx import helper, numpy_helper

    x, y = helper.make_tensor_value_info("x", 1, shape), helper.make_tensor_value_info("y", 1, None)
    graph = helper.make_graph(nodes, "g", [x], [y], [numpy_helper.from_array(v, k) for k, v in constants.items()])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), file)
    return f"onnx:{file}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("node", "call", "case", "other"),
    [
        ("/Resize", "torch:nearest", "11x14:22x28", "torch:bilinear"),
        ("/Resize_1", "torch:bilinear,align_corners=true", "22x28:15x33", "torch:bilinear"),
        ("/Resize_2", "torch:bicubic", "15x33@0.7", "torch:bicubic,recompute_scale_factor=true"),
    ],
)
def test_an_export_keeps_each_kind_of_interpolate(exported, node, call, case, other):
    results = resizecheck.compare(f"onnx:{exported},node={node}", call, allow="rounding")
    assert (results.exit_status, results.settings["cases"]) == (0, [case])
    assert resizecheck.compare(f"onnx:{exported},node={node}", other, allow="rounding").exit_status == 1


@pytest.mark.slow
def test_identify_lists_every_node_with_its_equal_calls(exported, cli, tmp_path):
    ran = cli("identify", f"onnx:{exported}", "--out=out")
    nodes = resizecheck.load_results(tmp_path / "out").nodes
    assert (ran.returncode, [each.name for each in nodes]) == (0, ["/Resize", "/Resize_1", "/Resize_2"])
    assert "/Resize_1 (Resize, 22x28 to 15x33): linear, align_corners grid" in ran.stdout
    assert "torch:bilinear,align_corners=true" in [each.name for each in nodes[1].matches if each.equivalent]


def test_subgraphs_old_operators_and_open_sizes_are_read(tmp_path):
    from onnx import helper

    from resizecheck.resizers.names import expand

    def branch(name, mode):
        node = helper.make_node("Upsample", ["x", "s"], [name], mode=mode)
        return helper.make_graph([node], name, [], [helper.make_tensor_value_info(name, 1, None)])

    choice = helper.make_node("If", ["c"], ["y"], then_branch=branch("a", "linear"), else_branch=branch("b", "nearest"))
    name = saved(tmp_path / "m.onnx", [choice], 9, (1, "h", "w", 3), s=np.float32([1, 2, 3, 1]), c=np.array(True))
    assert {(each.node.name, each.node.inside, each.node.scale) for each in expand([name])} == {
        ("a", "If/then_branch", (2, 3)),
        ("b", "If/else_branch", (2, 3)),
    }
    (row,) = resizecheck.compare(f"{name},node=a", "torch:bilinear").results
    assert (row.cases > 2, row.findings[0].cause) == (True, "grid: asymmetric against half_pixel")


def test_a_node_is_pinned_and_a_changed_export_drifts(tmp_path):
    from onnx import helper

    def export(**attributes):
        node = helper.make_node("Resize", ["x", "", "", "n"], ["y"], mode="linear", **attributes)
        return saved(tmp_path / "m.onnx", [node], 19, n=np.int64([1, 3, 9, 5]))

    resizecheck.pin(export(), pins=tmp_path / "pins.json")
    assert resizecheck.verify(pins=tmp_path / "pins.json").exit_status == 0
    export(coordinate_transformation_mode="align_corners")
    assert resizecheck.verify(pins=tmp_path / "pins.json").results[0].findings[0].cause_code == "grid"


def test_bad_models_get_one_message(exported, tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    for name, words in [
        (f"onnx:{exported}", "resizes in 3 nodes. Add ,node=NAME"),
        (f"onnx:{exported},node=/Resize_9", "Did you mean /Resize_"),
        (f"onnx:{tmp_path}/text.onnx", "is not an ONNX model"),
        (f"onnx:{tmp_path}/none.onnx", "No such file"),
        (saved(tmp_path / "empty.onnx", [], 19), "has no Resize or Upsample node"),
    ]:
        with pytest.raises(resizecheck.UsageError, match=words):
            resizecheck.compare(name, "torch:bilinear")


@pytest.mark.needs("pillow")
def test_a_fixed_output_is_also_tried_on_a_larger_input(tmp_path):
    from onnx import helper

    node = helper.make_node("Resize", ["x", "", "", "sizes"], ["y"], "big", mode="linear")
    name = saved(tmp_path / "a.onnx", [node], 18, (1, 3, "h", "w"), sizes=np.int64([1, 3, 96, 96]))
    results = resizecheck.compare(f"{name},node=big", "pillow:bilinear", allow="rounding")
    assert (results.exit_status, results.results[0].verdict) == (1, "convention")
