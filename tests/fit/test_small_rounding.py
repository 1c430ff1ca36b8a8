"""The fit names a difference, and never makes one smaller."""

import honest
import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")

HEAD = """\
import cv2
import numpy as np
from ml_dtypes import bfloat16
from PIL import Image

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def pillow(image, size=(224, 224), kernel=Image.BICUBIC, **more):
    return np.asarray(Image.fromarray(image).resize(size[::-1], kernel, **more))


def thumbnail(image, **more):
    picture = Image.fromarray(image)
    picture.thumbnail((224, 224), **more)
    return np.asarray(picture)


def run(image):
    height, width = image.shape[:2]
    return """


@pytest.fixture
def write(tmp_path):
    def write(expression, name="mine"):
        (tmp_path / f"{name}.py").write_text(f"{HEAD}{expression}\n")
        return f"pipeline:{tmp_path / name}.py:run"

    return write


def found(results):
    return {(each.stage, each.verdict) for _, each in results.findings() if each.verdict != "rounding"}


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        ("(pillow(image) + 20.0 * (width > 2000)).clip(0, 255).astype('u1')", "bug"),
        ("pillow(image, reducing_gap=2.0)", "convention"),
        ("pillow(image, kernel=Image.BILINEAR if width > 2000 else Image.BICUBIC)", "bug"),
        ("cv2.resize(image, (224, 224), interpolation=cv2.INTER_AREA) if width > 2000 else pillow(image)", "bug"),
        ("(pillow(image) + 2.0 * (width > 2000)).clip(0, 255).astype('u1')", "bug"),
    ],
)
def test_a_difference_on_large_photos_is_not_taken_for_coarse_weights(write, second, verdict):
    results = resizecheck.compare(write("pillow(image)", "a"), write(second), allow="rounding", cases="1512x3100")
    assert (results.exit_status, found(results)) == (1, {("resize", verdict)})


@pytest.mark.slow
def test_a_thumbnail_is_not_a_resize_to_its_size(write):
    names = write("thumbnail(image)", "a"), write("thumbnail(image, reducing_gap=None)")
    results = resizecheck.compare(*names, allow="rounding")
    assert (results.exit_status, found(results)) == (1, {("resize", "convention")})
    assert results.results[0].findings[0].cause_code == "reduction"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pillow(image) / 255", "pillow(image) / 248"),
        ("pillow(image) / 255", "pillow(image) / 256"),
        ("(pillow(image) / 255 - MEAN) / STD", "(pillow(image) / 255 - MEAN - 3 / 255) / STD"),
        ("(pillow(image) / 255 - MEAN) / STD", "(pillow(image) / 255 - MEAN - [0, 1 / 255, 0]) / STD"),
    ],
)
def test_a_coarse_dtype_hides_no_other_normalising(write, tmp_path, old, new):
    old, new = (f"({each}).astype(bfloat16)" for each in (old, new))
    options = {"pins": tmp_path / "pins.json", "allow": "rounding"}
    resizecheck.pin(write(old), pins=options["pins"], cases="300x400")
    write(new)
    compared = resizecheck.compare(write(old, "a"), write(new), allow="rounding", cases="300x400")
    for results in (resizecheck.verify(**options), compared):
        assert (results.exit_status, found(results)) == (1, {("normalize", "convention")})


@pytest.mark.slow
def test_normalising_in_bfloat16_is_rounding(write, tmp_path):
    old = "((pillow(image) / 255 - MEAN) / STD).astype(bfloat16)"
    new = "((pillow(image) / 255).astype(bfloat16) - MEAN.astype(bfloat16)) / STD.astype(bfloat16)"
    resizecheck.pin(write(old), pins=tmp_path / "pins.json")
    compared = resizecheck.compare(write(old, "a"), write(new), allow="rounding")
    for results in (compared, resizecheck.verify(pins=tmp_path / "pins.json", allow="rounding")):
        assert (results.exit_status, results.results[0].verdict) == (0, "rounding")


@pytest.mark.parametrize(("error", "verdict"), [(0.0005, "rounding"), (0.025, "bug")])
def test_a_float16_function_is_not_forgiven_three_percent(error, verdict):
    def off_by(error):
        def resize(image, size):
            out = honest.bicubic_antialiased(image.astype("float32"), size)
            return (out + error * (np.arange(size[1]) % 3 - 1)[:, None]).astype("float16")

        return resize

    results = resizecheck.compare(off_by(error), off_by(0), cases="26x47:9x12,9x12:26x21", dtypes="float16", jobs=1)
    assert results.results[0].verdict == verdict


@pytest.mark.parametrize(("error", "verdict"), [(0, "rounding"), (0.025, "bug")])
def test_float16_weights_are_rounding_and_excuse_nothing_more(error, verdict):
    def resize(image, size):
        out = honest.lerp(image, size, weigh=lambda share: share.astype("float16")).astype("float16")
        return out + np.float16(error) * (np.arange(size[1]) % 3 - 1).astype("float16")[:, None]

    results = resizecheck.compare(resize, "py:honest:bilinear", sizes="6,9,26", dtypes="float16", jobs=1)
    assert results.results[0].verdict == verdict


def with_weights_of(bits):
    def resize(image, size):
        def matrix(n, m):
            return np.round(honest.weights(n, m, honest.triangle) * 2**bits) / 2**bits

        return honest.finish(honest.separable(image, size, matrix), image)

    return resize


def test_weights_that_are_really_coarse_are_a_convention_with_that_name():
    options = {"cases": "40x40:20x30,9x2000:9x23", "dtypes": "uint8", "channels": 3}
    results = resizecheck.compare(with_weights_of(8), "pillow:bilinear", allow="rounding", **options)
    worst = results.results[0].findings[0]
    assert (results.exit_status, worst.verdict, worst.cause_code) == (1, "convention", "arithmetic")
    assert (worst.case, worst.cause.startswith("arithmetic: 8-bit weights")) == ("9x2000:9x23", True)


def test_noise_is_not_taken_for_coarse_weights():
    def noisy(image, size):
        values = honest.separable(image, size, lambda n, m: honest.weights(n, m, honest.triangle))
        return honest.finish(values * (1 + np.where(np.arange(size[1]) % 2, 0.004, -0.004)[:, None]), image)

    results = resizecheck.sweep([noisy], sizes="8,13,26,47", dtypes="uint8", channels=3, jobs=1)
    assert results.results[0].verdict == "bug"


def test_a_pin_of_a_function_takes_no_wide_bound_for_rounding(tmp_path):
    source = "import numpy as np\nfrom PIL import Image\ndef run(image, size):\n"
    source += "    out = np.asarray(Image.fromarray(image).resize(size[::-1], Image.BICUBIC))\n    return {}\n"
    file, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    file.write_text(source.format("out"))
    resizecheck.pin(f"py:{file}:run", pins=pins, cases="40x30:20x20,8x9000:8x5", dtypes="uint8", channels=3)
    file.write_text(source.format("out + np.uint8(6 * (image.shape[1] > 8000))"))
    assert resizecheck.verify(pins=pins, allow="rounding").results[0].verdict == "bug"


@pytest.mark.slow
def test_what_surprised_one_fit_is_given_to_the_other_side(write):
    branching = "pillow(image, kernel=Image.NEAREST if (height, width) == (int('11'), int('13')) else Image.BICUBIC)"
    results = resizecheck.compare(write("pillow(image)", "a"), write(branching), allow="rounding")
    assert (results.exit_status, [each.case for _, each in results.findings()]) == (1, ["11x13"])


@pytest.mark.parametrize("order", [1, -1])
def test_the_side_that_truncates_is_named(cli, order):
    names = [f"py:{honest.__file__}:{name}" for name in ("bilinear", "bilinear_truncating")]
    ran = cli("compare", *names[::order], "--sizes=9,26")
    assert "honest.py:bilinear_truncating is biased downward by 0.4" in ran.stdout


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("scheme", "arguments", "cases"),
    [("py", "image, size", "30x40:27x33"), ("pipeline", "image, size=(64, 64)", "301x407")],
)
def test_verify_states_a_bias(cli, tmp_path, scheme, arguments, cases):
    source = f"import cv2\ndef run({arguments}):\n    out = cv2.resize(image.astype('f4'), size[::-1])\n"
    (tmp_path / "mine.py").write_text(source + "    return out.round().astype('u1')\n")
    assert cli("pin", f"{scheme}:mine.py:run", f"--case={cases}", "--dtype=uint8", "--channels=3").returncode == 0
    (tmp_path / "mine.py").write_text(source + "    return out.astype('u1')\n")
    ran = cli("verify", "--allow=rounding")
    assert (ran.returncode, "is biased downward by 0." in ran.stdout) == (0, True), ran.stdout


@pytest.mark.slow
def test_errors_are_in_levels_where_the_normalising_is_not_confirmed(write):
    patches = "(pillow(image) / 127.5 - 1).astype('f4').reshape(196, 768)"
    results = resizecheck.compare(write(patches, "a"), write(f"-{patches}"), cases="300x400")
    assert 240 < results.results[0].largest_error < 260


@pytest.mark.slow
def test_one_call_on_both_sides_is_no_difference_in_the_resize(write):
    names = write("pillow(image, (224, 224))", "a"), write("pillow(image, (256, 64))")
    assert found(resizecheck.compare(*names)) == {("size", "convention")}


@pytest.mark.slow
def test_a_known_bug_that_both_sides_have_is_no_difference(write, tmp_path):
    area = "cv2.resize(image, (224, 224), interpolation=cv2.INTER_AREA)"
    old, new = f"({area} / 255).astype(bfloat16)", f"(({area} / 3).astype(bfloat16) / 85).astype(bfloat16)"
    resizecheck.pin(write(old), pins=tmp_path / "pins.json", cases="100x300")
    compared = resizecheck.compare(write(old, "a"), write(new), allow="rounding", cases="100x300")
    for results in (compared, resizecheck.verify(pins=tmp_path / "pins.json", allow="rounding")):
        assert (results.exit_status, results.results[0].verdict) == (0, "rounding")


@pytest.mark.slow
def test_a_step_on_one_call_in_a_hundred_is_random(write):
    name = write("pillow(image[::-1] if np.random.random() < 0.003 else image, (32, 32))")
    assert "random" in resizecheck.identify(name, cases="64x48").recipes[0].obstacle


@pytest.mark.slow
def test_another_reduction_is_a_difference_however_little_the_test_images_show_of_it(write):
    names = write("pillow(image, (384, 384))", "a"), write("pillow(image, (384, 384), reducing_gap=3.0)")
    assert found(resizecheck.compare(*names, allow="rounding")) == {("resize", "convention")}


@pytest.mark.slow
def test_ties_are_tried_whatever_the_target(write):
    later = "pillow(image, (512, 512), Image.NEAREST)"
    earlier = "image[(np.arange(1, 1024, 2) * height - 1) // 1024][:, (np.arange(1, 1024, 2) * width - 1) // 1024]"
    earlier = earlier.replace("1024", "int('1024')")
    assert found(resizecheck.compare(write(later, "a"), write(earlier), allow="rounding")) == {("resize", "tie")}


def resized_then(kernel, last_step):
    import cv2

    def resize(image, size):
        out = cv2.resize(image, size[::-1], interpolation=getattr(cv2, kernel)).reshape(*size, -1)
        return last_step(out.astype(np.float32))

    return resize


@pytest.mark.parametrize("kernel", ["INTER_NEAREST", "INTER_AREA", "INTER_LINEAR"])
@pytest.mark.parametrize(
    ("last_step", "passes"),
    [(lambda out: out * np.float32(1 / 3) * np.float32(3), True), (lambda out: out * np.float32(1 + 2e-6), False)],
    ids=["scaled and scaled back", "a gain of 17 last bits"],
)
def test_a_pixel_that_is_only_copied_may_lose_its_last_bit_and_no_more(kernel, last_step, passes):
    plain, changed = resized_then(kernel, np.asarray), resized_then(kernel, last_step)
    cases = {"cases": ["24x20:24x20", "9x8:27x16"], "jobs": 1}
    assert (resizecheck.compare(plain, changed, allow="rounding", **cases).exit_status == 0) == passes
    assert resizecheck.compare(plain, changed, allow="exact", **cases).exit_status == 1


@pytest.mark.parametrize("steps", [("", " / 3 * 3"), (" / 3 * 3", "")], ids=["gained", "lost"])
def test_a_pin_of_a_nearest_mode_sees_a_last_bit_and_calls_it_rounding(tmp_path, steps):
    source = "import cv2\ndef run(image, size):\n"
    source += "    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_NEAREST).reshape(*size, -1){}\n"
    file, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    file.write_text(source.format(steps[0]))
    resizecheck.pin(f"py:{file}:run", pins=pins, cases="24x20:12x30,9x8:27x16", dtypes="float32", jobs=1)
    assert resizecheck.verify(pins=pins, jobs=1).exit_status == 0
    file.write_text(source.format(steps[1]))
    changed = resizecheck.verify(pins=pins, jobs=1)
    assert (changed.exit_status, changed.results[0].verdict) == (1, "rounding")


@pytest.mark.parametrize(("mean", "status"), [("MEAN", 0), ("(MEAN - 0.012 * (height > 2000))", 1)])
def test_an_output_is_held_to_the_order_of_clipping_that_it_has(write, mean, status):
    """At this ratio the bound is wide enough for no clipping between passes too, which is 5.6 levels away."""
    resized = "pillow(image, (48, -(-48 * width // height)), Image.LANCZOS).astype('float32')"
    first, second = write(f"({resized} / 255 - MEAN) / STD"), write(f"({resized} * (1 / 255) - {mean}) / STD", "other")
    assert resizecheck.compare(first, second, allow="rounding", cases="2001x1500", jobs=1).exit_status == status
