"""libvips inside a pipeline: its size, its crop and its resize are named, and a fault beside them still shows."""

from functools import partial

import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "vips")
slow = partial(pytest.param, marks=pytest.mark.slow)

# Shrunk; enlarged; with one axis of each; reduced first; and with positions between two entries of the table.
CASES = "120x161,30x41,40x150,700x333,65x67,33x35"


def picture(image):
    import pyvips

    return pyvips.Image.new_from_array(image, interpretation="srgb")


def cover(image, edge=64):
    return picture(image).thumbnail_image(edge, height=edge, crop="centre").numpy()


def inside(image, edge=64):
    return picture(image).thumbnail_image(edge, height=edge).numpy()


def stretched(image, **options):
    return picture(image).resize(64 / image.shape[1], vscale=64 / image.shape[0], **options).numpy()


def by_a_scale(image):
    return picture(image).resize(224 / max(image.shape[:2])).numpy()


def named(pipeline, **options):
    results = resizecheck.identify(resizecheck.pipeline(pipeline), **options)
    (recipe,) = results.recipes
    assert (recipe.unconfirmed, [each.cause for _, each in results.findings() if each.verdict == "bug"]) == ([], [])
    return recipe.stages


def test_a_thumbnail_with_a_crop_has_three_stages():
    stages = named(cover, cases=CASES)
    assert stages["size"].startswith("shorter edge to 64, other edge rounded half up")
    assert stages["crop"] == "centre crop 64, odd margin floored"
    for words in ("lanczos3 when shrinking", "reduction with gap 2", "late_when_enlarging grid", "the unrounded scale"):
        assert words in stages["resize"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pipeline", "edge", "scale"),
    [
        (
            partial(cover, edge=224),
            "shorter",
            "1 / (edge / target)",
        ),
        (
            partial(inside, edge=224),
            "longer",
            "1 / (edge / target)",
        ),
        (by_a_scale, "longer", "target / edge"),
    ],
)
def test_each_size_rule_holds_on_the_default_cases(pipeline, edge, scale):
    assert named(pipeline)["size"] == f"{edge} edge to 224, other edge rounded half up, from the scale {scale}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "start"),
    [
        ({"kernel": "linear"}, "bilinear, antialiased, after an integer reduction"),
        ({"kernel": "cubic"}, "bicubic (a=-0.5), antialiased, after"),
        ({"kernel": "lanczos2"}, "bicubic (a=-0.5), lanczos2 when shrinking"),
        ({"kernel": "mitchell"}, "bicubic (a=-0.5), mitchell when shrinking"),
        ({"gap": 0}, "bicubic (a=-0.5), lanczos3 when shrinking, antialiased, late_when_enlarging grid"),
    ],
)
def test_each_kernel_is_told_from_the_others(options, start):
    assert named(partial(stretched, **options), cases=CASES)["resize"].startswith(start)


@pytest.mark.parametrize("case", ["40x150", slow("33x35"), slow("700x333")])
def test_one_value_that_is_six_levels_off_is_a_bug_though_libvips_declares_a_wider_bound(case):
    def spoiled(image):
        out = stretched(image).copy()
        if "{}x{}".format(*image.shape) == case:
            out[20, 30, 1] = int(out[20, 30, 1]) + (6 if out[20, 30, 1] < 128 else -6)
        return out

    results = resizecheck.identify(resizecheck.pipeline(spoiled), cases=CASES)
    assert [(each.stage, each.case, each.cases) for _, each in results.findings() if each.verdict == "bug"] == [
        ("resize", case, 1)
    ]


@pytest.mark.slow
def test_it_is_pinned_and_is_not_ported(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import pyvips\ndef run(image):\n    return pyvips.Image.new_from_array(image).thumbnail_image(64).numpy()"
    )
    name, pins = f"pipeline:{file}:run", tmp_path / "pins.json"
    assert resizecheck.pin(name, pins=pins, cases=CASES).exit_status == 0
    assert ("late_when_enlarging" in pins.read_text(), resizecheck.verify(pins=pins).exit_status) == (True, 0)
    with pytest.raises(resizecheck.UsageError, match="no port has its resize"):
        resizecheck.port(name, to="numpy", out=tmp_path / "port")
    file.write_text(file.read_text().replace("(64)", "(64, crop='centre')"))
    assert {each.stage for _, each in resizecheck.verify(pins=pins).findings()} >= {"size", "crop"}
