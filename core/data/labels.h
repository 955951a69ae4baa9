/* A dataset's own checked copy of what is known about its rows. */
#ifndef GB_DATA_LABELS_H
#define GB_DATA_LABELS_H

#include "data/grouping.h"
#include "gb.h"

typedef struct gb_labels {
    uint32_t rows, targets, offset_columns;
    double *values;       /* [target][row] */
    double *weights;      /* NULL if all are one. */
    double *upper_bounds; /* Or NULL. */
    double *offsets;      /* [column][row], or NULL. */
    gb_grouping groups;
    double lowest, highest;
    bool two_valued;
} gb_labels;

/* Copies a caller's source and its matrix, which has rows and is in host memory. */
GB_MUST_USE gb_status gb_source_accept(gb_dataset_source *source, gb_matrix *matrix,
                                       const gb_dataset_source *given, gb_error *error);

/* After a failure too, `labels` is to be cleared. */
GB_MUST_USE gb_status gb_labels_copy(gb_labels *labels, const gb_dataset_source *source,
                                     uint32_t rows, gb_error *error);
void gb_labels_clear(gb_labels *labels);

/* Extends `digest` by all of it. */
uint64_t gb_labels_digest(uint64_t digest, const gb_labels *labels);

#endif
