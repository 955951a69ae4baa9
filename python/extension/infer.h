/* Predicting and explaining, into arrays that the caller has made. */
#ifndef GB_PYTHON_INFER_H
#define GB_PYTHON_INFER_H

#include <Python.h>

extern PyMethodDef infer_functions[];

#endif
