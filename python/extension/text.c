#include "text.h"

bool texts_borrow(PyObject *tuple, borrowed_texts *texts) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count <= 0) return count == 0;
    texts->items = PyMem_Calloc((size_t)count, sizeof *texts->items);
    if (!texts->items) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &texts->items[i])) return false;
    texts->count = (uint32_t)count;
    return true;
}

void texts_release(borrowed_texts *texts) {
    PyMem_Free(texts->items);
}

PyObject *texts_to_tuple(const char *const *items, uint32_t count) {
    if (!items) return Py_NewRef(Py_None);
    PyObject *tuple = PyTuple_New(count);
    for (uint32_t i = 0; tuple && i < count; i++) {
        PyObject *const text = PyUnicode_FromString(items[i]);
        if (!text || PyTuple_SetItem(tuple, i, text) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}
