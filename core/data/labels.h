/* A dataset's own checked copy of what is known about its rows. */
#ifndef GB_DATA_LABELS_H
#define GB_DATA_LABELS_H

#include "data/grouping.h"
#include "data/shape.h"

/* The arrays hold this worker's rows, of which there may be none. Which of them exist, and the
 * summary, are the same on every worker. */
typedef struct gb_labels {
    uint32_t rows, targets, offset_columns;
    double *values;       /* [target][row] */
    double *weights;      /* NULL if all are one. */
    double *upper_bounds; /* Or NULL. */
    double *offsets;      /* [column][row], or NULL. */
    gb_grouping groups;
    double lowest, highest;
    bool two_valued;

    gb_workers team;
    uint32_t first_row, all_rows; /* In the whole table. */
    int64_t *group_numbers;       /* Until it is finished. */
    int32_t threads;              /* For making them. */
} gb_labels;

/* Makes room for a worker's `own` rows, and gives the shape of `all`. After a failure of this or of
 * any that follow too, `labels` is to be cleared. */
GB_MUST_USE gb_status gb_labels_begin(gb_labels *labels, gb_shape *all, const gb_shape *own,
                                      const gb_workers *team, int32_t threads, gb_error *error);
GB_MUST_USE gb_status gb_labels_add(gb_labels *labels, const gb_rows *rows, gb_error *error);
GB_MUST_USE gb_status gb_labels_finish(gb_labels *labels, gb_error *error);

/* All three, for a whole table that has no workers. */
GB_MUST_USE gb_status gb_labels_copy(gb_labels *labels, const gb_rows *rows, gb_error *error);
void gb_labels_clear(gb_labels *labels);

#endif
