/* Datasets, which Python holds in capsules. */
#ifndef GB_PYTHON_DATASET_H
#define GB_PYTHON_DATASET_H

#include <Python.h>

#include "gb.h"

/* Raises and returns NULL if `capsule` holds no dataset. */
const gb_dataset *dataset_unwrap(PyObject *capsule);

extern PyMethodDef dataset_functions[];

#endif
