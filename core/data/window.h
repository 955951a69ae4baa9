/* A dense view of some columns of a sparse matrix, or of all of a matrix of separate columns, a
 * batch of rows at a time. Moving it costs the entries stored in the rows it leaves and enters. */
#ifndef GB_DATA_WINDOW_H
#define GB_DATA_WINDOW_H

#include "gb_types.h"

#define GB_NO_PLACE UINT32_MAX

typedef struct gb_window {
    gb_matrix batch; /* Has no rows before the first move and after the last. */
    int64_t first_row;
    const gb_matrix *source;
    const uint32_t *places;
    double absent;
    int64_t most_rows;
    int32_t threads;
} gb_window;

static inline bool gb_window_is_needed(const gb_matrix *matrix) {
    return matrix->row_starts || matrix->read;
}

/* `places` gives each column of `source` its place among the `width` of the view, or GB_NO_PLACE;
 * NULL keeps them all. Both outlive the window. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_window_open(gb_window *window, const gb_matrix *source,
                                     const uint32_t *places, uint32_t width, double absent,
                                     int32_t threads, gb_error *error);

/* Moves on to the next rows, and returns whether there are any. */
bool gb_window_next(gb_window *window);

void gb_window_close(gb_window *window);

#endif
