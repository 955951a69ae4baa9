/* Borrowing the columns of anything that offers Arrow's C interface. */
#ifndef GB_PYTHON_FRAME_ARROW_H
#define GB_PYTHON_FRAME_ARROW_H

#include <Python.h>

extern PyMethodDef arrow_functions[];

#endif
