/* A background's rows, their plan, and what backends have made of it. */
#ifndef GB_EXPLAIN_BACKGROUND_H
#define GB_EXPLAIN_BACKGROUND_H

#include "gb_background.h"
#include "infer/engines.h"
#include "infer/range.h"

struct gb_background {
    const gb_model *model;
    gb_matrix rows;
    gb_background_plan plan;
    double *bases;       /* For each output; or for a loss, what gb_base_losses needs. */
    gb_engines *engines; /* The only part that changes. */
};

/* Checks that a call's options, whose rounds come to `trees`, go with their background. */
GB_MUST_USE gb_status gb_background_accept(const gb_model *model, const gb_run_options *options,
                                           gb_tree_range trees, gb_error *error);

/* Checks the labels of a call that explains a loss. */
GB_MUST_USE gb_status gb_background_check_labels(const gb_background *background,
                                                 const double *labels, int64_t count,
                                                 gb_error *error);

/* gb_base_values, for options that have been accepted. */
GB_MUST_USE gb_status gb_background_bases(const gb_background *background, double *values,
                                          gb_error *error);

#endif
