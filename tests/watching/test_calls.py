"""`watch` sees each resize once, under its true name and at the user's line."""

import json
import os
import random
import subprocess
import sys

import pytest

from resizecheck.adapters.watching import MOST_SIZES
from resizecheck.checkers.watched.logs import prepared_environment, read_logs
from resizecheck.checkers.watched.uses import records_of, use_of

pytestmark = pytest.mark.needs("pillow", "opencv")

START = "import numpy as np, cv2\nfrom PIL import Image\nrgb = np.zeros((30, 40, 3), np.uint8)\n"


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """Runs a program with the hooks and without the checks, and gives its calls by line."""
    monkeypatch.chdir(tmp_path)

    def run(source):
        (tmp_path / "main.py").write_text(source)
        (logs := tmp_path / "logs").mkdir()
        ran = subprocess.run(
            [sys.executable, "main.py"], env=os.environ | prepared_environment(logs), capture_output=True
        )
        assert ran.returncode == 0, ran.stderr.decode()
        return records_of(use_of(*each, None) for each in read_logs(logs).sites.items())

    return run


def assert_named(seen, start, table):
    """Each row has a line of code with its name, case, dtype and channels, or with a word of its obstacle."""
    calls, first = seen(start + "\n".join(row[0] for row in table)), start.count("\n") + 1
    assert [each.source for each in calls] == [f"main.py:{first + n}" for n in range(len(table))]
    for call, (code, *expected) in zip(calls, table, strict=True):
        if len(expected) == 1:
            assert (code, call.name, expected[0] in call.obstacle) == (code, "", True)
        else:
            assert (code, call.name, *call.cases, *call.dtypes, *call.channels, call.count) == (code, *expected, 1)


def test_pillow_and_opencv_calls_get_their_real_options(seen):
    start = START + "from cv2 import resize\nfrom PIL import ImageOps\npicture = Image.fromarray(rgb)\n"
    table = [
        ("picture.resize((8, 6))", "pillow:bicubic", "30x40:6x8", "uint8", 3),
        ("picture.convert('P').resize((8, 6), Image.LANCZOS)", "pillow:nearest", "30x40:6x8", "uint8", 1),
        ("picture.convert('RGBA').resize((8, 6), 2)", "pillow:bilinear,alpha=true", "30x40:6x8", "uint8", 4),
        ("picture.convert('CMYK').resize((8, 6), 2)", "pillow:bilinear", "30x40:6x8", "uint8", 4),
        ("picture.convert('F').resize([8, 6], resample=4)", "pillow:box", "30x40:6x8", "float32", 1),
        ("picture.copy().thumbnail((8, 8))", "pillow:bicubic,reducing_gap=2", "30x40:6x8", "uint8", 3),
        ("picture.resize((8, 6), box=(0, 0, 40, 30))", "pillow:bicubic", "30x40:6x8", "uint8", 3),
        ("ImageOps.fit(picture, (8, 8))", "box="),
        ("picture.reduce(2)", "blocks"),
        ("resize(rgb, (8, 6), interpolation=cv2.INTER_AREA)", "opencv:area", "30x40:6x8", "uint8", 3),
        ("resize(rgb[..., 0], dsize=(8, 6))", "opencv:linear", "30x40:6x8/strided", "uint8", 1),
        ("resize(rgb / 2, None, fx=0.3, fy=2)", "opencv:linear", "30x40@2x0.3", "float64", 3),
        ("resize(rgb, (0, 0), None, 0.5, 0.5, 6)", "opencv:nearest_exact", "30x40@0.5", "uint8", 3),
        ("resize(rgb, (8, 6), cv2.INTER_NEAREST)", "opencv:linear", "30x40:6x8", "uint8", 3),
        ("resize(cv2.UMat(rgb), (8, 6))", "UMat"),
        ("cv2.pyrDown(rgb)", "pyramid"),
        ("resize(rgb[0, :, 0], (1, 6))", "not laid out"),
    ]
    assert_named(seen, start, table)


@pytest.mark.parametrize("kind", ["1", "P", "PA", "L", "LA", "I;16"])
def test_a_kind_of_picture_is_called_nearest_if_this_pillow_gives_nearest_pixels(seen, kind):
    from PIL import Image

    picture = Image.frombytes(kind, (40, 30), random.Random(0).randbytes(2400))
    is_nearest = picture.resize((8, 6)).tobytes() == picture.resize((8, 6), Image.NEAREST).tobytes()
    (call,) = seen(START + f"Image.new({kind!r}, (40, 30)).resize((8, 6))")
    assert call.name.partition(",")[0] == ("pillow:nearest" if is_nearest else "pillow:bicubic")


@pytest.mark.needs("torch", "torchvision", "kornia", "scipy", "skimage", "vips")
def test_other_libraries_and_their_wrappers_count_once(seen):
    start = START + (
        "import torch, kornia, pyvips, skimage.transform as T\nfrom scipy.ndimage import zoom\n"
        "from torch.nn.functional import interpolate\nfrom torchvision.transforms import v2\n"
        "x, vips = torch.rand(1, 3, 30, 40), pyvips.Image.new_from_array(rgb)\n"
    )
    antialiased = "torch:bilinear,antialias=true"
    table = [
        (
            "interpolate(x, 8, mode='bicubic', align_corners=True)",
            "torch:bicubic,align_corners=true",
            "30x40:8x8",
            "float32",
            3,
        ),
        (
            "torch.nn.Upsample(scale_factor=1.5)(x.repeat(2, 9, 1, 1))",
            "torch:nearest",
            "30x40@1.5/batch",
            "float32",
            27,
        ),
        (
            "interpolate(x, scale_factor=0.35, recompute_scale_factor=True)",
            "torch:nearest",
            "30x40:10x14",
            "float32",
            3,
        ),
        ("interpolate(x[0, :1], 7, mode='linear')", "torch:bilinear", "40:7", "float32", 30),
        ("interpolate(x[None], 2, mode='trilinear')", "torch:bilinear", "3x30x40:2x2x2", "float32", 1),
        (
            "v2.Resize((6, 8))(x.to(memory_format=torch.channels_last))",
            antialiased,
            "30x40:6x8/channels_last",
            "float32",
            3,
        ),
        ("v2.Resize((6, 8))(Image.fromarray(rgb))", "pillow:bilinear", "30x40:6x8", "uint8", 3),
        ("interpolate(x.to('meta'), 8)", "meta"),
        (
            "kornia.geometry.resize(x, (6, 8), antialias=True)",
            "kornia:bilinear,antialias=true",
            "30x40:6x8",
            "float32",
            3,
        ),
        (
            "T.rescale(rgb, 0.5, channel_axis=2, preserve_range=True)",
            "skimage:order1,preserve_range=true",
            "30x40:15x20",
            "uint8",
            3,
        ),
        ("T.resize(rgb, (6, 8), anti_aliasing_sigma=1)", "sigma"),
        ("T.pyramid_reduce(rgb[..., 0])", "pyramid"),
        ("zoom(rgb, (2, 0.5, 1), order=1, mode='nearest')", "scipy:order1,mode=nearest", "30x40:60x20", "uint8", 3),
        ("zoom(rgb[..., 0], 2, prefilter=False)", "prefilter"),
        ("vips.resize(0.5, kernel='cubic')", "vips:cubic", "30x40:15x20", "uint8", 3),
        ("vips.resize(0.33)", "scale factor"),
        ("vips.thumbnail_image(8)", "thumbnail"),
    ]
    assert_named(seen, start, table)


@pytest.mark.slow
@pytest.mark.needs("tensorflow", "jax")
def test_tensorflow_and_jax(seen):
    start = START + "import jax, tensorflow as tf\nv1 = tf.compat.v1.image\n"
    table = [
        (
            "tf.image.resize(rgb, (6, 8), 'lanczos3', antialias=True)",
            "tensorflow:lanczos3,antialias=true",
            "30x40:6x8",
            "uint8",
            3,
        ),
        ("tf.image.resize_with_pad(rgb, 6, 9)", "tensorflow:bilinear", "30x40:6x8", "uint8", 3),
        ("v1.resize(rgb, (6, 8), 2, align_corners=True)", "tf1:bicubic,align_corners=true", "30x40:6x8", "uint8", 3),
        (
            "v1.resize_bilinear(rgb[None], (6, 8), half_pixel_centers=True)",
            "tf1:bilinear,half_pixel_centers=true",
            "30x40:6x8",
            "uint8",
            3,
        ),
        (
            "jax.image.resize(rgb, (6, 8, 3), 'bicubic', antialias=False)",
            "jax:cubic,antialias=false",
            "30x40:6x8",
            "uint8",
            3,
        ),
    ]
    assert_named(seen, start, table)


def test_threads_and_workers_of_each_kind_are_counted(seen):
    calls = seen(
        START
        + """\
import functools, multiprocessing, subprocess, sys, os
from concurrent.futures import ThreadPoolExecutor
def work(_):
    return cv2.resize(rgb, (8, 6))
if __name__ == '__main__':
    work(0)
    list(ThreadPoolExecutor(4).map(work, range(4000)))
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.map(work, range(10))
    with multiprocessing.get_context('spawn').Pool(1) as pool:
        pool.map(functools.partial(cv2.resize, dsize=(3, 3)), [rgb] * 7)
    subprocess.run([sys.executable, '-c', 'import main, os; main.work(0); os._exit(0)'], check=True)
"""
    )
    methods = 1 if sys.platform == "win32" else 3
    assert {each.source: each.count for each in calls} == {"main.py:7": 4002 + 10 * methods, "main.py:14": 7}


def test_endless_sizes_are_counted_and_sampled_and_take_no_more_memory(seen):
    (call,) = seen(
        START
        + """\
import gc, tracemalloc
def run(first, count):
    for n in range(first, first + count):
        cv2.resize(rgb, (64 + n % 150, 64 + n // 150))
tracemalloc.start()
run(0, 10_000); gc.collect()
before = tracemalloc.get_traced_memory()[0]
run(10_000, 10_000); gc.collect()
assert tracemalloc.get_traced_memory()[0] - before < 20_000
run(-63 * 150, 1)
"""
    )
    assert (call.count, len(call.cases) <= MOST_SIZES, "30x40:1x64" in call.cases) == (20_001, True, True)


REAL = """
import hashlib, json, os, sys
import albumentations, cv2, numpy as np, timm, torch, transformers
from PIL import Image

def count_by_profiler(*_):
    watched = {Image.Image.resize.__code__: "pillow", torch.nn.functional.interpolate.__code__: "torch"}
    def profile(frame, event, callee):
        is_python = event == "call" and frame.f_back.f_code not in watched
        library = watched.get(frame.f_code) if is_python else event == "c_call" and callee is cv2.resize and "opencv"
        if library:
            with open("counted", "a") as file:
                print(library, file=file)
    if "--count" in sys.argv:
        sys.setprofile(profile)

class Photos(torch.utils.data.Dataset):
    def __init__(self):
        self.of_timm = timm.data.create_transform(64, is_training=True, interpolation="bicubic")
        self.augment = albumentations.Compose([albumentations.Resize(48, 48), albumentations.Downscale(p=1)], seed=1)
    def __len__(self):
        return 6
    def __getitem__(self, number):
        photo = np.random.default_rng(number).integers(0, 256, (90 + number, 120, 3), np.uint8)
        both = self.augment(image=photo, mask=photo[..., 0] // 64)
        return self.of_timm(Image.fromarray(photo)), both["image"], both["mask"]

if __name__ == "__main__":
    torch.manual_seed(0)
    digest, processor = hashlib.sha256(), transformers.ViTImageProcessor()
    model = timm.create_model("vit_tiny_patch16_224", dynamic_img_size=True, depth=1).eval()
    for method in ("fork", "spawn"):
        options = dict(num_workers=2, worker_init_fn=count_by_profiler, multiprocessing_context=method)
        for batch in list(torch.utils.data.DataLoader(Photos(), 3, **options)):
            count_by_profiler()
            for part in (*batch, model(batch[0]).detach(), processor(batch[1][0].numpy())["pixel_values"][0]):
                digest.update(np.asarray(part).tobytes())
            sys.setprofile(None)
    print(digest.hexdigest())
"""


@pytest.mark.slow
@pytest.mark.needs("torch", "torchvision")
@pytest.mark.modules("timm", "transformers", "albumentations")
def test_real_libraries_give_the_same_bits_and_as_many_calls_as_a_profiler_counts(cli, write, tmp_path):
    write(main=REAL)
    quiet = os.environ | {"NO_ALBUMENTATIONS_UPDATE": "1"}
    alone = subprocess.run(
        [sys.executable, "main.py", "--count"], cwd=tmp_path, env=quiet, capture_output=True, text=True
    )
    watched = cli("watch", "--out=out", "--", sys.executable, "main.py", env=quiet)
    assert (watched.returncode, watched.stdout, len(alone.stdout)) == (0, alone.stdout, 65), alone.stderr
    counted, calls = (
        (tmp_path / "counted").read_text().split(),
        json.loads((tmp_path / "out/results.json").read_text())["calls"],
    )
    for library in ("pillow", "opencv", "torch"):
        assert sum(each["count"] for each in calls if each["name"].startswith(library)) == counted.count(library) > 0
    through = {each["source"]: set(each["through"]) for each in calls}
    assert list(through) == ["main.py:24", "main.py:25", "main.py:35"]
    assert "albumentations" in through["main.py:24"]
