/* Borrowing the memory of an array, through the buffer protocol or from a DLPack capsule. */
#ifndef GB_PYTHON_ARRAY_H
#define GB_PYTHON_ARRAY_H

#include <Python.h>

#include "gb.h"

typedef struct borrowed_array {
    gb_matrix matrix; /* A vector is one row. */
    Py_buffer buffer; /* Zeros for a capsule, which holds the memory for as long as it lives. */
} borrowed_array;

/* `object` has one or two dimensions; a buffer has aligned floats in the host's byte order. Raises
 * and returns false on failure. `array` starts as zeros, and is released either way. */
GB_MUST_USE bool array_borrow(PyObject *object, borrowed_array *array);

void array_release(borrowed_array *array);

#endif
