/* Columns of any types as one matrix, which the core reads a run at a time. */
#ifndef GB_PYTHON_FRAME_FRAME_H
#define GB_PYTHON_FRAME_FRAME_H

#include "frame/convert.h"

typedef struct frame frame;

/* `columns` is a list of (what, column, table), all of one length. `what` names the column in an
 * error, and `table` is a vocabulary, a float64 array by code, or None. Raises and returns NULL on
 * failure. */
frame *frame_borrow(PyObject *columns, gb_type type, double missing, gb_matrix *matrix);

/* Makes the matrix begin so many rows later. */
void frame_skip(frame *self, int64_t rows);

/* Raises and returns false if a value that was read had to be rounded. Accepts NULL. */
GB_MUST_USE bool frame_was_exact(const frame *self);

void frame_release(frame *self);

extern PyMethodDef frame_functions[];

#endif
