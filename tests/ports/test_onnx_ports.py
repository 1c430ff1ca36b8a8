"""An ONNX port is exact in ONNX Runtime and in OpenVINO, and keeps to the types that TensorRT documents."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from releases import installed
from test_planned_ports import classifier, grey_and_flipped, thumbnail
from test_ported_steps import dead_channel, twice, twice_in_floats
from test_ports import EACH_ARITHMETIC, OTHERS, PIPELINES, never_reducing_alpha

import resizecheck
from resizecheck.cases import Case
from resizecheck.cases.selection import TIERS, select
from resizecheck.oracles.input_image import InputImage
from resizecheck.ports import building, onnx_runtimes
from resizecheck.ports.onnx_runtimes import RUNTIMES
from resizecheck.ports.plan import Plan

pytestmark = pytest.mark.needs("pillow", "opencv", "onnxruntime", "openvino")

# From docs/operators.md of onnx-tensorrt, for TensorRT 10.15. No port has a use for bfloat16.
FLOATS = {"float32", "float16"}
NUMBERS = FLOATS | {"int32", "int64"}
TENSORRT_TYPES = {
    **dict.fromkeys(["Clip", "Floor", "Round"], FLOATS),
    **dict.fromkeys(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Less", "Range", "ReduceSum"], NUMBERS),
    **dict.fromkeys(["Gather", "Reshape", "Shape", "Transpose", "Unsqueeze", "Where"], NUMBERS | {"bool"}),
    "Cast": NUMBERS | {"bool", "uint8"},
}


def assert_tensorrt_has_its_types(serialized):
    import onnx

    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(serialized), strict_mode=True).graph
    numbers = {each.name: each.type.tensor_type.elem_type for each in (*graph.input, *graph.value_info, *graph.output)}
    numbers |= {each.name: each.data_type for each in graph.initializer}
    types = {name: onnx.helper.tensor_dtype_to_np_dtype(number).name for name, number in numbers.items()}
    assert {name for name, each in types.items() if each == "uint8"} <= {"image", "out"}
    for node in graph.node:
        used = {types[name] for name in (*node.input, *(node.output if node.op_type != "Less" else ()))}
        assert used <= TENSORRT_TYPES[node.op_type], node
        assert "uint8" not in used or used == {"uint8", "float32"}, node  # it converts only to and from floats


def assert_models_agree(name, images, folder):
    """One model for each image, run in this process."""
    from resizecheck.ports.onnx_graph import graph_of

    (subject, caller), file = installed(name), folder / "resize.onnx"
    for number, image in enumerate(images):
        if isinstance(expected := caller.call(subject.code(image.format), image.pixels, image.case), np.ndarray):
            channels = image.channels if number % 2 else None
            file.write_bytes(graph_of(Plan(subject.integer_model(image.format)), image.case, channels, ""))
            assert_tensorrt_has_its_types(file.read_bytes())
            for runtime in RUNTIMES:
                exec(runtime.lines, names := {"file": str(file)})
                found = names["function"](image.pixels)
                np.testing.assert_array_equal(found, expected, f"{image.case} in {runtime.module}", strict=True)


@pytest.mark.parametrize("name", ["pillow:lanczos", "opencv:linear", "opencv:area", "opencv:cubic,ipp=false"])
def test_each_arithmetic_is_exact_in_both_runtimes(name, tmp_path):
    cases = [("120x160:75x101", 3), ("40x60:20x30", 2), ("40x60:20x30", 3), ("36x48:72x99", 1), ("36x48:12x16", 4)]
    assert_models_agree(name, [InputImage.generated(Case.parse(case), "uint8", n) for case, n in cases], tmp_path)


@pytest.mark.parametrize(("name", "case"), [("pillow:lanczos", "2x65535:3x1"), ("opencv:area", "1200x1600:2x4")])
def test_sums_beyond_float32_are_exact(name, case, tmp_path):
    bright = np.random.default_rng(0).integers(254, 256, (*Case.parse(case).shape, 1), np.uint8)
    assert_models_agree(name, [InputImage(Case.parse(case), bright)], tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EACH_ARITHMETIC, *OTHERS.split()])
def test_models_on_the_quick_and_real_sizes(name, tmp_path):
    cases = select(quick=True, cases=TIERS["real"].split()).expand()
    assert_models_agree(name, (InputImage.generated(case, "uint8", 3) for case in cases), tmp_path)


def check(name, folder, case):
    results = resizecheck.port(name, to="onnx", out=folder, jobs=1, cases=case)
    assert results.exit_status == 0, results.port
    assert [each.rpartition(" ")[0] for each in results.port.checked_in] == ["ONNX Runtime", "OpenVINO"]
    assert_tensorrt_has_its_types(next(folder.glob("*.onnx")).read_bytes())
    ran = subprocess.run([sys.executable, next(folder.glob("test_*.py"))], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["All vectors agree in onnxruntime.", "All vectors agree in openvino."]
    return results.port


def test_a_model_is_for_one_case(tmp_path):
    assert check("pillow:lanczos", tmp_path, "48x64:22x70").cases == 3


def test_a_model_has_pillows_reduction_and_alpha(tmp_path):
    check("pillow:bicubic,reducing_gap=2,alpha=true", tmp_path, "301x403:20x31")


@pytest.mark.slow
@pytest.mark.parametrize("case", ["1021x1019:4x4", "90x70:9x70", "64x64:64x64"])
@pytest.mark.parametrize("name", ["pillow:box,reducing_gap=1,alpha=true", never_reducing_alpha])
def test_a_reduction_is_exact_up_to_the_largest_block(name, case, tmp_path):
    check(name, tmp_path, case)


def test_a_block_beyond_float32_is_refused_for_one_case(tmp_path):
    with pytest.raises(resizecheck.UsageError, match=r"blocks of 300x300 pixels do not fit .* Leave out --case"):
        resizecheck.port("pillow:box,reducing_gap=1", to="onnx", out=tmp_path, cases="600x600:2x2", jobs=1)
    assert not list(tmp_path.iterdir())


def check_any_size(name, folder, **cases):
    import onnx

    results = resizecheck.port(name, to="onnx", out=folder, jobs=1, **cases)
    assert (results.exit_status, results.port.equal) == (0, results.port.cases), results.port
    assert [each.rpartition(" ")[0] for each in results.port.checked_in] == ["ONNX Runtime"]
    assert "float64, which OpenVINO and TensorRT lack. For those, port one size" in results.port.caveats[-1]
    onnx.checker.check_model(next(folder.glob("*.onnx")), full_check=True)
    ran = subprocess.run([sys.executable, next(folder.glob("test_*.py"))], capture_output=True, text=True, check=True)
    assert (ran.stdout.splitlines(), ran.stderr) == (["All vectors agree in onnxruntime."], "")
    return results.port


@pytest.mark.slow_after(3)
@pytest.mark.parametrize("name", [*EACH_ARITHMETIC, *OTHERS.split()])
def test_a_model_for_any_size_gives_the_same_bytes(name, tmp_path):
    assert check_any_size(name, tmp_path, quick=True, cases="375x500:224x224", channels="1,2,3,4").cases > 600


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("name", [*PIPELINES, classifier, thumbnail, grey_and_flipped, twice, twice_in_floats])
def test_a_model_of_a_pipeline_takes_any_size(name, tmp_path):
    port = check_any_size(PIPELINES[name]() if name in PIPELINES else name, tmp_path, cases="375x500,33x20")
    assert port.largest_error <= (2e-4 if name == "floats" else 1e-6)


def test_without_onnx_runtime_a_model_for_any_size_is_not_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_runtimes, "find_spec", lambda module: module == "openvino")
    results = resizecheck.port("pillow:box", to="onnx", out=tmp_path, cases="4x4:3x3,5x5:3x3", jobs=1)
    assert (results.exit_status, "needs ONNX Runtime (pip" in results.port.not_checked) == (2, True)


def test_a_model_that_is_wrong_in_one_runtime_is_not_exact(tmp_path, monkeypatch):
    runtimes = [RUNTIMES[0], RUNTIMES[1]._replace(loading=f"{RUNTIMES[1].loading} | 1")]
    monkeypatch.setattr(building, "installed_runtimes", lambda case: runtimes)
    port = partial(resizecheck.port, "pillow:bilinear", to="onnx", out=tmp_path, cases="48x64:22x70", jobs=1)
    both = port()
    assert (both.exit_status, " in OpenVINO" in both.port.worst_case) == (1, True)
    runtimes.pop()
    one = port()
    assert (one.exit_status, one.port.checked_in) == (0, both.port.checked_in[:1])
    assert f"run in {one.port.checked_in[0]}.".encode() in (tmp_path / "resize.onnx").read_bytes()


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("name", PIPELINES)
def test_a_ported_pipeline_equals_the_original(name, tmp_path):
    assert check(PIPELINES[name](), tmp_path, "375x500").largest_error <= (2e-4 if name == "floats" else 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("function", [twice, twice_in_floats, dead_channel])
def test_a_model_has_several_resizes_and_a_gain_of_0(function, tmp_path):
    assert check(function, tmp_path, "75x100").largest_error < 1e-6


def in_doubles(image):
    import scipy.ndimage

    zoom = (64 / image.shape[0], 64 / image.shape[1], 1)
    return scipy.ndimage.zoom(image / 255, zoom, order=1, mode="nearest", grid_mode=True)


@pytest.mark.slow
@pytest.mark.needs("scipy")
def test_a_resize_in_float64_is_ported_without_that_type(tmp_path):
    port = check(in_doubles, tmp_path / "a", "75x99")
    assert port.caveats[0] == "It returns float32, where the original returns float64."
    check("scipy:order1,grid_mode=true,mode=nearest", tmp_path / "b", "75x99:101x103")
