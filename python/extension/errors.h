/* The core's failures as Python exceptions. */
#ifndef GB_PYTHON_ERRORS_H
#define GB_PYTHON_ERRORS_H

#include <Python.h>

#include "gb.h"

/* Returns whether `status` is GB_OK, having raised the matching exception if not. */
GB_MUST_USE bool succeeded(gb_status status, const gb_error *error);

#endif
