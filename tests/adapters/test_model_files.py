"""Resize nodes of ONNX files."""

import warnings

import numpy as np
import pytest

import resizecheck
from resizecheck.resizers.names import expand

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


def saved(file, nodes, opset, shape=(1, 3, 6, 8), element=1, **constants):
    import onnx
    from onnx import helper, numpy_helper

    x, y = helper.make_tensor_value_info("x", element, shape), helper.make_tensor_value_info("y", element, None)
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


def resize(*inputs, output="y", **attributes):
    from onnx import helper

    return helper.make_node("Resize", inputs, [output], **attributes)


@pytest.mark.needs("opencv")
def test_the_attribute_axes_says_where_the_image_is(tmp_path):
    node = resize("x", "", "", "n", mode="linear", axes=[0, 1])
    name = saved(tmp_path / "m.onnx", [node], 18, ("h", "w", 3), n=np.int64([20, 30]))
    results = resizecheck.compare(name, "opencv:linear", allow="rounding")
    assert (results.exit_status, results.settings["channels"]) == (0, [3])
    assert {case.partition(":")[2] for case in results.settings["cases"]} == {"20x30"}


def test_an_axis_that_the_node_leaves_alone_keeps_its_length(tmp_path):
    name = saved(tmp_path / "m.onnx", [resize("x", "", "", "n", axes=[2])], 18, (1, 3, "h", "w"), n=np.int64([20]))
    cases = expand([name])[0].own_cases().expand()
    assert [case.size for case in cases] == [(20, case.shape[1]) for case in cases]


@pytest.mark.slow
@pytest.mark.parametrize("opset", [9, 11, 17])
def test_an_export_without_constant_folding_keeps_its_factor(tmp_path, opset):
    import torch

    factor = 0.5 if opset > 9 else 1.5
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        options = {"dynamo": False, "do_constant_folding": False, "opset_version": opset}
        torch.onnx.export(
            torch.nn.Upsample(scale_factor=factor), torch.zeros(1, 3, 15, 15), tmp_path / "m.onnx", **options
        )
    assert expand([f"onnx:{tmp_path}/m.onnx"])[0].own_cases().cases == (f"15x15@{factor}",)


def test_a_later_node_gets_the_lengths_that_onnx_runtime_gives(tmp_path):
    """The package onnx makes 6 of 10 x 0.7, and the model declares the lengths of an earlier input."""
    import onnx

    nodes = [resize("x", "", "s", output="half"), resize("half", "", "s")]
    name = saved(tmp_path / "m.onnx", nodes, 18, (1, 3, 10, 10), s=np.float32([1, 1, 0.7, 0.7]))
    model = onnx.load(tmp_path / "m.onnx")
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("half", 1, (1, 3, 70, 70)))
    onnx.save(model, tmp_path / "m.onnx")
    assert [each.own_cases().cases for each in expand([name])] == [("10x10:7x7",), ("7x7@0.7",)]


def test_a_function_that_names_another_opset_is_read_with_its_defaults(tmp_path):
    import onnx

    text = """<ir_version: 9, opset_import: ["": 17, "own": 1]>
    g (float[1, 1, 4, 4] x) => (float[1, 1, 8, 8] y) <float[4] s = {1, 1, 2, 2}> { y = own.Outer(x, s) }
    <domain: "own", opset_import: ["own": 1]> Outer (a, b) => (c) { c = own.Inner(a, b) }
    <domain: "own", opset_import: ["": 13]> Inner <how: string = "cubic"> (a, b) => (c) {
        c = Resize<mode: string = @how>(a, , b)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    assert [(each.mode, each.node.size) for each in expand([f"onnx:{tmp_path}/m.onnx"])] == [("cubic", (8, 8))]


@pytest.mark.parametrize(
    ("graph", "opset", "words"),
    [
        ("(float[1, 3, 6, 8] x, float[4] s) => (float y) { y = Resize(x, s) }", 10, "only when the model runs"),
        ("(float[1, 3, 6, 8] x, float[4] s) => (float y) { y = Resize(x, , s) }", 13, "only when the model runs"),
        ("(float[1, 3, 6, 8] x) => (float y) <float[4] s = {1, 1, 0.7, 1.5}> { y = Resize(x, s) }", 10, "rounds up"),
        ("(float[1, 9, 6, 8] x, int64[4] n) => (float y) { y = Resize(x, , , n) }", 13, "the axes that it resizes"),
        ("(double[1, 3, 6, 8] x) => (double y) <float[4] s = {1, 1, 2, 2}> { y = Resize(x, , s) }", 13, "no float64"),
        ("(float[1, 3, 6, 8] x) => (float y) <float[4] s = {1, 2, 2, 2}> { y = Resize(x, , s) }", 13, "the channels"),
        ("(float[1, 3, 6, 8] x) => (float y) <float[2] s = {2, 2}> { y = Resize(x, , s) }", 13, "it asks for"),
    ],
)
def test_what_the_file_does_not_settle_is_an_obstacle(tmp_path, graph, opset, words):
    import onnx

    graph = graph.replace(" y)", "[] y)")
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> g {graph}'), tmp_path / "m.onnx")
    with pytest.raises(resizecheck.UsageError, match=words):
        resizecheck.compare(f"onnx:{tmp_path}/m.onnx", "torch:nearest")


def test_a_missing_data_file_is_an_obstacle(tmp_path):
    import onnx

    name = saved(tmp_path / "m.onnx", [resize("x", "", "s")], 18, s=np.float32([1, 1, 2, 2]))
    onnx.save(
        onnx.load(tmp_path / "m.onnx"),
        tmp_path / "m.onnx",
        save_as_external_data=True,
        size_threshold=0,
        location="data",
    )
    (tmp_path / "data").unlink()
    assert "data file is missing" in expand([name])[0].node.obstacle


def test_a_whole_model_does_not_pass_with_a_node_left_out(tmp_path):
    from onnx import helper

    nodes = [
        resize("x", "", "s", output="doubled", mode="linear"),
        helper.make_node("Cast", ["doubled"], ["floats"], to=1),
        resize("floats", "", "s", output="again", mode="linear"),
        resize("doubled", "", "", "n", keep_aspect_ratio_policy="not_larger"),
    ]
    name = saved(tmp_path / "m.onnx", nodes, 18, (1, 6, 8, 3), 2, s=np.float32([1, 2, 2, 1]), n=np.int64([1, 9, 9, 3]))
    for results in (resizecheck.sweep(name), resizecheck.pin(name, pins=tmp_path / "pins.json")):
        (missing,) = results.unavailable
        assert (results.exit_status, missing.name, "aspect ratio" in missing.reason) == (2, f"{name},node=y", True)
        assert {row.dtype for row in results.results} == {"uint8", "float32"}
        assert not any(finding.is_new for _, finding in results.findings())


@pytest.mark.parametrize("opset", [11, 17])
def test_sizes_that_start_with_the_input_s_own_show_its_axes_after_a_reshape(tmp_path, opset):
    import onnx

    text = f"""<ir_version: 8, opset_import: ["": {opset}]> g (float[n] flat, int64[k] form) => (float[] y)
    <int64[1] start = {{0}}, int64[1] end = {{2}}, int64[2] wanted = {{15, 33}}, float[0] none = {{}}> {{
        x = Reshape(flat, form)
        shape = Shape(x)
        own = Slice(shape, start, end)
        sizes = Concat<axis = 0>(own, wanted)
        y = Resize(x, none, none, sizes)
    }}"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    (node,) = (each.node for each in expand([f"onnx:{tmp_path}/m.onnx"]))
    assert (node.obstacle, node.form.axes, node.size) == ("", (2, 3), (15, 33))
