/* Parameters, which cross as text so that the core's table is the only list of them. */
#ifndef GB_PYTHON_PARAMS_H
#define GB_PYTHON_PARAMS_H

#include <Python.h>

#include "gb.h"

/* Takes a dict of str to str. Raises and returns NULL on failure. */
gb_params *params_from_dict(PyObject *dict);

extern PyMethodDef params_functions[];

#endif
