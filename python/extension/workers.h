/* The core's exchanges among workers, as calls of methods of the package's Team. */
#ifndef GB_PYTHON_WORKERS_H
#define GB_PYTHON_WORKERS_H

#include <Python.h>

#include "gb.h"

/* A converter for PyArg_Parse, from a Team to a gb_workers. The Team must outlive its datasets. */
int workers_convert(PyObject *team, void *workers);

#endif
