"""The pipelines of real models, and what a difference does to a model. These download from the hub."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from test_pipelines import named

import resizecheck

pytestmark = [
    pytest.mark.needs("pillow", "opencv", "torchvision", "skimage"),
    pytest.mark.modules("transformers", "timm"),
]

VIT, RESNET = "google/vit-base-patch16-224", "timm/resnet18.a1_in1k"
OTHERS = "microsoft/resnet-50", "facebook/dinov2-small", "facebook/detr-resnet-50"
KERNELS = {2: "bilinear, antialiased", 3: "bicubic (a=-0.5), antialiased"}


def configuration(repository, name):
    from huggingface_hub import hf_hub_download

    return json.loads(Path(hf_hub_download(repository, name)).read_text())


def assert_normalizes(words, mean, deviation):
    found = re.fullmatch(r"/255, mean \(?(.*?)\)?, deviation \(?(.*?)\)?", words).groups()
    for text, expected in zip(found, (mean, deviation), strict=True):
        np.testing.assert_allclose(np.resize(np.array(text.split(","), float), 3), expected, atol=1e-5)


def geometry_in(settings):
    """The size and the crop, as the several forms of these files give them. No file has ViT's and DETR's kernel."""
    size = settings["size"]
    if "crop_pct" in settings:
        return f"shorter edge to {int(size / settings['crop_pct'])}, other edge truncated", size
    if "crop_size" in settings:
        return f"shorter edge to {size['shortest_edge']}, other edge truncated", settings["crop_size"]["height"]
    if isinstance(size, int) and "max_size" not in settings:
        return f"fixed {size}x{size}", None
    shorter, longer = (size, settings["max_size"]) if isinstance(size, int) else size.values()
    return (
        f"shorter edge to {min(shorter, longer)}, other edge truncated, longer edge at most {max(shorter, longer)}",
        None,
    )


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["pil", "torchvision"])
@pytest.mark.parametrize("repository", [VIT, *(pytest.param(each, marks=pytest.mark.slow) for each in OTHERS)])
def test_a_processor_does_what_its_configuration_says(repository, backend):
    settings = configuration(repository, "preprocessor_config.json")
    results = resizecheck.identify(f"hf:{repository},backend={backend}", cases="480x640,500x333,100x300,224x227")
    found, (size, crop) = results.identification.parts, geometry_in(settings)
    assert (results.exit_status, found["channels"], found["layout"]) == (0, "RGB", "CHW with a batch axis, float32")
    assert found["size"].startswith(size)
    assert found["resize"].startswith(KERNELS[settings.get("resample", 2)])
    assert found.get("crop") == (crop and f"centre crop {crop}, odd margin floored")
    assert_normalizes(found["normalize"], settings["image_mean"], settings["image_std"])


@pytest.mark.slow
@pytest.mark.parametrize("word", ["timm", "hf"])
def test_a_timm_model_does_what_its_configuration_says(word):
    settings = configuration(RESNET, "config.json")["pretrained_cfg"]
    found, side = resizecheck.identify(f"{word}:{RESNET}").identification, settings["input_size"][-1]
    assert found.fits
    assert found.parts["size"].startswith(f"shorter edge to {int(side / settings['crop_pct'])},")
    assert found.parts["resize"].startswith(settings["interpolation"])
    assert found.parts["crop"].startswith(f"centre crop {side},")
    assert_normalizes(found.parts["normalize"], settings["mean"], settings["std"])


@pytest.fixture
def pictures(tmp_path):
    from PIL import Image
    from skimage import data

    (tmp_path / "pictures").mkdir()
    for name in ("coffee", "chelsea", "astronaut"):
        Image.fromarray(getattr(data, name)()).save(tmp_path / "pictures" / f"{name}.png")
    return tmp_path / "pictures"


@pytest.mark.slow
def test_the_two_back_ends_of_vit_are_a_level_apart_on_a_few_values(pictures):
    results = resizecheck.explain(pictures / "coffee.png", f"hf:{VIT},backend=pil", f"hf:{VIT},backend=torchvision")
    (found,) = results.explanations
    (share,) = found.shares
    assert (share.stage, share.verdict, share.largest_error) == ("resize", "rounding", pytest.approx(1))
    assert 0.001 < share.values / found.values < 0.004


@pytest.mark.slow
def test_the_impact_on_a_classifier_is_that_of_running_it(pictures):
    import preprocessing
    import timm
    import torch
    from PIL import Image

    results = resizecheck.explain(pictures, named("plain"), named("serving_all", "bgr"), model=f"timm:{RESNET}")
    model, images = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval(), sorted(pictures.iterdir())

    def logits(planted):
        batch = [preprocessing.serving(np.asarray(Image.open(each))[:, :, ::-1], planted) for each in images]
        return model(torch.from_numpy(np.stack(batch))).detach().numpy()

    impact, right = results.impact, logits([])
    for effect, planted in ((impact, list(preprocessing.PLANTED)), (impact.stages["channels"], ["bgr"])):
        wrong = logits(planted)
        assert (effect.images, effect.top1_flips) == (3, (right.argmax(1) != wrong.argmax(1)).sum())
        assert effect.largest_change == pytest.approx(np.abs(right - wrong).max(), rel=0.02)
    assert next(iter(impact.stages)) == "channels"
    assert json.loads(results.to_json())["impact"]["top1_flips"] == impact.top1_flips


@pytest.mark.slow
def test_a_model_without_classes_is_judged_by_its_embeddings(pictures):
    names = named("plain"), named("serving_bgr", "bgr")
    impact = resizecheck.explain(pictures / "chelsea.png", *names, model="hf:facebook/dinov2-small").impact
    assert (impact.outputs, impact.top1_flips, 0.5 < impact.least_cosine < 0.999) == ("embeddings", None, True)
