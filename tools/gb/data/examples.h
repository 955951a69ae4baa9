/* A whole table with its labels, in memory, to train on or to measure a model by. */
#ifndef GB_DATA_EXAMPLES_H
#define GB_DATA_EXAMPLES_H

#include "data/targets.h"

/* All zeros is an empty one. */
typedef struct examples {
    feed table;
    targets found;
    gb_matrix matrix;
    int64_t *groups;
    double *upper_bounds;
    gb_dataset_source source; /* Has no names. */
} examples;

/* Reads all of `table`, which has just been opened. */
GB_MUST_USE gb_status examples_read(examples *rows, const settings *given, gb_error *error);
void examples_destroy(examples *rows);

/* Says how the table was read, and which columns play which part. */
void examples_report(const examples *rows);

#endif
