/* A table with what is known about its rows, borrowed from the package's Source. */
#ifndef GB_PYTHON_SOURCE_H
#define GB_PYTHON_SOURCE_H

#include "array.h"

typedef struct borrowed_source {
    gb_dataset_source source;
    borrowed_array table; /* To be released, after a failure too. */
} borrowed_source;

/* `self` starts as zeros. Raises and returns false on failure. */
GB_MUST_USE static inline bool source_borrow(PyObject *tuple, borrowed_source *self) {
    gb_dataset_source *const source = &self->source;
    *source = (gb_dataset_source){.size = sizeof *source, .matrix = &self->table.matrix};
    PyObject *x, *y;
    Py_buffer labels;
    if (!PyArg_ParseTuple(tuple, "OOIO&O&IO&O&", &x, &y, &source->targets, array_address,
                          &source->weights, array_address, &source->offsets,
                          &source->offset_columns, array_address, &source->upper_bounds,
                          array_address, &source->groups) ||
        PyObject_GetBuffer(y, &labels, PyBUF_SIMPLE) < 0)
        return false;
    if (labels.itemsize == sizeof(float))
        source->float_labels = labels.buf;
    else
        source->labels = labels.buf;
    PyBuffer_Release(&labels);
    return array_borrow(x, &self->table);
}

#endif
