/* The margins that boosting starts from. */
#ifndef GB_TRAIN_INTERCEPTS_H
#define GB_TRAIN_INTERCEPTS_H

#include "train/problem.h"

/* Writes one per output: the constant of least loss, unless `base_score` is given. */
GB_MUST_USE gb_status gb_intercepts_fit(double *intercepts, const gb_problem *problem,
                                        const gb_params *params, gb_error *error);

#endif
