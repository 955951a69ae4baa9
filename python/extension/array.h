/* Borrowing the memory of an array, a sparse matrix or the columns of a frame. */
#ifndef GB_PYTHON_ARRAY_H
#define GB_PYTHON_ARRAY_H

#include <Python.h>

#include "frame/frame.h"

typedef struct borrowed_array {
    gb_matrix matrix; /* A vector is one row. */
    Py_buffer buffer; /* Zeros where the object holds the memory for as long as it lives. */
    frame *columns;
} borrowed_array;

/* `object` is a DLPack capsule or a buffer, of one or two dimensions; a buffer has aligned floats
 * in the host's byte order. Or it is the package's Frame or Sparse. Raises and returns false on
 * failure. `array` starts as zeros, and is released either way. */
GB_MUST_USE bool array_borrow(PyObject *object, borrowed_array *array);

void array_release(borrowed_array *array);

/* Keeps `count` of the rows, from `first` on. */
void array_narrow(borrowed_array *array, int64_t first, int64_t count);

/* A converter for PyArg_Parse, from a contiguous NumPy array or DLPack capsule of any type to its
 * address, or from None to NULL. NumPy never moves an array that is referred to. */
int array_address(PyObject *object, void *address);

#endif
