/* Datasets, which Python holds in capsules. */
#ifndef GB_PYTHON_DATASET_H
#define GB_PYTHON_DATASET_H

#include <Python.h>

#include "gb.h"

/* A converter for PyArg_Parse, from a capsule to its gb_dataset, or from None to NULL. */
int dataset_convert(PyObject *capsule, void *dataset);

extern PyMethodDef dataset_functions[];

#endif
