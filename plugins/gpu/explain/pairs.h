/* The part of interventional values that takes each pair of rows down the trees. The blocks of a
 * tile share out the background. Each thread has totals of its own, in float64, because the slope
 * of a probability has no useful lower bound. */
#ifndef GPU_EXPLAIN_PAIRS_H
#define GPU_EXPLAIN_PAIRS_H

#include "explain/method.h"

/* The scratch for one row in one part, a multiple of 8. */
size_t pairs_member_bytes(const gb_method *method);

/* Queues the work on a chunk, which leaves totals[result][slot][part][row] at the start of
 * `scratch`. `labels` is on the device, or NULL. */
gb_status pairs_launch(const gb_method *method, const method_chunk *chunk, uint32_t parts,
                       const double *labels, char *scratch, gb_error *error);

#endif
