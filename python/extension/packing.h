/* Sums on their way between workers, in as few bytes as they need.
 *
 * A message is a series of blocks. Each is a byte that gives a width from 0 to 8, and then its
 * values in that many bytes each, the least significant first. Seven spare bytes end the message,
 * so that any value can be moved as a whole word. */
#ifndef GB_PYTHON_PACKING_H
#define GB_PYTHON_PACKING_H

#include <Python.h>

extern PyMethodDef packing_functions[];

#endif
