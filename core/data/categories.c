#include "data/categories.h"

#include "base/memory.h"
#include "data/matrix.h"
#include "data/residence.h"
#include "gb_backends.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { TASK_ROWS = 1024 };

typedef struct checker {
    const gb_matrix *matrix;
    const gb_levels *levels;
    double marker;
    _Atomic int64_t first_bad; /* A cell, counted row by row. */
} checker;

static void check_value(checker *self, int64_t row, int64_t column, double value) {
    if (gb_is_category(value, self->levels[column].count)) return;
    const int64_t cell = row * self->matrix->columns + column;
    int64_t seen = self->first_bad;
    while (cell < seen && !atomic_compare_exchange_weak(&self->first_bad, &seen, cell)) {
    }
}

static void check_rows(void *context, int64_t index, int32_t worker) {
    (void)worker;
    checker *const self = context;
    const gb_matrix *const matrix = self->matrix;
    const int64_t first = index * TASK_ROWS, end = GB_MIN(first + TASK_ROWS, matrix->rows);
    for (int64_t column = 0; !matrix->row_starts && column < matrix->columns; column++)
        for (int64_t row = first; self->levels[column].count > 0 && row < end; row++)
            check_value(self, row, column, gb_matrix_at(matrix, row, column, self->marker));
    for (int64_t row = first; matrix->row_starts && row < end; row++)
        for (int64_t entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
            if (self->levels[matrix->indices[entry]].count > 0)
                check_value(self, row, matrix->indices[entry],
                            gb_stored_at(matrix, entry, self->marker));
}

static gb_status check_on_host(const gb_rows *rows, const gb_levels *levels, double missing,
                               int32_t threads, gb_error *error) {
    const gb_matrix *const matrix = &rows->matrix;
    checker self = {matrix, levels, gb_missing_marker(missing, matrix->type), INT64_MAX};
    gb_parallel_for(threads, GB_DIVIDE_UP(matrix->rows, TASK_ROWS), check_rows, &self);
    if (self.first_bad == INT64_MAX) return GB_OK;

    const int64_t row = self.first_bad / matrix->columns, column = self.first_bad % matrix->columns;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "row %" PRId64 " of column %" PRId64
                   " (counting from 1) is %g, but that column's "
                   "categories are the whole numbers below %u",
                   rows->first + row + 1, column + 1, gb_entry_at(matrix, row, column, NAN),
                   levels[column].count);
}

static gb_status find_on_device(const gb_rows *rows, const gb_levels *levels, double missing,
                                int64_t *row, gb_error *error) {
    const gb_residence *const residence = rows->residence;
    uint32_t *const counts = gb_allocate((size_t)rows->matrix.columns, sizeof *counts);
    if (!counts) return GB_OUT_OF_MEMORY(error);
    for (int64_t column = 0; column < rows->matrix.columns; column++)
        counts[column] = levels[column].count;
    const gb_status status = residence->backend->table->resident->check(
        residence->device, &rows->matrix, counts, missing, row, error);
    gb_release(counts);
    return status;
}

gb_status gb_categories_check(const gb_rows *rows, const gb_levels *levels, double missing,
                              int32_t threads, gb_error *error) {
    if (!levels) return GB_OK;
    if (!rows->residence) return check_on_host(rows, levels, missing, threads, error);
    int64_t row;
    GB_TRY(find_on_device(rows, levels, missing, &row, error));
    if (row < 0) return GB_OK;

    gb_rows wrong = {.first = rows->first + (uint32_t)row};
    GB_TRY(gb_fetch(rows, (gb_selection){&(uint32_t){(uint32_t)row}, 1}, &wrong.matrix, error));
    const gb_status status = check_on_host(&wrong, levels, missing, 1, error);
    gb_fetched_clear(&wrong.matrix);
    return status;
}
