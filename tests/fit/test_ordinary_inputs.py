"""The default cases span what people have, and advice holds over all of them."""

import numpy as np
import pytest
from mutation.subjects import CLASSES
from mutation.truth import ordinary_sizes
from test_small_rounding import found, write  # noqa: F401 (a fixture)

import resizecheck
from resizecheck import UsageError
from resizecheck.cases.photos import default_shapes
from resizecheck.cases.selection import select
from resizecheck.pipelines.steps.sizing import Aim, Only, Sizing, Whole

# ruff: noqa: F811
pytestmark = pytest.mark.needs("pillow", "opencv")

FUNCTION = """\
import cv2
import numpy as np

LIMIT = 777


def run(image, size):
    height, width = image.shape[:2]
    out = cv2.resize(image, size[::-1])
{}
    return out
"""
UINT8 = {"dtypes": "uint8", "channels": 3}


def everyday():
    return select(quick=True).with_everyday_cases(large=True).expand()


@pytest.mark.parametrize("of", ["pipelines", "functions"])
def test_the_default_inputs_span_what_people_have(of):
    shapes = default_shapes() if of == "pipelines" else [case.shape for case in everyday()]
    for heights, widths in (np.transpose(shapes), np.transpose(shapes)[::-1]):
        assert (widths.min(), widths.max() > 8000, (widths / heights).max() >= 20) == (1, True, True)
        assert ((widths > heights) & (heights > 3000)).any()
        assert ((widths == heights) & (widths > 2048)).any()
        assert set(widths[widths >= 128] % 16) == set(range(16))


@pytest.mark.parametrize("of", ["pipelines", "functions"])
@pytest.mark.parametrize(
    "is_so",
    [lambda ratios: ratios.min() >= 6, lambda ratios: ratios.max() < 1],
    ids=["shrunk a lot", "enlarged"],
)
def test_each_class_of_inputs_is_resized_as_its_ordinary_members_are(of, is_so):
    """A fault may need both, as a fast path for aligned images that reduces first does."""

    def classes_met(cases):
        shapes = [shape for shape, size in cases if is_so(np.divide(shape, size))]
        conditions = {text.replace("N", str(n)) for each in CLASSES.values() for text, limits in each for n in limits}
        return {each for each in conditions if any(eval(each, {"height": h, "width": w}) for h, w in shapes)}

    ours = [(each, 224) for each in default_shapes()] if of == "pipelines" else [case[:2] for case in everyday()]
    ordinary = classes_met((each, 224) for each in ordinary_sizes())
    assert len(ordinary) > 10
    assert ordinary - classes_met(ours) == set()


def test_long_output_rows_have_every_vector_tail():
    assert {case.size[1] % 32 for case in everyday() if case.size[1] >= 256} == set(range(32))


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    "fault",
    [
        "    if size[1] >= int('128') and size[1] % 8:\n        out[:, -(size[1] % 8) :] = 0",
        "    out = out[::-1] if height == LIMIT else out",
        "    out = out[::-1] if min(height, width) > int('2000') else out",
        "    out = out[::-1] if size == (320, 576) else out",
        "    out = out[::-1] if height * width > 14e6 else out",
    ],
)
def test_a_function_that_is_wrong_on_a_class_of_ordinary_sizes_fails(tmp_path, fault):
    file, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    file.write_text(FUNCTION.format(""))
    resizecheck.pin(f"py:{file}:run", pins=pins, quick=True, **UINT8)
    file.write_text(FUNCTION.format(fault))
    assert resizecheck.verify(pins=pins, allow="rounding").exit_status == 1
    assert resizecheck.compare(f"py:{file}:run", "opencv:linear", quick=True, **UINT8).exit_status == 1


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "condition",
    [
        "width == 777",
        "width > int('5') * height",
        "max(height, width) > int('4096')",
        "min(height, width) < int('32')",
        "height > width > int('2048')",
        "height == width > int('512')",
        "(height, width) == (600, 800)",
        "12_000 < width < 13_000",
        "height % 321 == 0 and width % 321 == 0 and height != width",
        "(height, width) == (int('64'), int('64'))",
    ],
)
def test_a_pipeline_that_branches_on_its_input_fails(write, tmp_path, condition):
    sound = "cv2.resize(image, (32, 32))"
    resizecheck.pin(write(sound), pins=tmp_path / "pins.json")
    name = write(f"{sound}[::-1] if {condition} else {sound}")
    assert resizecheck.verify(pins=tmp_path / "pins.json", allow="rounding").exit_status == 1
    assert resizecheck.compare(write(sound, "a"), name, allow="rounding").exit_status == 1


@pytest.mark.slow
def test_a_pin_without_a_recipe_does_not_vouch_for_a_new_branch(tmp_path):
    source = "import cv2\ndef run(image):\n{}    return cv2.resize(image, (32, 32)).reshape(16, -1)\n"
    file, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    file.write_text(source.format(""))
    resizecheck.pin(f"pipeline:{file}:run", pins=pins)
    file.write_text(source.format("    image = image[:, :, :3]\n"))
    assert resizecheck.verify(pins=pins).exit_status == 0
    file.write_text(source.format("    image = image[::-1] if len(image) == 777 else image\n"))
    (missing,) = resizecheck.verify(pins=pins).unavailable
    assert (missing.asked, "points to the size 776x776" in missing.reason) == (True, True)


def test_a_pass_says_what_it_covered_and_which_lines_it_did_not(cli, tmp_path):
    (tmp_path / "mine.py").write_text(FUNCTION.format("    if image.dtype == bool:\n        out = ~out"))
    ran = cli(
        "compare", "py:mine.py:run", "opencv:linear", "--allow=rounding", "--case=8x80:4x4,1000x50:9x9", "--out=."
    )
    expected = [
        "That covers sides of 8 to 1,000 pixels, and width to height 1:20 to 10:1.",
        "No case reached mine.py:11.",
    ]
    assert (ran.returncode, [line for line in ran.stdout.splitlines() if line in expected]) == (0, expected)
    assert expected[1] in (tmp_path / "report.md").read_text()


def test_numbers_are_found_wherever_the_code_keeps_them(tmp_path):
    (tmp_path / "settings.py").write_text("LIMIT = 311\nUNUSED = 977\n")
    (tmp_path / "late.py").write_text("def check(image):\n    return len(image) == 419\n")
    (tmp_path / "mine.py").write_text(
        "import settings\n"
        "class Prepare:\n"
        "    def __init__(self):\n        self.options = {'most': 523}\n"
        "    def __call__(self, image, size, least=617):\n"
        "        import late\n"
        "        late.check(image), settings.LIMIT\n"
        "        return image[:1, :1].repeat(size[0], 0).repeat(size[1], 1)\n"
        "run = Prepare()\n"
    )
    results = resizecheck.pin(
        f"py:{tmp_path}/mine.py:run", pins=tmp_path / "p.json", quick=True, dtypes="uint8", channels=1
    )
    heights = {int(case.partition("x")[0]) for case in results.settings["cases"]}
    assert {n + step for n in (311, 419, 523, 617) for step in (-1, 0, 1)} <= heights
    assert 977 not in heights


LINE = "np.pad({0}, [(0, 0), (0, 320 - {0}.shape[1]), (0, 0)])"
SQUEEZED = LINE.format("cv2.resize(image, (min(-(-48 * width // height), 320), 48))")
CUT = LINE.format("cv2.resize(image, (-(-48 * width // height), 48))[:, :320]")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("options", [{"cases": "32x400"}, {}])
def test_a_long_line_that_is_squeezed_against_one_that_is_cut(write, options):
    results = resizecheck.compare(write(SQUEEZED, "a"), write(CUT), allow="rounding", **options)
    assert (results.exit_status, {verdict for _, verdict in found(results)}) == (1, {"convention"})
    assert "at most 320, by squeezing it alone" in results.recipes[0].stages["size"]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("expression", "shape"), [(SQUEEZED, (32, 400)), ("thumbnail(image, reducing_gap=None)", (230, 640))]
)
@pytest.mark.parametrize("language", ["numpy", *(pytest.param(each, marks=pytest.mark.slow) for each in ("c", "js"))])
def test_a_port_has_the_whole_size_rule(write, tmp_path, expression, shape, language):
    cases = "x".join(map(str, shape)) + ",300x400,97x1499"
    port = resizecheck.port(write(expression), to=language, out=tmp_path / "port", cases=cases).port
    assert port.equal == port.cases > 3


def test_the_size_rule_of_a_thumbnail_is_pillows():
    from PIL import Image

    for box in ((224, 224), (100, 160)):
        rule = Sizing(Aim.INSIDE, box, whole=Whole.CLOSEST_ASPECT, only=Only.SHRINKS)
        for shape in ((height, width) for height in range(1, 700, 13) for width in range(2, 1300, 22)):
            picture = Image.new("1", shape[::-1])
            picture.thumbnail(box[::-1], Image.NEAREST, reducing_gap=None)
            # From 13.1 Pillow makes a very thin picture an empty one. No size rule does, so that stays a fault.
            assert rule(shape)[0] == (picture.height or 1, picture.width or 1)


@pytest.mark.slow
def test_a_thumbnail_is_identified_with_its_own_rounding(write):
    results = resizecheck.identify(write("thumbnail(image)"), cases="230x640", quick=True)
    assert (results.exit_status, "closest aspect ratio" in results.identification.summary) == (0, True)


@pytest.mark.slow
def test_a_way_to_round_that_no_rule_has_is_not_taken_for_one_that_is_known(write):
    size = "[max(int(length * 224 / max(height, width) + 0.49), 1) for length in (height, width)]"
    (recipe,) = resizecheck.identify(write(f"pillow(image, tuple({size}))")).recipes
    assert (recipe.measured, recipe.code) == (["size"], "")


TO_AREA = """\
import math

import cv2


def run(image):
    lengths = image.shape[:2]
    size = [max(32, {} * 32) for length in lengths]
    if size[0] * size[1] > 1024 * 1024:
        size = [max(32, int(length * math.sqrt(2**20 / math.prod(lengths)) / 32 - 0.4) * 32) for length in lengths]
    elif size[0] * size[1] < 64 * 64:
        size = [math.ceil(length * math.sqrt(2**12 / math.prod(lengths)) / 32) * 32 for length in lengths]
    return cv2.resize(image, size[::-1])
"""


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("options", [["--case=720x1280"], []])
def test_no_fix_comes_from_a_rule_that_fails_on_other_sizes(cli, tmp_path, options):
    for name, whole in (("a", "round(length / 32)"), ("b", "int(length / 32 + 0.5)")):
        (tmp_path / f"{name}.py").write_text(TO_AREA.format(whole))
    ran = cli("compare", "pipeline:a.py:run", "pipeline:b.py:run", "--allow=rounding", "--out=.", *options)
    results = resizecheck.load_results(tmp_path)
    assert (ran.returncode, "There is no checked fix, since" in ran.stdout, "Change the" in ran.stdout) == (
        1,
        True,
        False,
    )
    assert not any([*(each.remedy for _, each in results.findings()), *(each.code for each in results.recipes)])


@pytest.mark.slow
def test_no_port_comes_from_stages_that_fail_on_other_sizes(write, tmp_path):
    name = write("pillow(image, kernel=Image.BILINEAR if height > 2000 else Image.BICUBIC)")
    with pytest.raises(UsageError, match="cannot be ported, since on"):
        resizecheck.port(name, to="numpy", out=tmp_path / "port", cases="300x400")
    assert not list(tmp_path.glob("port/*"))
