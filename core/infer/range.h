/* The trees that a call counts. */
#ifndef GB_INFER_RANGE_H
#define GB_INFER_RANGE_H

#include "gb.h"

typedef struct gb_tree_range {
    uint32_t first, end;
} gb_tree_range;

/* Checks `model` and `given`, copies the latter or its defaults to `options`, and turns its rounds
 * into trees. */
GB_MUST_USE gb_status gb_range_accept(const gb_model *model, const gb_run_options *given,
                                      gb_run_options *options, gb_tree_range *trees,
                                      gb_error *error);

#endif
