/* A run of a table's rows with what is known about them: a whole table, a batch or part of one. */
#ifndef GB_DATA_ROWS_H
#define GB_DATA_ROWS_H

#include "gb.h"

typedef struct gb_residence gb_residence;

typedef struct gb_rows {
    gb_matrix matrix;
    const gb_residence *residence; /* A reader gives one to rows that are on a device. */
    /* As in gb_dataset_source, but a width is zero only where its array is NULL. */
    const double *labels, *weights, *offsets, *upper_bounds;
    const float *float_labels; /* Only of a whole table. */
    const int64_t *groups;
    uint32_t targets, offset_columns;
    uint32_t first; /* How many of this worker's rows come before these. */
} gb_rows;

/* Copies a caller's batch if it can be read. */
GB_MUST_USE gb_status gb_rows_accept(gb_rows *rows, const gb_batch *batch, gb_error *error);

/* Copies a caller's source and, unless it has batches, its rows. */
GB_MUST_USE gb_status gb_source_accept(gb_dataset_source *source, gb_rows *rows,
                                       const gb_dataset_source *given, gb_error *error);

typedef gb_status gb_rows_task(void *context, const gb_rows *rows, gb_error *error);

/* Passes `rows` to `task`, unless there are none. Separate columns go a dense window at a time. */
GB_MUST_USE gb_status gb_rows_visit(const gb_rows *rows, int32_t threads, gb_rows_task *task,
                                    void *context, gb_error *error);

#endif
