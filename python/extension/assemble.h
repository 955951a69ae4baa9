/* Models from other libraries' fitted objects: made of arrays, or amended with what a file lacks.
 */
#ifndef GB_PYTHON_ASSEMBLE_H
#define GB_PYTHON_ASSEMBLE_H

#include <Python.h>

extern PyMethodDef assemble_functions[];

#endif
