/* What a table says of its rows besides their features: labels, weights, groups and offsets. */
#ifndef GB_DATA_TARGETS_H
#define GB_DATA_TARGETS_H

#include "data/feed.h"

/* All zeros is an empty one. */
typedef struct targets {
    /* [row][rank], for each role that is read and has columns. A group is its number in `groups`.
     */
    double *values[ROLE_FEATURE];
    size_t capacities[ROLE_FEATURE];
    bool is_read[ROLE_FEATURE];
    categories groups;
    meeting classes; /* While the table learns. */
} targets;

/* Whether the table's labels are the names of classes that it is to learn. */
bool targets_learn_classes(const feed *table);

/* Asks the table for the columns of a role, and fails if it lacks those that the model needs. */
GB_MUST_USE gb_status targets_want(targets *found, feed *table, column_role role, gb_error *error);

/* Reads the cells of the table's latest rows, so that the values keep step with its `rows`. */
GB_MUST_USE gb_status targets_read(targets *found, feed *table, gb_error *error);

void targets_destroy(targets *found);

#endif
