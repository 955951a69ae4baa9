/* A model's metrics on a table, and the importance of its features. */
#ifndef GB_PYTHON_JUDGE_H
#define GB_PYTHON_JUDGE_H

#include <Python.h>

extern PyMethodDef judge_functions[];

#endif
