/* Matrices in a backend's own memory, dense or sparse. */
#ifndef CHECK_DRAW_RESIDENT_H
#define CHECK_DRAW_RESIDENT_H

#include "trial.h"

/* A sparse copy of a dense matrix, on the host. Some of its zeros are stored. */
gb_matrix check_draw_sparse(check_trial *trial, const gb_matrix *dense);

/* Copies a matrix, in its own layout, to a side that has GB_OPTION_RESIDENT. */
GB_MUST_USE gb_status check_place(check_side *side, const gb_matrix *matrix, gb_matrix *placed);

#endif
