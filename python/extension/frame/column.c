#include "frame/column.h"

#include <string.h>

static const char capsule_name[] = "libgb.column";

static void destroy(PyObject *capsule) {
    column *const self = column_unwrap(capsule);
    Py_DECREF(self->owner);
    PyMem_Free(self);
}

PyObject *column_create(const column *form, PyObject *owner, int64_t most_pieces) {
    column *const self = PyMem_Malloc(sizeof *self + (size_t)most_pieces * sizeof(piece));
    if (!self) return PyErr_NoMemory();
    PyObject *const capsule = PyCapsule_New(self, capsule_name, destroy);
    if (capsule)
        *self = (column){form->type, form->stride, form->scale, Py_NewRef(owner)};
    else
        PyMem_Free(self);
    return capsule;
}

column *column_unwrap(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

void column_append(column *self, piece added) {
    if (added.rows == 0) return;
    added.first_row = self->rows;
    self->pieces[self->piece_count++] = added;
    self->rows += added.rows;
}

bool element_of_letter(char letter, element *type) {
    static const char letters[] = "nbcCsSfiIlLg"; /* In the order of the elements. */
    const char *const found = letter ? strchr(letters, letter) : NULL;
    if (found) *type = (element)(found - letters);
    return found;
}

/* NumPy never moves the memory of an array that is referred to, so the buffer need not be held. */
static bool find_values(PyObject *vector, const void **values, int64_t *rows, int64_t *stride) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(vector, &buffer, PyBUF_STRIDES) < 0) return false;
    *values = buffer.buf;
    *rows = buffer.shape[0];
    *stride = buffer.strides[0] / buffer.itemsize;
    PyBuffer_Release(&buffer);
    return true;
}

static PyObject *borrow_vector(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vector, *mask;
    int letter;
    column form = {0};
    if (!PyArg_ParseTuple(arguments, "OOCd", &vector, &mask, &letter, &form.scale)) return NULL;
    if (!element_of_letter((char)letter, &form.type))
        return PyErr_Format(PyExc_ValueError, "'%c' is no type of number", letter);

    piece whole = {0};
    const void *absent = NULL;
    if (mask != Py_None && !find_values(mask, &absent, &whole.rows, &form.stride)) return NULL;
    if (!find_values(vector, &whole.values, &whole.rows, &form.stride)) return NULL;
    whole.absent = absent;
    PyObject *const capsule = column_create(&form, arguments, 1);
    if (capsule) column_append(column_unwrap(capsule), whole);
    return capsule;
}

PyMethodDef column_functions[] = {
    {"borrow_vector", borrow_vector, METH_VARARGS, NULL},
    {0},
};
