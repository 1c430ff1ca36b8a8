/* Holds the outputs of many small images to their references, and measures them against each other.
 *
 * compiled.py says what the functions take, and mirrors the structs. The enums are those of plans.py, models.py and
 * facts.py. An output that does not fit is left to the judge, so all that matters here is that no wrong one fits.
 */
#include "../base/_arrays.h"
#include "../base/_gaps.h"
#include "_blocks.h"
#include "_passes.h"

enum { NEVER, AT_THE_END, IN_ANY_ORDER, TO_INPUT_RANGE };
enum { NO_MODEL, EACH_PASS, ONCE, QUARTER_LEVELS, FLOAT32 };
enum { UNREAD, OPEN, PROMISED, PROMISED_AT_TIES, FAULTY, FAULTY_AT_TIES };
enum { UNKNOWN, NO, YES };
enum { NO_FIRST_PASS, WIDTH_FIRST, HEIGHT_FIRST };

typedef struct {
    int32_t usual, lower, upper;
} Axis;

typedef struct {
    int32_t summing, is_height_first, bands[2], bits[2];
} Model;

typedef struct {
    double below, above;
} Bound;

typedef struct {
    Bound bound, faulty_bound;
    double scale;
    int32_t clips, may_clip_between_passes;
    Axis promised[2], faulty[2];
    Model model;
} Plan;

typedef struct {
    Gaps gaps;
    double lowest, highest;
    int32_t fit, clipping, fitting_orders, lines, is_nearest_single, is_as_model;
} Found;

typedef struct {
    Gaps gaps;
    int64_t lines;
} Between;

static int opened_records(PyObject *array, Py_buffer *view, Length count, Length size) {
    return PyObject_GetBuffer(array, view, PyBUF_WRITABLE) == 0 && view->len == count * size;
}

/* Bands */

/* Where the band ends, or NULL if a tap lies outside its source. */
static Band *packed(Band *band, const int64_t *index, const double *weights, Length taps, Length source,
                    Length target) {
    Tap *next = band->taps;
    *band = (Band){.source = source, .target = target, .only_picks = 1};
    for (; target--; index += taps, weights += taps) {
        Tap *first = next;
        for (Length tap = 0; tap < taps; tap++) {
            if (index[tap] < 0 || index[tap] >= source) return NULL;
            if (weights[tap] != 0) *next++ = (Tap){weights[tap], index[tap]};
        }
        if (next == first) *next++ = (Tap){0};
        first->left = next - first;
        band->only_picks &= first->left == 1 && first->weight == 1;
    }
    return (Band *)next;
}

static PyObject *pack_bands(PyObject *module, PyObject *given) {
    Py_buffer index = {0}, weights = {0}, sources = {0}, targets = {0}, starts = {0}, room = {0};
    PyObject *arrays[6];
    if (!PyArg_ParseTuple(given, "OOOOOO", arrays, arrays + 1, arrays + 2, arrays + 3, arrays + 4, arrays + 5))
        return NULL;
    const int is_stack = opened_indices(arrays[0], &index) && index.ndim == 2 && opened_floats(arrays[1], &weights) &&
                         same_shape(&index, &weights) && opened_indices(arrays[2], &sources) &&
                         opened_indices(arrays[3], &targets) && sources.len == targets.len &&
                         opened_records(arrays[4], &starts, targets.len / 8 + 1, 8) &&
                         opened_records(arrays[5], &room, (index.len + targets.len) / 8, sizeof(Tap));
    Band *next = is_stack ? room.buf : NULL;
    for (Length at = 0, row = 0; next && at < targets.len / 8; at++) {
        const Length source = ((int64_t *)sources.buf)[at], target = ((int64_t *)targets.buf)[at];
        const Length taps = index.shape[1], start = row * taps;
        next = target < 1 || (row += target) > index.shape[0]
                   ? NULL
                   : packed(next, (int64_t *)index.buf + start, (double *)weights.buf + start, taps, source, target);
        if (next) ((int64_t *)starts.buf)[at + 1] = next - (Band *)room.buf;
    }
    PyBuffer_Release(&index), PyBuffer_Release(&weights), PyBuffer_Release(&sources), PyBuffer_Release(&targets);
    PyBuffer_Release(&starts), PyBuffer_Release(&room);
    return next ? Py_NewRef(Py_None) : PyErr_Format(PyExc_IndexError, "these are no taps inside their sources");
}

static const Band *band_at(PyObject *bands, Length number) {
    if (number < 0 || number >= PyByteArray_Size(bands) / (Length)sizeof(Band)) return NULL;
    return (const Band *)PyByteArray_AsString(bands) + number;
}

static PyObject *spread_band(PyObject *module, PyObject *given) {
    PyObject *bands, *array;
    Py_buffer matrix = {0};
    Length number;
    if (!PyArg_ParseTuple(given, "YnO", &bands, &number, &array)) return NULL;
    const Band *band = band_at(bands, number);
    const int fits = band && opened_records(array, &matrix, (Length)band->target * band->source, sizeof(double));
    const Tap *taps = fits ? band->taps : NULL;
    for (Length row = 0; fits && row < band->target; row++, taps += taps->left)
        for (const Tap *tap = taps; tap < taps + taps->left; tap++)
            ((double *)matrix.buf)[row * band->source + tap->index] += tap->weight;
    PyBuffer_Release(&matrix);
    return fits ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "this is no matrix for the band");
}

/* The work on one image */

/* `first` is the first side that has the same values. Without values it is no image that can be measured. */
typedef struct Side {
    double *values;
    Length height, width;
    const struct Side *first;
} Side;

typedef struct {
    Recipe recipe;
    double *values;
} Reference;

enum { REFERENCES_OF_A_SIDE = 4 };

typedef struct {
    PyObject *bands;
    double low, high, doubt, *extent;
    Input input;
    Side *sides;
    Reference *references;
    Length reference_count;
    double *memory, *free, *end, *scratch;
} Work;

static double *take(Work *work, Length size) {
    double *taken = work->free;
    work->free += (size + SLACK + 7) / 8 * 8;
    memset(taken + size, 0, SLACK * sizeof *taken);
    return taken;
}

static Length size_of(const Work *work, const Side *side) { return side->height * side->width * work->input.channels; }

/* NULL unless it resizes this axis of the input to that of the side. */
static const Band *band_for(const Work *work, const Side *side, int axis, int32_t number) {
    const Band *band = band_at(work->bands, number);
    const Length source = axis ? work->input.width : work->input.height, target = axis ? side->width : side->height;
    return band && band->source == source && band->target == target ? band : NULL;
}

#define CONVERT(Type)                                                                                     \
    if (PyBuffer_IsContiguous(image, 'C'))                                                                \
        for (Length at = 0; at < height * width * channels; at++) values[at] = ((const Type *)start)[at]; \
    else if (channels == 3 && steps[1] == sizeof(Type))                                                   \
        for (Length y = 0; y < height; y++, values += 3 * width, start += steps[0])                       \
            for (Length x = 0; x < width; x++)                                                            \
                for (int each = 0; each < 3; each++)                                                      \
                    values[3 * x + each] = ((const Type *)(start + each * steps[2]))[x];                  \
    else                                                                                                  \
        for (Length y = 0; y < height; y++)                                                               \
            for (Length x = 0; x < width; x++)                                                            \
                for (Length each = 0; each < channels; each++)                                            \
                    *values++ = *(const Type *)(start + y * steps[0] + x * steps[1] + each * steps[2]);

FOR_EACH_CPU static void convert(const Py_buffer *image, double *restrict values) {
    const Length *steps = image->strides, height = image->shape[0], width = image->shape[1], channels = image->shape[2];
    const char *start = image->buf;
    FOR_TYPE_OF(image, CONVERT)
}

static PyObject *astype;

/* Whether it is an image that is not empty. NumPy converts the rarer types. */
static int opened_image(PyObject *array, Py_buffer *view) {
    if (PyTuple_Check(array)) return 0; /* a failure */
    if (!(opened(array, view) && has_common_type(view))) {
        PyObject *floats = PyObject_CallMethodObjArgs(array, astype, &PyFloat_Type, NULL);
        PyBuffer_Release(view);
        if (floats) opened(floats, view);
        PyErr_Clear();
        Py_XDECREF(floats);
    }
    return view->obj && view->ndim == 3 && view->len;
}

FOR_EACH_CPU static void find_extent(const double *values, Length size, double *lowest, double *highest) {
    enum { LANES = 16 };
    double low[LANES], high[LANES];
    Length at = 0;
    for (int lane = 0; lane < LANES; lane++) low[lane] = high[lane] = *values;
    for (; at + LANES <= size; at += LANES)
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            low[lane] = low[lane] < values[at + lane] ? low[lane] : values[at + lane];
            high[lane] = high[lane] > values[at + lane] ? high[lane] : values[at + lane];
        }
    *lowest = *highest = *values;
    for (; at < size; at++) *lowest = Py_MIN(*lowest, values[at]), *highest = Py_MAX(*highest, values[at]);
    for (int lane = 0; lane < LANES; lane++)
        *lowest = Py_MIN(*lowest, low[lane]), *highest = Py_MAX(*highest, high[lane]);
}

/* One output against its promise */

static int same_storing(Storing one, Storing other) {
    return one.kind == other.kind && one.low == other.low && one.high == other.high;
}

/* NULL if there are no such bands. */
static const double *reference(Work *work, const Side *side, const Axis *axes, int clips, int first_pass) {
    Recipe recipe = {band_for(work, side, 0, axes[0].usual), band_for(work, side, 1, axes[1].usual),
                     first_pass == HEIGHT_FIRST, .at_the_end.scale = 1};
    if (!recipe.height || !recipe.width) return NULL;
    if (clips) recipe.at_the_end = (Storing){CLIPPED, 1, 0, work->low, work->high};
    if (first_pass) recipe.between = recipe.at_the_end;
    if (clips == TO_INPUT_RANGE) recipe.at_the_end.low = work->extent[0], recipe.at_the_end.high = work->extent[1];
    Reference *each = work->references;
    for (; each < work->references + work->reference_count; each++)
        if (each->recipe.height == recipe.height && each->recipe.width == recipe.width &&
            each->recipe.is_height_first == recipe.is_height_first &&
            same_storing(each->recipe.between, recipe.between) &&
            same_storing(each->recipe.at_the_end, recipe.at_the_end))
            return each->values;
    work->reference_count++;
    *each = (Reference){recipe, take(work, size_of(work, side))};
    resize(&work->input, &recipe, each->values);
    return each->values;
}

FOR_EACH_CPU static int is_within(const double *actual, const double *expected, Length size, Bound bound) {
    const double low = -bound.below, high = bound.above;
    int64_t inside = 1;
    for (Length at = 0; at < size; at++)
        inside &= (actual[at] - expected[at] >= low) & (actual[at] - expected[at] <= high);
    return inside;
}

/* `largest` is the largest of their gaps, which mostly decides. */
static int keeps_to(Bound bound, double largest, const double *actual, const double *expected, Length size) {
    return largest <= fmin(bound.below, bound.above) ||
           (largest <= fmax(bound.below, bound.above) && is_within(actual, expected, size, bound));
}

/* Unknown if a value lies so near the middle between two singles that the reference's last digit decides. */
FOR_EACH_CPU static int is_nearest_single(const double *actual, const double *expected, Length size, double doubt) {
    int64_t fit_one = 1, fit_both = 1;
    for (Length at = 0; at < size && fit_one;)
        for (const Length end = Py_MIN(at + 64, size); at < end; at++) {
            const float lower = expected[at] - doubt / 10, upper = expected[at] + doubt / 10;
            const int64_t is_lower = fabs(actual[at] - lower) <= doubt, is_upper = fabs(actual[at] - upper) <= doubt;
            fit_one &= is_lower | is_upper, fit_both &= is_lower & is_upper;
        }
    return fit_both ? YES : fit_one ? UNKNOWN : NO;
}

static int differs(const double *one, const double *other, Length channels) {
    for (Length channel = 0; channel < channels; channel++)
        if (one[channel] != other[channel]) return 1;
    return 0;
}

/* Whether each pixel is the usual one, or another of the up to four between which its ties lie. */
static int fits_at_ties(const Work *work, const Side *side, const Axis *axes, const double *usual) {
    const Length channels = work->input.channels;
    const Band *bands[2][2];
    for (int axis = 0; axis < 2; axis++)
        for (int way = 0; way < 2; way++) {
            bands[axis][way] = band_for(work, side, axis, way ? axes[axis].upper : axes[axis].lower);
            if (!bands[axis][way] || !bands[axis][way]->only_picks) return 0;
        }
    for (Length y = 0; y < side->height; y++)
        for (Length x = 0; x < side->width; x++) {
            const Length at = (y * side->width + x) * channels;
            const double *pixel = side->values + at;
            if (!differs(pixel, usual + at, channels)) continue;
            int way = 3;
            for (; way >= 0; way--) {
                const Length row = bands[0][way / 2]->taps[y].index, column = bands[1][way % 2]->taps[x].index;
                if (!differs(pixel, work->input.values + (row * work->input.width + column) * channels, channels))
                    break;
            }
            if (way < 0) return 0;
        }
    return 1;
}

/* A bit for whether a whole row differs, and one for whether a whole column does. */
static int differing_lines(const Work *work, const Side *side, const double *other) {
    const Length channels = work->input.channels, lengths[] = {side->height, side->width};
    const Length steps[] = {side->width * channels, channels};
    int lines = 0;
    for (int axis = 0; axis < 2; axis++)
        for (Length line = 0; line < lengths[axis] && !(lines >> axis); line++) {
            Length along = 0, at = line * steps[axis];
            while (along < lengths[!axis] && differs(side->values + at, other + at, channels))
                along++, at += steps[!axis];
            lines |= (along == lengths[!axis]) << axis;
        }
    return lines;
}

/* In the order in which the judge tries them. */
static void hold_to_promise(Work *work, const Side *side, const Plan *plan, Found *found) {
    const Length size = size_of(work, side);
    const double *expected;
    for (int first_pass = 0; first_pass <= (plan->clips == IN_ANY_ORDER ? HEIGHT_FIRST : 0); first_pass++) {
        if (!(expected = reference(work, side, plan->promised, plan->clips, first_pass))) return;
        found->gaps = gaps_of(side->values, expected, size);
        const double largest = found->gaps.largest;
        if (keeps_to(plan->bound, largest, side->values, expected, size)) {
            found->fit = PROMISED, found->clipping = first_pass;
            if (largest) found->is_nearest_single = is_nearest_single(side->values, expected, size, work->doubt);
            return;
        }
    }
    found->fit = OPEN;
    if (fits_at_ties(work, side, plan->promised, expected)) {
        found->fit = PROMISED_AT_TIES, found->lines = differing_lines(work, side, expected);
    } else if ((expected = reference(work, side, plan->faulty, NEVER, NO_FIRST_PASS))) {
        const double largest = gaps_of(side->values, expected, size).largest;
        if (keeps_to(plan->faulty_bound, largest, side->values, expected, size)) found->fit = FAULTY;
        else if (fits_at_ties(work, side, plan->faulty, expected)) found->fit = FAULTY_AT_TIES;
    }
}

/* For an output that fits without clipping between passes: a bit for each first pass whose clipping it fits too. */
static int fitting_orders(Work *work, const Side *side, const Plan *plan, int wanted) {
    int orders = 0;
    for (int first_pass = WIDTH_FIRST; first_pass <= HEIGHT_FIRST; first_pass++) {
        const double *expected =
            wanted & first_pass ? reference(work, side, plan->promised, AT_THE_END, first_pass) : 0;
        if (expected && is_within(side->values, expected, size_of(work, side), plan->bound)) orders |= first_pass;
    }
    return orders;
}

/* One output against its integer model */

static Storing to_levels(int bits) { return (Storing){CUT, ldexp(1, -bits), 0.5, 0, 255}; }

static int is_as_model(Work *work, const Side *side, const Model *model) {
    const int32_t *bits = model->bits, is_height_first = model->is_height_first;
    Recipe recipe = {band_for(work, side, 0, model->bands[0]), band_for(work, side, 1, model->bands[1]),
                     is_height_first, .at_the_end = to_levels(bits[0] + bits[1])};
    if (model->summing == NO_MODEL || !recipe.height || !recipe.width) return UNKNOWN;
    if (model->summing == EACH_PASS) {
        recipe.between = to_levels(bits[!is_height_first]), recipe.at_the_end = to_levels(bits[is_height_first]);
    } else if (model->summing == QUARTER_LEVELS) {
        recipe.between = (Storing){CUT, 1.0 / 16, 0, 0, INT32_MAX};
        recipe.second_adding = CUT_PRODUCTS, recipe.at_the_end = to_levels(2);
    } else if (model->summing == FLOAT32) {
        recipe.first_adding = recipe.second_adding = IN_SINGLES;
        recipe.at_the_end = (Storing){ROUNDED, 1, 0, 0, 255};
    }
    resize(&work->input, &recipe, work->scratch);
    return memcmp(side->values, work->scratch, size_of(work, side) * sizeof(double)) ? NO : YES;
}

/* All outputs of one image */

/* The first side that has the same values as this one, and the same bytes in a part of its plan. */
static Length first_with(const Work *work, const Plan *plans, Length side, size_t start, size_t size) {
    Length at = 0;
    while (work->sides[at].first != work->sides[side].first ||
           memcmp((const char *)(plans + at) + start, (const char *)(plans + side) + start, size))
        at++;
    return at;
}

static void measure_sides(Work *work, Length count, const Plan *plans, Found *found) {
    int clips = 0, opposite_orders = 0;
    for (Length at = 0; at < count; at++) clips |= plans[at].clips;
    if (clips)
        find_extent(work->input.values, work->input.height * work->input.width * work->input.channels, work->extent,
                    work->extent + 1);
    for (Length at = 0; at < count; at++) {
        const Side *side = work->sides + at;
        if (!side->values) continue;
        const Length twin = first_with(work, plans, at, 0, offsetof(Plan, model));
        if (twin < at) {
            found[at] = found[twin];
        } else {
            hold_to_promise(work, side, plans + at, found + at);
            if (clips) find_extent(side->values, size_of(work, side), &found[at].lowest, &found[at].highest);
        }
        if (found[at].clipping) opposite_orders |= found[at].clipping == WIDTH_FIRST ? HEIGHT_FIRST : WIDTH_FIRST;
        const Length alike = first_with(work, plans, at, offsetof(Plan, model), sizeof(Model));
        found[at].is_as_model = alike < at ? found[alike].is_as_model : is_as_model(work, side, &plans[at].model);
    }
    for (Length at = 0; at < count; at++)
        if (found[at].fit >= PROMISED && !found[at].clipping && plans[at].may_clip_between_passes)
            found[at].fitting_orders = fitting_orders(work, work->sides + at, plans + at, opposite_orders);
}

static void measure_pairs(Work *work, const int64_t *pairs, Length count, const Plan *plans, Between *between) {
    for (Length at = 0; at < count; at++) {
        const int64_t ours = pairs[2 * at], theirs = pairs[2 * at + 1];
        const Side *one = work->sides[ours].first, *other = work->sides[theirs].first;
        if (ours == theirs || !one || !other || one->height != other->height || one->width != other->width) continue;
        Length alike = one == other ? at : Py_MAX(at - 64, 0);
        while (alike < at &&
               (work->sides[pairs[2 * alike]].first != one || work->sides[pairs[2 * alike + 1]].first != other))
            alike++;
        if (one == other) between[at].gaps.size = size_of(work, one);
        else
            between[at].gaps =
                alike < at ? between[alike].gaps : gaps_of(one->values, other->values, size_of(work, one));
        if (one != other && !plans[ours].bound.above && !plans[theirs].bound.above)
            between[at].lines = differing_lines(work, one, other->values);
    }
}

static int has_planned_size(const Work *work, const Side *side, const Plan *plan) {
    for (int axis = 0; axis < 2; axis++)
        if (!band_for(work, side, axis, plan->promised[axis].usual) &&
            !(plan->model.summing && band_for(work, side, axis, plan->model.bands[axis])))
            return 0;
    return 1;
}

/* Reads the input and the outputs into memory that also has room for all their references. */
static int read_image(Work *work, PyObject *image, PyObject *outputs, Length row, const Plan *plans, Py_buffer *views) {
    const Length count = PyList_Size(outputs);
    Py_buffer *given = views + count;
    if (!opened_image(image, given)) return PyErr_Format(PyExc_ValueError, "the input is no image") != NULL;
    const Length channels = given->shape[2];
    Length height = given->shape[0], width = given->shape[1];
    work->input = (Input){height, width, channels};
    for (Length at = 0; at < count; at++) {
        PyObject *outcomes = PyList_GetItem(outputs, at), *blocks = PyTuple_GetItem(outcomes, 1);
        PyObject *output = blocks ? PyList_GetItem(PyTuple_GetItem(outcomes, 0), row) : NULL;
        if (!output) return 0;
        Side side = {0};
        if ((PyLong_Check(output) ? opened_kept(blocks, output, views + at) : opened_image(output, views + at)) &&
            views[at].shape[2] == channels)
            side.height = views[at].shape[0], side.width = views[at].shape[1];
        work->sides[at] = has_planned_size(work, &side, plans + at) ? side : (Side){0};
        height = Py_MAX(height, work->sides[at].height), width = Py_MAX(width, work->sides[at].width);
    }
    const Length largest = height * width * channels;
    const Length needed = (largest + SLACK + 8) * (5 + count * (1 + REFERENCES_OF_A_SIDE)) + 8;
    if (!work->memory || needed > work->end - work->memory) {
        free(work->memory);
        if (!(work->memory = malloc(needed * sizeof(double)))) return PyErr_NoMemory() != NULL;
        work->end = work->memory + needed;
    }
    work->free = work->memory + -(uintptr_t)work->memory % 64 / sizeof(double), work->reference_count = 0;
    const Length size = given->shape[0] * given->shape[1] * channels;
    work->input.values = take(work, size), work->input.turned = take(work, size);
    work->input.one = take(work, largest), work->input.other = take(work, largest), work->scratch = take(work, largest);
    convert(given, work->input.values);
    for (Side *side = work->sides; side < work->sides + count; side++) {
        if (!side->height) continue;
        convert(views + (side - work->sides), side->values = take(work, size_of(work, side)));
        const double scale = plans[side - work->sides].scale;
        for (Length at = 0, end = scale ? size_of(work, side) : 0; at < end; at++) side->values[at] *= scale;
        for (side->first = work->sides; side->first != side; side->first++)
            if (side->first->height == side->height && side->first->width == side->width &&
                !memcmp(side->first->values, side->values, size_of(work, side) * sizeof(double)))
                break;
        if (side->first != side) work->free = side->values, side->values = side->first->values;
    }
    return 1;
}

static PyObject *measure(PyObject *module, PyObject *given) {
    PyObject *images, *outputs, *arrays[5];
    Py_buffer plans = {0}, pairs = {0}, found = {0}, between = {0}, extents = {0};
    Work work = {0};
    if (!PyArg_ParseTuple(given, "O!O!YOOOOOddd", &PyList_Type, &images, &PyList_Type, &outputs,
                          &work.bands, arrays, arrays + 1, arrays + 2, arrays + 3, arrays + 4, &work.low, &work.high,
                          &work.doubt))
        return NULL;
    const Length rows = PyList_Size(images), count = PyList_Size(outputs);
    Py_buffer *views = calloc(count + 1, sizeof *views);
    work.sides = calloc(count, sizeof(Side)), work.references = calloc(count * REFERENCES_OF_A_SIDE, sizeof(Reference));
    int goes_well = views && work.sides && work.references && opened_indices(arrays[1], &pairs) &&
                    opened_records(arrays[0], &plans, rows * count, sizeof(Plan)) &&
                    opened_records(arrays[2], &found, rows * count, sizeof(Found)) &&
                    opened_records(arrays[3], &between, rows * (pairs.len / 16), sizeof(Between)) &&
                    opened_records(arrays[4], &extents, rows, 2 * sizeof(double));
    for (Length at = 0; goes_well && at < pairs.len / 8; at++)
        goes_well = ((uint64_t *)pairs.buf)[at] < (uint64_t)count;
    for (Length row = 0; goes_well && row < rows; row++) {
        const Plan *own = (Plan *)plans.buf + row * count;
        goes_well = read_image(&work, PyList_GetItem(images, row), outputs, row, own, views);
        for (Length at = 0; at <= count; at++) PyBuffer_Release(views + at);
        if (!goes_well) break;
        work.extent = (double *)extents.buf + 2 * row;
        measure_sides(&work, count, own, (Found *)found.buf + row * count);
        measure_pairs(&work, pairs.buf, pairs.len / 16, own, (Between *)between.buf + row * (pairs.len / 16));
    }
    free(views), free(work.sides), free(work.references), free(work.memory);
    PyBuffer_Release(&plans), PyBuffer_Release(&pairs), PyBuffer_Release(&found);
    PyBuffer_Release(&between), PyBuffer_Release(&extents);
    if (PyErr_Occurred()) return NULL;
    return goes_well ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "these arrays do not belong together");
}

static PyObject *number_triples(PyObject *module, PyObject *given) {
    PyObject *arrays[3];
    Py_buffer table = {0}, numbers = {0}, firsts = {0};
    if (!PyArg_ParseTuple(given, "OOO", arrays, arrays + 1, arrays + 2)) return NULL;
    const Length count = opened_indices(arrays[0], &table) ? table.len / 24 : -1;
    Length room = 2, found = 0;
    while (room < 2 * count) room *= 2;
    const int fits = opened_records(arrays[1], &numbers, count, 8) && opened_records(arrays[2], &firsts, count, 8);
    int32_t *seen = fits ? calloc(room, sizeof *seen) : NULL; /* a hash table of numbers, from 1 */
    const uint64_t(*triples)[3] = table.buf, odd = 0x9E3779B97F4A7C15;
    int64_t *first = firsts.buf;
    for (Length at = 0; seen && at < count; at++) {
        Length place = ((triples[at][0] * odd + triples[at][1]) * odd + triples[at][2]) * odd >> 32 & (room - 1);
        while (seen[place] && memcmp(triples[first[seen[place] - 1]], triples[at], 24)) place = (place + 1) % room;
        if (!seen[place]) first[found] = at, seen[place] = ++found;
        ((int64_t *)numbers.buf)[at] = seen[place] - 1;
    }
    PyObject *answer = seen ? PyLong_FromSsize_t(found) : PyErr_Format(PyExc_ValueError, "these cannot be numbered");
    free(seen), PyBuffer_Release(&table), PyBuffer_Release(&numbers), PyBuffer_Release(&firsts);
    return answer;
}

static PyMethodDef methods[] = {{"number_triples", number_triples, METH_VARARGS},
                                {"pack_bands", pack_bands, METH_VARARGS},
                                {"spread_band", spread_band, METH_VARARGS},
                                {"keep", keep, METH_VARARGS},
                                {"call_and_keep", (PyCFunction)(void (*)(void))call_and_keep, METH_FASTCALL},
                                {"measure", measure, METH_VARARGS},
                                {0}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_measure", NULL, -1, methods};

PyMODINIT_FUNC PyInit__measure(void) {
    astype = PyUnicode_InternFromString("astype");
    return astype && has_what_keeping_needs() ? PyModule_Create(&definition) : NULL;
}
