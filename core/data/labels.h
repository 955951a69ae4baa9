/* A dataset's own checked copy of its labels and weights. */
#ifndef GB_DATA_LABELS_H
#define GB_DATA_LABELS_H

#include "gb.h"

typedef struct gb_labels {
    uint32_t rows;
    double *values;
    double *weights; /* NULL if all are one. */
    double lowest, highest;
    bool two_valued;
} gb_labels;

/* After a failure too, `labels` is to be cleared. */
GB_MUST_USE gb_status gb_labels_copy(gb_labels *labels, const gb_dataset_source *source,
                                     uint32_t rows, gb_error *error);
void gb_labels_clear(gb_labels *labels);

#endif
