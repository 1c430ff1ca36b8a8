"""The options of `hf:` names: a revision, and code that comes with a model."""

import json

import numpy as np
import pytest

import resizecheck
from resizecheck.resizers.names import parse, read_in

pytestmark = [pytest.mark.needs("pillow"), pytest.mark.modules("transformers")]

SETTINGS = {"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 32}}
OWN_CODE = """
import pathlib, numpy as np, transformers
pathlib.Path({mark!r}).touch()

class Processor(transformers.BaseImageProcessor):
    def __call__(self, images, return_tensors):
        return {{"pixel_values": np.asarray(images.resize((20, 20), 2))}}

class Config(transformers.ViTConfig):
    model_type = "own"

class Network(transformers.ViTForImageClassification):
    config_class = Config
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its code leaves the file `ran` beside it."""
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "own.py").write_text(OWN_CODE.format(mark=str(tmp_path / "ran")))
    return tmp_path / "model"


def test_options_have_one_order_and_a_revision_keeps_its_case(tmp_path):
    name = parse("hf:org/model, trust_remote_code=True,revision=refs/pr/V1,backend=pil@5.0").name_in(tmp_path)
    assert name == read_in(name, tmp_path) == "hf:org/model,backend=pil,revision=refs/pr/V1,trust_remote_code=true"
    assert parse("hf:org/model,revision=a").identity != parse("hf:org/model,revision=b").identity


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hf:org/model,revision=", "has no value"),
        ("hf:org/model,revison=a", "Did you mean revision"),
        ("hf:org/model,trust_remote_code", "NAME=VALUE"),
        ("hf:org/model,trust_remote_code=maybe", "Choose from: true, false"),
        ("hf:.,revision=a", "is a folder"),
        ("timm:resnet18,revision=a", "unknown option"),
    ],
)
def test_a_bad_option_is_refused_for_a_pipeline_and_for_a_model(tmp_path, name, words):
    np.save(tmp_path / "a.npy", np.zeros((8, 8, 3), np.uint8))
    with pytest.raises(resizecheck.UsageError, match=words):
        resizecheck.identify(name)
    with pytest.raises(resizecheck.UsageError, match=words):
        resizecheck.explain(tmp_path / "a.npy", "hf:org/model", "hf:org/model", model=name)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "kind", ["ViTImageProcessor", "Processor"], ids=["transformers has that name too", "it has not"]
)
def test_a_processor_s_own_code_is_neither_run_nor_replaced_unasked(cli, folder, kind):
    own = {"image_processor_type": kind, "auto_map": {"AutoImageProcessor": "own.Processor"}}
    (folder / "preprocessor_config.json").write_text(json.dumps(SETTINGS | own))
    ran = cli("identify", "hf:model", input="y\n")
    assert (ran.returncode, ",trust_remote_code=true" in ran.stderr, "[y/N]" in ran.stderr + ran.stdout) == (
        2,
        True,
        False,
    )
    assert not (folder.parent / "ran").exists()


@pytest.mark.slow
def test_trust_is_pinned_with_the_name(cli, folder):
    own = {"auto_map": {"AutoImageProcessor": "own.Processor"}}
    (folder / "preprocessor_config.json").write_text(json.dumps(SETTINGS | own))
    assert "fixed 32x32" in cli("identify", "hf:model,trust_remote_code=false", "--case=50x60").stdout
    assert not (folder.parent / "ran").exists()
    assert cli("pin", "hf:model,trust_remote_code=true", "--case=50x60").returncode == 0
    assert "hf:model,trust_remote_code=true" in (folder.parent / "resizecheck-pins.json").read_text()
    assert cli("verify").returncode == 0
    (folder / "own.py").write_text((folder / "own.py").read_text().replace("20), 2)", "20), 3)"))
    assert cli("verify").returncode == 1


@pytest.mark.slow
def test_a_model_s_own_code_runs_only_when_trusted(folder):
    from contextlib import closing

    from test_model_outputs import Model, PipelineProcess, tiny, with_channels_swapped

    tiny("ViTForImageClassification", folder)
    own = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForImageClassification": "own.Network"},
    }
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    with closing(PipelineProcess(60, None)) as process:
        for option in ("", ",trust_remote_code=false"):
            assert ",trust_remote_code=true" in Model(f"hf:{folder}{option}", process).load()
        assert not (folder.parent / "ran").exists()
        assert with_channels_swapped(f"hf:{folder},trust_remote_code=true", process, 32).impact().outputs == "logits"


@pytest.mark.slow
def test_a_revision_is_the_one_that_is_loaded_pinned_and_verified(cli, tmp_path, monkeypatch):
    from contextlib import closing

    from test_model_outputs import PipelineProcess, tiny, with_channels_swapped

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    repository = tmp_path / "hub" / "models--org--model"
    (repository / "refs").mkdir(parents=True)
    for branch, commit, side, labels in (("V1", "a" * 40, 32, 1), ("main", "b" * 40, 48, 5)):
        tiny("ViTForImageClassification", snapshot := repository / "snapshots" / commit, num_labels=labels)
        (snapshot / "preprocessor_config.json").write_text(json.dumps(SETTINGS | {"size": side}))
        (repository / "refs" / branch).write_text(commit)
    assert cli("pin", "hf:org/model,revision=V1", "--case=50x60").returncode == 0
    assert cli("verify").returncode == 0
    with closing(PipelineProcess(60, None)) as process:
        assert with_channels_swapped("hf:org/model,revision=V1", process, 32).impact().outputs == "logits (yes above 0)"
    (repository / "refs" / "V1").write_text("b" * 40)
    assert cli("verify").returncode == 1
