/* One table's labels in the terms of a problem. */
#ifndef GB_PROBLEM_TARGETS_H
#define GB_PROBLEM_TARGETS_H

#include "problem/problem.h"

/* All zeros is empty. It stays where it was made. */
typedef struct gb_targets {
    const gb_problem *problem;
    const gb_labels *source;
    const double *labels;        /* The source's, or `renumbered`. */
    const gb_grouping *grouping; /* The source's groups, `times`, or NULL if neither is needed. */
    double *renumbered;
    gb_grouping times;
} gb_targets;

/* Refuses labels that do not have the problem's shape or classes. The arguments outlive `targets`.
 * After a failure too, it is to be cleared. */
GB_MUST_USE gb_status gb_targets_make(gb_targets *targets, const gb_problem *problem,
                                      const gb_labels *labels, gb_error *error);
void gb_targets_clear(gb_targets *targets);

/* Each of these refuses what `who`, an objective or a metric, cannot take. */
GB_MUST_USE gb_status gb_targets_require_range(const gb_targets *targets, gb_label_range range,
                                               const char *who, gb_error *error);
GB_MUST_USE gb_status gb_targets_require_groups(gb_targets *targets, const char *who,
                                                gb_error *error);

/* Refuses what the objective cannot be trained on. */
GB_MUST_USE gb_status gb_targets_require_objective(gb_targets *targets, gb_error *error);

#endif
