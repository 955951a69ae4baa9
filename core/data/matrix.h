/* Checking a caller's matrix, dense or sparse. */
#ifndef GB_DATA_MATRIX_H
#define GB_DATA_MATRIX_H

#include "gb_sparse.h"

/* Copies `given` into `own` if it describes a matrix that can be read. */
GB_MUST_USE gb_status gb_matrix_accept(gb_matrix *own, const gb_matrix *given, gb_error *error);

/* The rest of that check, for a matrix that has rows and is on `device`. */
GB_MUST_USE gb_status gb_matrix_check_resident(const gb_matrix *matrix, const gb_plugin *table,
                                               gb_device *device, gb_error *error);

static inline size_t gb_type_size(gb_type type) {
    return type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Writes the value number `entry` of a matrix that is the core's own. */
static inline void gb_store_at(const gb_matrix *matrix, int64_t entry, double value) {
    if (matrix->type == GB_FLOAT32)
        ((float *)matrix->values)[entry] = (float)value;
    else
        ((double *)matrix->values)[entry] = value;
}

#endif
