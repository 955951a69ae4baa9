/* What the host offers, and what was used. */
#ifndef GB_PYTHON_BACKENDS_H
#define GB_PYTHON_BACKENDS_H

#include <Python.h>

extern PyMethodDef backends_functions[];

#endif
