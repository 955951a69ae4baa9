/* The margins before any tree. */
#ifndef GB_PROBLEM_INTERCEPTS_H
#define GB_PROBLEM_INTERCEPTS_H

#include "problem/targets.h"

/* Writes one for each output: base_score through the inverse of the link, or else a fit to the
 * labels, given their offsets. `weights` takes the place of the targets' own, and may be NULL. */
GB_MUST_USE gb_status gb_intercepts_fit(double *intercepts, const gb_targets *targets,
                                        const double *weights, const gb_params *params,
                                        gb_error *error);

#endif
