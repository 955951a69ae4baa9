#include "data/columns.h"

#include "base/memory.h"
#include "base/sized.h"
#include "data/matrix.h"
#include "gb_backends.h"

enum {
    CELLS_A_THREAD = 1 << 17,
    MOST_CELLS = 1 << 26,
    TASK_ROWS = 1024,
    TASK_COLUMNS = 32,
    /* Keeps the cells of one row from all falling into one set of the cache. */
    STAGGER = 16,
};

gb_status gb_columns_accept(gb_matrix *own, const gb_matrix *given, gb_error *error) {
    if (!given || given->size < offsetof(gb_matrix, context) || !given->read)
        return gb_matrix_accept(own, given, error);
    gb_matrix shape = {.size = sizeof shape};
    GB_TRY(gb_sized_accept(&shape, given, "gb_matrix", error));
    if (shape.values || shape.row_starts || shape.space != GB_SPACE_HOST)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a matrix of separate columns is on the host, and has no `values`");
    shape.rows = GB_MIN(given->rows, 0); /* Only rows need values. */
    GB_TRY(gb_matrix_accept(own, &shape, error));
    own->rows = given->rows;
    return GB_OK;
}

int64_t gb_columns_batch_rows(const gb_matrix *source, int32_t threads) {
    const int64_t each = GB_ROUND_UP(GB_DIVIDE_UP(CELLS_A_THREAD, source->columns), TASK_ROWS);
    return GB_MIN(GB_MIN(each * threads, MOST_CELLS / source->columns + 1), source->rows);
}

gb_matrix gb_columns_make_batch(const gb_matrix *source, int64_t rows) {
    const int64_t pitch = rows < TASK_ROWS ? rows : GB_ROUND_UP(rows, 2 * STAGGER) + STAGGER;
    const void *const values =
        gb_allocate((size_t)pitch * (size_t)source->columns, gb_type_size(source->type));
    gb_matrix batch = gb_matrix_dense(values, source->type, rows, source->columns);
    batch.row_stride = 1;
    batch.column_stride = pitch;
    return batch;
}

typedef struct reading {
    const gb_matrix *source, *batch;
    int64_t first_row, groups;
} reading;

static void read_tile(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const reading *const self = context;
    const gb_matrix *const batch = self->batch;
    const int64_t row = index / self->groups * TASK_ROWS;
    const int64_t first = index % self->groups * TASK_COLUMNS;
    for (int64_t column = first; column < GB_MIN(first + TASK_COLUMNS, batch->columns); column++) {
        const size_t cell = (size_t)(column * batch->column_stride + row);
        self->source->read(self->source->context, column, self->first_row + row,
                           GB_MIN(TASK_ROWS, batch->rows - row),
                           (char *)batch->values + cell * gb_type_size(batch->type));
    }
}

void gb_columns_read(const gb_matrix *source, int64_t first_row, const gb_matrix *batch,
                     int32_t threads) {
    reading self = {source, batch, first_row, GB_DIVIDE_UP(batch->columns, TASK_COLUMNS)};
    gb_parallel_for(threads, GB_DIVIDE_UP(batch->rows, TASK_ROWS) * self.groups, read_tile, &self);
}
