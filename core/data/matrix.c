#include "data/matrix.h"

#include "base/limits.h"
#include "base/sized.h"

#include <inttypes.h>

static gb_status refuse_row(int64_t row, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "row %" PRId64 " (counting from 1) of the sparse matrix has entries that are "
                   "out of range, out of order or repeated",
                   row + 1);
}

static gb_status check_sparse(const gb_matrix *matrix, gb_error *error) {
    const int64_t *const starts = matrix->row_starts;
    if (starts[matrix->rows] > starts[0] && (!matrix->values || !matrix->indices))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the sparse matrix's values or indices are NULL");
    for (int64_t row = 0; row < matrix->rows; row++)
        if (!gb_row_is_sound(matrix, row, 0, 1)) return refuse_row(row, error);
    return GB_OK;
}

gb_status gb_matrix_check_resident(const gb_matrix *matrix, const gb_plugin *table,
                                   gb_device *device, gb_error *error) {
    int64_t row = -1;
    if (matrix->row_starts) GB_TRY(table->resident->check(device, matrix, NULL, NAN, &row, error));
    return row < 0 ? GB_OK : refuse_row(row, error);
}

gb_status gb_matrix_accept(gb_matrix *own, const gb_matrix *given, gb_error *error) {
    if (!given) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix is NULL");
    *own = (gb_matrix){.size = sizeof *own};
    GB_TRY(gb_sized_accept(own, given, "gb_matrix", error));

    if (own->type != GB_FLOAT32 && own->type != GB_FLOAT64)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix must hold float32 or float64");
    if (own->rows < 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix has %" PRId64 " rows", own->rows);
    if (own->columns < 1 || own->columns > GB_MOST_FEATURES)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " feature columns; it needs from 1 to %d",
                       own->columns, GB_MOST_FEATURES);
    if (own->rows > 0 && !own->values && !own->row_starts)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix has rows but its values are NULL");
    if ((uintptr_t)own->values & (gb_type_size(own->type) - 1))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix's values are not aligned");
    return own->row_starts && own->space == GB_SPACE_HOST ? check_sparse(own, error) : GB_OK;
}
