/* The functions of loops.py, compiled by GCC or Clang. That file says what each does.
 *
 * Each takes only the commonest arrays, and hands any others to its plain version, which it gets as `plain`.
 */
#include "_arrays.h"
#include "_gaps.h"

/* planar */

#define CONVERT(Type)                                                                                               \
    if (channels == 3 && steps[2] == sizeof(Type) && steps[1] == 3 * sizeof(Type)) {                                \
        for (Length y = 0; y < height; y++) {                                                                       \
            const Type *restrict row = (const Type *)(start + y * steps[0]);                                        \
            double *restrict red = planes + y * width, *restrict green = red + area, *restrict blue = green + area; \
            for (Length x = 0; x < width; x++)                                                                      \
                red[x] = row[3 * x], green[x] = row[3 * x + 1], blue[x] = row[3 * x + 2];                           \
        }                                                                                                           \
    } else {                                                                                                        \
        for (Length channel = 0; channel < channels; channel++)                                                     \
            for (Length y = 0; y < height; y++, planes += width) {                                                  \
                const char *row = start + channel * steps[2] + y * steps[0];                                        \
                if (steps[1] == sizeof(Type))                                                                       \
                    for (Length x = 0; x < width; x++) planes[x] = ((const Type *)row)[x];                          \
                else                                                                                                \
                    for (Length x = 0; x < width; x++) planes[x] = *(const Type *)(row + x * steps[1]);             \
            }                                                                                                       \
    }

FOR_EACH_CPU static void convert(const Py_buffer *image, double *restrict planes) {
    const Length *steps = image->strides, channels = image->shape[2], area = image->shape[0] * image->shape[1];
    const int rows_join = steps[0] == steps[1] * image->shape[1];
    const Length height = rows_join ? 1 : image->shape[0], width = area / height;
    const char *start = image->buf;
    FOR_TYPE_OF(image, CONVERT)
}

FUNCTION(planar) {
    Py_buffer image = {0};
    PyObject *answer = NULL;
    double *planes;
    if (count == 1 && opened(given[0], &image) && image.ndim == 3 && image.len && has_common_type(&image)) {
        Length shape[] = {image.shape[2], image.shape[0], image.shape[1]};
        if ((answer = new_floats(3, shape, &planes))) convert(&image, planes);
    }
    PyBuffer_Release(&image);
    return or_plainly(answer, plain, given, count);
}

/* first_equal */

FUNCTION(first_equal) {
    Py_buffer values = {0}, other;
    PyObject *answer = NULL;
    if (count == 2 && PyList_CheckExact(given[1]) && opened_floats(given[0], &values)) {
        answer = given[0];
        for (Length at = 0; answer == given[0] && at < PyList_Size(given[1]); at++) {
            PyObject *earlier = PyList_GetItem(given[1], at);
            if (!opened_floats(earlier, &other)) answer = NULL;
            else if (same_shape(&values, &other) && !memcmp(values.buf, other.buf, values.len)) answer = earlier;
            PyBuffer_Release(&other);
        }
    }
    PyBuffer_Release(&values);
    Py_XINCREF(answer);
    return or_plainly(answer, plain, given, count);
}

/* gaps */

static PyObject *as_tuple(Gaps gaps) {
    PyObject *tuple = PyTuple_New(4);
    if (!tuple) return NULL;
    PyTuple_SetItem(tuple, 0, PyFloat_FromDouble(gaps.largest));
    PyTuple_SetItem(tuple, 1, PyFloat_FromDouble(gaps.absolute));
    PyTuple_SetItem(tuple, 2, PyFloat_FromDouble(gaps.total));
    PyTuple_SetItem(tuple, 3, PyLong_FromDouble(gaps.size));
    if (PyErr_Occurred()) Py_CLEAR(tuple);
    return tuple;
}

FUNCTION(gaps) {
    Py_buffer actual = {0}, expected = {0};
    PyObject *answer = NULL;
    if (count == 2 && opened_both(given, &actual, &expected))
        answer = as_tuple(gaps_of(actual.buf, expected.buf, actual.len / 8));
    PyBuffer_Release(&actual);
    PyBuffer_Release(&expected);
    return or_plainly(answer, plain, given, count);
}

/* within */

FOR_EACH_CPU static void mark_within(const double *actual, const double *expected, Length channels, Length area,
                                     double low, double high, char *restrict inside) {
    memset(inside, 1, area);
    for (Length channel = 0; channel < channels; channel++, actual += area, expected += area)
        for (Length at = 0; at < area; at++)
            inside[at] &= (actual[at] - expected[at] >= low) & (actual[at] - expected[at] <= high);
}

FUNCTION(within) {
    Py_buffer actual = {0}, expected = {0};
    PyObject *answer = NULL;
    char *inside;
    if (count == 4 && PyFloat_Check(given[2]) && PyFloat_Check(given[3]) && opened_both(given, &actual, &expected) &&
        actual.ndim > 1 && (answer = new_array(actual.ndim - 1, actual.shape + 1, &PyBool_Type, &inside))) {
        double below = PyFloat_AsDouble(given[2]), above = PyFloat_AsDouble(given[3]);
        mark_within(actual.buf, expected.buf, actual.shape[0], actual.len / 8 / actual.shape[0], -below, above, inside);
    }
    PyBuffer_Release(&actual);
    PyBuffer_Release(&expected);
    return or_plainly(answer, plain, given, count);
}

/* row_summary, response */

FUNCTION(row_summary) {
    Py_buffer table = {0};
    PyObject *answer = NULL;
    if (count == 1 && opened_floats(given[0], &table) && table.ndim == 2) {
        const double *value = table.buf;
        double largest = 0;
        Length most = 0, fewest = table.shape[1];
        for (Length row = 0; row < table.shape[0]; row++) {
            double sum = 0;
            Length used = 0;
            for (Length column = 0; column < table.shape[1]; column++, value++)
                sum += fabs(*value), used += *value != 0;
            largest = sum > largest || isnan(sum) ? sum : largest;
            most = Py_MAX(most, used), fewest = Py_MIN(fewest, used);
        }
        answer = Py_BuildValue("dnn", largest, most, fewest);
    }
    PyBuffer_Release(&table);
    return or_plainly(answer, plain, given, count);
}

FUNCTION(response) {
    Py_buffer signal = {0}, index = {0}, weights = {0};
    PyObject *answer = NULL;
    double *sums;
    if (count == 3 && opened_floats(given[0], &signal) && opened_weights(given + 1, &index, &weights, signal.len / 8) &&
        (answer = new_floats(1, index.shape, &sums))) {
        const double *values = signal.buf, *weight = weights.buf;
        const int64_t *place = index.buf;
        for (Length i = 0; i < index.shape[0]; i++) {
            double sum = 0;
            for (Length tap = 0; tap < index.shape[1]; tap++) sum += *weight++ * values[*place++];
            sums[i] = sum;
        }
    }
    PyBuffer_Release(&signal);
    PyBuffer_Release(&index);
    PyBuffer_Release(&weights);
    return or_plainly(answer, plain, given, count);
}

/* make_image, of cases/content.py */

FOR_EACH_CPU static void fill_row(uint64_t counter, const int32_t *low_bits, Length length, int32_t top,
                                  int32_t *restrict levels) {
    for (Length at = 0; at < length; at++) {
        uint64_t bits = counter + at;
        bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
        const int32_t noise = (bits ^ bits >> 29) * 0x94D049BB133111EB >> 32, low = low_bits[at];
        levels[at] = (noise < 0) & ((low == 0) | (low == 3)) ? (low & 1) * top : (noise & (top - 3)) | low;
    }
}

FOR_EACH_CPU static void fill_image(const Length *shape, int is_float, uint64_t seed, int32_t *rows, void *image) {
    const Length height = shape[0], width = shape[1], channels = shape[2], length = width * channels;
    const int32_t top = is_float ? (1 << 24) - 1 : 255, tiles[2][2][2] = {{{0, 1}, {3, 2}}, {{0, 3}, {1, 2}}};
    int32_t *levels = rows + 2 * length, *low_bits = rows;
    for (Length y = 0; y < 2; y++)
        for (Length x = 0; x < width; x++)
            for (Length c = 0; c < channels; c++)
                *low_bits++ = tiles[seed % 2][(y + c / 2 + seed / 2) % 2][(x + c + seed / 4) % 2];
    for (Length y = 0; y < height; y++) {
        fill_row(y * length + seed * 0x9E3779B97F4A7C15, rows + y % 2 * length, length, top, levels);
        if (Py_MIN(height, width) >= 16 && y >= height / 8 && y < 3 * height / 8)
            for (Length at = width / 8 * channels; at < 3 * width / 8 * channels; at++)
                levels[at] = at < width / 4 * channels ? top : 0;
        if (is_float)
            for (Length at = 0; at < length; at++) ((float *)image)[y * length + at] = (double)levels[at] / top;
        else
            for (Length at = 0; at < length; at++) ((uint8_t *)image)[y * length + at] = levels[at];
    }
}

FUNCTION(make_image) {
    PyObject *answer = NULL;
    const int is_named = count == 5 && PyUnicode_Check(given[3]);
    const int is_float = is_named && !PyUnicode_CompareWithASCIIString(given[3], "float32");
    if (is_float || (is_named && !PyUnicode_CompareWithASCIIString(given[3], "uint8"))) {
        const Length shape[] = {PyLong_AsSsize_t(given[0]), PyLong_AsSsize_t(given[1]), PyLong_AsSsize_t(given[2])};
        const uint64_t seed = PyLong_AsUnsignedLongLongMask(given[4]);
        int32_t *rows = PyErr_Occurred() ? NULL : PyMem_Calloc(shape[1] * shape[2], 3 * sizeof *rows);
        void *image;
        if (rows && (answer = new_array(3, shape, given[3], &image))) fill_image(shape, is_float, seed, rows, image);
        PyMem_Free(rows);
    }
    return or_plainly(answer, plain, given, count);
}

/* is_unchanged, of runner/host.py */

/* Whether it is one and the same object. */
static int share_dtype(PyObject *one, PyObject *other) {
    static PyObject *word;
    if (!word && !(word = PyUnicode_InternFromString("dtype"))) return 0;
    PyObject *ours = PyObject_GetAttr(one, word), *theirs = ours ? PyObject_GetAttr(other, word) : NULL;
    Py_XDECREF(ours), Py_XDECREF(theirs);
    return ours && ours == theirs;
}

FUNCTION(is_unchanged) {
    Py_buffer image = {0}, other = {0};
    PyObject *answer = NULL;
    if (count == 2 && share_dtype(given[0], given[1]) && !PyObject_GetBuffer(given[0], &image, PyBUF_ND) &&
        !PyObject_GetBuffer(given[1], &other, PyBUF_ND))
        answer = PyBool_FromLong(same_shape(&image, &other) && !memcmp(image.buf, other.buf, image.len));
    PyErr_Clear();
    PyBuffer_Release(&image);
    PyBuffer_Release(&other);
    return or_plainly(answer, plain, given, count);
}

/* The module */

#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, NULL}
static PyMethodDef functions[] = {
    ENTRY(planar),   ENTRY(first_equal), ENTRY(gaps),         ENTRY(within), ENTRY(row_summary),
    ENTRY(response), ENTRY(make_image),  ENTRY(is_unchanged), {0}};

static PyObject *in_place_of(PyObject *module, PyObject *given) {
    const char *name;
    PyObject *plain;
    if (!PyArg_ParseTuple(given, "sO", &name, &plain)) return NULL;
    for (PyMethodDef *each = functions; each->ml_name; each++)
        if (!strcmp(each->ml_name, name)) return PyCFunction_NewEx(each, plain, NULL);
    return Py_NewRef(plain);
}

static PyMethodDef methods[] = {{"in_place_of", in_place_of, METH_VARARGS, NULL}, {0}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_loops", NULL, -1, methods};

PyMODINIT_FUNC PyInit__loops(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    numpy_empty = numpy ? PyObject_GetAttrString(numpy, "empty") : NULL;
    Py_XDECREF(numpy);
    return numpy_empty ? PyModule_Create(&definition) : NULL;
}
