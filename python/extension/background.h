/* Backgrounds, which Python holds in capsules. */
#ifndef GB_PYTHON_BACKGROUND_H
#define GB_PYTHON_BACKGROUND_H

#include <Python.h>

/* A converter for PyArg_Parse, from a capsule to its gb_background, or from None to NULL. */
int background_convert(PyObject *capsule, void *background);

extern PyMethodDef background_functions[];

#endif
