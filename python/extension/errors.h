/* The core's failures as Python exceptions, and exceptions that wait while other code runs. */
#ifndef GB_PYTHON_ERRORS_H
#define GB_PYTHON_ERRORS_H

#include <Python.h>

#include "gb.h"

/* Returns whether `status` is GB_OK, having raised the matching exception if not. */
GB_MUST_USE bool succeeded(gb_status status, const gb_error *error);

/* Sets the pending exception aside, and gives it, or NULL if there is none. */
PyObject *exception_take(void);

/* Raises what exception_take gave, if anything, and takes over the reference. */
void exception_restore(PyObject *exception);

#endif
