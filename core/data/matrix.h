/* Checking and reading a caller's matrix, dense or sparse. */
#ifndef GB_DATA_MATRIX_H
#define GB_DATA_MATRIX_H

#include "gb_route.h"

/* Copies `given` into `own` if it describes a matrix that can be read. */
GB_MUST_USE gb_status gb_matrix_accept(gb_matrix *own, const gb_matrix *given, gb_error *error);

static inline size_t gb_type_size(gb_type type) {
    return type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* A sparse matrix's stored value number `entry`, or NaN if that equals `marker`. */
static inline double gb_stored_at(const gb_matrix *sparse, int64_t entry, double marker) {
    const gb_matrix flat = {.values = sparse->values, .type = sparse->type, .row_stride = 1};
    return gb_matrix_at(&flat, entry, 0, marker);
}

/* The value of an entry that a sparse matrix leaves out. */
static inline double gb_absent_value(double marker) {
    return marker == 0 ? (double)NAN : 0;
}

/* gb_matrix_at, for a host matrix that may be sparse. */
static inline double gb_entry_at(const gb_matrix *matrix, int64_t row, int64_t column,
                                 double marker) {
    if (!matrix->row_starts) return gb_matrix_at(matrix, row, column, marker);
    const int64_t end = matrix->row_starts[row + 1];
    int64_t entry = matrix->row_starts[row];
    for (int64_t count = end - entry; count > 0; count /= 2)
        entry += matrix->indices[entry + count / 2] < column ? count - count / 2 : 0;
    return entry < end && matrix->indices[entry] == column ? gb_stored_at(matrix, entry, marker)
                                                           : gb_absent_value(marker);
}

#endif
