/* Predicting and explaining, into arrays that the caller has made. */
#ifndef GB_PYTHON_INFER_H
#define GB_PYTHON_INFER_H

#include <Python.h>

/* A converter for PyArg_Parse, from a tuple of the fields of gb_run_options to the struct. Those
 * after `margin` may be left off. */
int options_convert(PyObject *tuple, void *options);

extern PyMethodDef infer_functions[];

#endif
