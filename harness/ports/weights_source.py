"""The source of the functions that work out an axis's weights, in the plain Python that `translating` reads."""

from resizecheck.convention import KernelName
from resizecheck.reference.integer_model import Blocks, IntegerModel, Order, Pick, Summing, Taps
from resizecheck.reference.kernels import kernel_named

_SPLINE = """\
def spline(x: float) -> float:
    x = abs(x)
    return 0.75 - x * x if x < 0.5 else (x - 1.5) * (x - 1.5) / 2 if x < 1.5 else 0.0


"""
_KERNEL = """\
def kernel(x: float) -> float:
    # {about}
{body}"""
_BODIES: dict[str, str] = {
    "box": "    return 1.0 if x > -0.5 and x <= 0.5 else 0.0",
    "linear": "    return max(1 - abs(x), 0.0)",
    "hamming": """\
    x = abs(x) * math.pi
    if x == 0 or x >= math.pi:
        return 1.0 if x == 0 else 0.0
    return math.sin(x) / x * (f32(0.54) + f32(0.46) * math.cos(x))""",
    "cubic": """\
    a = {a!r}
    x = abs(x)
    if x < 1:
        return ((a + 2) * x - (a + 3)) * x * x + 1
    return (((x - 5) * x + 8) * x - 4) * a if x < 2 else 0.0""",
    "mitchell": """\
    x = abs(x)
    if x < 1:
        return ((21 * x - 36) * x * x + 16) / 18
    return (x - 2) * (x - 2) * (8 - 7 * x) / 18 if x < 2 else 0.0""",
    "lanczos": """\
    if x == 0 or abs(x) >= {radius}:
        return 1.0 if x == 0 else 0.0
    x = x * math.pi
    return math.sin(x) / x * (math.sin(x / {radius}) / (x / {radius}))""",
    "mks2013": "    return (6 * spline(x) - spline(x - 1) - spline(x + 1)) / 4",
    "mks2021": """\
    near = 204 * spline(x) - 35 * (spline(x - 1) + spline(x + 1))
    return (near + 6 * (spline(x - 2) + spline(x + 2)) - spline(x - 3) - spline(x + 3)) / 144""",
}

_STEP = {False: "extent / m", True: "(n - 1) / (m - 1) if m > 1 else 0.0"}
_INVERSE = "1 / (m / n)"
_COUNTS = {
    Taps.WINDOW: "min(2 * math.ceil({radius} * max({step}, 1.0)) + 1, n)",
    Taps.OVERLAP: f"math.ceil({_INVERSE}) + 2",
}
_WEIGHTS = """\
def {prefix}tap_count(n: int, m: int, extent: float) -> int:
    return {count}


def {prefix}fill_taps(n: int, m: int, extent: float, is_width: bool, first: list[int], weights: list[float]) -> int:
    # Of n pixels and m outputs, output i reads from pixel first[i] on, with the weights from i * taps on.
    # They start as 0. It returns their fractional bits. The outputs cover `extent` pixels, which is n or nearly so.
    taps = {prefix}tap_count(n, m, extent)
    step = {step}
{before}    for i in range(m):
{each}
{rounding}"""
_EACH = {
    Taps.WINDOW: """\
        # The kernel widens when shrinking, and what lies outside the image is dropped.
        stretch = max(step, 1.0)
        centre = (i + 0.5) * step
        first[i] = max(int(centre - {radius} * stretch + 0.5), 0)
        count = min(min(int(centre + {radius} * stretch + 0.5), n) - first[i], taps)
        total = 0.0
        for j in range(count):
            weights[i * taps + j] = kernel((first[i] + j - centre + 0.5) * (1 / stretch))
            total += weights[i * taps + j]
        for j in range(count if total != 0 else 0):
            weights[i * taps + j] /= total{peak}""",
    Taps.FIXED: """\
        # A tap outside the image is added to the edge pixel's.
        place = {place}
        whole = min(math.floor(f32(place)), n - 1)
        phase = min(max(place - whole, 0.0), 1.0)
        first[i] = max(whole + 1 - {radius}, 0)
        for j in range(1 - {radius}, {radius} + 1):
            tap = min(max(whole + j, 0), n - 1) - first[i]
            weights[i * taps + tap] += kernel(j - phase){peak}""",
    Taps.FIXED_32: """\
        place = f32((i + 0.5) * step - 0.5)
        first[i] = math.floor(place) + 1 - {radius}
        phase = f32(place - math.floor(place))
{in_singles}""",
    Taps.FIXED_INVERSE: """\
        place = (i + 0.5) * step - 0.5
        first[i] = math.floor(place)
        weights[2 * i + 1] = place - first[i]
        weights[2 * i] = 1 - weights[2 * i + 1]""",
    Taps.OVERLAP: """\
        # Each pixel counts by the length that it shares with the output's cell. Slivers are left out.
        start = i * step
        cell = min(step, n - start)
        after = min(math.floor(start + step), n - 1)
        first[i] = min(math.ceil(start), after) - 1
        for j in range(after - first[i] + 1):
            shared = first[i] + 1 - start if j == 0 else 1.0
            if first[i] + j == after:
                shared = min(min(start + step - after, 1.0), cell)
            if shared > 0.001:
                weights[i * taps + j] = f32(shared / cell)""",
    Taps.CELL_EDGE: """\
        # The second pixel gets the part of the output's cell that lies in it.
        first[i] = math.floor(i * step)
        spill = f32(i + 1 - (first[i] + 1) * (m / n))
        phase = f32(spill - math.floor(spill)) if spill > 0 else 0.0
{in_singles}""",
}
_IN_SINGLES: dict[KernelName, str] = {
    "linear": """\
        if is_width and (first[i] < 0 or first[i] >= n - 1):
            phase = 0.0
        weights[2 * i] = f32(1 - phase)
        weights[2 * i + 1] = phase""",
    "cubic": """\
        # Keys' cubic with a = -0.75, rounded to float32 at every step.
        far = f32(phase + 1)
        weights[4 * i] = f32(f32(f32(f32(f32(f32(-0.75 * far) + 3.75) * far) - 6) * far) + 3)
        for j in range(1, 3):
            near = phase if j == 1 else f32(1 - phase)
            weights[4 * i + j] = f32(f32(f32(f32(f32(1.25 * near) - 2.25) * near) * near) + 1)
        weights[4 * i + 3] = f32(f32(f32(1 - weights[4 * i]) - weights[4 * i + 1]) - weights[4 * i + 2])""",
    "lanczos4": """\
        # Lanczos-4, without the factor that all taps share.
        total = 0.0
        for j in range(8):
            angle = f32(f32(phase + 3) - j) * (math.pi / 4)
            sine = math.sin(f32(phase + 3) * (math.pi / 4) - j * (math.pi / 4)) * (1 if j % 2 == 1 else -1)
            weights[8 * i + j] = f32(1e30 if abs(f32(phase + 3) - j) < 1e-06 else sine / (angle * angle))
            total = f32(total + weights[8 * i + j])
        for j in range(8):
            weights[8 * i + j] = f32(weights[8 * i + j] * f32(1 / total))""",
}
_FITTING_BITS = """\
    # As many bits as keep every weight under 2 ** 15, also while it was being added up.
    bits = {bits}
    while bits > 0 and largest * 2**bits + 0.5 >= 32768:
        bits -= 1"""
_ROUNDING = """\
{bits}
    for k in range(m * taps):
        weights[k] = {rounded}
    return bits"""

_PICKS = {
    Pick.LEFT_64: f"i * ({_INVERSE})",
    Pick.LEFT_32: "f32(i * f32(n / m))",
    Pick.CENTRE_32: "f32((i + 0.5) * f32(n / m))",
    Pick.CENTRE_32_SHIFTED: "f32(max(f32((i + 0.5) * f32(n / m) - 0.5), 0.0) + 0.5)",
    Pick.CENTRE_16_BITS: "(i * step + step // 2 - n % 2) / 65536",
    Pick.RUNNING_SUM: "place",
}
_PICKING = """\
def fill_picks(n: int, m: int, is_large: bool, index: list[int]) -> None:
    # Of n pixels and m outputs, output i is pixel index[i]. The floating point decides the ties.
{before}    for i in range(m):
        index[i] = min(int({place}), n - 1){after}"""
_ORDERS = {
    Order.IF_IT_SAVES_MORE: "out_h < h and h - out_h > 2 * (w - out_w)",
    Order.IF_VERY_TALL: "out_h < h and h > 100 * w",
    Order.NEVER: "",
}
_ORDER = """\
def is_height_first(h: int, w: int, out_h: int, out_w: int) -> bool:
    return {}"""
_BLOCK = """\
def block_length(n: int, m: int) -> int:
    # The ratio of the lengths, if that is a whole number. Otherwise 0.
    step = 1 / (m / n)
    return round(step) if abs(step - round(step)) < 2.220446049250313e-16 else 0"""
_REDUCTION = """\
def reduction_of(n: int, m: int) -> int:
    # How many pixels are averaged into one before the resize, so that it shrinks by {gap!r} at least.
    return max(int(n / m / {gap!r}), 1)"""


def weights_source(model: IntegerModel) -> str:
    if model.picks:
        return _picking(model.picks)
    functions = [_kernel(model)] if model.taps in (Taps.WINDOW, Taps.FIXED) else []
    functions += [_weights(model, ""), *([_weights(model.growing, "growing_")] if model.growing else [])]
    functions += [_ORDER.format(_ORDERS[model.order])] if _ORDERS[model.order] else []
    functions += [_REDUCTION.format(gap=float(model.reducing_gap))] if model.reducing_gap else []
    return "\n\n\n".join([*functions, *([_BLOCK] if model.blocks is not Blocks.NONE else [])])


def _radius(model: IntegerModel) -> str:
    return "1" if model.kernel == "area" else f"{kernel_named(model.kernel, model.cubic_coeff_a).radius:g}"


def _kernel(model: IntegerModel) -> str:
    body = _BODIES["lanczos" if model.kernel.startswith("lanczos") else model.kernel]
    about = f"The weight of a pixel at this distance: {model.kernel}."
    source = _KERNEL.format(about=about, body=body.format(a=model.cubic_coeff_a, radius=_radius(model)))
    return _SPLINE + source if model.kernel.startswith("mks") else source


def _weights(model: IntegerModel, prefix: str) -> str:
    radius, step = _radius(model), _STEP[model.corners] if model.taps in (Taps.WINDOW, Taps.FIXED) else _INVERSE
    place = "i * step" if model.corners else "(i + 0.5) * step - 0.5"
    place = f"max({place}, 0.0)" if radius == "1" else place
    before, peak = "", ""
    if model.fits_16_bits:
        before = "    largest = 0.0\n"
        peak = f"\n            largest = max(largest, weights[i * taps + {'tap' if model.taps is Taps.FIXED else 'j'}])"
    each = _EACH[model.taps].format(radius=radius, place=place, peak=peak, in_singles=_IN_SINGLES.get(model.kernel))
    count = _COUNTS.get(model.taps, f"{2 * float(radius):g}").format(radius=radius, step=step)
    bits = _FITTING_BITS.format(bits=model.weight_bits) if model.fits_16_bits else f"    bits = {model.weight_bits}"
    away = "int(weights[k] * 2**bits + (-0.5 if weights[k] < 0 else 0.5))"
    rounded = away if model.summing is Summing.EACH_PASS else "round(weights[k] * 2**bits)"
    rounding = _ROUNDING.format(bits=bits, rounded=rounded) if model.weight_bits else "    return 0"
    return _WEIGHTS.format(prefix=prefix, count=count, step=step, before=before, each=each, rounding=rounding)


def _picking(picks: tuple[Pick, ...]) -> str:
    before = {
        Pick.RUNNING_SUM: "    place = n / m * 0.5\n",
        Pick.CENTRE_16_BITS: "    step = (n * 65536.0 + m // 2) // m\n",
    }.get(picks[0], "")
    after = "\n        place += n / m" if picks[0] is Pick.RUNNING_SUM else ""
    place = " if is_large else ".join(_PICKS[each] for each in picks[::-1])
    return _PICKING.format(before=before, place=place, after=after)
