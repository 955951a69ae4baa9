/* Training and cross-validation. */
#ifndef GB_PYTHON_TRAIN_H
#define GB_PYTHON_TRAIN_H

#include <Python.h>

extern PyMethodDef train_functions[];

#endif
