/* Checking a caller's matrix. */
#ifndef GB_DATA_MATRIX_H
#define GB_DATA_MATRIX_H

#include "gb_types.h"

/* Copies `given` into `own` if it describes a matrix that kernels can read. */
GB_MUST_USE gb_status gb_matrix_accept(gb_matrix *own, const gb_matrix *given, gb_error *error);

#endif
