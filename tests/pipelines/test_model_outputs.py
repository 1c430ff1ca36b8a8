"""`explain --model` on each kind of output. The second side has red and blue swapped."""

from contextlib import closing

import numpy as np
import pytest

import resizecheck
from resizecheck.checkers.pipelines.impact import Model
from resizecheck.checkers.pipelines.pairs import Compared
from resizecheck.pipelines.mismatch import Change
from resizecheck.reports.pipelines import impact_line, impact_table
from resizecheck.runner.pipeline_process import PipelineProcess

pytestmark = pytest.mark.needs("onnxruntime")

STRONG = {"red": [0.9, 0.2, 0.1], "green": [0.2, 0.9, 0.2], "blue": [0.1, 0.2, 0.9]}
START = """
    means = ReduceMean<axes = [2, 3], keepdims = 0>(image)
    first = Constant<value_ints = [0]>()
    last = Constant<value_ints = [2]>()
    red = Gather<axis = 1>(means, first)
    blue = Gather<axis = 1>(means, last)
    redder = Sub(red, blue)
    label = ArgMax<axis = 1, keepdims = 0>(means)
    zeros = Sub(means, means)
    nans = Div(zeros, zeros)
"""


@pytest.fixture(scope="module")
def process():
    with closing(PipelineProcess(60, None)) as one:
        yield one


def saved(file, outputs, nodes, image="float[1, 3, 8, 8]", start=START):
    import onnx

    opsets = '["": 13, "ai.onnx.ml": 2]'
    text = f"<ir_version: 8, opset_import: {opsets}> g ({image} image) => ({outputs}) {{ {start} {nodes} }}"
    onnx.save(onnx.parser.parse_model(text), file)
    return str(file)


def with_channels_swapped(name, process, side=8):
    model = Model(name, process)
    assert model.load() is None
    for colour, levels in STRONG.items():
        planes = np.array(levels)[:, None, None] * np.ones((3, side, side))
        model.add(colour, Compared([], Change(planes, planes[::-1], (1.0,))))
    return model


@pytest.mark.parametrize(
    ("outputs", "nodes", "read_as"),
    [
        ("int64[1] y", "y = Identity(label)", "labels"),
        ("float[1] y", "y = Cast<to = 1>(label)", "labels"),
        ("string[1] y", "y = Cast<to = 8>(label)", "labels"),
        ("bool[1, 1] y", "y = Greater(red, blue)", "labels"),
        ("int64[1, 8, 8] y", "y = ArgMax<axis = 1, keepdims = 0>(image)", "labels"),
        ("int64[1, 2] y", "top, y = TopK(means, last)", "labels"),
        ("float[1, 2] y", "top, places = TopK(means, last) y = Cast<to = 1>(places)", "labels"),
        ("float[1, 1] y", "y = Identity(redder)", "logits (yes above 0)"),
        ("float[1, 1] y", "y = Sigmoid(redder)", "probabilities (yes above 0.5)"),
        ("float[1, 3] y", "y = Softmax(means)", "logits"),
        ("float[3] y", "y = Squeeze(means)", "logits"),
        ("uint8[1, 3] y", "step = Constant<value_float = 0.01>() y = QuantizeLinear(means, step)", "logits"),
        ("float[1, 3, 8, 8] logits", "logits = Identity(image)", "logits"),
        ("seq(map(int64, float)) y", "y = ai.onnx.ml.ZipMap<classlabels_int64s = [5, 6, 7]>(means)", "logits"),
        ("float[1, 3] features, float[1, 3] y", "features = Abs(zeros) y = Abs(means)", "embeddings and logits"),
        ("float[1, 3] same, int64[1] y", "same = Sigmoid(zeros) y = Identity(label)", "logits"),
    ],
)
def test_each_kind_of_answer_flips_on_red_and_blue_alone(tmp_path, process, outputs, nodes, read_as):
    model = with_channels_swapped(saved(tmp_path / "m.onnx", outputs, nodes), process)
    impact = model.impact()
    assert (model.problems, impact.images, impact.top1_flips, impact.outputs) == ({}, 3, 2, read_as)
    assert sorted(impact.worst_images) == ["blue", "red"]
    assert "on 2 of 3 images" in impact_line(impact)


def test_several_outputs_get_a_row_each(tmp_path, process):
    name = saved(tmp_path / "m.onnx", "float[1, 3] boxes, int64[1] y", "boxes = Abs(means) y = Identity(label)")
    rows = impact_table(with_channels_swapped(name, process).impact())
    assert [row[:4] for row in rows[2:]] == [
        ["all, in boxes (values)", "3", "-", "0.8"],
        ["all, in y (labels)", "3", "2", "1"],
    ]


def test_a_logit_is_not_taken_for_a_probability(tmp_path, process):
    impact = with_channels_swapped(
        saved(tmp_path / "m.onnx", "float[1, 1] logit", "logit = Abs(red)"), process
    ).impact()
    assert (impact.top1_flips, impact.largest_change) == (0, pytest.approx(0.8))


@pytest.mark.parametrize(
    ("nodes", "flips"),
    [
        ("y = Identity(nans)", None),
        ("y = Concat<axis = 1>(nans, means)", 2),
        ("root = Sqrt(redder) y = Concat<axis = 1>(zeros, root)", 2),
        ("y = Sqrt(redder)", 2),
    ],
)
def test_nan_is_a_problem_and_hides_no_flip(tmp_path, process, nodes, flips):
    model = with_channels_swapped(saved(tmp_path / "m.onnx", "float[1, ?] y", nodes), process)
    assert model.problems == {None: "its output y has NaN"}
    assert (model.impact() and model.impact().top1_flips) == flips


def test_a_class_that_is_masked_with_infinity_is_no_problem(tmp_path, process):
    name = saved(tmp_path / "m.onnx", "float[1, 6] y", "low = Log(zeros) y = Concat<axis = 1>(low, means)")
    model = with_channels_swapped(name, process)
    assert (model.problems, model.impact().top1_flips) == ({}, 2)


def test_a_fixed_batch_is_filled_and_floats_are_not_cut_to_integers(tmp_path, process):
    batch = saved(tmp_path / "batch.onnx", "float[4, 3] y", "y = Abs(means)", "float[4, 3, 8, 8]")
    assert with_channels_swapped(batch, process).impact().top1_flips == 2
    levels = saved(tmp_path / "levels.onnx", "uint8[1, 3, 8, 8] y", "y = Identity(image)", "uint8[1, 3, 8, 8]", "")
    model = with_channels_swapped(levels, process)
    assert (model.impact(), "takes uint8, which cannot hold" in model.problems[None]) == (None, True)


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv")
def test_a_model_that_gives_only_nan_is_no_pass(tmp_path):
    from test_pipeline_images import named, save

    name = saved(tmp_path / "m.onnx", "float[1, 3] y", "y = Identity(nans)", "float[1, 3, 224, 224]")
    results = resizecheck.explain(
        save(tmp_path / "a.png", (300, 400)), named("plain"), named("serving_bgr", "bgr"), model=name
    )
    assert (results.exit_status, results.impact, "has NaN" in results.unavailable[0].reason) == (2, None, True)


def tiny(kind, folder, **more):
    import torch
    import transformers

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision = sizes | {"image_size": 32, "patch_size": 8}
    model = getattr(transformers, kind)
    if kind.startswith("Segformer"):
        config = model.config_class(hidden_sizes=[8] * 4, num_attention_heads=[1] * 4, depths=[1] * 4, **more)
    else:
        config = model.config_class(
            **(vision if kind.startswith("ViT") else {"vision_config": vision, "text_config": sizes}), **more
        )
    torch.manual_seed(1)
    built = model(config).eval()
    built.save_pretrained(folder)
    return built


@pytest.mark.slow_after(2)
@pytest.mark.modules("transformers")
@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("SiglipForImageClassification", 9),
        ("CLIPForImageClassification", 9),
        ("ViTForImageClassification", 1),
        ("SegformerForSemanticSegmentation", 9),
    ],
)
def test_a_model_of_transformers_has_the_impact_of_running_it(tmp_path, process, kind, labels):
    import torch

    built = tiny(kind, tmp_path, num_labels=labels)
    impact = with_channels_swapped(f"hf:{tmp_path}", process, 32).impact()
    batch = torch.tensor(list(STRONG.values()))[:, :, None, None] * torch.ones(32, 32)
    before, after = (built(pixel_values=each).logits.detach() for each in (batch, batch.flip(1)))
    differ = before.argmax(1) != after.argmax(1) if labels > 1 else (before > 0) != (after > 0)
    assert impact.top1_flips == differ.reshape(3, -1).any(1).sum()
    assert impact.largest_change == pytest.approx(float((before - after).abs().max()), rel=0.01)


@pytest.mark.slow
@pytest.mark.modules("transformers")
@pytest.mark.parametrize("kind", ["CLIPModel", "SiglipModel", "ViTMAEForPreTraining"])
def test_a_model_without_a_task_gives_the_same_embedding_for_the_same_image(tmp_path, process, kind):
    tiny(kind, tmp_path)
    model, planes = Model(f"hf:{tmp_path}", process), np.random.default_rng(0).random((3, 32, 32))
    model.add("noise", Compared([], Change(planes, planes + 1e-6, (1.0,))))
    assert (model.impact().outputs, model.impact().largest_change < 1e-3) == ("embeddings", True)


@pytest.mark.slow
@pytest.mark.modules("transformers", "timm")
def test_a_timm_repository_is_the_same_model_under_both_names(process):
    one, other = (
        with_channels_swapped(f"{word}:timm/resnet18.a1_in1k", process, 64).impact() for word in ("hf", "timm")
    )
    assert (one.outputs, one.top1_flips) == ("logits", other.top1_flips)
    assert one.largest_change == pytest.approx(other.largest_change)
