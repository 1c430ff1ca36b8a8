"""Pipelines are built from random stages and real libraries, and their recipes recovered. It needs no worker."""

import math
import random
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from preprocessing import opencv, pillow
from threadpoolctl import threadpool_limits

from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.checking import check
from resizecheck.pipelines.finding.chains import ChainFinder
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.step import the
from resizecheck.pipelines.walk import Photo

pytestmark = pytest.mark.needs("pillow", "opencv", "torch")

UNSEEN = [(480, 640), (500, 375), (333, 500), (224, 227), (90, 310), (49, 49), (720, 1280)]


def by_torch(image, size, **options):
    import torch

    batch = torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(batch, tuple(size), **options)[0].permute(1, 2, 0).numpy()


# Each with its kernel, whether that is widened, and its grid.
RESIZES = [
    (lambda i, s: pillow(i, s), ("linear", True, "half_pixel")),
    (lambda i, s: pillow(i, s, "BICUBIC"), ("cubic (a=-0.5)", True, "half_pixel")),
    (lambda i, s: pillow(i, s, "LANCZOS"), ("lanczos3", True, "half_pixel")),
    (lambda i, s: pillow(i, s, "NEAREST"), ("nearest", False, "half_pixel")),
    (lambda i, s: opencv(i, s), ("linear", False, "half_pixel")),
    (lambda i, s: opencv(i, s, "CUBIC"), ("cubic (a=-0.75)", False, "half_pixel")),
    (lambda i, s: opencv(i, s, "NEAREST"), ("nearest", False, "asymmetric")),
    (lambda i, s: by_torch(i, s, mode="bilinear", antialias=True), ("linear", True, "half_pixel")),
    (lambda i, s: by_torch(i, s, mode="bicubic", align_corners=True), ("cubic (a=-0.75)", False, "align_corners")),
]
WHOLES = [math.floor, round, math.ceil]
SPLITS = [lambda margin: margin // 2, lambda margin: round(margin / 2), lambda margin: (margin + 1) // 2, lambda m: 0]


class Built(NamedTuple):
    run: object
    weighting: tuple
    order: list
    mean: list
    deviation: list
    axes: str


def built(chance, spoil=lambda image: image, resizes=RESIZES):
    (resize, weighting), whole, split = (chance.choice(each) for each in (resizes, WHOLES, SPLITS))
    side, form = chance.choice([64, 96, 112]), chance.choice(["stretch", "crop", "pad", "crop first", "pad first"])
    target, fill = side + chance.choice([0, 9, 16]), [chance.randrange(256) for _ in range(3)]
    order, axes = chance.choice([[0, 1, 2], [2, 1, 0]]), chance.choice(["HWC", "CHW"])
    mean, deviation = ([round(chance.uniform(0.2, 0.6), 3) for _ in range(3)] for _ in range(2))

    def scaled(image, edge, to):
        return resize(image, [max(whole(Fraction(length * to, edge)), 1) for length in image.shape[:2]])

    def crop(image, length):
        top, left = (split(each - length) for each in image.shape[:2])
        return np.ascontiguousarray(image[top : top + length, left : left + length])

    def pad(image, length):
        top, left = (split(length - each) for each in image.shape[:2])
        padded = np.full((length, length, 3), fill, image.dtype)
        padded[top : top + len(image), left : left + image.shape[1]] = image
        return padded

    def run(image):
        shorter, longer = sorted(image.shape[:2])
        image = {
            "stretch": lambda: resize(image, (side, target)),
            "crop": lambda: crop(scaled(image, shorter, target), side),
            "pad": lambda: pad(scaled(image, longer, side), side),
            "crop first": lambda: resize(crop(image, shorter), (side, side)),
            "pad first": lambda: resize(pad(image, longer), (side, side)),
        }[form]()
        image = ((spoil(image)[:, :, order] / 255 - mean) / deviation).astype(np.float32)
        return image.transpose(2, 0, 1) if axes == "CHW" else image

    return Built(run, weighting, order, mean, deviation, axes)


def seeds(quick, in_all):
    return [pytest.param(seed, marks=pytest.mark.slow if seed >= quick else ()) for seed in range(in_all)]


def faults_of(run):
    with threadpool_limits(1):
        recipe, shapes, *_ = ChainFinder(run, lambda image: [], (389, 521), []).fit()
        photos = [Photo(make_photo(*shape)) for shape in UNSEEN if shape not in shapes]
        return recipe, [photo.shape for photo in photos if check(recipe, photo, run(photo.pixels)).fault]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("seed", seeds(6, 40))
def test_a_pipeline_of_random_stages_is_recovered(seed):
    pipeline = built(random.Random(seed))
    recipe, faults = faults_of(pipeline.run)
    assert (recipe.unconfirmed, faults) == ((), [])
    convention = recipe.resize.shrinking
    assert (convention.kernel_label, convention.antialias, convention.grid) == pipeline.weighting
    assert (list(the(recipe.steps, ChannelOrder).colours), recipe.layout.axes) == (pipeline.order, pipeline.axes)
    np.testing.assert_allclose(recipe.normalize.mean_and_deviation, [pipeline.mean, pipeline.deviation], atol=1e-4)


def repeats_a_column(image):
    return image[:, [each - (each == 37) for each in range(image.shape[1])]]


def swaps_two_rows(image):
    return image[[{30: 31, 31: 30}.get(each, each) for each in range(len(image))]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(1, 4))
@pytest.mark.parametrize("spoil", [repeats_a_column, swaps_two_rows])
def test_a_fault_in_a_few_lines_stays_a_bug_and_leaves_the_recipe_standing(spoil, seed):
    recipe, faults = faults_of(built(random.Random(seed), spoil).run)
    assert (recipe.unconfirmed, len(faults) >= len(UNSEEN) - 2) == ((), True)


def shifted_by_half_a_pixel(image, size):
    for axis, length in enumerate(size):
        old = image.shape[axis]
        at = ((np.arange(length) + 0.5) * old / length).clip(0, old - 1)
        share = np.expand_dims(at % 1, (1 - axis, 2))
        image = image.take(at.astype(int), axis) * (1 - share) + image.take(np.ceil(at).astype(int), axis) * share
    return image


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(1, 3))
def test_a_shift_of_half_a_pixel_is_taken_for_no_crop(seed):
    _, faults = faults_of(built(random.Random(seed), resizes=[(shifted_by_half_a_pixel, None)]).run)
    assert len(faults) >= len(UNSEEN) - 1
