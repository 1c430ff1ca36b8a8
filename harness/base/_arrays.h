/* How the compiled code reads and makes arrays.
 *
 * They come in through the buffer protocol, so one build serves every release of NumPy, and of Python from 3.10.
 */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef Py_ssize_t Length;

/* Python 3.10 has the buffer protocol exactly as 3.11 made it stable, but does not declare it here. */
typedef struct {
    void *buf;
    PyObject *obj;
    Length len, itemsize;
    int readonly, ndim;
    char *format;
    Length *shape, *strides, *suboffsets;
    void *internal;
} Py_buffer;
enum { PyBUF_WRITABLE = 0x1, PyBUF_ND = 0x8, PyBUF_RECORDS_RO = 0x1C };
int PyObject_GetBuffer(PyObject *object, Py_buffer *view, int flags);
int PyBuffer_IsContiguous(const Py_buffer *view, char order);
void PyBuffer_Release(Py_buffer *view);

static PyObject *numpy_empty;

static int has_type(const Py_buffer *view, char letter, Length size) {
    return view->format[0] == letter && !view->format[1] && view->itemsize == size && (uintptr_t)view->buf % size == 0;
}

static int has_common_type(const Py_buffer *view) {
    return has_type(view, 'B', 1) || has_type(view, 'f', 4) || has_type(view, 'd', 8);
}

/* Runs a macro with the common type that the view has. */
#define FOR_TYPE_OF(view, MACRO)        \
    if ((view)->itemsize == 1) {        \
        MACRO(uint8_t)                  \
    } else if ((view)->itemsize == 4) { \
        MACRO(float)                    \
    } else {                            \
        MACRO(double)                   \
    }

static int opened(PyObject *array, Py_buffer *view) {
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0) return 1;
    PyErr_Clear();
    view->obj = NULL;
    return 0;
}

/* Whether it is float64, not empty, and in one piece. The view has to be released either way. */
static int opened_floats(PyObject *array, Py_buffer *view) {
    return opened(array, view) && has_type(view, 'd', 8) && view->len && PyBuffer_IsContiguous(view, 'C');
}

static int same_shape(const Py_buffer *one, const Py_buffer *other) {
    return one->ndim == other->ndim && !memcmp(one->shape, other->shape, one->ndim * sizeof(Length));
}

static int opened_indices(PyObject *array, Py_buffer *view) {
    return opened(array, view) && (has_type(view, 'l', 8) || has_type(view, 'q', 8)) &&
           PyBuffer_IsContiguous(view, 'C');
}

/* Whether these two are a table of places in a source of this length, and one of their weights. */
static int opened_weights(PyObject *const *given, Py_buffer *index, Py_buffer *weights, Length source) {
    int are_inside = 1;
    if (!opened_indices(given[0], index) || index->ndim != 2) return 0;
    for (Length at = 0; at < index->len / 8; at++) are_inside &= ((const uint64_t *)index->buf)[at] < (uint64_t)source;
    return are_inside && opened_floats(given[1], weights) && same_shape(index, weights);
}

static PyObject *new_array(int rank, const Length *lengths, void *type, void *values) {
    PyObject *shape = PyTuple_New(rank), *array;
    Py_buffer view;
    if (!shape) return NULL;
    for (int axis = 0; axis < rank; axis++) PyTuple_SetItem(shape, axis, PyLong_FromSsize_t(lengths[axis]));
    array = PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(numpy_empty, shape, type, NULL);
    Py_DECREF(shape);
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    memcpy(values, &view.buf, sizeof view.buf);
    PyBuffer_Release(&view);
    return array;
}

static PyObject *new_floats(int rank, const Length *lengths, double **values) {
    return new_array(rank, lengths, NULL, values);
}

static int opened_both(PyObject *const *given, Py_buffer *one, Py_buffer *other) {
    return opened_floats(given[0], one) && opened_floats(given[1], other) && same_shape(one, other);
}

/* What a function ends with. Without an answer or an error, it is the plain version's turn. */
static PyObject *or_plainly(PyObject *answer, PyObject *plain, PyObject *const *given, Length count) {
    PyObject *arguments = answer || PyErr_Occurred() ? NULL : PyTuple_New(count);
    if (!arguments) return answer;
    for (Length at = 0; at < count; at++) PyTuple_SetItem(arguments, at, Py_NewRef(given[at]));
    answer = PyObject_CallObject(plain, arguments);
    Py_DECREF(arguments);
    return answer;
}

#define FUNCTION(name) static PyObject *name(PyObject *plain, PyObject *const *given, Length count)
