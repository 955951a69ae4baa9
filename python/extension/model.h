/* Models, which Python holds in capsules, and their files. */
#ifndef GB_PYTHON_MODEL_H
#define GB_PYTHON_MODEL_H

#include <Python.h>

#include "gb.h"

/* Takes over `model`, even if it fails. */
PyObject *model_wrap(gb_model *model);

/* Raises and returns NULL if `capsule` holds no model. */
const gb_model *model_unwrap(PyObject *capsule);

/* Gives the names of the series, and the bytes of their values. */
PyObject *history_to_tuple(const gb_history *history);

extern PyMethodDef model_functions[];

#endif
