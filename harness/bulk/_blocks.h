/* Keeps small outputs in a few blocks of memory. outcomes.py says why, and reads them too.
 *
 * A block is a bytearray that starts with the number of its bytes in use. Each output in it starts with a Kept.
 */

enum { LINE = 64, FIRST_BLOCK = 1 << 16, LARGEST_BLOCK = 1 << 20, LARGEST_KEPT = 1 << 18 }; /* bytes */

typedef struct {
    Length shape[3], strides[3], itemsize, bytes;
} Kept;
_Static_assert(sizeof(Kept) <= LINE, "the values follow after one line");

static PyObject *numpy_array, *copy_word;

/* Whether its values fill one piece of memory, in any order of the axes. */
static int is_one_piece(const Py_buffer *view) {
    Length reach = view->itemsize;
    for (int axis = 0; axis < 3; axis++) {
        if (view->shape[axis] > 1 && view->strides[axis] <= 0) return 0;
        reach += (view->shape[axis] - 1) * view->strides[axis];
    }
    return reach == view->len;
}

/* The last block, which is a new one if there was no room for so many bytes. */
static char *block_with_room(PyObject *blocks, Length bytes) {
    PyObject *last = PyList_Size(blocks) > 0 ? PyList_GetItem(blocks, PyList_Size(blocks) - 1) : NULL;
    Length size = last ? PyByteArray_Size(last) : 0;
    if (last && *(Length *)PyByteArray_AsString(last) + bytes <= size) return PyByteArray_AsString(last);
    size = Py_MAX(LINE + bytes, last ? Py_MIN(2 * size, LARGEST_BLOCK) : FIRST_BLOCK);
    if (!(last = PyByteArray_FromStringAndSize(NULL, size))) return NULL;
    char *block = PyList_Append(blocks, last) ? NULL : PyByteArray_AsString(last);
    Py_DECREF(last);
    if (block) *(Length *)block = LINE;
    return block;
}

static PyObject *copy_into(PyObject *blocks, const Py_buffer *view) {
    const Length bytes = LINE + (view->len + LINE - 1) / LINE * LINE;
    char *block = block_with_room(blocks, bytes);
    if (!block) return NULL;
    const Length start = *(Length *)block;
    Kept *kept = (Kept *)(block + start);
    memcpy(kept->shape, view->shape, sizeof kept->shape), memcpy(kept->strides, view->strides, sizeof kept->strides);
    kept->itemsize = view->itemsize, kept->bytes = view->len;
    memcpy(block + start + LINE, view->buf, view->len);
    *(Length *)block += bytes;
    return PyLong_FromLongLong((long long)(PyList_Size(blocks) - 1) << 32 | start | view->itemsize);
}

/* NULL, and no error, for an output that is not for a block. */
static PyObject *ticket_for(PyObject *blocks, PyObject *out) {
    Py_buffer view = {0};
    const int is_usual = (PyObject *)Py_TYPE(out) == numpy_array && opened(out, &view) && view.ndim == 3 &&
                         has_common_type(&view) && view.len && view.len <= LARGEST_KEPT && is_one_piece(&view);
    PyObject *ticket = is_usual ? copy_into(blocks, &view) : NULL;
    PyBuffer_Release(&view);
    return ticket;
}

static PyObject *keep(PyObject *module, PyObject *given) {
    PyObject *blocks, *out;
    if (!PyArg_ParseTuple(given, "O!O", &PyList_Type, &blocks, &out)) return NULL;
    PyObject *ticket = ticket_for(blocks, out);
    return ticket || PyErr_Occurred() ? ticket : Py_NewRef(out);
}

static PyObject *caught_error(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback), PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(type), Py_XDECREF(traceback);
    return error;
}

static PyObject *call_and_keep(PyObject *module, PyObject *const *given, Length count) {
    if (count != 7 || !PyList_Check(given[3])) return PyErr_Format(PyExc_TypeError, "these are no blocks");
    PyObject *function = given[0], *is_unchanged = given[1], *otherwise = given[2], *image = given[4], *item = NULL;
    PyObject *copy = PyObject_CallMethodObjArgs(image, copy_word, NULL);
    if (!copy) return NULL;
    PyObject *out = PyObject_CallFunctionObjArgs(function, copy, given[5], given[6], NULL);
    PyObject *error = out ? NULL : caught_error();
    PyObject *same = out ? PyObject_CallFunctionObjArgs(is_unchanged, image, copy, NULL) : NULL;
    if (same == Py_True) item = ticket_for(given[3], out);
    if (!item && !PyErr_Occurred())
        item = PyObject_CallFunctionObjArgs(otherwise, image, copy, out ? out : Py_None, error ? error : Py_None, NULL);
    Py_DECREF(copy), Py_XDECREF(out), Py_XDECREF(error), Py_XDECREF(same);
    return item;
}

/* The view needs no release. */
static int opened_kept(PyObject *blocks, PyObject *ticket, Py_buffer *view) {
    const long long number = PyLong_AsLongLong(ticket), start = number & 0xFFFFFFFF & -LINE;
    PyObject *block = PyList_GetItem(blocks, number >> 32);
    if (!block || !PyByteArray_Check(block) || start + LINE > PyByteArray_Size(block)) return PyErr_Clear(), 0;
    Kept *kept = (Kept *)(PyByteArray_AsString(block) + start);
    *view = (Py_buffer){(char *)kept + LINE, .len = kept->bytes,   .itemsize = kept->itemsize,
                        .ndim = 3,           .shape = kept->shape, .strides = kept->strides};
    return 1;
}

static int has_what_keeping_needs(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    numpy_array = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
    Py_XDECREF(numpy);
    return numpy_array && (copy_word = PyUnicode_InternFromString("copy"));
}
