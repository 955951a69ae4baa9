#include "draw/resident.h"

#include "guard.h"

#include "gb_route.h"

static size_t value_bytes(const gb_matrix *matrix) {
    return matrix->type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
}

gb_matrix check_draw_sparse(check_trial *trial, const gb_matrix *dense) {
    const size_t cells = (size_t)(dense->rows * dense->columns), bytes = value_bytes(dense);
    int64_t *const starts = check_allocate(trial, (size_t)dense->rows + 1, sizeof *starts);
    int32_t *const indices = check_allocate(trial, cells, sizeof *indices);
    char *const values = check_allocate(trial, cells, bytes);
    int64_t stored = 0;
    for (int64_t row = 0; row < dense->rows; starts[++row] = stored)
        for (int32_t column = 0; column < dense->columns; column++) {
            if (gb_matrix_at(dense, row, column, NAN) == 0 && !check_one_in(trial, 50)) continue;
            const int64_t cell = row * dense->row_stride + column * dense->column_stride;
            memcpy(values + stored * bytes, (const char *)dense->values + cell * (int64_t)bytes,
                   bytes);
            indices[stored++] = column;
        }
    gb_matrix sparse = gb_matrix_dense(values, dense->type, dense->rows, dense->columns);
    sparse.row_starts = starts;
    sparse.indices = indices;
    CHECK_DETAIL(trial, ", sparse");
    return sparse;
}

/* Points `*array` at a copy of its items from `lowest`, which may be negative, up to `end`. */
static gb_status move(check_side *side, void *array, int64_t lowest, int64_t end, size_t bytes) {
    const char *origin;
    memcpy(&origin, array, sizeof origin);
    check_buffer buffer;
    GB_TRY(check_buffer_mirror(side, origin + lowest * (int64_t)bytes,
                               (size_t)(end - lowest) * bytes, &buffer));
    origin = (const char *)buffer.handle - lowest * (int64_t)bytes;
    memcpy(array, &origin, sizeof origin);
    return CHECK_SLOT(side, device, synchronize, side->device);
}

gb_status check_place(check_side *side, const gb_matrix *matrix, gb_matrix *placed) {
    *placed = *matrix;
    placed->space = side->table->space;
    placed->ordinal = side->ordinal;
    if (matrix->row_starts) {
        const int64_t stored = matrix->row_starts[matrix->rows];
        GB_TRY(move(side, &placed->row_starts, 0, matrix->rows + 1, sizeof(int64_t)));
        GB_TRY(move(side, &placed->indices, 0, stored, sizeof(int32_t)));
        return move(side, &placed->values, 0, stored, value_bytes(matrix));
    }
    const int64_t down = (matrix->rows - 1) * matrix->row_stride;
    const int64_t across = (matrix->columns - 1) * matrix->column_stride;
    return move(side, &placed->values, GB_MIN(down, 0) + GB_MIN(across, 0),
                GB_MAX(down, 0) + GB_MAX(across, 0) + 1, value_bytes(matrix));
}
