/* The core's exchanges among workers, as calls of methods of the package's Team. */
#ifndef GB_PYTHON_WORKERS_H
#define GB_PYTHON_WORKERS_H

#include <Python.h>

#include "gb.h"

/* The Team must outlive the datasets that are made with it. Raises and returns false on failure. */
GB_MUST_USE bool workers_borrow(PyObject *team, gb_workers *workers);

#endif
