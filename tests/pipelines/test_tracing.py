"""Each library's resize is traced with its line, and is proposed as what it really does."""

import ast
from contextlib import closing
from inspect import getsource

import pytest

from resizecheck.adapters import BUNDLED, hooks, pipelines, tracing, watching
from resizecheck.adapters.shipping import hook_sources
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.checking import checked_call
from resizecheck.runner.pipeline_process import PipelineProcess

CALLS = {
    "pillow": ("from PIL import Image", "np.asarray(Image.fromarray(image).resize((30, 20), Image.LANCZOS))"),
    "opencv": ("from cv2 import INTER_AREA, resize", "resize(image, (30, 20), interpolation=INTER_AREA)"),
    "torchvision": (
        "import torch, torchvision.transforms.v2.functional as f",
        "f.resize(torch.tensor(image).permute(2, 0, 1), [20, 30])",
    ),
    "skimage": ("from skimage.transform import resize", "resize(image / 255, (20, 30))"),
    "scipy": ("import scipy.ndimage", "scipy.ndimage.zoom(image, (0.4, 0.5, 1), order=1)"),
    "tensorflow": ("import tensorflow as tf", "tf.image.resize(image, (20, 30), antialias=True)"),
    "jax": ("import jax", "jax.image.resize(image / 255, (20, 30, 3), 'linear')"),
    "kornia": (
        "import kornia, torch",
        "kornia.geometry.transform.resize(torch.tensor(image / 255).permute(2, 0, 1), (20, 30), antialias=True)",
    ),
    "vips": ("import pyvips", "pyvips.Image.new_from_array(image).resize(0.5, vscale=0.4).numpy()"),
}
HEAVY = ("tensorflow", "jax", "kornia", "torchvision")


@pytest.mark.parametrize(
    "library",
    [pytest.param(each, marks=[pytest.mark.needs(each), *[pytest.mark.slow] * (each in HEAVY)]) for each in CALLS],
)
def test_a_call_is_traced_once_with_its_sizes_and_its_line(library, tmp_path):
    imports, call = CALLS[library]
    (file := tmp_path / "serve.py").write_text(
        f"import numpy as np\n{imports}\ndef function(image):\n    return {call}\n"
    )
    setup = f"names = {{'__name__': 'serve'}}\nexec(compile(open({str(file)!r}).read(), {str(file)!r}, 'exec'), names)"
    code, photo = (
        pipelines.code(f"{setup}\nfunction = names['function']", pipelines.Input.ARRAY, None),
        make_photo(50, 60),
    )
    with closing(PipelineProcess(60, None)) as process:
        before = process.outputs(code, photo)[""]
        (traced,) = process.resize_calls(code, photo, keeps_pixels=True)
        assert (process.outputs(code, photo)[""] == before).all()
    assert (traced.shape, traced.size, traced.source) == ((50, 60), (20, 30), "serve.py:4")
    assert any(checked_call(traced, each) for each in traced.resizes())
    assert not any(checked_call(traced, each) for each in traced._replace(name="pillow:nearest").resizes())


@pytest.mark.needs("opencv")
def test_no_hook_is_left_after_a_call_that_raises():
    import cv2

    from resizecheck.adapters.opencv import ADAPTER

    original, tracer = cv2.resize, tracing.Tracer(hook_sources([ADAPTER]))
    with pytest.raises(cv2.error), tracer:
        cv2.resize(make_photo(4, 4), (0, 0))
    assert cv2.resize is original


def test_its_source_is_that_of_python_3_8():
    sources = [
        *map(getsource, (hooks, tracing, watching)),
        *(each for _, each in hook_sources(BUNDLED, with_warps=True).values()),
    ]
    assert all(ast.parse(each, feature_version=(3, 8)).body for each in sources)
