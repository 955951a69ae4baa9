/* A table with its labels, to train on or to measure a model by. */
#ifndef GB_DATA_EXAMPLES_H
#define GB_DATA_EXAMPLES_H

#include "data/beside.h"
#include "data/targets.h"

/* All zeros is an empty one. */
typedef struct examples {
    feed table;
    targets found;
    bool has_weight_files, has_group_files;
    beside_file weights, sizes;
    size_t beside_end; /* One more than the file that those two are beside, or zero. */
    gb_matrix matrix;
    int64_t *groups;
    double *upper_bounds;
    size_t group_capacity, bound_capacity;
    gb_batch batch; /* Of the latest rows. It has no matrix at the end. */
} examples;

/* Prepares to read `table`, which has just been opened. */
GB_MUST_USE gb_status examples_begin(examples *rows, const settings *given, gb_error *error);

/* Makes the batch of the next block of rows. */
GB_MUST_USE gb_status examples_next(examples *rows, gb_error *error);

/* Begins, and makes one batch of every row. */
GB_MUST_USE gb_status examples_read_all(examples *rows, const settings *given, gb_error *error);

/* Fails if no worker has read a row. All call it together. */
GB_MUST_USE gb_status examples_require_rows(const examples *rows, const gb_workers *team,
                                            gb_error *error);

/* As feed_conclude, and for the classes too. */
GB_MUST_USE gb_status examples_conclude(examples *rows, const gb_workers *team, gb_error *error);

void examples_destroy(examples *rows);

bool examples_have(const examples *rows, column_role role);

/* Says how the table was read, and which columns play which part. */
void examples_report(const examples *rows);

#endif
