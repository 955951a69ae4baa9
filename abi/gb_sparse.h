/* Checking and reading a sparse matrix. */
#ifndef GB_SPARSE_H
#define GB_SPARSE_H

#include "gb_route.h"

/* Whether a row's entries lie in the matrix, with columns that rise. Several callers may share the
 * work: each looks at every `stride`th entry, from its own `offset` on. */
GB_INLINE bool gb_row_is_sound(const gb_matrix *sparse, int64_t row, int64_t offset,
                               int64_t stride) {
    const int64_t first = sparse->row_starts[row], end = sparse->row_starts[row + 1];
    if (first < 0 || first > end || end > sparse->row_starts[sparse->rows]) return false;
    if (first == end) return true;
    if (!sparse->values || !sparse->indices) return false;
    bool sound = sparse->indices[first] >= 0 && sparse->indices[end - 1] < sparse->columns;
    for (int64_t entry = first + 1 + offset; entry < end; entry += stride)
        sound &= sparse->indices[entry - 1] < sparse->indices[entry];
    return sound;
}

/* The stored value number `entry`, or NaN if that equals `marker`. */
GB_INLINE double gb_stored_at(const gb_matrix *sparse, int64_t entry, double marker) {
    const double value = sparse->type == GB_FLOAT32 ? ((const float *)sparse->values)[entry]
                                                    : ((const double *)sparse->values)[entry];
    return value == marker ? (double)NAN : value;
}

/* The value of an entry that is left out. */
GB_INLINE double gb_absent_value(double marker) {
    return marker == 0 ? (double)NAN : 0;
}

/* The number of a stored value, or -1 for an entry that is left out. */
GB_INLINE int64_t gb_stored_find(const gb_matrix *sparse, int64_t row, int64_t column) {
    const int64_t end = sparse->row_starts[row + 1];
    int64_t entry = sparse->row_starts[row];
    for (int64_t count = end - entry; count > 0; count /= 2)
        entry += sparse->indices[entry + count / 2] < column ? count - count / 2 : 0;
    return entry < end && sparse->indices[entry] == column ? entry : -1;
}

/* gb_matrix_at, for a matrix that may be sparse. */
GB_INLINE double gb_entry_at(const gb_matrix *matrix, int64_t row, int64_t column, double marker) {
    if (!matrix->row_starts) return gb_matrix_at(matrix, row, column, marker);
    const int64_t entry = gb_stored_find(matrix, row, column);
    return entry >= 0 ? gb_stored_at(matrix, entry, marker) : gb_absent_value(marker);
}

#endif
