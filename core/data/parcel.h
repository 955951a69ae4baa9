/* A copy of some rows in one block of memory, which may be written to a file or sent to a worker.
 * It begins with its length, a multiple of eight bytes, so that parcels can follow each other. */
#ifndef GB_DATA_PARCEL_H
#define GB_DATA_PARCEL_H

#include "data/rows.h"

typedef struct gb_parcel {
    uint64_t bytes;
    uint64_t entries; /* Of a sparse matrix. */
    uint32_t rows, columns, targets, offset_columns;
    gb_type type;
    bool is_sparse, is_by_column;
    bool has_weights, has_bounds, has_groups;
} gb_parcel;

/* These take a dense or a sparse matrix, and give NULL if memory ran out. The result is for
 * gb_release. `picked` is NULL for the first `count` rows. */
gb_parcel *gb_parcel_of_rows(const gb_rows *rows);
gb_parcel *gb_parcel_of_values(const gb_matrix *matrix, const uint32_t *picked, uint32_t count);

/* The result points into the parcel, and has no rows before it. */
gb_rows gb_parcel_open(const gb_parcel *parcel);

#endif
