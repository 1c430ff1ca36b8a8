"""The preprocessing inside an ONNX graph."""

import numpy as np
import pytest
from preprocessing import squashed

import resizecheck

pytestmark = pytest.mark.needs("pillow", "onnxruntime")

GRAPH = """<ir_version: 8, opset_import: ["": {opset}]>
classifier (uint8[1, {lengths}, 3] photo) => (float[1, 2, ?, ?] scores)
<int64[4] size = {{1, 3, 224, 224}}, float white = {{255}}, float[2, 3, 1, 1] weights = {{1, 2, 3, 4, 5, 6}}> {{
    floats = Cast<to = 1>(photo)
    planes = Transpose<perm = [0, 3, 1, 2]>(floats)
    [shrink] small = Resize<mode = "linear"{attributes}>(planes, , , size)
    scaled = Div(small, white)
    [stem] scores = Conv(scaled, weights)
}}"""


@pytest.fixture
def graph(tmp_path):
    def saved(attributes="", lengths="height, width", opset=18):
        import onnx

        text = GRAPH.format(attributes=attributes, lengths=lengths, opset=opset)
        onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
        return f"pipeline:{tmp_path}/model.onnx"

    return saved


def test_it_goes_from_red_to_a_nodes_attributes_to_a_green_gate(graph):
    results = resizecheck.compare(squashed, graph(opset=17), cases="480x640,100x90", allow="rounding")
    found = {each.stage: each for _, each in results.findings() if each.verdict == "convention"}
    assert (list(found), results.exit_status) == (["resize", "layout"], 1)
    assert found["resize"].remedy.change == "antialias=1, exclude_outside=1 on the node shrink, in opset 18 or later"
    assert "up to scaled, which goes into stem, its first layer with learned weights" in results.recipes[1].remarks[1]
    corrected = graph(", antialias = 1, exclude_outside = 1")
    assert resizecheck.compare(squashed, corrected, cases="480x640,100x90", ignore="layout").exit_status == 0


def test_it_is_cut_at_the_tensor_that_is_named(graph):
    (recipe,) = resizecheck.identify(graph() + ",output=small", cases="100x90").recipes
    assert (recipe.stages["normalize"], len(recipe.remarks)) == ("0 to 255", 1)
    with pytest.raises(resizecheck.UsageError, match="Did you mean small"):
        resizecheck.identify(graph() + ",output=smal")


def test_a_fixed_input_size_is_the_one_that_is_checked_and_pinned(graph, tmp_path):
    name = graph(", antialias = 1, exclude_outside = 1", "300, 400")
    results = resizecheck.compare(squashed, name, ignore="layout")
    assert (results.exit_status, results.settings["cases"], results.results[0].cases) == (0, ["300x400"], 7)
    assert resizecheck.pin(name, pins=tmp_path / "pins.json").exit_status == 0
    assert '"pipeline:model.onnx"' in (tmp_path / "pins.json").read_text()
    assert resizecheck.verify(pins=tmp_path / "pins.json").exit_status == 0
    graph("", "300, 400")
    assert "resize" in [each.stage for _, each in resizecheck.verify(pins=tmp_path / "pins.json").findings()]


@pytest.mark.slow
def test_our_own_port_is_equal_to_its_original(tmp_path):
    resizecheck.port(squashed, to="onnx", out=tmp_path, cases="300x400")
    results = resizecheck.compare(squashed, f"pipeline:{tmp_path}/preprocess.onnx", ignore="layout")
    assert (results.exit_status, results.results[0].largest_error < 0.01) == (0, True)


def test_what_is_no_graph_with_preprocessing_is_refused(tmp_path):
    import onnx

    (tmp_path / "text.onnx").write_text("no model")
    text = '<ir_version: 8, opset_import: ["": 18]> g (float[1,3,8,8] x) => (float[?] y) { y = Conv(x, w) }'
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((2, 3, 1, 1), np.float32), "w"))
    onnx.save(model, tmp_path / "bare.onnx")
    for file, words in {"text": "Export it again", "bare": "has no preprocessing", "gone": "no file"}.items():
        with pytest.raises(resizecheck.UsageError, match=words):
            resizecheck.identify(f"pipeline:{tmp_path}/{file}.onnx")
