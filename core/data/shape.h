/* The size of a table and what is known about its rows, on which its batches and workers agree. */
#ifndef GB_DATA_SHAPE_H
#define GB_DATA_SHAPE_H

#include "data/rows.h"

/* All zeros is that of no batches. */
typedef struct gb_shape {
    uint32_t rows, columns;
    uint32_t targets, offset_columns; /* These and the next three count once there are rows. */
    bool has_weights, has_bounds, has_groups;
    bool has_dense_rows; /* Otherwise the table may yet grow wider. */
} gb_shape;

/* Adds rows to the table. */
GB_MUST_USE gb_status gb_shape_extend(gb_shape *shape, const gb_rows *rows, gb_error *error);

/* Gives the shape of all the workers' rows, of which there must be some, and how many of them come
 * before this worker's. */
GB_MUST_USE gb_status gb_shape_unite(gb_shape *all, uint32_t *before, const gb_shape *own,
                                     const gb_workers *team, gb_error *error);

#endif
