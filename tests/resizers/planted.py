"""Resizers with one planted fault each. `FAULTS` says which library call each one imitates."""

import honest
import numpy as np
from honest import bilinear, centres, finish, keys, lerp, nearest_up, pick, separable, triangle, weights

FAULTS = {}


def imitates(name, dtypes="uint8,float32"):
    def register(function):
        FAULTS[function.__name__] = (name, dtypes)
        return function

    return register


def level(image):
    return 1 if image.dtype == np.uint8 else 1 / 255


def ties(n, m):
    return (2 * np.arange(m) + 1) * n % (2 * m) == 0


# Subtle


@imitates("opencv:linear", "float32")
def tiny_offset(image, size):
    return bilinear(image, size) + np.float32(2e-5)


@imitates("opencv:linear", "float32")
def tiny_gain(image, size):
    return bilinear(image, size) * np.float32(1.0001)


@imitates("opencv:linear", "float32")
def shifted_by_a_thousandth(image, size):
    return lerp(image, size, lambda n, m: centres(n, m) + np.float32(0.001))


@imitates("opencv:linear", "float32")
def passes_through_float16(image, size):
    return bilinear(image, size).astype(np.float16).astype(np.float32)


@imitates("opencv:linear", "float32")
def floats_with_8_bit_weights(image, size):
    return lerp(image, size, weigh=lambda share: np.round(share * 256) / 256)


@imitates("opencv:linear", "uint8")
def five_bit_weights(image, size):
    return finish(lerp(image, size, weigh=lambda share: np.round(share * 32) / 32), image)


@imitates("opencv:linear", "uint8")
def one_level_too_bright(image, size):
    return finish(lerp(image, size) + 1, image)


@imitates("pillow:bilinear", "uint8")
def one_level_too_dark(image, size):
    return finish(honest.antialiased(image, size) - 1.0, image)


@imitates("opencv:linear", "uint8")
def rounds_up(image, size):
    return np.ceil(lerp(image, size) - 1e-3).astype(np.uint8)


@imitates("opencv:cubic", "float32")
def cubic_parameter_off(image, size):
    return finish(separable(image, size, lambda n, m: weights(n, m, keys(-0.745), False, True)), image)


@imitates("pillow:bilinear")
def widened_too_little(image, size):
    def matrix(n, m):
        return weights(n, m, lambda x: triangle(x * (1.05 if m < n else 1)))

    return finish(separable(image, size, matrix), image)


@imitates("opencv:linear")
def wrong_at_one_length(image, size):
    return bilinear(image[::-1] if image.shape[0] == 7 and size[0] == 5 else image, size)


@imitates("opencv:linear", "uint8")
def one_level_off_at_one_length(image, size):
    return finish(lerp(image, size) + 1.2 * (size[1] == 11), image)


@imitates("opencv:linear")
def channels_leak(image, size):
    values = lerp(image, size)
    return finish(0.98 * values + 0.02 * np.roll(values, 1, axis=2), image)


@imitates("opencv:cubic", "uint8")
def overshoot_wraps(image, size):
    values = separable(image, size, lambda n, m: weights(n, m, keys(-0.75), False, True))
    return np.floor(values + 0.5).astype(int).astype(np.uint8)


@imitates("opencv:linear", "uint8")
def never_reaches_255(image, size):
    return np.minimum(bilinear(image, size), 253)


@imitates("opencv:linear")
def one_grid_for_each_axis(image, size):
    rows = lerp(image, (size[0], image.shape[1]))
    return finish(lerp(rows, size, lambda n, m: np.linspace(0, n - 1, m)), image)


@imitates("opencv:linear")
def other_grid_for_odd_widths(image, size):
    return (honest.bilinear_corners if size[1] % 2 else bilinear)(image, size)


# At borders


@imitates("opencv:linear")
def last_row_is_zero(image, size):
    out = bilinear(image, size)
    out[-1] = 0
    return out


@imitates("opencv:linear")
def last_column_repeats(image, size):
    out = bilinear(image, size)
    out[:, -1] = out[:, max(size[1] - 2, 0)]
    return out


@imitates("pillow:bilinear")
def corner_two_levels_off(image, size):
    values = honest.antialiased(image, size).astype(float)
    values[0, 0] += 2 * level(image)
    return finish(values, image)


@imitates("opencv:linear", "uint8")
def edge_one_level_off_when_shrinking(image, size):
    values = lerp(image, size)
    values[0] += 1.0 * (size[0] < len(image))
    return finish(values, image)


@imitates("opencv:linear")
def wraps_on_one_side_only(image, size):
    out = bilinear(image, size)
    out[0] = honest.bilinear_wrapped(image, size)[0]
    return out


@imitates("opencv:linear")
def extrapolates_past_the_edge(image, size):
    padded = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    return finish(lerp(padded, size, lambda n, m: centres(n - 2, m) + 1), image)


@imitates("pillow:bilinear")
def edge_weights_darken(image, size):
    def matrix(n, m):
        result = weights(n, m, triangle)
        result[:, -1] *= 0.95
        return result

    return finish(separable(image, size, matrix), image)


@imitates("pillow:nearest")
def never_reads_the_last_pixel(image, size):
    return pick(image, size, lambda i, n, m: min((2 * i + 1) * n // (2 * m), max(n - 2, 0)))


# At ties


@imitates("pillow:nearest")
def blends_at_ties(image, size):
    return finish((nearest_up(image, size) / 2 + honest.nearest_down(image, size) / 2), image)


@imitates("pillow:nearest")
def third_pixel_at_ties(image, size):
    return pick(image, size, lambda i, n, m: min((2 * i + 1) * n // (2 * m) + ties(n, m)[i], n - 1))


@imitates("pillow:nearest")
def zero_at_ties(image, size):
    out = nearest_up(image, size)
    out[ties(len(image), size[0])] = 0
    return out


@imitates("pillow:nearest")
def channels_disagree_at_ties(image, size):
    out = nearest_up(image, size)
    out[:, :, 1:] = honest.nearest_down(image, size)[:, :, 1:]
    return out


@imitates("pillow:nearest")
def slips_just_before_a_tie(image, size):
    return pick(image, size, lambda i, n, m: min(int((i + 0.5) * n / m + 0.05), n - 1))


@imitates("pillow:box")
def box_drops_tied_pixels(image, size):
    def members(n, m):
        on_the_line = (2 * np.arange(n) + 1) * m % (2 * n) == 0
        return honest.box_members(n, m) * ~(on_the_line & (m < n))

    return honest.box(image, size, members)


@imitates("opencv:nearest")
def legacy_nearest_a_pixel_early(image, size):
    return pick(image, size, lambda i, n, m: max(-(-i * n // m) - 1, 0) if i > 1 else 0)


# In form


@imitates("opencv:linear", "float32")
def stray_nan(image, size):
    out = bilinear(image, size)
    out[size[0] // 2, size[1] // 2, 0] = np.nan if size[1] == 3 else out[size[0] // 2, size[1] // 2, 0]
    return out


@imitates("opencv:linear")
def swaps_height_and_width(image, size):
    return bilinear(image, size[::-1])


@imitates("opencv:linear")
def reverses_channels(image, size):
    return bilinear(image, size)[:, :, ::-1]


@imitates("opencv:linear")
def changes_its_input(image, size):
    out = bilinear(image, size)
    image[0, 0] = 1 - image[0, 0] / 2 > 0.6
    return out


@imitates("pillow:bilinear")
def repeats_the_first_row_at_width_1(image, size):
    out = honest.antialiased(image, size)
    return out[[0] * size[0]] if size[1] == 1 else out


# Near misses from public reports. They imitate no one call, so they are not among the faults above.


def shrunk_grid(image, size):
    return lerp(image, size, lambda n, m: np.arange(m) * (n - 1) / m).astype(image.dtype)


def transposes(image, size):
    return bilinear(image, size[::-1]).swapaxes(0, 1)
